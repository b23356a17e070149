"""Registration: laying a photo of a sheet over the form's picture.

SIFT features give a homography, which undoes turning and perspective. Optical flow then follows
the bends and creases that are left.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import scipy

from inkdigit.nn import Array
from inkdigit.reading.forms.ink import darkness, grown
from inkdigit.reading.geometry import corners_of, resized

SIDE = 900  # pixels on the longer side, for matching: ordinary print still has its shape
FEATURES = 2500
RATIO = 0.8  # Lowe's test: a match is this much nearer than the next best
SLACK = 6.0  # pixels by which a bend may move a match off the homography
CURL = 70  # pixels over which paper curls, and the most that a curl moves anything
UNLIKE = 0.15  # one less the cosine of two descriptors, from which they show different things
FEWEST_MATCHES = 12  # unrelated pictures agree on about half as many
# From coarse to fine: how much the pictures are shrunk, and the pixels that a bend spreads over.
LEVELS = ((4, 48), (2, 24))
STIFFNESS = 0.05  # of the paper, against the pull of an average patch of print
STEPS = 5  # at each level
FITS = 0.45  # the likeness from which a sheet is of the form; true ones have 0.7 or more
FITS_WELL = 0.7  # under this, it is worth another try
PRINTED = 60  # on evened ink
OUTLINES = 12, 6, 3  # how much the pictures are shrunk, when they are matched by outline
INVERSE = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
PATCH = 24  # pixels on a side of each patch of print that is compared: about a short word
GRID = 8  # pixels between the samples of the smoothed flow


def evened(grey: Array) -> Array:
    """Ink that is equally strong in a sharp scan and a dim photo."""
    ink = darkness(grey, 15)
    return cv2.convertScaleAbs(ink, alpha=220 / max(np.percentile(ink[::2, ::2], 98.5), 25))


@dataclass(frozen=True)
class Landmarks:
    """A picture, made small, and its features, the strongest first."""

    scale: float
    ink: Array
    points: Array
    descriptors: Array

    @staticmethod
    def of(grey: Array, side: int = SIDE, ignored: Array | None = None) -> "Landmarks":
        """`ignored` is a mask of any size."""
        scale = min(side / max(grey.shape), 1)
        ink = evened(resized(grey, scale))
        if ignored is not None:
            ink[cv2.resize(ignored, ink.shape[::-1], interpolation=cv2.INTER_AREA) > 0.5] = 0
        found, descriptors = cv2.SIFT.create(FEATURES).detectAndCompute(ink, None)
        if not found:
            return Landmarks(scale, ink, np.empty((0, 2)), np.empty((0, 128)))
        order = np.argsort([-point.response for point in found])
        descriptors, points = descriptors[order], np.array([p.pt for p in found], "f4")[order]
        roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1))  # RootSIFT
        return Landmarks(scale, ink, points, roots)

    def only(self, kept: Array | slice) -> "Landmarks":
        return replace(self, points=self.points[kept], descriptors=self.descriptors[kept])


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
        size = np.divide(self.shape, self.found.shape)[::-1]
        corners = np.argwhere(self.found < FITS)[:, None, ::-1] + corners_of(0, 0, 1, 1)
        return self.in_photo(corners * size).reshape(-1, 4, 2) if len(corners) else corners

    def overlaps(self, other: "Registration") -> bool:
        """Whether the other's middle lies on this sheet."""
        outline = self.in_photo(corners_of(0, 0, *self.shape[::-1]))
        (middle,) = other.in_photo(np.divide(other.shape[::-1], 2)).tolist()
        return cv2.pointPolygonTest(outline, middle, measureDist=False) >= 0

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


def pixel_grid(shape: tuple[int, ...]) -> Array:
    return np.dstack(np.meshgrid(*(np.arange(side, dtype="f4") for side in shape[::-1])))


def matched(unlikeness: Array) -> tuple[Array, Array]:
    """The rows and columns of the features that pass Lowe's test, each column once."""
    rows, best = np.arange(len(unlikeness)), unlikeness.argmin(axis=1)
    nearest, next_nearest = np.partition(unlikeness, 1, axis=1)[:, :2].T
    is_clear = nearest < RATIO**2 * next_nearest
    columns, first = np.unique(best[is_clear], return_index=True)
    return rows[is_clear][first], columns


def curl(points: Array, shifts: Array, shape: tuple[int, ...]) -> Array:
    """A smooth flow through the shifts of the features, less those that their neighbours deny."""

    def kernel(these: Array, those: Array) -> Array:
        near = np.exp(
            -scipy.spatial.distance.cdist(these, those, "sqeuclidean") / (2 * (4 * CURL) ** 2)
        )
        return near + 0.05 * near**8  # mostly broad bends, and a little of narrow ones

    among, trust = kernel(points, points), np.ones(len(points))
    for tolerance in (4 * SLACK, 2 * SLACK, SLACK, SLACK / 2):
        weights = np.linalg.solve(among + np.diag(0.05 / trust), shifts)
        trust = 1 / (1 + ((among @ weights - shifts) ** 2).sum(axis=1) / tolerance**2) ** 2
    rows, columns = (max(side // (4 * GRID), 2) for side in shape)
    samples = (pixel_grid((rows, columns)) + 0.5) * (shape[1] / columns, shape[0] / rows)
    flow = (kernel(samples.reshape(-1, 2), points) @ weights).reshape(rows, columns, 2)
    return cv2.resize(flow.astype("f4"), [max(side // GRID, 1) for side in shape[::-1]])


def smoothed(picture: Array, reach: float) -> Array:
    """Much like a Gaussian blur of this deviation, at a cost that does not grow with it."""
    size = (2 * round(reach) + 1,) * 2
    return cv2.blur(cv2.blur(cv2.blur(picture, size), size), size)


def step_towards(form: Array, sheet: Array, reach: float, focus: Array, pull: Array) -> Array:
    """One step of Lucas and Kanade's method. It trusts only the ink that both pictures have.

    Where that says little, the step is `pull`.
    """
    here, there = (cv2.blur(each, (7, 7)) for each in (form, sheet))
    trust = (np.minimum(here, there) / (np.maximum(here, there) + 1)) ** 2
    dx, dy = (cv2.Sobel(form + sheet, -1, *axis, scale=1 / 16) for axis in ((1, 0), (0, 1)))
    wx, wy, error = trust * dx, trust * dy, form - sheet
    xx, xy, yy, xe, ye = (
        focus * cv2.resize(term, focus.shape[::-1], interpolation=cv2.INTER_AREA)
        for term in (wx * dx, wx * dy, wy * dy, wx * error, wy * error)
    )
    # Where print is sparse, or is all rules that run one way, the print further off decides.
    xx, xy, yy, xe, ye = (
        smoothed(term, reach) + 0.1 * smoothed(term, 3 * reach) for term in (xx, xy, yy, xe, ye)
    )
    stiffness = STIFFNESS * (xx + yy).mean() + 1e-6
    xx, yy = xx + stiffness, yy + stiffness
    xe, ye = xe + stiffness * pull[..., 0], ye + stiffness * pull[..., 1]
    return np.dstack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy * xy)[..., None]


def creases(form: Array, sheet: Array, flow: Array, focus: Array, level: tuple[int, int]) -> Array:
    """Smooth optical flow at one of LEVELS, so that it follows paper and not handwriting."""
    shrink, reach = level
    focus = cv2.resize(focus, flow.shape[1::-1], interpolation=cv2.INTER_AREA)
    here, there = (
        cv2.GaussianBlur(resized(each, 1 / shrink).astype("f4"), (0, 0), 1)
        for each in (form, sheet)
    )
    grid = pixel_grid(here.shape)
    for _ in range(STEPS):
        places = grid + cv2.resize(flow, here.shape[::-1]) / shrink
        moved = cv2.remap(there, places, None, cv2.INTER_LINEAR)
        pull = (smoothed(flow, 2 * reach / GRID) - flow) / shrink
        flow = flow + shrink * step_towards(here, moved, reach / GRID, focus, pull)
    return flow


def likeness(form: Array, sheet: Array) -> Array:
    """For each patch, the correlation of fine detail on and beside the form's own ink.

    What a sheet has elsewhere is handwriting. A patch with next to no ink has NaN.
    """
    beside = grown((form > PRINTED).astype(np.uint8), 2, 2)
    a, b = (each.astype("f4") for each in (form, sheet * grown(beside, 1, 1)))
    a, b = (beside * (cv2.blur(each, (3, 3)) - cv2.blur(each, (11, 11))) for each in (a, b))
    ab, aa, bb, share = (in_patches(each) for each in (a * b, a * a, b * b, beside.astype("f4")))
    return np.where(share > 4 / PATCH, ab.clip(0) / np.sqrt(aa * bb + 1), np.nan)


def in_patches(picture: Array) -> Array:
    size = [max(side // PATCH, 1) for side in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def register(form: Landmarks, focus: Array, photo: Photo) -> list[Registration]:
    """One for each sheet in the photo, or else the best misfit, if there is any.

    `focus` says how much each pixel of the form's small picture matters.
    """
    found = list(sheets_in(form, focus, photo.coarse))
    if not (found and found[0].fit >= FITS) and max(photo.grey.shape) > SIDE:
        return list(sheets_in(form, focus, photo.fine)) or found  # it may be small in its photo
    return found


def sheets_in(form: Landmarks, focus: Array, photo: Landmarks) -> Iterator[Registration]:
    """Each sheet takes its own features with it, and the rest are tried again."""
    is_first = True
    while (found := lay_over(form, focus, photo)) and (is_first or found.fit >= FITS):
        yield found
        outline = cv2.convexHull(found.in_photo(form.points) * photo.scale).astype("i4")
        taken = cv2.fillConvexPoly(np.zeros_like(photo.ink), outline, (1,))
        is_free = grown(taken, GRID, GRID)[tuple(photo.points.astype(int).T[::-1])] == 0
        if found.fit < FITS or is_free.all():
            return
        photo, is_first = photo.only(is_free), False


def consensus(form: Landmarks, photo: Landmarks, unlikeness: Array) -> tuple[Array, Array] | None:
    """The homography that most matches agree on, and their points in the form."""
    if min(unlikeness.shape) < FEWEST_MATCHES:
        return None
    # The photo's features choose, since each of the form's has a twin on every sheet in view.
    theirs, ours = matched(unlikeness.T)
    if len(ours) < FEWEST_MATCHES:
        return None
    here, there = form.points[ours], photo.points[theirs]
    homography, agreeing = cv2.findHomography(here, there, cv2.USAC_MAGSAC, SLACK, maxIters=20_000)
    if homography is None or agreeing.sum() < FEWEST_MATCHES:
        return None
    return homography, here[agreeing.ravel() > 0]


def unlikeness_of(form: Landmarks, photo: Landmarks) -> Array:
    return 1 - form.descriptors @ photo.descriptors.T


def lay_over(form: Landmarks, focus: Array, photo: Landmarks) -> Registration | None:
    if not (agreed := consensus(form, photo, unlikeness := unlikeness_of(form, photo))):
        return None
    homography, matches = agreed
    # The paper is where the fields and the matches are. Beyond it may lie any desk.
    known = np.vstack([matches, np.argwhere(focus > 0.5)[::50, ::-1]])
    paper = cv2.fillConvexPoly(np.zeros_like(focus), cv2.convexHull(known.astype("i4")), (1,))

    found = [
        bent(form, focus, photo, homography, paper, start)
        for start in curls(form, photo, homography, unlikeness)
    ]
    if max(each.near for each in found) < FITS_WELL:  # the matches may all lie in one corner
        found.append(bent(form, focus, photo, by_outline(form, photo, homography), paper, None))
    return max(found, key=lambda each: each.near)


def curls(
    form: Landmarks, photo: Landmarks, homography: Array, unlikeness: Array
) -> list[Array | None]:
    """Flows to start from. The cells of a grid look alike, so a large one may be false."""
    # Now that each feature's neighbourhood is known, many more of them have one clear match.
    points = cv2.perspectiveTransform(photo.points[None], np.linalg.inv(homography))[0]
    is_near = scipy.spatial.distance.cdist(form.points, points) < CURL
    ours, theirs = matched(np.where(is_near, np.minimum(unlikeness, UNLIKE), UNLIKE))
    _, apart = np.unique(form.points[ours] // (2 * GRID), axis=0, return_index=True)
    here, there = form.points[ours[apart]], points[theirs[apart]]
    curled = curl(here, there - here, form.ink.shape)
    return [curled, None] if abs(curled).max() > SLACK else [curled]


def by_outline(form: Landmarks, photo: Landmarks, homography: Array) -> Array:
    """Refined on blurred pictures, in which a table is one block and no row looks like the next."""
    for shrink in OUTLINES:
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
    start: Array | None,
) -> Registration:
    size = form.ink.shape[::-1]
    flat, shown = (
        cv2.warpPerspective(each, homography, size, flags=INVERSE)
        for each in (photo.ink, np.ones_like(photo.ink))
    )
    zoom, shift = 1 / photo.scale, (1 / photo.scale - 1) / 2
    enlarged = np.array([[zoom, 0, shift], [0, zoom, shift], [0, 0, 1]]) @ homography
    grid, is_shown = pixel_grid(flat.shape), in_patches(paper * shown) > 0.9

    def with_flow(flow: Array) -> Registration:
        laid = cv2.remap(flat, grid + cv2.resize(flow, size), None, cv2.INTER_LINEAR)
        found = np.where(is_shown, likeness(form.ink, laid), np.nan)
        weights = in_patches(focus) * np.isfinite(found)
        near = float(np.nansum(weights * found) / max(weights.sum(), 1e-6))
        return Registration(enlarged, flow, flat.shape, found, near)

    still = np.zeros((*(max(side // GRID, 1) for side in flat.shape), 2), "f4")
    best = with_flow(still if start is None else start)
    for level in LEVELS:  # on a crowded sheet, the handwriting can pull the rules out of place
        moved = with_flow(creases(form.ink, flat, best.flow, focus, level))
        best = max(best, moved, key=lambda each: each.near)
    return best
