"""What a model's training inputs looked like."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from inkdigit.data.dataset import Array, Dataset, in_words
from inkdigit.data.images.pixels import MIN_CONTRAST, border, grey, spread

MNIST_FILL = 20 / 28
WIDEST_STROKE = 0.2  # of the ink's span, with soft edges: USPS has 0.16, and Fashion-MNIST 0.24
TAIL_SHARE = 0.005  # the share of training images that may lie beyond each end of what is usual
# How far beyond what is usual each of `traits` may lie, as a sample misses the extremes.
MARGINS = np.array([12, 30, 0.08, 0.03, 0.03, 0.04])


@dataclass(frozen=True)
class Strokes:
    """How a set of line drawings is drawn. The defaults describe MNIST."""

    pen: float = 0.12  # the stroke's width, as a share of the ink's span
    aspect: float = 0.8  # the ink's width over its height
    paper: tuple[float, ...] = (0.0,)  # a level for each channel
    ink: tuple[float, ...] = (255.0,)
    lowest: tuple[float, ...] = (0, 252, 0.68, 0.5, 0.5, 0.06)  # of each of `traits`
    highest: tuple[float, ...] = (0, 255, 0.72, 0.54, 0.54, 0.24)

    @classmethod
    def of(cls, images: Array, inks: Array) -> "Strokes | None":
        """None if the images are solid shapes. `inks` are the same in grey, bright on dark."""
        marks, measured = is_ink(inks), traits(inks)
        if np.median(pens(marks)) > WIDEST_STROKE:
            return None
        pen, aspect = np.median([measured[:, -1], np.divide(*extents(marks))], axis=1).tolist()
        pixels = images.reshape(len(images), -1, images.shape[3])
        strongest = pixels[np.arange(len(inks)), inks.reshape(len(inks), -1).argmax(axis=1)]
        levels = np.median(border(images), axis=(0, 1)), np.median(strongest, axis=0)
        ends = np.quantile(measured, [TAIL_SHARE, 1 - TAIL_SHARE], axis=0)
        return cls(pen, aspect, *(tuple(row.tolist()) for row in (*levels, *ends)))

    def admit(self, ink: Array) -> bool:
        """Whether a grey image, bright on dark, could be one of the set."""
        (own,) = traits(ink[None])
        return bool(((own >= self.lowest - MARGINS) & (own <= self.highest + MARGINS)).all())


MNIST_STROKES = Strokes()


@dataclass(frozen=True)
class InputSpec:
    """What a model's inputs look like. The defaults describe MNIST at any size."""

    shape: tuple[int, ...]
    background: str | None = "dark"  # or "light"; None if it is not plain, as in photographs
    fill: float = MNIST_FILL  # the share of the frame that the ink usually spans
    features: tuple[str, ...] = ()  # a table's column names
    strokes: Strokes | None = MNIST_STROKES  # None unless the inputs are line drawings
    takes_blanks: bool = False  # whether empty images were among them, so may have a class

    @classmethod
    def of(cls, dataset: Dataset) -> "InputSpec":
        inputs = dataset.train.inputs
        if len(inputs.shape) != 4:
            return cls(dataset.train.shape, None, 1.0, dataset.features, None)
        return cls.of_images(inputs[spread(len(inputs))])

    @classmethod
    def of_images(cls, images: Array, *, with_strokes: bool = True) -> "InputSpec":
        is_drawn = ~is_blank(images)
        plain = cls(images.shape[1:], None, 1.0, (), None, bool(is_drawn.mean() < 1 - TAIL_SHARE))
        images = images[is_drawn] if is_drawn.any() else images
        if (background := background_of(sample := grey(images))) is None:
            return plain
        inks = 255 - sample if background == "light" else sample
        strokes = Strokes.of(images, inks) if with_strokes and is_drawn.any() else None
        fill = float(np.median(spans(is_ink(inks))))
        return replace(plain, background=background, fill=fill, strokes=strokes)

    @classmethod
    def restored(cls, shape: tuple[int, ...], stored: Mapping[str, Any]) -> "InputSpec":
        """The reverse of `stored`."""
        background, fill = stored["background"], min(1.0, max(0.05, float(stored["fill"])))
        strokes = None
        if facts := stored.get("strokes"):
            rows = [tuple(map(float, facts[key])) for key in ("paper", "ink", "lowest", "highest")]
            if [*map(len, rows)] != [shape[-1]] * 2 + [len(MARGINS)] * 2:
                raise ValueError("the strokes do not suit the inputs")
            pen = min(2 * WIDEST_STROKE, max(0.0, float(facts["pen"])))
            strokes = Strokes(pen, float(facts["aspect"]), *rows)
        elif "strokes" not in stored and background and abs(fill - MNIST_FILL) < 0.1:
            # Early files say nothing of strokes. Margins like MNIST's are taken for its digits.
            strokes = Strokes() if background == "dark" else Strokes(paper=(255,), ink=(0,))
        features = tuple(map(str, stored["features"]))
        return cls(shape, background, fill, features, strokes, bool(stored.get("takes_blanks")))

    def stored(self) -> dict[str, object]:
        """For a model file, which has the shape already."""
        return {name: value for name, value in asdict(self).items() if name != "shape"}

    def in_words(self) -> str:
        if len(self.shape) != 3:
            return f"{in_words(self.shape)}, as they were in training"
        background = f" on a {self.background} background" if self.background else ""
        return f"{in_words(self.shape)}{background}, with pixels from 0 to 255"


def traits(inks: Array) -> Array:
    """For each image: the paper's and ink's level, the ink's span, its centre, and the pen."""
    paper, marks = np.median(border(inks), axis=1), is_ink(inks)
    mass = inks * marks + 1e-6
    centres = [
        profile @ (np.arange(profile.shape[1]) + 0.5) / profile.sum(axis=1) / profile.shape[1]
        for profile in (mass.sum(axis=2), mass.sum(axis=1))
    ]
    levels = paper, inks.max(axis=(1, 2))
    return np.column_stack([*levels, spans(marks), *centres, pens(is_ink(inks, 0.5))])


def pens(marks: Array) -> Array:
    """Each image's stroke width, as a share of its ink's span."""
    return stroke_widths(marks) / (spans(marks) * max(marks.shape[1:]))


def stroke_widths(marks: Array) -> Array:
    """In pixels. A long stroke's area is its width times half its outline."""
    padded = np.pad(marks, [(0, 0), (1, 1), (1, 1)])
    steps = sum(np.diff(padded, axis=axis).sum(axis=(1, 2)) for axis in (1, 2))
    return 2 * marks.sum(axis=(1, 2)) / (steps * np.pi / 4 + 1e-6)  # stairs exceed their slope


def is_blank(images: Array) -> Array:
    return np.ptp(images.reshape(len(images), -1), axis=1) < MIN_CONTRAST


def background_of(images: Array) -> str | None:
    edge = border(images)
    if (edge < 50).mean() > 0.6 and edge.mean() < images.mean():
        return "dark"
    return "light" if (edge > 100).mean() > 0.7 and edge.mean() > images.mean() + 4 else None


def is_ink(images: Array, level: float = 0.25) -> Array:
    """The bright part of each image: above this share of the way from its darkest to lightest."""
    low, high = (end(images, axis=(-2, -1), keepdims=True) for end in (np.min, np.max))
    return images >= low + (high - low) * level


def spans(marks: Array) -> Array:
    """The share of each image's width or height, whichever is more, that its marks reach over."""
    return np.maximum(*extents(marks))


def extents(marks: Array) -> tuple[Array, Array]:
    """The shares of each image's width and of its height that its marks reach over."""
    lines = np.max(marks, axis=1), np.max(marks, axis=2)
    across, down = (1 - (m.argmax(1) + m[:, ::-1].argmax(1)) / m.shape[1] for m in lines)
    return across, down
