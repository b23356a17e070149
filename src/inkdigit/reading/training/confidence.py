"""Fitting the confidence, on pictures by writers whom neither network has seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.nn import Array
from inkdigit.nn.activations import sigmoid
from inkdigit.reading.decision import Confidence, Evidence
from inkdigit.reading.decision.cells import among_numbers, contexts_of
from inkdigit.reading.decision.confidence import Signals, kind_signals, text_signals
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognition.decoding import best_number
from inkdigit.reading.recognition.notation import LETTER
from inkdigit.reading.results import NOT_A_NUMBER, is_number
from inkdigit.reading.training.calibration import text_of
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis.camera import photograph
from inkdigit.reading.training.synthesis.desks import desk
from inkdigit.reading.training.synthesis.layouts import lay_out
from inkdigit.reading.training.synthesis.page import GeneratedPage
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.training import Observer, Settings, Trainer

PAGE_SIDE = 24  # heights of the writing
LEAST_OVERLAP = 0.3  # the share of a box that true writing must cover, for the box to be of it
WHOLE_WIDTH_SHARE = 0.8  # and of that writing's width, for the box to be of all of it
LABEL_NOISE = 0.002  # the share of held-out labels taken to be wrong; a low one errs towards doubt
ROUNDS, L2 = 8, 1e-3
START = Confidence({"recogniser": 1.0}, {"margin": 1.0})  # for the columns of the first round

Column = list[list[Evidence]]


class Sample(NamedTuple):
    columns: list[Column]  # loose writing is a column of one cell
    truths: dict[Evidence, str]  # leaves out what cannot be judged


def columns_of(reader: Reader, picture: Array) -> tuple[list[Column], dict[Evidence, Array]]:
    """What the reader finds, and the corners of each piece in the picture."""
    trace = reader.trace(Image.fromarray(picture))
    tables = (trace.evidence_in(c) for rows in trace.layout.tables for c in zip(*rows, strict=True))
    loose = ([[each]] for cell in trace.evidence_in(trace.layout.loose) for each in cell)
    places = {each: trace.sheet.in_picture(box.corners()) for box, each in trace.evidence.items()}
    return [*tables, *loose], places


def crop_sample(reader: Reader, crop: Labelled) -> Sample:
    columns, places = columns_of(reader, crop.picture)
    main = max(places, key=lambda each: each.box.width, default=None)
    return Sample(columns, {main: text_of(crop.text)} if main else {})


def page_sample(reader: Reader, sources: Sources, rng: Rng) -> Sample:
    height = rng.uniform(14, 28)
    page = GeneratedPage(sources, rng, int(PAGE_SIDE * height), height)
    lay_out(page)
    picture, is_page = photograph(page, desks=0.3)
    owners = np.full(picture.shape, -1)
    for index, entry in enumerate(page.entries):
        owners[window(page.corners(entry.box))] = index
    owners[~is_page] = -1
    columns, places = columns_of(reader, picture)
    truths = {}
    for evidence, corners in places.items():
        under = owners[window(corners)]
        if (under >= 0).sum() <= LEAST_OVERLAP * under.size:
            truths[evidence] = ""
            continue
        entry = page.entries[np.bincount(under[under >= 0]).argmax()]
        own = page.corners(entry.box)
        is_in_view = own.min() >= 0 and own.max() < page.side and is_page[window(own)].all()
        # Whether digits that stand apart are one number is for the links to say, or to doubt.
        is_piece = len(entry.pieces) > 1 and np.ptp(corners[:, 0]) < WHOLE_WIDTH_SHARE * np.ptp(
            own[:, 0]
        )
        if entry.is_printed and LETTER in entry.label:
            truths[evidence] = NOT_A_NUMBER
        elif is_in_view and not is_piece:
            truths[evidence] = text_of(entry.label)
    return Sample(columns, truths)


def desk_sample(reader: Reader, sources: Sources, rng: Rng) -> Sample:
    """With no writing on it at all."""
    light = desk((rng.randint(100, 500), rng.randint(100, 500)), sources.photos, rng)
    columns, places = columns_of(reader, (255 * light).clip(0, 255).astype(np.uint8))
    return Sample(columns, dict.fromkeys(places, ""))


def window(corners: Array) -> tuple[slice, slice]:
    (left, top), (right, bottom) = np.clip([corners.min(0), corners.max(0)], 0, None).astype(int)
    return slice(top, bottom), slice(left, right)


def outcomes(
    samples: Sequence[Sample], model: Confidence
) -> Iterator[tuple[Signals, bool, Signals, bool]]:
    """Signals and whether it is a number, then signals and whether it is right, for each box."""
    for columns, truths in samples:
        for column in columns:
            for cell, (share, peers) in zip(column, contexts_of(column, model), strict=True):
                for each in (each for each in cell if each in truths and each.reading.best[0]):
                    text, probability = best_number(among_numbers(each, peers))
                    is_right = text.replace(",", ".") == truths[each]
                    signals = kind_signals(each, share), text_signals(each, probability)
                    yield signals[0], is_number(truths[each]), signals[1], is_right


def fit_confidence(crops: Sequence[Sample], pages: Sequence[Sample]) -> Confidence:
    """In two rounds, as what a column says depends on the confidence in its other cells."""
    model = START
    for _ in range(2):
        real, made_up = list(outcomes(crops, model)), list(outcomes(pages, model))
        kinds = [(signals, is_a_number) for signals, is_a_number, *_ in real + made_up]
        # Generated ink is misread unlike real ink, and is often illegible.
        texts = [(signals, is_right) for _, is_a_number, signals, is_right in real if is_a_number]
        model = Confidence(regression(kinds), regression(texts))
    return model


def regression(rows: Sequence[tuple[Signals, bool]]) -> dict[str, float]:
    """A network of one layer is a logistic regression.

    Wrong labels would flatten it, so expectation maximisation weighs each label by how far the
    last fit believes it.
    """
    inputs = np.array([list(signals.values()) for signals, _ in rows])
    labels = np.array([answer for _, answer in rows], int)
    network = nn.Network([nn.Dense(2, bias_start=None)], inputs.shape[1:], dtype=np.float64)
    believed, settings = np.ones(len(rows)), Settings(nn.LBFGS(), epochs=300, l2=L2)
    for _ in range(ROUNDS):
        both = (
            np.tile(inputs, (2, 1)),
            np.append(labels, 1 - labels),
            np.append(believed, 1 - believed),
        )
        Trainer(network, settings, observer=Observer(), warns=False).fit(Examples(*both))
        weights = np.diff(network.layers[0].parameters["weights"].value, axis=1).ravel()
        as_labelled = sigmoid((2 * labels - 1) * (inputs @ weights))
        believed = as_labelled / (as_labelled + LABEL_NOISE / (1 - LABEL_NOISE) * (1 - as_labelled))
    return dict(zip(rows[0][0], weights.round(4).tolist(), strict=True))
