"""The recipes behind `inkdigit train --model`. Their settings were chosen on a hold-out."""

from inkdigit import nn
from inkdigit.training.augmentation import Augmentation
from inkdigit.training.recipes import Recipe
from inkdigit.training.settings import Settings

GENTLE = nn.FanIn(gain=0.6)  # Adam's steps have a fixed size, so small weights learn sooner
SMOOTHED = nn.SoftmaxCrossEntropy(smoothing=0.1, sharpening=2.0)
CENTRED = nn.Rescale(1 / 80, -0.42)  # about mean 0 and variance 1 on MNIST


def two_convolutions(shape: nn.Shape, activation: nn.Layer) -> list[nn.Layer]:
    is_small = min(shape[:2]) < 20  # without padding, too little of a small image would be left
    return [
        nn.Convolution(16, 5, padding=2 * is_small, start=GENTLE),
        nn.MaxPool(),
        activation,
        nn.Convolution(32, 3, padding=1 * is_small, start=GENTLE),
        nn.MaxPool(),
        activation,
    ]


def four_convolutions(shape: nn.Shape, activation: nn.Layer) -> list[nn.Layer]:
    def block(channels: int) -> list[nn.Layer]:
        # Batch normalisation would cancel a bias, and has its own.
        convolution = nn.Convolution(channels, 3, padding=1, start=GENTLE, bias_start=None)
        return [convolution, nn.BatchNorm(), activation]

    return [*block(16), *block(32), nn.MaxPool(), *block(64), *block(64), nn.MaxPool()]


PRESETS = {
    "cnn": Recipe(
        Settings(nn.Adam(0.7, 0.9), rate=0.008, schedule=nn.OneCycle(), epochs=1, batch_size=96),
        features=two_convolutions,
        start=GENTLE,
        loss=SMOOTHED,
        pixel_scaling=CENTRED,
    ),
    "mlp": Recipe(Settings(nn.Adam(), rate=0.005, schedule=nn.OneCycle(), epochs=10)),
    "best": Recipe(
        Settings(
            nn.Adam(weight_decay=0.05),
            rate=0.004,
            schedule=nn.OneCycle(),
            epochs=12,
            augmentation=Augmentation(),
            averaging=0.1,
        ),
        features=four_convolutions,
        start=GENTLE,
        loss=SMOOTHED,
        pixel_scaling=CENTRED,
    ),
}
