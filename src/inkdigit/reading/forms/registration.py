"""Registration: laying a photo of a sheet over the form's picture.

SIFT features give a homography, which undoes turning and perspective. Optical flow then follows
the bends and creases that are left.
"""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from inkdigit.nn import Array
from inkdigit.reading.geometry import resized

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
FITS = 0.65  # the correlation from which a sheet is of the form; real ones have 0.8 or more
FITS_WELL = 0.8  # under this, rows may have slipped onto their neighbours
OUTLINES = 12, 6, 3  # how much the pictures are shrunk, when they are matched by outline
INVERSE = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
DIMMEST = 48  # grey levels; on anything darker, such as a desk, contrast is noise
GRID = 8  # pixels between the samples of the smoothed flow


def darkness(grey: Array, stroke: int) -> Array:
    """From 0 to 255, against the paper nearby. What is wider than `stroke` pixels is a shadow."""
    square = np.ones((stroke, stroke), np.uint8)
    paper = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_CLOSE, square)
    return cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, DIMMEST), scale=255)


def evened(grey: Array) -> Array:
    """Ink that is equally strong in a sharp scan and a dim photo."""
    ink = darkness(grey, 15)
    return cv2.convertScaleAbs(ink, alpha=220 / max(np.percentile(ink[::2, ::2], 98.5), 25))


@dataclass(frozen=True)
class Landmarks:
    """A picture, made small, and its features."""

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
        roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1))  # RootSIFT
        return Landmarks(scale, ink, np.array([point.pt for point in found], "f4"), roots)


@dataclass(frozen=True)
class Registration:
    """Where each point of the form's picture lies in the photo."""

    homography: Array  # from the form's small picture to the photo
    flow: Array  # comes first; (rows, columns, 2), in pixels of that small picture
    shape: tuple[int, ...]  # of that small picture
    near: float  # how alike the two are then around the fields, up to 1
    fit: float  # the lesser of that and their likeness all over

    def places(self, shape: tuple[int, ...]) -> Array:
        """The photo's x and y for each pixel of the form, when that is drawn in this shape."""
        step = np.divide(self.shape[::-1], self.flow.shape[1::-1], dtype="f4")
        coarse = (pixel_grid(self.flow.shape[:2]) + 0.5) * step - 0.5
        places = cv2.perspectiveTransform(coarse + self.flow, self.homography)
        return cv2.resize(places, shape[::-1], interpolation=cv2.INTER_LINEAR)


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


def creases(form: Array, sheet: Array, start: Array | None, focus: Array) -> Array:
    """Smooth optical flow, from coarse to fine, so that it follows paper and not handwriting."""
    shape = [max(side // GRID, 1) for side in form.shape]
    flow = np.zeros((*shape, 2), "f4") if start is None else start
    focus = cv2.resize(focus, flow.shape[1::-1], interpolation=cv2.INTER_AREA)
    for shrink, reach in LEVELS:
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


def likenesses(form: Array, sheet: Array, weightings: list[Array]) -> list[float]:
    """The correlation of two pictures' fine detail, under each weighting of their pixels."""
    a, b = (each.astype("f4") for each in (form, sheet))
    a, b = (cv2.blur(each, (3, 3)) - cv2.blur(each, (11, 11)) for each in (a, b))
    sums = ([np.vdot(weights, each) for each in (a * b, a * a, b * b)] for weights in weightings)
    return [float(ab / max(np.sqrt(aa * bb), 1e-6)) for ab, aa, bb in sums]


def register(form: Landmarks, focus: Array, grey: Array) -> Registration | None:
    """`focus` says how much each pixel of the form's small picture matters."""
    found = lay_over(form, focus, Landmarks.of(grey))
    if (not found or found.fit < FITS) and max(grey.shape) > SIDE:  # it may be small in its photo
        return lay_over(form, focus, Landmarks.of(grey, 2 * SIDE)) or found
    return found


def lay_over(form: Landmarks, focus: Array, photo: Landmarks) -> Registration | None:
    if min(len(form.points), len(photo.points)) < FEWEST_MATCHES:
        return None
    unlikeness = 1 - form.descriptors @ photo.descriptors.T
    ours, theirs = matched(unlikeness)
    if len(ours) < FEWEST_MATCHES:
        return None
    here, there = form.points[ours], photo.points[theirs]
    homography, agreeing = cv2.findHomography(here, there, cv2.USAC_MAGSAC, SLACK, maxIters=20_000)
    if homography is None or agreeing.sum() < FEWEST_MATCHES:
        return None
    # The paper is where the fields and the matches are. Beyond it may lie any desk.
    known = np.vstack([here[agreeing.ravel() > 0], np.argwhere(focus > 0.5)[::50, ::-1]])
    paper = cv2.fillConvexPoly(np.zeros_like(focus), cv2.convexHull(known.astype("i4")), (1,))

    found = [
        bent(form, focus, photo, homography, paper, start)
        for start in curls(form, photo, homography, unlikeness)
    ]
    if max(each.fit for each in found) < FITS_WELL:  # the matches may all lie in one corner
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
    flow = creases(form.ink, flat, start, focus)
    laid = cv2.remap(flat, pixel_grid(flat.shape) + cv2.resize(flow, size), None, cv2.INTER_LINEAR)
    near, overall = likenesses(form.ink, laid, [focus * paper * shown, paper * shown])
    zoom, shift = 1 / photo.scale, (1 / photo.scale - 1) / 2
    enlarged = np.array([[zoom, 0, shift], [0, zoom, shift], [0, 0, 1]]) @ homography
    return Registration(enlarged, flow, flat.shape, near, min(near, overall))
