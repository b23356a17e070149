"""Making a recogniser's probabilities mean what they say."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from inkdigit import nn
from inkdigit.models import Model
from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, detect
from inkdigit.reading.layout import lay_out
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.notation import END, meaning
from inkdigit.reading.results import is_number
from inkdigit.reading.training.packing import Labelled

SHARPENINGS = 0.7, 0.85, 1.0, 1.15, 1.3, 1.5
TIE_RATIO = 1.02  # times the least loss; of such near ties, the most doubtful is the safest
MOST_PROBABILITY = 0.995  # no reading counts as surer than this, since a few labels are wrong


def text_of(label: str) -> str:
    """What the reader should give for these symbols, with a point for either decimal mark."""
    return meaning(label.replace(END, "")).text.replace(",", ".")


def as_read(picture: Array, finder: Finder, recogniser: Recogniser) -> Array:
    """The crop that the reader makes of a field's main writing."""
    sheet = detect(picture, finder, recogniser, 0)
    main = max(lay_out(sheet).segments, key=lambda each: each.box.width, default=None)
    return sheet.crops([main.box], [main.frame])[0] if main else picture


def calibrated(model: Model, held_out: Sequence[Labelled], finder: Finder) -> Model:
    """The model, with the sharpening whose probabilities best foretell which numbers are right."""
    model = replace(model, network=deepcopy(model.network))
    recogniser = Recogniser(model, patience=0)
    numbers = [crop for crop in held_out if is_number(text_of(crop.text))]
    crops = [as_read(crop.picture, finder, recogniser) for crop in numbers]

    def surprise(loss: nn.CTC) -> float:
        model.network.loss = loss
        pairs = zip((reading.best for reading in recogniser.read(crops)), numbers, strict=True)
        foretold = [
            p if text.replace(",", ".") == text_of(c.text) else 1 - p for (text, p), c in pairs
        ]
        return -np.log(np.clip(foretold, 1 - MOST_PROBABILITY, None)).mean()

    surprises = [surprise(nn.CTC(each)) for each in SHARPENINGS]
    mildest = np.argmax(np.array(surprises) <= TIE_RATIO * min(surprises))
    model.network.loss = nn.CTC(SHARPENINGS[mildest])
    return model
