"""Registration: laying a photo of a sheet over the form's picture.

Features give a homography, which undoes turning and perspective. Optical flow then follows the
bends and creases that are left, and the likeness of the print says which try went best.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.features import INLIER_DISTANCE, Consensus, Features, consensus
from inkdigit.reading.forms.flow import GRID, LEVELS, creases, curl, pixel_grid, pooled, smoothed
from inkdigit.reading.forms.ink import darkness, grown
from inkdigit.reading.geometry import corners_of, resized

SIDE = 900  # pixels on the longer side, for matching: ordinary print still has its shape
QUICK_SIDE = 500  # for a first try, which headings and the shapes of words are enough for
LEAST_LIKENESS = 0.45  # the likeness from which a sheet is of the form; true ones have 0.7 or more
FITS_WELL = 0.7  # under this, it is worth another try
MOST_LEFT = 0.35  # of a photo's features; if more lie on no sheet, one may have been missed
PRINT_THRESHOLD = 60  # on evened ink
OUTLINE_SCALES = 12, 6, 3  # how much the pictures are shrunk, when they are matched by outline
INVERSE = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
PATCH = 24  # pixels on a side of each patch of print that is compared: about a short word


@dataclass(frozen=True)
class Landmarks:
    """A picture made small, with ink that is equally strong in a sharp scan and a dim photo."""

    scale: float
    ink: Array

    @staticmethod
    def of(grey: Array, side: int = SIDE, ignored: Array | None = None) -> "Landmarks":
        """`ignored` is a mask of any size."""
        scale = min(side / max(grey.shape), 1)
        ink = darkness(resized(grey, scale), 15)
        ink = cv2.convertScaleAbs(ink, alpha=220 / max(np.percentile(ink[::2, ::2], 98.5), 25))
        if ignored is not None:
            ink[cv2.resize(ignored, ink.shape[::-1], interpolation=cv2.INTER_AREA) > 0.5] = 0
        return Landmarks(scale, ink)

    @cached_property
    def features(self) -> Features:
        return Features.of(self.ink)

    @cached_property
    def quick_features(self) -> Features:
        return Features.of(self.ink, min(QUICK_SIDE / max(self.ink.shape), 1))

    @cached_property
    def beside_ink(self) -> Array:
        return grown((self.ink > PRINT_THRESHOLD).astype(np.uint8), 2, 2)

    @cached_property
    def detail(self) -> tuple[Array, Array]:
        """And its power in each patch, which is NaN where there is next to no ink."""
        detail, share = (
            detail_of(self.ink, self.beside_ink),
            pooled(self.beside_ink.astype("f4"), PATCH),
        )
        return detail, np.where(share > 4 / PATCH, pooled(detail**2, PATCH), np.nan)

    def likeness(self, sheet: Array) -> Array:
        """For each patch, the correlation of fine detail on and beside this picture's own ink.

        What a sheet has elsewhere is handwriting.
        """
        own, power = self.detail
        other = detail_of(sheet * grown(self.beside_ink, 1, 1), self.beside_ink)
        return pooled(own * other, PATCH).clip(0) / np.sqrt(power * pooled(other**2, PATCH) + 1)


def detail_of(ink: Array, mask: Array) -> Array:
    near, far = (cv2.boxFilter(ink, cv2.CV_32F, (size, size)) for size in (3, 11))
    return (near - far) * mask


@dataclass(frozen=True)
class Photo:
    """Its features are found once, however many pictures it is matched with."""

    grey: Array

    @cached_property
    def coarse(self) -> Landmarks:
        return Landmarks.of(self.grey)

    @cached_property
    def fine(self) -> Landmarks:
        return Landmarks.of(self.grey, 2 * SIDE)


@dataclass(frozen=True)
class Registration:
    """Where each point of the form's picture lies in the photo."""

    homography: Array  # from the form's small picture to the photo
    flow: Array  # comes first; (rows, columns, 2), in pixels of that small picture
    shape: tuple[int, ...]  # of that small picture
    found: Array  # for each patch of the form, the likeness of its print, or NaN if none is in view
    near: float  # the mean of that around the fields

    @property
    def fit(self) -> float:
        """The same all over the page, so neither the fields nor the handwriting have a say."""
        return float(np.nansum(self.found) / max(np.isfinite(self.found).sum(), 1))

    def in_photo(self, points: Array) -> Array:
        """Roughly, for points of the form's small picture."""
        return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype("f4"), self.homography)[0]

    def missed(self) -> Array:
        """The corners in the photo of each patch of the form's print that is not there."""
        corners = np.argwhere(self.found < LEAST_LIKENESS)[:, None, ::-1] + corners_of(0, 0, 1, 1)
        return self.in_photo(corners * PATCH).reshape(-1, 4, 2) if len(corners) else corners

    def holds(self, points: Array) -> Array:
        """Which of the photo's points lie on this sheet."""
        own = cv2.perspectiveTransform(points[None], np.linalg.inv(self.homography))[0]
        return ((own > 0) & (own < self.shape[::-1])).all(axis=1)

    def overlaps(self, other: "Registration") -> bool:
        """Whether the other's middle lies on this sheet."""
        return bool(self.holds(other.in_photo(np.divide(other.shape[::-1], 2)))[0])

    def places(self, shape: tuple[int, ...]) -> Array:
        """The photo's x and y for each pixel of the form, when that is drawn in this shape."""
        step = np.divide(self.shape[::-1], self.flow.shape[1::-1], dtype="f4")
        coarse = (pixel_grid(self.flow.shape[:2]) + 0.5) * step - 0.5
        places = cv2.perspectiveTransform(coarse + self.flow, self.homography)
        return cv2.resize(places, shape[::-1], interpolation=cv2.INTER_LINEAR)


def laid_out(picture: Array, places: Array) -> Array:
    """A much finer photo is shrunk first, or thin strokes would fall between the samples."""
    step = float(np.median(np.linalg.norm(np.diff(places[::50, ::50], axis=1), axis=2))) / 50
    if step > 1.5:
        picture, places = resized(picture, 1 / step), (places + 0.5) / step - 0.5
    return cv2.remap(picture, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def in_view(places: Array, shape: tuple[int, ...]) -> Array:
    return cv2.inRange(places, (-1, -1), (shape[1], shape[0])) > 0


def register(form: Landmarks, focus: Array, photo: Photo) -> list[Registration]:
    """One for each sheet in the photo, or else the best misfit, if there is any.

    `focus` says how much each pixel of the form's small picture matters.
    """
    small = photo.coarse
    quick = list(sheets_in(form, form.quick_features, focus, small, small.quick_features))
    if quick and all(min(each.fit, each.near) >= FITS_WELL for each in quick):
        points = small.quick_features.points / small.scale
        if np.any([each.holds(points) for each in quick], axis=0).mean() > 1 - MOST_LEFT:
            return quick
    tries = [quick, list(sheets_in(form, form.features, focus, small, small.features))]
    if not max(map(merit, tries))[0] and small.scale < 1:  # it may be small in its photo
        tries.append(list(sheets_in(form, form.features, focus, photo.fine, photo.fine.features)))
    return max(tries, key=merit)


def merit(sheets: list[Registration]) -> tuple[int, float]:
    return sum(each.fit >= LEAST_LIKENESS for each in sheets), sum(each.near for each in sheets)


def sheets_in(
    form: Landmarks, ours: Features, focus: Array, photo: Landmarks, theirs: Features
) -> Iterator[Registration]:
    """Each sheet takes its own features with it, and the rest are tried again."""
    is_first = True
    while agreed := consensus(ours, theirs):
        found = lay_over(form, focus, photo, agreed)
        if is_first or found.fit >= LEAST_LIKENESS:
            yield found
        outline = cv2.convexHull(found.in_photo(ours.points) * photo.scale).astype("i4")
        taken = cv2.fillConvexPoly(np.zeros_like(photo.ink), outline, (1,))
        is_free = grown(taken, GRID, GRID)[tuple(theirs.points.astype(int).T[::-1])] == 0
        if found.fit < LEAST_LIKENESS or is_free.all():
            return
        theirs, is_first = theirs.only(is_free), False


def lay_over(form: Landmarks, focus: Array, photo: Landmarks, agreed: Consensus) -> Registration:
    # The paper is where the fields and the matches are. Beyond it may lie any desk.
    known = np.vstack([agreed.agreeing, np.argwhere(focus[::GRID, ::GRID] > 0.5)[:, ::-1] * GRID])
    paper = cv2.fillConvexPoly(np.zeros_like(focus), cv2.convexHull(known.astype("i4")), (1,))
    curled, homography = curl(agreed.points, agreed.shifts, form.ink.shape), agreed.homography
    found = [bent(form, focus, photo, homography, paper, curled)]
    if (
        abs(curled).max() > INLIER_DISTANCE
    ):  # the cells of a grid look alike, so a large curl may be false
        found.append(bent(form, focus, photo, homography, paper, 0 * curled))
    if max(each.near for each in found) < FITS_WELL:  # the matches may all lie in one corner
        found.append(
            bent(form, focus, photo, by_outline(form, photo, homography), paper, 0 * curled)
        )
    return max(found, key=lambda each: each.near)


def by_outline(form: Landmarks, photo: Landmarks, homography: Array) -> Array:
    """Refined on blurred pictures, in which a table is one block and no row looks like the next."""
    for shrink in OUTLINE_SCALES:
        scale = np.diag([1 / shrink, 1 / shrink, 1])
        laid = cv2.warpPerspective(photo.ink, homography, form.ink.shape[::-1], flags=INVERSE)
        here, there = (
            resized(smoothed(each.astype("f4"), 2 * shrink), 1 / shrink)
            for each in (form.ink, laid)
        )
        with suppress(cv2.error):  # it did not converge
            _, step = cv2.findTransformECC(
                here, there, np.eye(3, dtype="f4"), cv2.MOTION_HOMOGRAPHY
            )
            homography = homography @ np.linalg.inv(scale) @ step @ scale
    return homography


def bent(
    form: Landmarks,
    focus: Array,
    photo: Landmarks,
    homography: Array,
    paper: Array,
    start: Array,
) -> Registration:
    size = form.ink.shape[::-1]
    flat, shown = (
        cv2.warpPerspective(each, homography, size, flags=INVERSE)
        for each in (photo.ink, np.ones_like(photo.ink))
    )
    zoom, shift = 1 / photo.scale, (1 / photo.scale - 1) / 2
    enlarged = np.array([[zoom, 0, shift], [0, zoom, shift], [0, 0, 1]]) @ homography
    grid, is_shown = pixel_grid(flat.shape), pooled(paper * shown, PATCH) > 0.9
    attention = pooled(focus, PATCH)

    def with_flow(flow: Array) -> Registration:
        laid = cv2.remap(flat, grid + cv2.resize(flow, size), None, cv2.INTER_LINEAR)
        found = np.where(is_shown, form.likeness(laid), np.nan)
        weights = attention * np.isfinite(found)
        near = float(np.nansum(weights * found) / max(weights.sum(), 1e-6))
        return Registration(enlarged, flow, flat.shape, found, near)

    best = with_flow(start)
    for level in LEVELS:  # on a crowded sheet, the handwriting can pull the rules out of place
        moved = with_flow(creases(form.ink, flat, best.flow, focus, level))
        best = max(best, moved, key=lambda each: each.near)
    return best
