"""Making a recogniser's confidence mean what it says."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from inkdigit import nn
from inkdigit.models import Model
from inkdigit.nn import Array
from inkdigit.reading.decoding import decode, tidied
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.recognition.recogniser import Recogniser
from inkdigit.reading.recognition.crops import END, trimmed

SHARPENINGS = np.geomspace(0.5, 1.5, 12).round(2).tolist()


def outcomes(loss: nn.Loss, scores: Sequence[Array], texts: Sequence[str]) -> tuple[Array, Array]:
    """Whether each picture, taken as one number, is read right; and how confidently."""
    right, confidences = [], []
    for frames, text in zip(scores, texts, strict=True):
        tokens = decode(loss.probabilities(frames), as_one=True)
        read, confidence = (tokens[0].text, tokens[0].probability) if tokens else ("", 0.5)
        right.append(read.replace(",", ".") == tidied(text.strip()).replace(",", "."))
        confidences.append(confidence)
    return np.array(right), np.array(confidences)


def calibrated(model: Model, unseen: Sequence[Labelled]) -> Model:
    """The model, with the sharpening whose confidences best foretell which readings are right."""
    single = [labelled for labelled in unseen if labelled.text.count(END) <= 1]
    recogniser = Recogniser(model)
    scores, texts = (
        [recogniser.scores(trimmed(x.picture)) for x in single],
        [x.text for x in single],
    )

    def surprise(loss: nn.CTC) -> float:
        right, confidences = outcomes(loss, scores, texts)
        # No reading counts as more than 99.9% sure, since a few labels are wrong.
        return -np.log(np.where(right, confidences, 1 - confidences).clip(1e-3)).mean()

    network = deepcopy(model.network)
    network.loss = min(map(nn.CTC, SHARPENINGS), key=surprise)
    return replace(model, network=network)
