"""Smooth optical flow, which follows the bends and creases of paper and not its handwriting.

A flow gives the x and y by which the form's print has moved, once in every GRID pixels.
"""

import cv2
import numpy as np
import scipy

from inkdigit.nn import Array
from inkdigit.reading.forms.features import INLIER_DISTANCE

GRID = 8
CURL_LENGTH = 280  # pixels over which paper curls
# From coarse to fine: how much the pictures are shrunk, and the pixels that a bend spreads over.
LEVELS = ((4, 48), (2, 24))
STEPS = 5  # at each level
STIFFNESS = 0.05  # of the paper, against the pull of an average patch of print


def pixel_grid(shape: tuple[int, ...]) -> Array:
    return np.dstack(np.meshgrid(*(np.arange(side, dtype="f4") for side in shape[::-1])))


def pooled(picture: Array, side: int) -> Array:
    """The mean of each whole square, which OpenCV finds much faster than that of any other area."""
    rows, columns = (max(length // side, 1) for length in picture.shape)
    whole = picture[: rows * side, : columns * side]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def smoothed(picture: Array, reach: float) -> Array:
    """Much like a Gaussian blur of this deviation, at a cost that does not grow with it."""
    size = (2 * round(reach) + 1,) * 2
    return cv2.blur(cv2.blur(cv2.blur(picture, size), size), size)


def curl(points: Array, shifts: Array, shape: tuple[int, ...]) -> Array:
    """A smooth flow through the shifts of the features, less those that their neighbours deny."""

    def kernel(these: Array, those: Array) -> Array:
        far = scipy.spatial.distance.cdist(these, those, "sqeuclidean") / (2 * CURL_LENGTH**2)
        return np.exp(-far) + 0.05 * np.exp(
            -8 * far
        )  # mostly broad bends, and a little of narrow ones

    _, apart = np.unique(points // (2 * GRID), axis=0, return_index=True)
    points, shifts = points[apart], shifts[apart]
    among, trust = kernel(points, points), np.ones(len(points))
    for tolerance in (
        4 * INLIER_DISTANCE,
        2 * INLIER_DISTANCE,
        INLIER_DISTANCE,
        INLIER_DISTANCE / 2,
    ):
        weights = np.linalg.solve(among + np.diag(0.05 / trust), shifts)
        trust = 1 / (1 + ((among @ weights - shifts) ** 2).sum(axis=1) / tolerance**2) ** 2
    rows, columns = (max(side // (4 * GRID), 2) for side in shape)
    samples = (pixel_grid((rows, columns)) + 0.5) * (shape[1] / columns, shape[0] / rows)
    flow = (kernel(samples.reshape(-1, 2), points) @ weights).reshape(rows, columns, 2)
    return cv2.resize(flow.astype("f4"), [max(side // GRID, 1) for side in shape[::-1]])


def creases(form: Array, sheet: Array, flow: Array, focus: Array, level: tuple[int, int]) -> Array:
    """The flow, refined at one of LEVELS."""
    shrink, reach = level
    focus = pooled(focus, GRID)
    here, there = (
        cv2.GaussianBlur(pooled(each, shrink).astype("f4"), (0, 0), 1) for each in (form, sheet)
    )
    grid = pixel_grid(here.shape)
    for _ in range(STEPS):
        places = grid + cv2.resize(flow, here.shape[::-1]) / shrink
        moved = cv2.remap(there, places, None, cv2.INTER_LINEAR)
        pull = (smoothed(flow, 2 * reach / GRID) - flow) / shrink
        flow = flow + shrink * step_towards(here, moved, level, focus, pull)
    return flow


def step_towards(
    form: Array, sheet: Array, level: tuple[int, int], focus: Array, pull: Array
) -> Array:
    """One step of Lucas and Kanade's method. It trusts only the ink that both pictures have.

    Where that says little, the step is `pull`.
    """
    shrink, reach = level[0], level[1] / GRID
    here, there = (cv2.blur(each, (7, 7)) for each in (form, sheet))
    trust = (np.minimum(here, there) / (np.maximum(here, there) + 1)) ** 2
    dx, dy = (cv2.Sobel(form + sheet, -1, *axis, scale=1 / 16) for axis in ((1, 0), (0, 1)))
    wx, wy, error = trust * dx, trust * dy, form - sheet
    xx, xy, yy, xe, ye = (
        focus * pooled(term, GRID // shrink)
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
