"""Makes images look like those that a model was trained on: in size, margin and ink."""

from dataclasses import dataclass, replace

import numpy as np

from inkdigit.data.dataset import Array, Dataset, Examples, in_words
from inkdigit.data.pixels import border, spread
from inkdigit.errors import require

MNIST_FILL = 20 / 28
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Form:
    """What a model's inputs look like. The defaults describe MNIST at any size."""

    shape: tuple[int, ...]
    background: str | None = "dark"  # or "light"; None if it is not plain, as in photographs
    fill: float = MNIST_FILL  # the share of the frame that the ink usually spans
    features: tuple[str, ...] = ()  # a table's column names

    @classmethod
    def of(cls, dataset: Dataset) -> "Form":
        shape = dataset.train.shape
        if len(shape) != 3:
            return cls(shape, None, 1.0, dataset.features)
        sample = grey(dataset.train.inputs[spread(len(dataset.train))])
        if (background := background_of(sample)) is None:
            return cls(shape, None, 1.0)
        inks = 255 - sample if background == "light" else sample
        marks = is_ink(inks)
        spans = np.maximum(span(marks.max(axis=1)), span(marks.max(axis=2)))
        return cls(shape, background, float(np.median(spans)))

    def in_words(self) -> str:
        if len(self.shape) != 3:
            return f"{in_words(self.shape)}, as they were in training"
        background = f" on a {self.background} background" if self.background else ""
        return f"{in_words(self.shape)}{background}, with pixels from 0 to 255"

    def record(self) -> dict[str, object]:
        """For a model file, which has the shape already."""
        return {"background": self.background, "fill": self.fill, "features": list(self.features)}


def fit(dataset: Dataset, form: Form) -> Dataset:
    """The data set in this form, with a note of each change."""
    shape = dataset.train.shape
    if len(shape) != 3 or len(form.shape) != 3:
        require(
            np.prod(shape) == np.prod(form.shape),
            f"{dataset.name}: the model takes {in_words(form.shape)}, but this has "
            f"{in_words(shape)}; if it was misread, see --shape, --labels and --ignore",
        )
        return dataset
    own, notes = Form.of(dataset), []
    are_plain = own.background is not None and form.background is not None
    inverts = are_plain and own.background != form.background
    reframes = are_plain and shape[:2] != form.shape[:2] and abs(own.fill / form.fill - 1) > 0.15
    if shape == form.shape and not inverts:
        return dataset
    require(
        shape[2] == form.shape[2] or {shape[2], form.shape[2]} <= {1, 3, 4},
        f"{dataset.name}: the model takes {in_words(form.shape)}, not {in_words(shape)}",
    )
    if shape != form.shape:
        how = "cropping each to its ink and centring it" if reframes else "resampling"
        notes.append(
            f"Fitted the {in_words(shape)} to the model's {in_words(form.shape)}, by {how}."
        )
    if inverts:
        notes.append(
            f"Inverted the images, as the model learned on a {form.background} background."
        )

    def fitted(examples: Examples) -> Examples:
        images = np.empty((len(examples), *form.shape), np.uint8)
        for result, image in zip(images, examples.inputs, strict=True):
            is_same = image.shape[2] == form.shape[2] and not reframes
            planes = np.moveaxis(image, 2, 0) if is_same else grey(image[None])
            if reframes:
                ink = 255 - planes[0] if own.background == "light" else planes[0]
                planes = reframed(ink, form.shape[:2], form.fill)[None]
            else:
                planes = np.array([resized(plane, form.shape[:2]) for plane in planes])
            is_inverse = form.background == "light" if reframes else inverts
            result[:] = (
                np.moveaxis(255 - planes if is_inverse else planes, 0, 2).round().clip(0, 255)
            )
        return replace(examples, inputs=images)

    test = None if dataset.test is None else fitted(dataset.test)
    return replace(dataset, train=fitted(dataset.train), test=test).noting(*notes)


def grey(images: Array) -> Array:
    """(examples, height, width), in float32."""
    if images.shape[3] in (3, 4):
        return images[..., :3].astype(np.float32) @ LUMA
    return images.mean(axis=3, dtype=np.float32)


def background_of(images: Array) -> str | None:
    edge = border(images)
    if (edge < 50).mean() > 0.6 and edge.mean() < images.mean():
        return "dark"
    return "light" if (edge > 100).mean() > 0.7 and edge.mean() > images.mean() + 4 else None


def is_ink(images: Array) -> Array:
    """The bright part of each image."""
    low, high = (end(images, axis=(-2, -1), keepdims=True) for end in (np.min, np.max))
    return images >= low + (high - low) / 4


def span(marks: Array) -> Array:
    """The share of each row that lies between its first mark and its last."""
    return 1 - (marks.argmax(axis=1) + marks[:, ::-1].argmax(axis=1)) / marks.shape[1]


def cropped(ink: Array) -> Array:
    marks = is_ink(ink)
    rows, columns = np.flatnonzero(marks.any(axis=1)), np.flatnonzero(marks.any(axis=0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def resized(plane: Array, size: tuple[int, ...]) -> Array:
    plane = np.ascontiguousarray(plane, np.float32)
    if plane.shape == size:
        return plane
    from PIL import Image

    return np.asarray(Image.fromarray(plane).resize((size[1], size[0]), Image.Resampling.BICUBIC))


def reframed(ink: Array, size: tuple[int, ...], fill: float) -> Array:
    """As MNIST was made: scaled to span `fill` of the frame, and centred on its mass."""
    paper = np.sort(ink, axis=None)[ink.size // 4]
    box = cropped((ink - paper).clip(0))
    scale = fill * min(np.divide(size, box.shape))
    box = resized(box, tuple(max(round(side * scale), 1) for side in box.shape)).clip(0, 255)
    corner = []
    for axis in 0, 1:
        mass = box.sum(axis=1 - axis) + 1e-6
        centre = float(np.arange(len(mass)) @ mass / mass.sum())
        corner.append(min(max(round(size[axis] / 2 - centre), 0), size[axis] - len(mass)))
    frame = np.zeros(size, np.float32)
    frame[corner[0] :, corner[1] :][: box.shape[0], : box.shape[1]] = box
    return frame
