"""What stands on a page: tables of every make, notebooks, prose and the fields of forms."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from inkdigit.reading.training.synthesis import texts
from inkdigit.reading.training.synthesis.boxes import Boxes, any_boxes, rule_style
from inkdigit.reading.training.synthesis.page import GeneratedPage, PlacedText, RuleStyle
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.texts import Token

DIGIT_WIDTH = 0.78  # with its gap, in heights


@dataclass(frozen=True)
class ColumnStyle:
    text: Callable[[Rng], str]
    width: float  # of a usual entry, in pixels
    is_printed: bool
    filled: float  # the share of its cells
    align: float  # 0 for left, 1 for right
    boxes: Boxes | None = None  # if it has a place for each digit
    is_ringed: bool = False


def lay_out(page: GeneratedPage) -> None:
    rng, size, height = page.rng, page.size, page.height
    square = notebook(page) if rng.maybe(0.3) else 0
    kind = rng.weighted(table=7.5, prose=1.5, scattered=1.1, puzzle=0.45, blank=0.2)
    if kind == "table":
        left, top = (
            rng.uniform(0.05, 0.5) * size if rng.maybe(share) else -rng.uniform(0, 2 * height)
            for share in (0.3, 0.45)
        )
        right, bottom = (rng.uniform(0.55, 1) * size if rng.maybe(0.25) else size for _ in "xy")
        bottom = top + height * rng.uniform(0, 3) if top > 0 and rng.maybe(0.1) else bottom
        right, bottom = table(page, left, top, right, bottom, square)
        prose(page, 0, 0, size, top - 0.3 * height)
        prose(page, 0, bottom + 0.3 * height, size, size)
        if rng.maybe(0.4):
            prose(page, right + 1.5 * height, top, size, bottom)
    elif kind == "prose":
        prose(page, rng.uniform(-2 * height, size / 3), 0, size, size)
    elif kind == "puzzle":
        puzzle(page)
    elif kind == "scattered":
        longest, gap = rng.choice([1, 1, 4, 9]), rng.uniform(1.2, 3.2)
        for y in np.arange(rng.uniform(0, 0.6 * size), size, height * rng.uniform(1.5, 7)):
            x = rng.uniform(0, size / 2)
            while x < size and rng.maybe(0.85):
                x = page.write([Token(texts.number(rng, longest))], x, y, size, 0)
                x += height * gap * rng.uniform(0.85, 1.2)


def puzzle(page: GeneratedPage) -> None:
    """A grid of lone digits, with print and handwriting of about one size mixed in it."""
    rng, pitch = page.rng, page.height * page.rng.uniform(1.35, 2.4)
    page.print_height = page.height * rng.uniform(0.75, 1.2)
    style, printed, written = (
        rule_style(page, False),
        rng.uniform(0.2, 0.7),
        rng.choice([0.3, 1, 1]),
    )
    xs, ys = (np.arange(rng.uniform(-1, 2) * pitch, page.size + pitch, pitch) for _ in "xy")
    for lines, across, upright in (xs, ys, True), (ys, xs, False):
        for index, at in enumerate(lines):
            own = style if index % 3 else replace(style, width=style.width + 1)
            page.rule(at, across[0], page.size, own, upright=upright)
    for x, y in product(xs + 0.1 * pitch, ys + pitch / 2):
        if rng.maybe(printed):
            page.typeset(texts.digits(1, rng), x, y, 0.8 * pitch, 0.5)
        elif rng.maybe(written):
            y += rng.gauss(0, 0.05) * pitch
            page.write([Token(texts.digits(1, rng))], x, y, 0.8 * pitch, rng.gauss(0.5, 0.12))


def notebook(page: GeneratedPage) -> float:
    """Squared, dotted or lined paper. Gives the distance between its lines."""
    rng, is_squared = page.rng, page.rng.maybe(0.7)
    pitch = page.height * (rng.uniform(0.6, 2) if is_squared else rng.uniform(1.25, 2.6))
    dashes = (1, rng.randint(1, 3)) if rng.maybe(0.15) else None
    style = RuleStyle(rng.triangular(0.08, 0.6, 0.15), 1, dashes, is_squared_paper=is_squared)
    for at in np.arange(0, page.size, max(pitch, 5)):
        page.rule(at, 0, page.size, style, upright=False)
        if is_squared:
            page.rule(at, 0, page.size, style, upright=True)
    return pitch


def phrase(rng: Rng) -> str:
    words = [texts.word(rng).replace(texts.SCRIBBLE, "of") for _ in range(rng.randint(1, 4))]
    if rng.maybe(0.12):
        words[rng.randrange(len(words))] = texts.digits(rng.randint(1, 4), rng)
    return rng.choice(["{}"] * 18 + ["{}:", "{}.", "({})"] * 3 + ["(", ")"]).format(" ".join(words))


def figure(rng: Rng) -> str:
    return texts.digits(rng.choice([1, 2, 3, 3]), rng)


def heading(rng: Rng) -> str:
    return str(rng.randint(1, 18)) if rng.maybe(0.25) else phrase(rng)


def column(page: GeneratedPage, is_by_hand: bool, longest: int) -> ColumnStyle:
    rng = page.rng
    printed = 0 if is_by_hand else 1
    kind = rng.weighted(
        whole=5,
        decimal=3,
        any=1.5,
        notation=2.5,
        words=2,
        answers=1,
        labels=1.5 * printed,
        figures=2 * printed,
        letters=0.4,
        boxes=12 if page.has_boxes else 0.2,
    )
    count, places, point = rng.randint(1, longest), rng.randint(1, 3), rng.choice(".,")
    count = min(count, rng.randint(1, 3)) if kind == "decimal" else count
    is_decimal = kind == "decimal" or (kind == "figures" and rng.maybe(0.25))

    def number(rng: Rng) -> str:
        whole = texts.digits(max(count - rng.maybe(0.25), 1), rng)
        whole = "1" + whole[1:] if rng.maybe(0.12) else whole
        return whole + point + texts.digits(places, rng) if is_decimal else whole

    kinds = {"any": lambda rng: texts.number(rng, longest), "words": texts.word, "labels": phrase}
    kinds["letters"] = lambda rng: rng.choice(texts.LONE_LETTERS)
    answers = [rng.choice([texts.word, texts.not_a_number])(rng).upper() for _ in range(2)]
    kinds["answers"] = lambda rng: rng.choice(answers)
    text = texts.notation(rng) if kind == "notation" else kinds.get(kind, number)
    is_printed = kind in ("labels", "figures")
    length = max(len(text(rng)) for _ in range(3)) + 0.7 * (text is texts.half_mark)
    size = page.print_height if is_printed else page.height * page.writer.stretch
    boxes = any_boxes(page, is_by_hand) if kind == "boxes" else None
    width = boxes.width if boxes else length * DIGIT_WIDTH * size
    filled = rng.choice([1, 1, 1, 1, 0.9, 0.9, 0.6, 0.25, 0.05])
    return ColumnStyle(
        text,
        width,
        is_printed,
        filled,
        rng.choice([0.1, 0.5, 0.5, 0.9]),
        boxes,
        length < 4 and rng.maybe(0.05),
    )


def table(
    page: GeneratedPage, left: float, top: float, right: float, bottom: float, square: float
) -> tuple[float, float]:
    """Gives its right and bottom edges."""
    rng, height = page.rng, page.height
    is_by_hand = rng.maybe(0.85 if square else 0.15)
    has_rows, has_columns = (
        (rng.maybe(0.25), rng.maybe(0.5)) if is_by_hand else (rng.maybe(0.8), rng.maybe(0.87))
    )
    pitch = height * np.exp(rng.triangular(-0.1, 1.25, 0.4))
    if square:
        pitch = square * np.ceil(1.08 * height / square) * rng.choice([1, 1, 2])
        top = top // square * square
    ys = top + pitch * np.arange(max(int((bottom - top) / pitch) + 2, 2))
    columns, xs, slack = list[ColumnStyle](), [left], rng.triangular(0.1, 3, 0.3)
    longest = rng.choice([1, 1, 1, 2, 3, 3, 4, 5, 8])
    box = (
        pitch * rng.uniform(0.7, 1.7)
        if longest < 3 and has_rows and has_columns and not page.has_boxes and rng.maybe(0.9)
        else 0
    )
    if box and rng.maybe(0.6):  # small print, so that its narrow columns can hold long figures
        page.print_height = max(min(page.print_height, box / 3.6), min(height, 5.5))
    narrow = rng.choice([1, 0.92, 0.7])  # the share of columns that are as narrow as that
    while xs[-1] < right:
        each = column(page, is_by_hand, longest)
        gap = (slack * rng.uniform(0.4, 1.6) + (0.25 if has_columns else 1.15)) * height
        if each.boxes:  # far-apart digits are one number only if the next one is further off
            gap = each.boxes.inset if has_columns else max(gap, 1.3 * each.boxes.pitch)
        if each.boxes and columns and columns[-1].boxes and not is_by_hand and rng.maybe(0.65):
            each = ColumnStyle(phrase, rng.uniform(3, 8) * height, True, 1, 0.1)
        columns.append(each)
        xs.append(
            xs[-1] + (box if box and not each.boxes and rng.maybe(narrow) else each.width + gap)
        )
    headers = rng.choice([0, 1, 1, 1, 2]) if top > 0 and len(ys) > 2 else 0
    subheading = rng.randrange(len(ys)) if rng.maybe(0.5 if box or page.has_boxes else 0.1) else 0
    printed_rows = headers + rng.choice([0, 0, 1, 2, 5]) * (bool(box) and not is_by_hand)
    if not is_by_hand:
        shading(page, xs, ys.tolist(), headers)
    style = rule_style(page, is_by_hand)
    style = replace(style, is_light=True) if page.ground.mean() < 0.6 and rng.maybe(0.5) else style
    inner = style if is_by_hand or rng.maybe(0.7) else rule_style(page, False)
    is_open, over = rng.maybe(0.6 if is_by_hand else 0.12), height * rng.random() * is_by_hand
    for index, y in enumerate(ys):
        is_edge = index in (0, len(ys) - 1)
        if (has_rows or index == headers or rng.maybe(0.05)) and not (is_open and is_edge):
            page.rule(y, xs[0] - over, xs[-1] + over, inner if index else style, upright=False)
    for index, x in enumerate(xs):
        if has_columns and not (is_open and index in (0, len(xs) - 1)):
            start = ys[min(rng.choice([0, 0, 0, 0, headers, 2]), len(ys) - 1)]
            page.rule(
                x, start - over, ys[-1] + over, rng.choice([style, style, inner]), upright=True
            )
    for each, (start, end) in zip(columns, pairwise(xs), strict=True):
        room = (
            (end - start) * rng.uniform(0.85, 1.08) if has_columns else end - start - 1.05 * height
        )
        for row, y in enumerate(ys[:-1]):
            if page.shows((start + end) / 2, y + pitch / 2, room / 2 + height):
                is_header = row < headers or 0 < row == subheading
                if each.boxes and not is_header:
                    each.boxes.draw(
                        page, start, y, pitch, rng.maybe(each.filled), has_columns and inner
                    )
                else:
                    own = (
                        replace(each, is_printed=True, text=figure) if row < printed_rows else each
                    )
                    cell(
                        page, own, start, y, room, pitch, is_header=is_header, is_by_hand=is_by_hand
                    )
    return xs[-1], ys[-1]


def shading(page: GeneratedPage, xs: list[float], ys: list[float], headers: int) -> None:
    rng = page.rng
    light = rng.choice([rng.uniform(0.05, 0.55), rng.uniform(0.5, 0.92)])
    rows, columns, cells = (rng.choice([0, 0, 0, 0, 0, 0, share]) for share in (0.4, 0.3, 0.35))
    shaded_columns = [rng.maybe(columns) for _ in xs]
    for row, (top, bottom) in enumerate(pairwise(ys)):
        is_shaded = rng.maybe(0.5 if row < headers else rows)
        for (left, right), in_column in zip(pairwise(xs), shaded_columns, strict=False):
            if is_shaded or in_column or rng.maybe(cells):
                page.shade(left + 1, top + 1, right - 1, bottom - 1, light)


def cell(
    page: GeneratedPage,
    column: ColumnStyle,
    left: float,
    top: float,
    room: float,
    pitch: float,
    *,
    is_header: bool,
    is_by_hand: bool,
) -> None:
    rng, middle, is_dark = page.rng, top + pitch / 2, page.is_dark(left + room / 2, top + pitch / 2)
    if not is_by_hand and (is_header or is_dark or column.is_printed or rng.maybe(0.04)):
        is_plain = re.fullmatch(r"[\w .,:()]+", column.text(rng)) and not is_header
        text = column.text if is_plain else phrase if column.boxes else heading
        lines = 2 if pitch > 3.2 * page.print_height and text is phrase and rng.maybe(0.4) else 1
        for line in range(lines * rng.maybe(0.93)):
            y = middle + (line - (lines - 1) / 2) * 1.5 * page.print_height
            page.typeset(text(rng), left + 0.06 * room, y, 0.82 * room, column.align)
    elif is_header or rng.maybe(column.filled):
        odd = texts.word if is_header or rng.maybe(0.4) else texts.not_a_number
        text = odd if is_header or rng.maybe(0.05) else column.text
        y = (
            middle
            + rng.triangular(-0.3, 0.65, 0.1) * max(pitch - page.height, 0.25 * page.height) * 0.8
        )
        align = float(np.clip(rng.gauss(column.align, 0.15), 0, 1))
        tokens = texts.entry(text(rng), rng, 0.12 if pitch > 1.5 * page.height else 0.04)
        if column.is_ringed and min(pitch, room) > 1.9 * page.height:
            tokens, align = texts.ringed(tokens[-1].text), 0.5
        page.write(tokens, left + rng.uniform(0, 0.15) * page.height, y, room, align)
    elif room > page.height:
        half = min(pitch, 1.3 * page.height) / 2
        box = np.array([left, middle - half, left + room, middle + half])
        page.blanks.append(PlacedText(box, "", np.zeros((0, 2))))


def prose(page: GeneratedPage, left: float, top: float, right: float, bottom: float) -> None:
    """Lines of print, lines of handwriting, and printed labels with a line or a box to fill."""
    rng, height, y = page.rng, page.height, top
    kind, leading = rng.choice(["print", "hand", "form", "form"]), rng.triangular(1.35, 3.2, 1.4)
    while True:
        scale = rng.choice([1, 1, 1, 1, 1.5, 2.2]) if kind == "print" else 1
        step = leading * (page.print_height * scale if kind == "print" else height)
        if (y := y + step) > bottom or right - left < 2 * height:
            return
        x, middle = left + rng.uniform(-1, 3) * height * (left <= 0), y - step / 2
        while x < right and rng.maybe(0.85):
            if kind != "hand":
                x = page.typeset(phrase(rng), x, middle, page.size, 0, scale)
                x += page.print_height * scale * rng.uniform(1.3, 4)
            if kind == "form" and rng.maybe(0.3):
                boxes = replace(any_boxes(page, False), inset=0.25 * height, is_framed=True)
                boxes.draw(page, x, middle - step / 2, step, rng.maybe(0.9), False)
                x += boxes.width + 2 * height
            elif kind != "print":
                start, text = x, texts.text(rng, 5, 0.75 if kind == "hand" else 0.3, 0.2)
                x = page.write([Token(text)], x + 0.2 * height, middle, page.size, 0)
                x += height * rng.uniform(0.8, 1.8)
                if kind == "form":
                    blank(page, start, x - 0.4 * height, middle, step)
        kind = rng.choice([kind, kind, kind, kind, "print", "hand", "form"])


def blank(page: GeneratedPage, left: float, right: float, y: float, pitch: float) -> None:
    style, half = rule_style(page, False), min(pitch / 2 - 2, 0.9 * page.height)
    if page.rng.maybe(0.6):
        page.rule(y + page.rng.uniform(0.25, 0.65) * page.height, left, right, style, upright=False)
        return
    for side, x in (-1, left - 0.2 * page.height), (1, right):
        page.rule(y + side * half, left - 0.2 * page.height, right, style, upright=False)
        page.rule(x, y - half, y + half, style, upright=True)
