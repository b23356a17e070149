"""The network that turns a crop of one line into frames of symbol probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from inkdigit import models, nn
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.inference import Predictor
from inkdigit.reading.recognition.crops import HEIGHT, MARGIN, normalised, second_view
from inkdigit.reading.recognition.decoding import Hypotheses, Line, decode, likeliest, mixed
from inkdigit.reading.recognition.notation import ALPHABET

SHIPPED = Path(__file__).with_name("reader.safetensors")
STRIDE = 4  # columns of a crop for each column of the network's output
FRAMES_A_COLUMN = 2  # small, narrow digits need a frame each, and a blank between twins
FRAME = STRIDE // FRAMES_A_COLUMN
WIDTHS = 64, 96, 144, 208, 320, 512, 768  # that the network is run at
OVERLAP = 2 * HEIGHT  # columns; further than the network sees to either side
PATIENCE = 90  # runs of the network: a full page of numbers, or a few dozen lone crops
SETTLED = 0.96  # the probability from which another view of a crop seldom changes anything


class Recogniser:
    def __init__(self, model: models.Model, patience: int = PATIENCE) -> None:
        self.model, self.predictor = model, Predictor(model.network, patience)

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
        return Recogniser(model)

    def hypotheses(self, crops: Sequence[Array]) -> list[Hypotheses]:
        """For dark-on-light grey crops that are each meant to hold one number."""
        return [line.whole for line in self.read(crops)]

    def read(self, crops: Sequence[Array]) -> list[Line]:
        """A crop that is not settled is read again in another view, and the two are averaged."""
        lines = list(map(decode, self.frames(crops)))
        unsettled = [
            i
            for i, line in enumerate(lines)
            if likeliest(line.whole)[1] < SETTLED and len(line.tokens) <= 2
        ]
        seconds = map(decode, self.frames([second_view(crops[i]) for i in unsettled]))
        for i, second in zip(unsettled, seconds, strict=True):
            whole, tokens = mixed([(lines[i].whole, 0.5), (second.whole, 0.5)]), lines[i].tokens
            if len(tokens) == 1:
                tokens = (replace(tokens[0], hypotheses=whole),)
            lines[i] = Line(tokens, whole)
        return lines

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


def place_of(frame: float, crop: Array) -> float:
    """The column of a crop that a frame lies over."""
    return ((frame + 0.5) * FRAME - MARGIN) * len(crop) / HEIGHT


@cache
def shipped() -> Recogniser:
    return Recogniser.load(SHIPPED)
