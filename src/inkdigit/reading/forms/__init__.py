"""Many sheets of one form: named fields, rules for each, and checks between them."""

from inkdigit.reading.forms.constraints import Rule
from inkdigit.reading.forms.fingerprints import Duplicates
from inkdigit.reading.forms.form import Field, Form
from inkdigit.reading.forms.sheets import read_sheet

__all__ = ["Duplicates", "Field", "Form", "Rule", "read_sheet"]
