"""Making a recogniser's confidence mean what it says."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from inkdigit import nn
from inkdigit.models import Model
from inkdigit.nn import Array
from inkdigit.reading.recognition import Recogniser, choose, trimmed
from inkdigit.reading.recognition.notation import END, meaning
from inkdigit.reading.training.packing import Labelled

SHARPENINGS = 0.7, 0.85, 1.0, 1.15, 1.3, 1.5
AS_GOOD = 1.02  # times the least loss; of such near ties, the most doubtful is the safest
SUREST = 0.995  # no reading counts as surer than this, since a few labels are wrong


def outcomes(recogniser: Recogniser, crops: Sequence[Labelled]) -> tuple[Array, Array]:
    """Whether each crop, taken as one field, is read right; and how confidently."""
    found = [choose(each) for each in recogniser.hypotheses([trimmed(c.picture) for c in crops])]
    truths = (meaning(crop.text.replace(END, "")).text for crop in crops)
    pairs = zip(found, truths, strict=True)
    right = [text.replace(",", ".") == truth.replace(",", ".") for (text, _), truth in pairs]
    return np.array(right), np.array([confidence for _, confidence in found])


def calibrated(model: Model, unseen: Sequence[Labelled]) -> Model:
    """The model, with the sharpening whose confidences best foretell which readings are right."""
    model = replace(model, network=deepcopy(model.network))
    recogniser = Recogniser(model, patience=0)

    def surprise(loss: nn.CTC) -> float:
        model.network.loss = loss
        right, confidences = outcomes(recogniser, unseen)
        return -np.log(np.where(right, confidences, 1 - confidences).clip(1 - SUREST)).mean()

    surprises = [surprise(nn.CTC(each)) for each in SHARPENINGS]
    mildest = np.argmax(np.array(surprises) <= AS_GOOD * min(surprises))
    model.network.loss = nn.CTC(SHARPENINGS[mildest])
    return model
