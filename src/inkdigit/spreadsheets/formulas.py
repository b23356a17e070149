"""The formulas by which a workbook follows what is typed in it. All of them outlast a sort."""

import re
from collections.abc import Mapping

from inkdigit.reading import Cell, Number
from inkdigit.reading.decision.checks import Condition, Term
from inkdigit.reading.decision.thresholds import ROUNDING
from inkdigit.reading.quantities import MAX_DIGITS, MAX_PADDED, values_of

LONGEST_STRING = 120  # characters; Excel takes 255 in a formula, and counts some twice
COMPARISONS = {  # of the left side less the right, as in reading.decision.checks
    "==": "ABS({})<={}",
    "!=": "ABS({})>{}",
    "<=": "{}<={}",
    ">=": "{}>=-{}",
    "<": "{}<-{}",
    ">": "{}>{}",
}


def literal(value: float | str) -> str:
    if not isinstance(value, str):
        return f"{value:.15G}"
    pieces = [value[i : i + LONGEST_STRING] for i in range(0, len(value) or 1, LONGEST_STRING)]
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)


def as_typed(address: str, cell: Number) -> str:
    """The value of the text at `address`, whatever the computer's decimal mark. Never a date."""
    if isinstance(cell, Cell) and isinstance(cell.value, str):
        return f'={address}&""'
    text, values = f"TRIM({address})", values_of(cell.text)
    pointed = f'SUBSTITUTE({text},",",".")'
    is_text = [
        f'{text}=""',
        f"LEN({text})>{MAX_DIGITS + 1}",
        *(f'ISNUMBER(FIND("{sign}",{text}))' for sign in "/: "),
        f'ISNUMBER(FIND("-",{text},2))',
        f'AND(LEFT({text})="0",LEN({text})>{MAX_PADDED},ISERROR(FIND(".",{pointed})))',
    ]
    has_three = f'LEFT(RIGHT("0"&{pointed},4))="."'
    if len(values) < 2 or isinstance(cell.stored, str):  # nothing says what the comma in 1,234 is
        is_text.append(f'AND(LEFT(RIGHT("0"&{text},4))=",",LEFT({text})<>"0")')
    elif cell.stored == values[0]:
        pointed = f'IF({has_three},SUBSTITUTE({pointed},".",""),{pointed})'
    number = f'IFERROR(_xlfn.NUMBERVALUE(SUBSTITUTE({pointed},"½",".5"),".",","),{text})'
    typed = f"IF(OR({','.join(is_text)}),{text},{number})"
    return f"=IF(EXACT({address},{literal(cell.text)}),{literal(cell.stored)},{typed})"


class RecordFormulas:
    """For the checks on one row of a form's sheet. Its other rows are found by file and page."""

    def __init__(
        self, columns: Mapping[str, str], rows: Mapping[str, int], file: str, page: int
    ) -> None:
        """`columns` has each field's letters, and `rows` its count of rows."""
        self.columns, self.rows = columns, rows
        criterion = "=" + re.sub(r"[~*?]", r"~\g<0>", file)
        self.own = f"$A:$A,{literal(criterion)},$B:$B,{page}"

    def holds(self, condition: Condition, row: int, line: int) -> str:
        """`row` is the record's, from 0, and `line` is the worksheet's, from 1."""
        sides = [self.value(side, row, line) for side in condition.sides]
        pairs = zip(condition.comparisons, sides, sides[1:], strict=False)
        tests = (COMPARISONS[sign].format(f"{a}-{b}", literal(ROUNDING)) for sign, a, b in pairs)
        holds = f"IFERROR(AND({','.join(tests)}),FALSE)"
        if any(own != row for _, own in condition.places):
            return holds
        written = "&".join(f"{self.columns[name]}{line}" for name, _ in condition.places)
        return f'OR({written}="",{holds})'

    def value(self, term: Term, row: int, line: int) -> str:
        if isinstance(term.head, tuple):
            name, own = term.head
            if own == row:
                return f"IFERROR({self.columns[name]}{line}+0,0)"
            return self.total(name, f",$C:$C,{own + 1}")
        if not isinstance(term.head, str):
            return literal(term.head)
        for name, _ in term.places[:1]:
            whole = Term("sum", tuple(Term((name, own)) for own in range(self.rows[name])))
            if term == whole and self.rows[name] > 1:
                return self.total(name)
        values = [self.value(each, row, line) for each in term.terms]
        if term.head in ("-", "/"):
            return f"({'-' if term.head == '-' else '1/'}{values[0]})"
        if term.head in ("ceil", "floor"):  # Excel's own differ by version on negative numbers
            sign = "-" * (term.head == "ceil")
            return f"({sign}INT({sign}({values[0]})+{literal(ROUNDING)}))"
        values += ["0"] * (term.head == "round" and len(values) == 1)
        return f"{term.head.upper()}({','.join(values)})"

    def total(self, name: str, only: str = "") -> str:
        return f"SUMIFS(${self.columns[name]}:${self.columns[name]},{self.own}{only})"
