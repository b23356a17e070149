"""Reading a row of symbols when nobody has said where each one is."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.random import Generator

from inkdigit.errors import require
from inkdigit.nn.layer import Array, Backward, Layer, Shape
from inkdigit.nn.losses import Loss, log_softmax

BLANK = 0
NEVER = -1e30  # the log of a probability of 0, kept finite so that differences stay numbers


@dataclass
class Frames(Layer):
    """Regroups an example's numbers, in order, into a sequence of frames of `size` logits."""

    size: int

    def build(self, shape: Shape) -> Shape:
        require(self.size >= 1 and shape[-1] % self.size == 0, f"{shape} is not whole frames")
        return prod(shape) // self.size, self.size

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        return x.reshape(len(x), -1, self.size), lambda dy: dy.reshape(x.shape)


@dataclass(frozen=True)
class CTC(Loss):
    """Connectionist temporal classification: -log of the total probability of spelling the label.

    A path takes one class a frame. It spells what is left once repeats are merged and blanks are
    dropped. Class 0 is the blank; it also pads each row of labels on the right.

    A label may also be three rows: the symbols, and the first and last frame that each may take.
    A network that is told roughly where to look learns much sooner.

    As in `SoftmaxCrossEntropy`, `sharpening` adjusts the probabilities, and not the training.
    """

    sharpening: float = 1.0

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        symbols = labels if labels.ndim == 2 else labels[:, 0]
        log_p, lengths = log_softmax(logits), (symbols != BLANK).sum(axis=1)
        # A path moves through these states: blank, first symbol, blank, second symbol, ... blank.
        states = np.full((len(labels), 2 * lengths.max() + 1), BLANK)
        states[:, 1::2] = symbols[:, : lengths.max()]
        emitted = np.take_along_axis(log_p, states[:, None], axis=2)
        if labels.ndim == 3:
            frame, spans = np.arange(logits.shape[1])[:, None], labels[:, 1:, None, : lengths.max()]
            emitted[:, :, 1::2][(frame < spans[:, 0]) | (frame > spans[:, 1])] = NEVER

        last = 2 * lengths
        before = arrivals(emitted, states, np.zeros_like(last))
        after = arrivals(emitted[:, ::-1, ::-1], states[:, ::-1], states.shape[1] - 1 - last)
        through = before + emitted + after[:, ::-1, ::-1]  # all paths through a state at a frame
        losses = -np.logaddexp.reduce(through[:, 0], axis=1)

        # As in plain cross-entropy, the derivative is p - target; the paths vote on the target.
        is_class = (states[..., None] == np.arange(logits.shape[2])).astype(logits.dtype)
        target = np.exp(log_softmax(through)) @ is_class
        fits = losses < -NEVER / 2  # a label that is too long for its frames teaches nothing
        return losses * fits, (np.exp(log_p) - target) * fits[:, None, None]

    def is_right(self, logits: Array, labels: Array) -> Array:
        paths = logits.argmax(axis=2)
        is_kept = (paths != BLANK) & (np.diff(paths, prepend=BLANK) != 0)
        rows = zip(paths, is_kept, labels if labels.ndim == 2 else labels[:, 0], strict=True)
        return np.array([np.array_equal(p[kept], row[row != BLANK]) for p, kept, row in rows])

    def probabilities(self, logits: Array) -> Array:
        return np.exp(log_softmax(self.sharpening * logits))


def arrivals(emitted: Array, states: Array, first: Array) -> Array:
    """The log-probability of all the ways to reach each state at each frame, from state `first`."""
    examples, frames, count = emitted.shape
    # A path stays, moves on by one, or skips the blank between two different symbols.
    skip = np.full((examples, count), NEVER, emitted.dtype)
    skip[:, 2:][states[:, 2:] != states[:, :-2]] = 0
    previous = np.full((examples, 2 + count), NEVER, emitted.dtype)
    previous[np.arange(examples), 2 + first] = 0
    result = np.empty_like(emitted)
    for t in range(frames):
        ways = np.stack([previous[:, 2:], previous[:, 1:-1], previous[:, :-2] + skip])
        top = ways.max(axis=0)
        result[:, t] = top + np.log(np.exp(ways - top).sum(axis=0))
        previous[:, 2:] = result[:, t] + emitted[:, t]
    return result
