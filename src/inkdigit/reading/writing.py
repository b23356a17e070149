"""The entries of a sheet, read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inkdigit.nn import Array
from inkdigit.reading.detection import Entry, Sheet
from inkdigit.reading.detection.sheet import PALE
from inkdigit.reading.recognition import Hypotheses, Line, Recogniser
from inkdigit.reading.recognition.crops import darkness_of
from inkdigit.reading.recognition.decoding import is_number, likeliest, mixed
from inkdigit.reading.recognition.evidence import DOUBTED, doubted
from inkdigit.reading.recognition.recogniser import place_of
from inkdigit.reading.results import NOT_A_NUMBER

FINDERS_SAY = 0.5  # the power of the finder's odds of a number; it sees less than the recogniser
STRANGE_HAND = 0.01  # the share of numbers that the recogniser firmly takes for words
LIKELY_WORD = 0.2  # the probability of words from which a number may be none
LEGIBLE = 0.3  # and the probability of numbers below which it may be none
ILLEGIBLE = 0.05  # the probability under which the best reading is a blind guess
GUESS = 0.6  # the probability of a character, under which it is one
PLAINLY_PRINT = 0.7  # on the map of print
NUMERIC = 0.7  # on the map of numbers
WEAK = 0.7  # on the map of text; what is weak or pale may be a smudge, or the paper's other side
PLAINLY_TEXT = 0.9  # on that map
CONVINCING = 0.8  # the probability of a reading that shows it to be writing all the same
LEAST_FAINT = 0.55  # the probability that a faint entry needs as a number, to be given at all
HALF_DIGIT = 0.4  # heights from where a digit is recognised to its edge


@dataclass(frozen=True, eq=False)
class Writing:
    entry: Entry
    hypotheses: Hypotheses  # for all of it as one number
    has_letters: bool = False
    parts: tuple["Writing", ...] = ()  # its numbers and words, if there are several

    @property
    def text(self) -> str:
        return likeliest(self.hypotheses)[0]

    @property
    def is_number(self) -> bool:
        return is_number(self.text)

    @property
    def is_likely_number(self) -> bool:
        """Only these shape a table. A misread word or a speck would add rows and columns."""
        numbers = sum(p for text, p in self.hypotheses.items() if is_number(text))
        words = self.hypotheses.get(NOT_A_NUMBER, 0)
        return not self.entry.is_faint and words < LIKELY_WORD and numbers > LEGIBLE

    @property
    def is_written(self) -> bool:
        """What the finder barely saw counts only if it reads as a number."""
        text, probability = likeliest(self.hypotheses)
        return not self.entry.is_faint or (is_number(text) and probability >= DOUBTED * LEAST_FAINT)

    @property
    def is_noise(self) -> bool:
        """Neither network finds a number in it. Outside a table, nothing else speaks for one."""
        return likeliest(self.hypotheses)[1] < ILLEGIBLE and self.entry.numeric < NUMERIC

    @property
    def numbers(self) -> list["Writing"]:
        """Itself if it is one number, or else those of its parts that are."""
        has_words = any(part.has_letters and not part.is_number for part in self.parts)
        is_whole = not self.parts or (self.is_number and " " not in self.text and not has_words)
        return [each for each in ([self] if is_whole else self.parts) if each.is_number]

    @property
    def is_mark(self) -> bool:
        """A tick, a dash or something struck out."""
        return not self.is_number and not self.has_letters


def read_entries(recogniser: Recogniser, sheet: Sheet, entries: list[Entry]) -> list[Writing]:
    crops, found = sheet.crops(entries), []
    for entry, crop, line in zip(entries, crops, recogniser.read(crops), strict=True):
        if (darkness_of(crop) < PALE * sheet.darkness or entry.strength < WEAK) and likeliest(
            line.whole
        )[1] < CONVINCING:
            entry = replace(entry, strength=0.0)
        before, after = (margin * entry.height for margin in entry.margins)
        parts = parts_of(line, crop, entry, entry.left - before, entry.right + after)
        whole = in_context(with_finders_opinion(line.whole, entry), entry)
        if entry.is_printed and any(part.has_letters and not part.is_number for part in parts):
            whole = {NOT_A_NUMBER: 1.0}  # a label, such as "Week 2"
        if entry.printed > PLAINLY_PRINT and is_gibberish(line.whole):
            whole, parts = {NOT_A_NUMBER: 1.0}, ()  # another script, or a picture
        found.append(Writing(entry, whole, any(t.has_letters for t in line.tokens), parts))
    return found


def is_gibberish(hypotheses: Hypotheses) -> bool:
    """Printed digits are read firmly, and this is a guess at every character."""
    text, probability = likeliest(hypotheses)
    return probability < min(ILLEGIBLE, GUESS ** len(text))


def has_writing(writings: Sequence[Writing]) -> bool:
    """Something in any photo looks a little like a digit. Real writing has something plainer."""
    return any(
        each.entry.strength > PLAINLY_TEXT
        or (each.is_number and likeliest(each.hypotheses)[1] > CONVINCING)
        for each in writings
    )


def parts_of(
    line: Line, crop: Array, entry: Entry, start: float, end: float
) -> tuple[Writing, ...]:
    """`start` and `end` are where the crop's sides lie."""
    parts, scale, half = [], (end - start) / crop.shape[1], HALF_DIGIT * entry.height
    for token in line.tokens if len(line.tokens) > 1 else ():
        left, right = (start + scale * place_of(frame, crop) for frame in token.span)
        part = stretch_of(entry, left - half, right + half)
        parts.append(Writing(part, in_context(token.hypotheses, entry), token.has_letters))
    return tuple(parts)


def across_a_rule(writing: Writing) -> Writing:
    """The same writing, known to run across a rule."""
    entry = replace(writing.entry, is_cut=True)
    return replace(writing, entry=entry, hypotheses=in_context(writing.hypotheses, entry))


def stretch_of(entry: Entry, left: float, right: float) -> Entry:
    left, right = (min(max(x, entry.left), entry.right) for x in (left, right))
    drop = entry.slope * ((left + right) / 2 - entry.x)
    return replace(entry, left=left, top=entry.top + drop, right=right, bottom=entry.bottom + drop)


def with_finders_opinion(hypotheses: Hypotheses, entry: Entry) -> Hypotheses:
    """The finder sees an entry's neighbours, which tell a 0 from an O."""
    say = FINDERS_SAY * (1 - entry.printed)  # it takes nearly all print for words
    return with_odds(hypotheses, ((entry.numeric + 0.02) / (1.02 - entry.numeric)) ** say)


def with_odds(hypotheses: Hypotheses, odds: float) -> Hypotheses:
    """With each number so many times likelier than it was, against words and nothing."""
    weighed = {text: p * (odds if is_number(text) else 1) for text, p in hypotheses.items()}
    rest = max(1 - sum(hypotheses.values()), 0) * max(odds, 1)
    rest += STRANGE_HAND * odds * hypotheses.get(NOT_A_NUMBER, 0)
    return mixed([(weighed, 1 / (sum(weighed.values()) + rest))])


def in_context(hypotheses: Hypotheses, entry: Entry) -> Hypotheses:
    is_suspect = entry.is_faint or entry.is_cut
    return doubted(hypotheses) if is_suspect and is_number(likeliest(hypotheses)[0]) else hypotheses


def around(entries: Sequence[Entry]) -> Entry:
    """One entry that covers these, and is otherwise like the widest of them."""
    return replace(
        max(entries, key=lambda entry: entry.width),
        left=min(entry.left for entry in entries),
        top=min(entry.top for entry in entries),
        right=max(entry.right for entry in entries),
        bottom=max(entry.bottom for entry in entries),
        slope=0.0,
        margins=(
            min(entries, key=lambda e: e.left).margins[0],
            max(entries, key=lambda e: e.right).margins[1],
        ),
    )
