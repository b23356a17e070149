"""A number or a cell as it was read, and where it lies."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

from inkdigit.reading.quantities import value_of

SURE = 0.9  # the confidence from which a reading needs no second look
FLAGGED = 0.5  # the most confidence that is left when there is a reason to doubt
UNCLEAR = "is not written clearly"  # the one doubt that a rule or a check may settle
FAILS = "fails "  # begins the doubt that a check raises
MOST_OFFERED, OFFERED = 3, 0.001  # alternatives, and the least probability of each
DOUBT_MARK = "?"
NOT_A_NUMBER = "#"  # the text of a cell that holds words

Corners = tuple[tuple[int, int], ...]  # clockwise, from the top left as it is read


class Box(NamedTuple):
    """In pixels of the picture as given, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    @staticmethod
    def around(points: Iterable[tuple[int, int]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    @property
    def corners(self) -> Corners:
        right, bottom = self.x + self.width, self.y + self.height
        return (self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)

    def holds(self, other: "Box") -> bool:
        """Whether the other box's centre lies in this one."""
        x, y = other.x + other.width / 2 - self.x, other.y + other.height / 2 - self.y
        return 0 <= x <= self.width and 0 <= y <= self.height


class Alternative(NamedTuple):
    text: str
    confidence: float


def is_number(text: str) -> bool:
    return text not in ("", NOT_A_NUMBER)


@dataclass(frozen=True)
class Number:
    """It has doubts exactly when its confidence is under SURE."""

    text: str
    confidence: float
    box: Box
    _: KW_ONLY
    doubts: tuple[str, ...] = ()  # in plain words
    hypotheses: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)
    cell_box: Box | None = None  # of the cell that it is in, if it is in a table
    read_as: str | None = None  # the reader's text, once a person has said what it holds

    def __post_init__(self) -> None:
        """Only UNCLEAR follows from the confidence, so no other doubt can be outweighed."""
        causes = tuple(why for why in dict.fromkeys(self.doubts) if why != UNCLEAR)
        confidence = min(self.confidence, FLAGGED) if causes else self.confidence
        object.__setattr__(self, "confidence", confidence)
        object.__setattr__(self, "doubts", causes or (UNCLEAR,) * (confidence < SURE))

    @property
    def is_in_table(self) -> bool:
        return self.cell_box is not None

    @property
    def sure(self) -> bool:
        return not self.doubts

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """The next likeliest readings, the best first."""
        ranked = sorted(self.hypotheses, key=lambda pair: -pair[1])
        others = (Alternative(t, round(p, 4)) for t, p in ranked if t != self.text and p >= OFFERED)
        return tuple(islice(others, MOST_OFFERED))

    @property
    def rank(self) -> float:
        """The likeliest errors have the least.

        A failed check flags all its cells, so there the ink decides. To correct the one that is
        wrong then settles the rest.
        """
        by_ink = dict(self.hypotheses if self.note else ()).get(self.text, self.confidence)
        return by_ink if self.only_fails_checks else min(by_ink, self.confidence)

    @property
    def only_fails_checks(self) -> bool:
        return bool(self.doubts) and all(why.startswith(FAILS) for why in self.doubts)

    @property
    def note(self) -> str:
        """Why it is doubtful, if that is not the ink."""
        return "; ".join(why for why in self.doubts if why != UNCLEAR)

    @property
    def stored(self) -> float | str:
        """For a spreadsheet: a quantity is a number, and an id or a date stays text."""
        return value_of(self.text)

    def frame(self, turned: int) -> Corners:
        """Its corners, on a page that had to be turned by so many degrees."""
        first = -turned // 90 % 4
        return self.box.corners[first:] + self.box.corners[:first]

    def doubted(self, why: str) -> Self:
        return replace(self, doubts=(*self.doubts, why))

    @property
    def marked_text(self) -> str:
        return self.text if self.sure else self.text + DOUBT_MARK

    def as_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": self.confidence,
            "sure": self.sure,
            "doubts": list(self.doubts),
            "alternatives": [each._asdict() for each in self.alternatives],
            "box": list(self.box),
        }


@dataclass(frozen=True)
class Cell(Number):
    """Its text is a number, "", NOT_A_NUMBER or words, and its box is the whole cell."""

    corners: Corners = ()  # in the picture as given; if there are none, those of the box
    _: KW_ONLY
    is_words: bool = False  # the text is words, as read by `--words`
    value: float | str | None = None  # for a spreadsheet, where a rule says more than the text does
    details: tuple[tuple[str, str], ...] = ()  # its other columns in a list of choices, by heading
    is_spacer: bool = False  # it was put in between two others and overlaps them, so is never read

    @property
    def kind(self) -> Literal["number", "empty", "other"]:
        if self.is_words or self.text == NOT_A_NUMBER:
            return "other"
        return "number" if self.text else "empty"

    @property
    def stored(self) -> float | str:
        return value_of(self.text, self.value)

    def frame(self, turned: int) -> Corners:
        return self.corners or super().frame(turned)

    def as_json(self) -> dict[str, Any]:
        corners = [list(corner) for corner in self.corners or self.box.corners]
        extras = {"note": self.note, "details": dict(self.details)}
        found = super().as_json() | {"kind": self.kind, "corners": corners}
        return found | {key: extra for key, extra in extras.items() if extra}
