"""Which texts are numbers, and how much they are."""

import re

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
