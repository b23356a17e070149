"""What a cell holds, given all that is written in it and in the rest of its column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from statistics import fmean

from inkdigit.reading.decision.columns import Peers, Vote
from inkdigit.reading.decision.confidence import Confidence, Evidence, logit
from inkdigit.reading.decision.thresholds import (
    CLEAR_THRESHOLD,
    FEWEST_OF_A_KIND,
    LEAST_NUMBER_LOGIT,
    LEAST_TO_BE_SURE,
    LIKE_LETTERS,
    NUMBER_THRESHOLD,
    PEER_THRESHOLD,
    ROUNDING,
    WHOLE_THRESHOLD,
)
from inkdigit.reading.detection import TextBox
from inkdigit.reading.recognition import Hypotheses
from inkdigit.reading.recognition.decoding import SEVERAL, best_number
from inkdigit.reading.recognition.notation import BESIDE_WORDS, MARK
from inkdigit.reading.results import MAX_HEADERS, NOT_A_NUMBER, SURE, is_number

PART = "may be a part of a longer number, or several numbers"
FAINT = "is faint, and may be a smudge"
OUTLIER = "is unlike the rest of its column"
AFTER_DASH = "has a dash before it, which may be a minus sign"
AMONG_LETTERS = "stands among letters, and may be one"
MAYBE_NUMBER = "may hold a number"


@dataclass(frozen=True)
class Decision:
    text: str = ""
    confidence: float = 1.0
    doubts: tuple[str, ...] = ()
    hypotheses: Hypotheses = field(default_factory=dict)
    numbers: tuple[tuple[str, TextBox], ...] = ()  # each with its place on the sheet


def decide_column(
    cells: Sequence[Sequence[Evidence]], model: Confidence, prior: float = 0.5
) -> list[Decision]:
    """Loose writing is a column of one cell. `prior` is the share of numbers that is expected."""
    pairs = zip(cells, contexts_of(cells, model, prior), strict=True)
    found = [decide(cell, model, *context) if cell else Decision() for cell, context in pairs]
    return with_letters_doubted(found, cells)


def with_letters_doubted(
    column: list[Decision], cells: Sequence[Sequence[Evidence]]
) -> list[Decision]:
    """An o passes for a 0 and B7 for 37, so a column with letters must show that it has numbers."""
    words = sum(
        decision.text == NOT_A_NUMBER and any(map(is_written_word, cell))
        for decision, cell in zip(column, cells, strict=True)
    )
    sure = (each.text for each in column if each.numbers and each.confidence >= SURE)
    if not sum(text not in LIKE_LETTERS for text in sure) < FEWEST_OF_A_KIND <= words:
        return column
    return [
        replace(each, doubts=(*each.doubts, AMONG_LETTERS)) if each.numbers else each
        for each in column
    ]


def is_written_word(evidence: Evidence) -> bool:
    box, reading = evidence
    return reading.has_letters and not (box.is_printed or box.is_faint)


def contexts_of(
    cells: Sequence[Sequence[Evidence]], model: Confidence, prior: float = 0.5
) -> list[tuple[float, Peers]]:
    """For each cell, the share of numbers among the others, and those numbers."""
    own = [[pair for each in cell for pair in votes_of(each, model)] for cell in cells]
    peers = Peers.of([pair for pairs in own for pair in pairs])
    return list(zip(shares_of_numbers(cells, model, prior), map(peers.without, own), strict=True))


def votes_of(evidence: Evidence, model: Confidence) -> list[Vote]:
    """The likelier numbers that it may be, if it is legible, with shares that add up to 1."""
    reading = evidence.reading
    if model.of_number(evidence) * reading.best[1] <= PEER_THRESHOLD:
        return []
    likely = {t: p for t, p in reading.hypotheses.items() if p > LEAST_TO_BE_SURE and is_number(t)}
    is_whole = evidence.box.whole >= WHOLE_THRESHOLD
    return [Vote(text, p / sum(likely.values()), is_whole) for text, p in likely.items()]


def shares_of_numbers(
    cells: Sequence[Sequence[Evidence]], model: Confidence, prior: float
) -> list[float]:
    """Headings are no evidence either way."""
    kinds = {
        row: max(map(model.of_number, cell))
        for row, cell in enumerate(cells)
        if not all(each.box.is_faint for each in cell)
    }
    first = next((row for row, kind in [*kinds.items()][: MAX_HEADERS + 1] if kind > 0.5), 0)
    body = {row: kind for row, kind in kinds.items() if row >= first}
    total = sum(body.values())
    return [
        (total - body.get(row, 0) + 2 * prior) / (len(body) - (row in body) + 2)
        if row >= first
        else prior
        for row in range(len(cells))
    ]


def decide(cell: Sequence[Evidence], model: Confidence, column: float, peers: Peers) -> Decision:
    # The column speaks for one number in the cell, and not for a second.
    kinds = [model.of_number(each, min(column, 0.5)) for each in cell]
    likeliest = max(range(len(cell)), key=kinds.__getitem__)
    kinds[likeliest] = model.of_number(cell[likeliest], column)
    hypotheses = weighed(cell[likeliest], kinds[likeliest], model, peers)
    others = [
        (each, kind) for each, kind in zip(cell, kinds, strict=True) if each is not cell[likeliest]
    ]
    nothing_else = prod(1 - kind for _, kind in others)
    if kinds[likeliest] < NUMBER_THRESHOLD:
        for box, reading in cell:
            # As first read, without what stands beside it. Print among words is a part of them.
            if box.is_number and not (box.is_printed and reading.has_letters):
                why, found = (BESIDE_WORDS,) * reading.has_letters, ((box.text, box),)
                return Decision(box.text, kinds[likeliest], why, hypotheses, found)
        written = [e for e in cell if e.reading.spelling.strip("., ") and not e.box.is_faint]
        is_odd = any(may_be_number(each, column) for each in cell)
        text, confidence = NOT_A_NUMBER * bool(written), (1 - kinds[likeliest]) * nothing_else
        return Decision(
            text, confidence, (MAYBE_NUMBER,) * (confidence < SURE or is_odd), hypotheses
        )
    if any(kind >= NUMBER_THRESHOLD for _, kind in others):  # a person must say which is meant
        numbers = [
            (e.reading.best[0], e.box)
            for e, k in zip(cell, kinds, strict=True)
            if k >= NUMBER_THRESHOLD
        ]
        text = " ".join(text for text, _ in numbers)
        return Decision(text, nothing_else, (SEVERAL,), hypotheses, tuple(numbers))

    (text, confidence), (box, reading) = best_number(hypotheses), cell[likeliest]
    is_changed = text != reading.best[0] and reading.best[1] >= SURE
    causes = {
        FAINT: box.is_faint,
        PART: box.whole < WHOLE_THRESHOLD and not peers.shows_whole(text),
        OUTLIER: is_changed or peers.is_outlier(text),
        BESIDE_WORDS: any(e.reading.has_letters and not e.box.is_printed for e, _ in others),
        # With no digit beside it to show its size, a dash may pass for another mark.
        AFTER_DASH: any(
            e.reading.spelling.strip() in ("-", MARK) and e.box.x < box.x for e, _ in others
        ),
    }
    doubts = (*box.doubts, *reading.doubts, *(why for why, holds in causes.items() if holds))
    hypotheses = {each: p * nothing_else for each, p in hypotheses.items()}
    return Decision(text, confidence * nothing_else, doubts, hypotheses, ((text, box),))


def may_be_number(evidence: Evidence, column: float) -> bool:
    """Whether something speaks against the verdict that it is none."""
    box, reading = evidence
    if box.is_faint:  # the finder passes over small digits and lone strokes
        return reading.best[1] >= SURE
    # Some hands, units and stamps make the recogniser take digits for letters.
    is_expected = logit(box.numeric) + logit(column) > LEAST_NUMBER_LOGIT
    return is_written_word(evidence) and is_expected


def among_numbers(evidence: Evidence, peers: Peers) -> Hypotheses:
    """The probability of each number, if it is one at all."""
    reading = evidence.reading
    numbers = {text: p for text, p in reading.hypotheses.items() if is_number(text)}
    unnamed = max(1 - reading.no_number - sum(numbers.values()), 0)
    if numbers and reading.best[1] < CLEAR_THRESHOLD:
        priors = {text: peers.prior(text) for text in numbers}
        numbers = {text: p * priors[text] for text, p in numbers.items()}
        unnamed *= fmean(priors.values())  # those would fit the column no better than these
    return {text: p / (sum(numbers.values()) + unnamed) for text, p in numbers.items()}


def weighed(evidence: Evidence, kind: float, model: Confidence, peers: Peers) -> Hypotheses:
    """Calibrated. What the best number loses goes to no named reading, so no rule wins it back."""
    numbers = among_numbers(evidence, peers)
    best, probability = best_number(numbers)
    right = model.of_text(evidence, probability)
    rest = min((1 - right) / max(1 - probability, ROUNDING), right / max(probability, ROUNDING), 1)
    found = {text: kind * (right if text == best else p * rest) for text, p in numbers.items()}
    return found | {NOT_A_NUMBER: 1 - kind}
