"""The recipes behind `inkdigit train --model`. Their settings were chosen on a hold-out."""

from inkdigit import nn
from inkdigit.training.augmentation import Augmentation
from inkdigit.training.recipes import Recipe
from inkdigit.training.settings import Settings

SMALL_WEIGHTS = nn.FanIn(gain=0.6)  # Adam's steps have a fixed size, so small weights learn sooner
CENTRED = nn.Rescale(1 / 80, -0.42)  # about mean 0 and variance 1 on MNIST


def two_convolutions(shape: nn.Shape, activation: nn.Layer) -> list[nn.Layer]:
    is_small = min(shape[:2]) < 20  # without padding, too little of a small image would be left
    return [
        nn.Convolution(16, 5, padding=2 * is_small, start=SMALL_WEIGHTS),
        nn.MaxPool(),
        activation,
        nn.Convolution(32, 3, padding=1 * is_small, start=SMALL_WEIGHTS),
        nn.MaxPool(),
        activation,
    ]


def five_convolutions(shape: nn.Shape, activation: nn.Layer) -> list[nn.Layer]:
    def block(channels: int, padding: int) -> list[nn.Layer]:
        convolution = nn.Convolution(channels, 3, 1, padding, SMALL_WEIGHTS, bias_start=None)
        return [convolution, nn.BatchNorm(), activation]

    edge = int(min(shape[:2]) < 20)
    return [
        *[*block(24, edge), *block(32, edge), nn.MaxPool()],
        *[*block(64, 1), *block(64, 1), nn.MaxPool()],
        *[*block(128, edge), nn.Dropout(0.3)],
    ]


PRESETS = {
    "cnn": Recipe(
        Settings(nn.Adam(0.7, 0.9), rate=0.008, schedule=nn.OneCycle(0.1), epochs=1, batch_size=96),
        features=two_convolutions,
        start=SMALL_WEIGHTS,
        loss=nn.SoftmaxCrossEntropy(smoothing=0.1, sharpening=2.0),
        pixel_scaling=CENTRED,
    ),
    "mlp": Recipe(Settings(nn.Adam(), rate=0.005, schedule=nn.OneCycle(), epochs=10)),
    "best": Recipe(
        Settings(
            nn.Adam(0.9, 0.99, weight_decay=0.05),
            rate=0.004,
            schedule=nn.OneCycle(0.15),
            epochs=24,
            augmentation=Augmentation(
                shift=0.065, rotation=11.5, scale=0.115, elastic=0.028, thickness=0.55, final=0.3
            ),
            averaging=0.2,
        ),
        hidden=(256,),
        features=five_convolutions,
        batch_norm=True,
        start=SMALL_WEIGHTS,
        loss=nn.SoftmaxCrossEntropy(smoothing=0.2, sharpening=2.4),
        pixel_scaling=CENTRED,
    ),
}
