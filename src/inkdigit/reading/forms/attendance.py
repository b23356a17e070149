"""Who on a list has no sheet, and whose id is on more than one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from inkdigit.reading.forms.form import Form
from inkdigit.reading.results import NOT_A_NUMBER, Page


class Finding(NamedTuple):
    field: str
    text: str  # the id or the name, and what its list says of it
    sheets: tuple[str, ...]  # that have it: none, or several


class Attendance:
    def __init__(self, form: Form | None) -> None:
        fields = form.fields.items() if form else ()
        self.rules = {
            name: each.rule
            for name, each in fields
            if each.rule.kind == "id"
            or (each.rule.choices and each.rule.choices.path and each.rule.kind != "number")
        }
        self.titles = {name: defaultdict[str, list[str]](list) for name in self.rules}
        self.texts: dict[tuple[str, str], str] = {}

    def add(self, page: Page, title: str) -> None:
        for name, rule in () if page.same_as else self.rules.items():
            for cell in (page.fields or {}).get(name, ()):
                if cell.text not in ("", NOT_A_NUMBER):
                    self.titles[name][key := rule.key_of(cell.text)].append(title)
                    self.texts[name, key] = cell.text

    def findings(self) -> Iterator[Finding]:
        """A code that every sheet has, such as that of the class, is nobody's id."""
        for name, rule in self.rules.items():
            seen, rows = self.titles[name], rule.choices.rows if rule.choices else {}
            listed = {rule.key_of(text): (text, *details) for text, details in rows.items()}
            for key in [*listed, *(key for key in seen if key not in listed)] if seen else ():
                titles = tuple(seen.get(key, ()))
                if len(titles) != 1 and (listed or len(seen) > 1 or len(titles) == 2):
                    texts = listed.get(key) or (self.texts[name, key],)
                    yield Finding(name, ", ".join(filter(None, texts)), titles)
