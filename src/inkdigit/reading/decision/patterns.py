"""Patterns: masks in which # is a digit, such as ##.#, or else regular expressions."""

import math
import re
from functools import lru_cache

import regex

from inkdigit.errors import InkdigitError, require

MAX_PATTERN = 200
MAX_UNROLLED = 10_000  # compiling writes out each repeat, so nested ones multiply
MATCH_SECONDS = 0.1


def compiled(pattern: str) -> regex.Pattern:
    require(0 < len(pattern) <= MAX_PATTERN, f"a pattern has 1 to {MAX_PATTERN} characters")
    require(not re.search(r"\{(\d*,)?\d{3}", pattern), f"{pattern}: repeats more than 99 times")
    require(unrolled(pattern) <= MAX_UNROLLED, f"{pattern}: has too many repeats within repeats")
    is_mask = re.fullmatch(r"\+?[#\d.,/:½-]+", pattern)
    source = (re.sub(r"[.+]", r"\\\g<0>", pattern) if is_mask else pattern).replace("#", r"\d")
    try:
        return regex.compile(source)
    except regex.error as error:
        raise InkdigitError(
            f"{pattern}: is not a pattern such as ##.# or \\d{{8}}: {error}"
        ) from None


def unrolled(pattern: str) -> int:
    """At most how many copies of one symbol the pattern stands for."""
    repeats = re.findall(r"(\)?)(?:\{(\d+)[\d,]*\}|\+)", re.sub(r"\s", "", pattern))
    counts = [(bool(group), int(least or 1) + 1) for group, least in repeats]
    of_symbols = max((count for is_group, count in counts if not is_group), default=1)
    return of_symbols * math.prod(count for is_group, count in counts if is_group)


@lru_cache(maxsize=2**16)
def fits(patterns: tuple[regex.Pattern, ...], text: str) -> bool:
    """A point and a comma count as the same mark."""
    try:
        return any(
            pattern.fullmatch(spelling, timeout=MATCH_SECONDS)
            for pattern in patterns
            for spelling in {text.replace(",", "."), text.replace(".", ",")}
        )
    except TimeoutError:
        raise InkdigitError("the pattern takes too long to match; make it simpler") from None
