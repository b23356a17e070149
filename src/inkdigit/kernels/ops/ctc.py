"""The CTC loss. It multiplies probabilities in float64, where `nn` adds their logarithms.

Each frame's are scaled to a sum of 1. So only a label whose loss is over about 700 is out of range,
and that teaches nothing, like one that is too long for its frames.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.kernels.ops.losses import NEGLIGIBLE, Outcomes
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.vectors import address_of, at, pointer_to
from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK


class Lattice(NamedTuple):
    """One part's room for the paths through an example. Its words are float64."""

    frames: int
    classes: int
    symbols: int  # in a label, with its padding
    has_spans: int
    states: Ints  # the class of each: blank, first symbol, blank, second symbol, ... blank
    p: Words  # of each class in each frame
    emitted: Words  # of each state in each frame
    before: Words
    after: Words


def ctc_loss(plan: Plan, loss: nn.CTC, logits: Array, outcomes: Outcomes) -> Array:
    """Fill in each example's loss, and give the derivative of sum(shares * losses)."""
    (examples, frames, classes), labels = logits.shape, outcomes.labels
    dlogits, has_spans, most = buffer(*logits.shape), labels.ndim == 4, 2 * labels.shape[-1] + 1
    require(not has_spans or labels.shape[2] == 3, "a CTC label has one row, or three")

    def check(step: int) -> None:  # a kernel has no bounds checks
        symbols = labels[step, :, 0] if has_spans else labels[step]
        are_classes = 0 <= symbols.min(initial=0) <= symbols.max(initial=0) < classes
        require(are_classes, f"labels must be whole numbers from 0 to {classes - 1}")

    def lattice() -> Lattice:
        rooms = (buffer(frames, n, dtype=np.int64) for n in (classes, most, most, most))
        states = buffer(most, dtype=np.int32)
        return Lattice(frames, classes, labels.shape[-1], has_spans, states, *rooms)

    plan.then(check)
    plan.call(
        measure_paths,
        dlogits=dlogits,
        logits=logits,
        lattices=[lattice() for _ in range(plan.threads.size)],
        examples=examples,
        **outcomes.arguments(),
    )
    return dlogits


@helper
def doubles(words: Words) -> Array:
    return pointer_to(address_of(words), np.float64)


@Kernel
def measure_paths(
    part: int,
    parts: int,
    losses: Floats,
    dlogits: Floats,
    logits: Floats,
    labels: Ints,
    shares: Floats,
    lattices: Sequence[Lattice],
    examples: int,
) -> None:
    lattice = lattices[part]
    frames, classes, states = lattice.frames, lattice.classes, lattice.states
    p, emitted = doubles(lattice.p), doubles(lattice.emitted)
    before, after = doubles(lattice.before), doubles(lattice.after)
    first, end = share(examples, part, parts)
    for n in range(first, end):
        softmax(p, at(logits, n * frames * classes), frames, classes)
        count = emit(lattice, at(labels, n * lattice.symbols * (1 + 2 * lattice.has_spans)))
        last = frames * count - 1
        log_scale = arrivals(before, emitted, states, frames, count, 1)
        arrivals(at(after, last), at(emitted, last), at(states, count - 1), frames, count, -1)

        fits, total = True, 0.0
        for t in range(frames):
            through, total = at(before, t * count), 0.0  # all paths through a state at a frame
            for s in range(count):
                through[s] *= emitted[t * count + s] * after[t * count + s]
                total += through[s]
            fits &= total != 0
            for s in range(count if fits else 0):
                p[t * classes + states[s]] -= through[s] / total
        losses[n] = -log(total) - log_scale if fits else 0
        for i in range(frames * classes):
            is_nothing = not fits or abs(p[i]) < NEGLIGIBLE
            dlogits[n * frames * classes + i] = 0 if is_nothing else shares[n] * p[i]


@helper
def softmax(p: Array, logits: Floats, frames: int, classes: int) -> None:
    for start in range(0, frames * classes, classes):
        top, total = logits[start], 0.0
        for i in range(start, start + classes):
            top = max(top, logits[i])
        for i in range(start, start + classes):
            p[i] = np.exp(np.float64(logits[i] - top))
            total += p[i]
        for i in range(start, start + classes):
            p[i] *= 1 / total


@helper
def emit(lattice: Lattice, label: Ints) -> int:
    """Fill in the states and their probabilities, and say how many there are."""
    frames, classes, symbols, has_spans, states = lattice[:5]
    p, emitted, count = doubles(lattice.p), doubles(lattice.emitted), 1
    for i in range(symbols):
        states[2 * i + 1] = label[i]
        count += 2 * (label[i] != BLANK)
    for s in range(count):
        first, last = 0, frames
        if has_spans and s % 2:
            first, last = label[symbols + s // 2], label[2 * symbols + s // 2]
        for t in range(frames):
            emitted[t * count + s] = p[t * classes + states[s]] if first <= t <= last else 0
    return count


@helper
def arrivals(
    ways: Array, emitted: Array, states: Ints, frames: int, count: int, step: int
) -> float:
    """The probability of all the ways to reach each state at each frame, from the first.

    A step of -1 goes back from the last. It gives the logarithm of the last frame's scale.
    """
    log_scale = 0.0
    for s in range(count):
        ways[s * step] = s < 2
    for t in range(1, frames):
        previous, total, one_back, two_back = (t - 1) * count, 0.0, 0.0, 0.0
        for s in range(count):
            # A path stays, moves on by one, or skips the blank between two different symbols.
            here = ways[(previous + s) * step] * emitted[(previous + s) * step]
            skips = s >= 2 and states[s * step] != states[(s - 2) * step]
            ways[(t * count + s) * step] = here + one_back + two_back * skips
            total, one_back, two_back = total + here, here, one_back
        if total:
            log_scale += log(total)
            for s in range(count):
                ways[(t * count + s) * step] *= 1 / total
    return log_scale
