"""The networks that turn a crop of one line into frames of symbol probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from inkdigit import models, nn
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.inference import Predictor
from inkdigit.reading.recognition.crops import (
    HEIGHT,
    MARGIN,
    has_dotted_line,
    normalised,
    trimmed,
    widened,
)
from inkdigit.reading.recognition.decoding import Reading, best_number, decode, mixed
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.recognition.thresholds import (
    ASYMMETRIC_DIGITS,
    DIGIT_PSEUDOCOUNT,
    DOUBT_PSEUDOCOUNT,
    ENOUGH_FOR_ONE_VIEW,
    ENOUGH_FOR_TWO_VIEWS,
    MOST_DIGITS,
)

SHIPPED = Path(__file__).with_name("reader.safetensors")
SHIPPED_SECOND = SHIPPED.with_name("second-reader.safetensors")
STRIDE = 4  # columns of a crop for each column of the network's output
FRAMES_A_COLUMN = 2  # small, narrow digits need a frame each, and a blank between twins
FRAME = STRIDE // FRAMES_A_COLUMN
WIDTHS = 64, 96, 144, 208, 320, 512, 768  # that the network is run at
OVERLAP = 2 * HEIGHT  # columns; further than the network sees to either side
PATIENCE = 90  # runs of the network: a full page of numbers, or a few dozen lone crops
ON_DOTS = "has a point that may be a dot of the line under it"


class Recogniser:
    """`second` reads the other views. Networks that were trained apart seldom err alike."""

    def __init__(
        self, model: models.Model, patience: int = PATIENCE, second: "Recogniser | None" = None
    ) -> None:
        self.model, self.predictor, self.second = model, Predictor(model.network, patience), second

    @staticmethod
    def load(path: str | Path | None = None) -> "Recogniser":
        """The shipped recogniser, or one from `inkdigit fine-tune`."""
        if path is None:
            return shipped()
        model = models.load(path)
        is_reader = isinstance(model.network.loss, nn.CTC) and {*model.classes} <= {*ALPHABET}
        require(
            is_reader, f"{path}: is a classifier; reading needs a model from `inkdigit fine-tune`"
        )
        # Fine-tuning that gains nothing saves the shipped network, which should read as it did.
        is_shipped = np.array_equal(model.network.parameters, shipped().model.network.parameters)
        return shipped() if is_shipped else Recogniser(model)

    def read(self, crops: Sequence[Array]) -> list[Reading]:
        """Dark-on-light grey crops. One that is unclear is read again in other views."""
        readings = self.read_once(crops)
        views = [[reading] for reading in readings]
        for view_of, enough in (widened, ENOUGH_FOR_ONE_VIEW), (trimmed, ENOUGH_FOR_TWO_VIEWS):
            unclear = [i for i, r in enumerate(readings) if r.certainty < enough]
            again = (self.second or self).read_once([view_of(crops[i]) for i in unclear])
            for i, reading in zip(unclear, again, strict=True):
                views[i].append(reading)
                readings[i] = averaged(*views[i])
        return [
            replace(each, doubts=(*each.doubts, ON_DOTS))
            if "." in each.best[0] and has_dotted_line(crop)
            else each
            for each, crop in zip(readings, crops, strict=True)
        ]

    def read_once(self, crops: Sequence[Array]) -> list[Reading]:
        return list(map(decode, self.frames(crops)))

    def legibility(self, crops: Sequence[Array]) -> float:
        """The telling digits that are read with confidence, over the doubt about each symbol.

        Words count too: upside down, they are neither clearly numbers nor clearly not.
        """
        digits, clear, doubts = DIGIT_PSEUDOCOUNT, DIGIT_PSEUDOCOUNT, []
        for frames in self.frames(crops):
            reading = decode(frames)
            text, probability = reading.best
            clear += reading.certainty**3
            digits += probability**3 * min(sum(map(text.count, ASYMMETRIC_DIGITS)), MOST_DIGITS)
            symbols = max((frames[:, BLANK] < 0.5).sum(), 1)
            doubts.append(-np.log(frames.max(axis=1)).sum() / symbols)
        clear /= len(crops) + 2 * DIGIT_PSEUDOCOUNT
        return digits * clear / (float(np.mean(doubts or [1])) + DOUBT_PSEUDOCOUNT)

    def frames(self, crops: Sequence[Array]) -> list[Array]:
        """For each crop, probabilities as (frames, ALPHABET). Crops are read side by side."""
        if not crops:
            return []
        images = list(map(normalised, crops))
        widths = [-(-image.shape[1] // STRIDE) * STRIDE + 2 * MARGIN for image in images]
        starts = np.cumsum([0, *widths])
        row = np.zeros((HEIGHT, starts[-1]), np.uint8)
        for image, start in zip(images, starts + MARGIN, strict=False):
            row[:, start : start + image.shape[1]] = image
        known = self.model.network.loss.probabilities(self.logits(row))
        frames = np.zeros((len(known), len(ALPHABET)), known.dtype)
        frames[:, [ALPHABET.index(str(symbol)) for symbol in self.model.classes]] = known
        return np.split(frames, starts[1:-1] // FRAME)

    def logits(self, row: Array) -> Array:
        """A long row is taken a stretch at a time, so that memory stays flat."""
        parts, done, total = [], 0, row.shape[1]
        while done < total:
            left = max(done - OVERLAP, 0)
            width = next((width for width in WIDTHS if left + width >= total), WIDTHS[-1])
            end = total if left + width >= total else left + width - OVERLAP
            stretch = row[:, left : left + width]
            padded = cv2.copyMakeBorder(stretch, 0, 0, 0, width - stretch.shape[1], 0)
            logits = self.predictor.logits(padded)
            parts.append(logits[(done - left) // FRAME : (end - left) // FRAME])
            done = end
        return np.concatenate(parts)


def averaged(*views: Reading) -> Reading:
    """With the spelling and the doubts of the view that best supports the result."""
    hypotheses = mixed((view.hypotheses, 1 / len(views)) for view in views)
    text = best_number(hypotheses)[0]
    own = [mixed([({text: 0.0}, 1), (view.hypotheses, 1)])[text] for view in views]
    return replace(views[int(np.argmax(own))], hypotheses=hypotheses)


@cache
def shipped() -> Recogniser:
    return Recogniser(models.load(SHIPPED), second=Recogniser(models.load(SHIPPED_SECOND)))
