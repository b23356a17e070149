"""The network that turns a picture of one line into frames of symbol probabilities."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from inkdigit import models, nn
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.strips import ALPHABET, HEIGHT, MARGIN, to_strip

SHIPPED = Path(__file__).with_name("reader.safetensors")
STRIDE = 4  # columns of a strip for each column of the network's output
FRAMES_A_COLUMN = 2  # small, narrow digits need a frame each, and a blank between twins


def untrained_network(width: int, seed: int) -> nn.Network:
    def block(channels: int, size: tuple[int, int], padding: tuple[int, int]) -> list[nn.Layer]:
        convolution = nn.Convolution(channels, size, 1, padding, nn.FanIn(0.6), bias_start=None)
        return [convolution, nn.BatchNorm(), nn.ReLU()]

    first, *after_first = block(32, (5, 5), (2, 2))
    layers = [
        nn.Rescale(),
        *[first, nn.MaxPool(), *after_first],
        *[*block(48, (3, 3), (1, 1)), nn.MaxPool()],
        *[*block(80, (3, 3), (1, 1)), *block(80, (3, 3), (1, 1)), nn.MaxPool((2, 1))],
        *block(96, (3, 3), (1, 1)),
        *block(160, (4, 1), (0, 0)),  # from here on, each column is a summary of its whole height
        *block(160, (1, 5), (0, 2)),
        *block(128, (1, 3), (0, 1)),
        nn.Convolution(FRAMES_A_COLUMN * len(ALPHABET), 1, start=nn.FanIn(0.6)),
        nn.Frames(len(ALPHABET)),
    ]
    return nn.Network(layers, (HEIGHT, width, 1), nn.CTC(), seed=seed)


@dataclass(frozen=True)
class Recogniser:
    """Runs in plain NumPy, so that nobody waits for a compiler to read one picture."""

    model: models.Model

    @staticmethod
    def load(path: str | Path | None = None) -> "Recogniser":
        """The shipped recogniser, or one from `inkdigit fine-tune`."""
        if path is None:
            return shipped()
        model = models.load(path)
        is_reader = model.classes == tuple(ALPHABET) and isinstance(model.network.loss, nn.CTC)
        require(
            is_reader, f"{path}: is a classifier; reading needs a model from `inkdigit fine-tune`"
        )
        return Recogniser(model)

    def frames(self, line: Array) -> Array:
        """For a dark-on-light grey picture of one line: probabilities, (frames, ALPHABET)."""
        return self.model.network.loss.probabilities(self.scores(line))

    def scores(self, line: Array) -> Array:
        strip = to_strip(line)
        x = np.zeros((1, HEIGHT, -(-strip.shape[1] // STRIDE) * STRIDE + 2 * MARGIN, 1), np.float32)
        x[0, :, MARGIN : MARGIN + strip.shape[1], 0] = strip
        for layer in self.model.network.layers:  # convolutions take any width
            x, _ = layer.forward(x, None)
        return x[0]


def place_of(frame: float, line: Array) -> float:
    """The column of `line` that a frame lies over."""
    return ((frame + 0.5) * STRIDE / FRAMES_A_COLUMN - MARGIN) * len(line) / HEIGHT


@cache
def shipped() -> Recogniser:
    return Recogniser.load(SHIPPED)
