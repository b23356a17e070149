"""The architectures of the finder and the recogniser."""

from inkdigit import nn
from inkdigit.models import Model
from inkdigit.nn.convolution import Pair
from inkdigit.reading.detection.maps import STRIDE, Map
from inkdigit.reading.recognition.crops import HEIGHT
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.recognition.recogniser import FRAMES_A_COLUMN
from inkdigit.reading.training.packing import WIDTH

INITIALISER = nn.FanIn(0.6)
# A new symbol's first bias: too low to be given, and high enough to be learned.
NEW_SYMBOL_BIAS = -4.0
# The cores of text are few among the pixels, so what is learned only on them counts for more.
MAP_WEIGHTS = 8.0, 8.0, 24.0, 150.0, 4.0, 10.0, 4.0, 3.0, 4.0, 18.0


def block(channels: int, size: Pair = (3, 3), padding: Pair | None = None) -> list[nn.Layer]:
    padding = padding or (size[0] // 2, size[1] // 2)
    convolution = nn.Convolution(channels, size, 1, padding, INITIALISER, bias_start=None)
    return [convolution, nn.BatchNorm(), nn.ReLU()]


def finder_network(side: int, seed: int) -> nn.Network:
    """A U-Net. Each level halves the picture, and adds what it finds to the level above."""

    def level(above: int, channels: int, below: list[nn.Layer]) -> nn.Layer:
        back = nn.Convolution(above, 1, start=INITIALISER), nn.Upsample()
        return nn.Residual((nn.MaxPool(), *block(channels), *below, *block(channels), *back))

    deepest = level(80, 96, block(96, (1, 5)))  # it sees how far a row of boxes runs
    levels = level(16, 32, [level(32, 64, [*block(64), level(64, 80, [deepest])])])
    first = nn.Convolution(16, 3 * STRIDE, STRIDE, STRIDE, INITIALISER, bias_start=None)
    last = nn.Convolution(len(Map), 1, start=INITIALISER)
    layers = [nn.Rescale(1 / 32, -4.0), first, nn.BatchNorm(), nn.ReLU(), levels, *block(16), last]
    return nn.Network(layers, (side, side, 1), nn.PixelCrossEntropy(MAP_WEIGHTS), seed=seed)


def recogniser_network(seed: int) -> nn.Network:
    first, *after_first = block(16, (5, 5))
    layers = [
        nn.Rescale(),
        *[first, nn.MaxPool(), *after_first],
        *[*block(48), nn.MaxPool()],
        *[*block(80), *block(80), nn.MaxPool((2, 1))],
        *[*block(96), nn.Residual((*block(96), *block(96)[:2]))],
        *block(160, (4, 1), (0, 0)),  # from here on, each column is a summary of its whole height
        *[*block(160, (1, 5)), nn.Residual((*block(128, (1, 5)), *block(160, (1, 5))[:2]))],
        *block(128, (1, 3)),
        *head(),
    ]
    return nn.Network(layers, (HEIGHT, WIDTH, 1), nn.CTC(), seed=seed)


def head() -> list[nn.Layer]:
    logits = nn.Convolution(FRAMES_A_COLUMN * len(ALPHABET), 1, start=INITIALISER)
    return [logits, nn.Frames(len(ALPHABET))]


def with_whole_alphabet(model: Model) -> nn.Network:
    """A copy of a recogniser's network that reads as it does, with outputs for every symbol."""
    old = model.network
    network = nn.Network([*old.layers[:-2], *head()], old.input_shape, old.loss)
    for layer, source in zip(network.layers[:-2], old.layers, strict=False):
        copy_weights(layer, source)
    known = [ALPHABET.index(str(symbol)) for symbol in model.classes]
    for name, array in network.layers[-2].parameters.items():
        by_symbol = array.value.reshape(-1, FRAMES_A_COLUMN, len(ALPHABET))
        by_symbol[:] = NEW_SYMBOL_BIAS if name == "biases" else 0
        stored = old.layers[-2].parameters[name].value
        by_symbol[..., known] = stored.reshape(-1, FRAMES_A_COLUMN, len(known))
    return network


def copy_weights(layer: nn.Layer, source: nn.Layer) -> None:
    for name, array in layer.parameters.items():
        array.value[...] = source.parameters[name].value
