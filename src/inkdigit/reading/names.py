"""Matching a handwritten name, as far as it could be read, to a class list."""

import re
import unicodedata
from dataclasses import replace
from difflib import SequenceMatcher

from inkdigit.reading.decision import Rule
from inkdigit.reading.results import MOST_OFFERED, Cell

# Likenesses, from 0 to 1
LEAST_SIMILARITY = 0.5  # unrelated names reach about 0.4
SURE_SIMILARITY = 0.8  # a letter or two in ten are misread
LEAST_LEAD = 0.15  # of the next name, which may be a brother's or a sister's

UNLISTED = "is like no name on the list"
LOOSE = "is only roughly like this name on the list"
AMBIGUOUS = "is nearly as like another name on the list"


def named(cell: Cell, text: str, rule: Rule) -> Cell:
    """With the name on the rule's list that `text` is most like."""
    names = rule.choices.rows if rule.choices else {}
    ranked = sorted(((likeness(text, name), name) for name in names), reverse=True)
    offered = [(name, own) for own, name in ranked[: MOST_OFFERED + 1] if own >= LEAST_SIMILARITY]
    if not offered:
        return cell.doubted(UNLISTED)
    (name, best), second = offered[0], ranked[1][0] if ranked[1:] else 0
    cell = rule.judged(replace(cell, text=name, is_words=True, hypotheses=tuple(offered)))
    if best < SURE_SIMILARITY:
        return cell.doubted(LOOSE)
    return cell.doubted(AMBIGUOUS) if best - second < LEAST_LEAD else cell


def likeness(text: str, name: str) -> float:
    """Case, accents and spaces do not count, and the family name may come first or last."""
    written, words = "".join(words_of(text)), words_of(name)
    orders = ("".join(words[n:] + words[:n]) for n in range(len(words)))
    return max((SequenceMatcher(None, written, each).ratio() for each in orders), default=0)


def words_of(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
