"""Many sheets of one form: named fields, rules for each, and checks between them."""

from inkdigit.reading.forms.fields import Field
from inkdigit.reading.forms.fingerprints import Duplicates
from inkdigit.reading.forms.form import Form

__all__ = ["Duplicates", "Field", "Form"]
