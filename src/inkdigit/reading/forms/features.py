"""SIFT features, and the homography that two pictures' features agree on."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import resized

DENSITY, MOST_FEATURES = 2.5, 2500  # features for each pixel of a picture's longer side, and in all
RATIO = 0.8  # Lowe's test: a match is this much nearer than the next best
INLIER_DISTANCE = 6.0  # pixels by which a bend may move a match off the homography,
MOST_CURL = 70  # and the most by which curled paper moves one
# One less the cosine of two descriptors, from which they show different things.
MOST_DESCRIPTOR_DISTANCE = 0.15
FEWEST_MATCHES = 12  # unrelated pictures agree on about half as many


@dataclass(frozen=True)
class Features:
    """The strongest come first."""

    points: Array
    descriptors: Array

    @staticmethod
    def of(ink: Array, zoom: float = 1) -> "Features":
        """They are sought at this zoom, and placed in the picture as it is."""
        small = resized(ink, zoom)
        count = min(round(DENSITY * max(small.shape)), MOST_FEATURES)
        found, descriptors = cv2.SIFT.create(count).detectAndCompute(small, None)
        if not found:
            return Features(np.empty((0, 2), "f4"), np.empty((0, 128), "f4"))
        points = (np.array([point.pt for point in found], "f4") + 0.5) / zoom - 0.5
        roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1))  # RootSIFT
        return Features(points, roots).only(np.argsort([-point.response for point in found]))

    def only(self, kept: Array | slice) -> "Features":
        return replace(self, points=self.points[kept], descriptors=self.descriptors[kept])


@dataclass(frozen=True)
class Consensus:
    homography: Array  # from the form to the photo
    agreeing: Array  # the points of the form whose matches agree on it
    points: Array  # of the form: all that have a match near where the homography puts them,
    shifts: Array  # and how far off that match is, in the form's pixels


def consensus(form: Features, photo: Features) -> Consensus | None:
    if min(len(form.points), len(photo.points)) < FEWEST_MATCHES:
        return None
    distances = 1 - photo.descriptors @ form.descriptors.T
    # The photo's features choose, since each of the form's has a twin on every sheet in view.
    theirs, ours = matched(distances)
    if len(ours) < FEWEST_MATCHES:
        return None
    here, there = form.points[ours], photo.points[theirs]
    homography, agrees = cv2.findHomography(
        here, there, cv2.USAC_MAGSAC, INLIER_DISTANCE, maxIters=20_000
    )
    if homography is None or agrees.sum() < FEWEST_MATCHES:
        return None
    # Now that each feature's neighbourhood is known, many more of them have one clear match.
    placed = cv2.perspectiveTransform(photo.points[None], np.linalg.inv(homography))[0]
    theirs, ours = np.nonzero(distances < MOST_DESCRIPTOR_DISTANCE)
    is_near = np.linalg.norm(placed[theirs] - form.points[ours], axis=1) < MOST_CURL
    nearby = np.full(distances.T.shape, MOST_DESCRIPTOR_DISTANCE, "f4")
    nearby[ours[is_near], theirs[is_near]] = distances[theirs[is_near], ours[is_near]]
    ours, theirs = matched(nearby)
    points = form.points[ours]
    return Consensus(homography, here[agrees.ravel() > 0], points, placed[theirs] - points)


def matched(distances: Array) -> tuple[Array, Array]:
    """The rows and columns of the features that pass Lowe's test, each column once."""
    rows, best, others = np.arange(len(distances)), distances.argmin(axis=1), distances.copy()
    others[rows, best] = np.inf
    is_clear = distances[rows, best] < RATIO**2 * others.min(axis=1)
    columns, first = np.unique(best[is_clear], return_index=True)
    return rows[is_clear][first], columns
