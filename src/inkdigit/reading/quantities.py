"""Which texts are numbers, and how much they are."""

import re
from collections.abc import Iterable

QUANTITY = r"[-+]?(\d+([.,]\d+)*|[.,]\d+|\d*½)"
NUMBER = re.compile(
    rf"{QUANTITY}(/\d+){{0,2}}"  # also a mark out of so many, or a date
    rf"|[<>]{QUANTITY}|{QUANTITY}±{QUANTITY}|({QUANTITY}x)?10\^-?\d\d?"
    r"|\d+(:\d\d){1,2}|\d{1,4}-\d\d?-\d{1,4}",  # a time, or a date with dashes
    re.ASCII,
)
DECIMAL = re.compile(r"[-+]?(\d+|\d*[.,]\d+|\d*½)", re.ASCII)
POWER = re.compile(r"((?P<factor>-?(\d+|\d*[.,]\d+))x)?10\^(?P<exponent>-?\d\d?)", re.ASCII)
GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?", re.ASCII
)
PARTS = re.compile(r"(?P<sign>[-+]?)(?P<whole>\d*)([.,](?P<decimals>\d+))?", re.ASCII)
MAX_DIGITS = 11  # a longer number is an id, which Excel would shorten to 1.23457E+11
MAX_PADDED = 3  # digits; a longer number with a zero in front is an id too


def values_of(text: str) -> tuple[float, ...]:
    """None for 13/20 or a time, and two for 1,234, whose mark may or may not be for thousands."""
    if power := POWER.fullmatch(text):
        return (float(f"{(power['factor'] or '1').replace(',', '.')}e{power['exponent']}"),)
    spellings = []
    if grouped := GROUPED.fullmatch(text):
        spellings.append(text.replace(grouped["mark"], ""))
    if DECIMAL.fullmatch(text):
        spellings.append(text.replace("½", ".5"))
    return tuple(float(spelling.replace(",", ".")) for spelling in spellings)


def canonical(text: str) -> str:
    """One spelling for 3½, 3,5 and 3.5. Zeros in front stay, as they do in an id."""
    return re.sub(r"^(-?)\.", r"\g<1>0.", text.replace(",", ".").replace("½", ".5").lstrip("+"))


def is_same(text: str, other: str) -> bool:
    """Whether a spreadsheet could have made the one of the other."""
    return text == other or bool({*values_of(text)} & {*values_of(other)})


def decimal_marks(column: Iterable[str]) -> set[str]:
    """Those that a column's plain cases show. With none, a point is taken for one.

    Whole hundreds beside 1.200 leave it open, as that may well be twelve of them.
    """
    marks, has_hundreds = set(), False
    for text in column:
        if len(values_of(text)) == 1:
            if grouped := GROUPED.fullmatch(text):
                marks |= {".", ","} - {grouped["mark"]}
            else:
                marks |= {".", ","} & {*text}
            has_hundreds |= text.isdecimal() and len(text) >= 3
    return marks or (set() if has_hundreds else {"."})


def value_of(text: str, known: float | str | None = None) -> float | str:
    """A number only if nothing is lost. `known` is the value, if a rule or a column gave it."""
    if isinstance(known, str) or sum(map(str.isdigit, text)) > MAX_DIGITS:
        return text
    if known is not None:
        return known
    values, parts = values_of(text), PARTS.fullmatch(text)
    is_padded = parts and parts["whole"].startswith("0") and len(parts["whole"]) > MAX_PADDED
    is_open = len(values) > 1 and "," in text
    return values[-1] if values and not is_padded and not is_open else text


def plain(text: str, value: float | str) -> str:
    """With a point as its only mark, and the zeros that were written."""
    if isinstance(value, str):
        return text
    if POWER.fullmatch(text):
        return f"{value:.15g}"
    if (grouped := GROUPED.fullmatch(text)) and value == values_of(text)[0]:
        text = text.replace(grouped["mark"], "")
    return canonical(text)
