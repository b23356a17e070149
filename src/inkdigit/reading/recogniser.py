"""The network that turns a picture of one line into frames of symbol probabilities."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from inkdigit import models, nn
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.forward import scores_of
from inkdigit.reading.strips import ALPHABET, HEIGHT, MARGIN, to_strip

SHIPPED = Path(__file__).with_name("reader.safetensors")
STRIDE = 4  # columns of a strip for each column of the network's output
FRAMES_A_COLUMN = 2  # small, narrow digits need a frame each, and a blank between twins
STRETCH = 40 * HEIGHT  # columns that are recognised at once
OVERLAP = 2 * HEIGHT  # further than the network sees to either side


def untrained_network(width: int, seed: int) -> nn.Network:
    def block(channels: int, size: tuple[int, int], padding: tuple[int, int]) -> list[nn.Layer]:
        convolution = nn.Convolution(channels, size, 1, padding, nn.FanIn(0.6), bias_start=None)
        return [convolution, nn.BatchNorm(), nn.ReLU()]

    first, *after_first = block(16, (5, 5), (2, 2))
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
        """A very long line is taken a stretch at a time, so that memory stays flat."""
        width = round(line.shape[1] * HEIGHT / len(line))
        if width <= STRETCH:
            return self._scores_at_once(line)
        line = cv2.resize(line, (width, HEIGHT), interpolation=cv2.INTER_AREA)
        parts = []
        for start in range(0, width, STRETCH):
            left, end = max(start - OVERLAP, 0), start + STRETCH
            scores = self._scores_at_once(line[:, left : end + OVERLAP])
            first, last = ((x - left + MARGIN) * FRAMES_A_COLUMN // STRIDE for x in (start, end))
            parts.append(scores[first if start else 0 : last if end < width else None])
        return np.concatenate(parts)

    def _scores_at_once(self, line: Array) -> Array:
        strip = to_strip(line)
        image = np.zeros((HEIGHT, -(-strip.shape[1] // STRIDE) * STRIDE + 2 * MARGIN, 1), np.uint8)
        image[:, MARGIN : MARGIN + strip.shape[1], 0] = strip
        return scores_of(self.model.network, image)


def place_of(frame: float, line: Array) -> float:
    """The column of `line` that a frame lies over."""
    return ((frame + 0.5) * STRIDE / FRAMES_A_COLUMN - MARGIN) * len(line) / HEIGHT


@cache
def shipped() -> Recogniser:
    return Recogniser.load(SHIPPED)
