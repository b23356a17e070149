"""Makes images look like those that a model was trained on: in size, margin and ink."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from math import prod

import numpy as np

from inkdigit.data.dataset import Array, Dataset, Examples, in_words
from inkdigit.data.images.pixels import VALUES_AT_ONCE, border, grey
from inkdigit.data.images.resampling import resized
from inkdigit.data.images.spec import MARGINS, InputSpec, Strokes, is_ink, pens, stroke_widths
from inkdigit.errors import require

OTHER_MARGINS = 0.15  # how far the ink's share of the frame must differ for it to be cropped
DRAWN_SPAN = 80  # pixels that ink is scaled to while its stroke is evened
SAME_PEN = 0.75, 1.6  # times the training set's; such ink is only cropped and centred
MAX_PEN_RATIO = 1.6  # times the wanted pen; a thicker stroke is thinned to that
# Other people's digits are read best a little smaller, finer and narrower than the training set's.
SMALLER, FINER, NARROWER = 0.95, 0.85, 0.75
DOT_PEN = 0.42  # a stroke's width over its span: a disc has 0.5, and MNIST at most 0.24
MIN_WIDTH_RATIO = 0.65  # of its own width, to which ink may be narrowed; a dash must stay a dash
INVERTED = "Inverted {count}, as the model learned on a {spec.background} background."
REDRAWN = "Cropped {count} to the ink, evened the stroke and centred it, as the model learned."
REFRAMED = "Cropped {count} to the ink and centred it, as the model learned."
BLANK = "Found no ink in {count}."


def fit(dataset: Dataset, spec: InputSpec) -> Dataset:
    """The data set made to fit `spec`, with a note of each change.

    An array of images has one origin, so is judged as a whole. Each picture file is judged alone.
    """
    shape = dataset.train.shape
    if len(shape) != 3 or len(spec.shape) != 3:
        require(
            np.prod(shape) == np.prod(spec.shape),
            f"{dataset.name}: the model takes {in_words(spec.shape)}, but this has "
            f"{in_words(shape)}; if it was misread, see --shape, --labels and --ignore",
        )
        return dataset
    if dataset.fitted_to == spec:
        return dataset
    own = None if dataset.from_pictures else InputSpec.of(dataset)
    if own and shape == spec.shape and not is_inverse(own, spec):
        return dataset
    notes = [f"Fitted the {in_words(shape)} to the model's {in_words(spec.shape)}."]
    notes = notes if shape != spec.shape else []

    def fitted(examples: Examples) -> Examples:
        if own and only_needs_shrinking(own, spec):
            return shrunk(examples, spec.shape[:2])
        return replace(examples, inputs=fit_each(examples.inputs, spec, notes, own))

    train, test = fitted(dataset.train), dataset.test and fitted(dataset.test)
    return replace(dataset, train=train, test=test, fitted_to=spec).noting(*notes)


def only_needs_shrinking(own: InputSpec, spec: InputSpec) -> bool:
    (height, width, channels), wanted = own.shape, spec.shape
    is_alike = (height * wanted[1], channels) == (width * wanted[0], wanted[2])
    needs_more = is_inverse(own, spec) or needs_redrawing(own, spec) or has_other_margins(own, spec)
    return is_alike and height > wanted[0] and not needs_more


def shrunk(examples: Examples, size: tuple[int, ...]) -> Examples:
    """Neither rounded nor clipped, as the course's 20x20 digits are not."""
    images = np.empty((len(examples), *size, examples.shape[2]), np.float32)
    step = max(VALUES_AT_ONCE // prod(examples.shape), 1)
    for start in range(0, len(images), step):
        planes = np.moveaxis(examples.inputs[start : start + step], 3, 1)
        images[start : start + step] = np.moveaxis(resized(planes, size), 1, 3)
    return replace(examples, inputs=images)


def fit_each(
    images: Iterable[Array], spec: InputSpec, notes: list[str], own: InputSpec | None = None
) -> Array:
    """Images of any sizes, made to fit `spec`. `own` describes them, if they are alike."""
    results, changes = [], Counter[str]()
    for image in images:
        require(
            image.shape[2] == spec.shape[2] or {image.shape[2], spec.shape[2]} <= {1, 3, 4},
            f"the model takes {in_words(spec.shape)}, not {in_words(image.shape)}",
        )
        result, change = fit_one(image, spec, own)
        results.append(np.broadcast_to(result.round().clip(0, 255).astype(np.uint8), spec.shape))
        changes[change] += 1
    for change, count in changes.items():
        share = f"{count:,} of the {len(results):,} images"
        if count == len(results):
            share = "each image" if count > 1 else "the image"
        notes += [change.format(count=share, spec=spec)] if change else []
    return np.array(results)


def fit_one(image: Array, spec: InputSpec, own: InputSpec | None) -> tuple[Array, str]:
    """The image, and which change was made besides resampling."""
    strokes = spec.strokes if own is None or needs_redrawing(own, spec) else None
    plain = framed(image, spec.shape)
    own = own or InputSpec.of_images(plain[None], with_strokes=False)
    plain, change = (255 - plain, INVERTED) if is_inverse(own, spec) else (plain, "")
    if strokes and not strokes.admit(turned(grey(plain[None])[0], spec)):
        from inkdigit.data.images.ink import find_ink  # OpenCV is slow to import

        if (ink := find_ink(image)) is not None and not is_dot(ink, strokes):
            return redrawn(ink, spec, strokes), REDRAWN
        return np.array(strokes.paper), "" if spec.takes_blanks else BLANK
    if not strokes and image.shape[:2] != spec.shape[:2] and has_other_margins(own, spec):
        ink = reframed(turned(grey(image[None])[0], own), spec.shape[:2], spec.fill)
        return turned(ink, spec)[..., None], REFRAMED
    return plain, change


def needs_redrawing(own: InputSpec, spec: InputSpec) -> bool:
    """For a set of images. Redrawing loses soft edges, which hold much of a small image's shape."""
    if spec.strokes is None or max(own.shape[:2]) < max(spec.shape[:2]):
        return False
    if own.strokes is None or own.strokes.pen < FINER * spec.strokes.pen:
        return True
    usual, wanted = (np.add(s.lowest, s.highest)[:2] / 2 for s in (own.strokes, spec.strokes))
    return bool((np.abs(usual - wanted) > MARGINS[:2]).any())  # in the levels of paper and ink


def has_other_margins(own: InputSpec, spec: InputSpec) -> bool:
    are_plain = bool(own.background and spec.background)
    return are_plain and abs(own.fill / spec.fill - 1) > OTHER_MARGINS


def is_inverse(own: InputSpec, spec: InputSpec) -> bool:
    return {own.background, spec.background} == {"dark", "light"}


def turned(image: Array, spec: InputSpec) -> Array:
    """From the spec's background to a dark one, or back."""
    return 255 - image if spec.background == "light" else image


def is_dot(ink: Array, strokes: Strokes) -> bool:
    """Blown up, a dot would be a sure 0 or 8. A set of symbols may have dots of its own."""
    return bool(pens(ink[None] > 0.5)[0] > DOT_PEN > strokes.highest[-1])


def redrawn(ink: Array, spec: InputSpec, strokes: Strokes) -> Array:
    """Cropped ink from 0 to 1, with the training set's pen, size, place and colours."""
    (pen,), fill = pens(ink[None] > 0.5), spec.fill
    if not SAME_PEN[0] < pen / strokes.pen < SAME_PEN[1]:
        ink, fill = evened(ink, strokes), SMALLER * fill
    margin = max(ink.shape) // 2  # `reframed` looks for the paper's level
    ink = reframed(255 * np.pad(ink, margin), spec.shape[:2], fill) / 255
    return strokes.paper + ink[..., None] * np.subtract(strokes.ink, strokes.paper)


def evened(ink: Array, strokes: Strokes) -> Array:
    """With its strokes widened or thinned to suit the training set."""
    from scipy.ndimage import distance_transform_edt

    height, width = ink.shape
    sides = height, np.clip(NARROWER * strokes.aspect * height, MIN_WIDTH_RATIO * width, width)
    size = tuple(max(round(side * DRAWN_SPAN / max(sides)), 1) for side in sides)
    ink = np.pad(balanced(resized(ink, size)), DRAWN_SPAN // 5)
    ink = (ink / np.quantile(ink[ink > ink.max() / 3], 0.75)).clip(0, 1)
    marks, pen = ink > 0.4, FINER * strokes.pen
    (stroke,) = stroke_widths(marks[None])
    wanted = pen * (DRAWN_SPAN - stroke) / (1 - pen)  # the span grows with the pen
    if stroke < wanted:
        ink = (wanted - stroke) / 2 + 1 - distance_transform_edt(~marks)
    elif stroke > MAX_PEN_RATIO * wanted:
        ink = distance_transform_edt(marks) - (stroke - MAX_PEN_RATIO * wanted) / 2
    return ink.clip(0, 1)


def balanced(ink: Array) -> Array:
    """With its heavier half stretched and the other squeezed, which opens a 9's small loop.

    This is centroid-boundary alignment: a quadratic map keeps the top and the bottom in place, and
    takes the ink's centre to the middle. Doing the same from side to side did not help.
    """
    places, mass = np.linspace(0, 1, len(ink)), ink.clip(0).sum(axis=1)
    bend = np.clip(4 * (places @ mass / mass.sum() - 0.5), -1, 1)  # any more would fold the ink
    sources = places + bend * places * (1 - places)
    return np.column_stack([np.interp(sources, places, column) for column in ink.T])


def framed(image: Array, shape: tuple[int, ...]) -> Array:
    """Scaled to fit `shape` without distortion, with its own background in the margins."""
    if image.shape[2] != shape[2]:
        image = grey(image[None])[0, ..., None]
    scale = min(np.divide(shape[:2], image.shape[:2]))
    height, width = (max(round(side * scale), 1) for side in image.shape[:2])
    small = np.dstack([resized(plane, (height, width)) for plane in np.moveaxis(image, 2, 0)])
    frame = np.full(shape, np.median(border(small[None])[0], axis=0), np.float32)
    frame[(shape[0] - height) // 2 :, (shape[1] - width) // 2 :][:height, :width] = small
    return frame.clip(0, 255)


def cropped(ink: Array) -> Array:
    marks = is_ink(ink)
    rows, columns = np.flatnonzero(marks.any(axis=1)), np.flatnonzero(marks.any(axis=0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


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
