"""scikit-learn's own tests of MLPClassifier, from the installed package, run on ours instead."""

import inspect
import re

import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.neural_network.tests import test_mlp

from inkdigit import Classifier

READS_PRIVATE_NAME = re.compile(r"\b(mlp|clf)\._\w+\b(?! = )")


def with_ours(test):
    """The test, with each parameter that was MLPClassifier changed, and the regressor left out."""
    marks = []
    for mark in getattr(test, "pytestmark", ()):
        if mark.name == "parametrize" and any(value is MLPClassifier for value in mark.args[1]):
            mark = pytest.mark.parametrize(mark.args[0], [Classifier]).mark
        marks.append(mark)
    test.pytestmark = marks
    return test


@pytest.fixture(autouse=True)
def _ours_in_its_place(monkeypatch):
    monkeypatch.setattr(test_mlp, "MLPClassifier", Classifier)


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
THEIRS = {
    name: with_ours(test)
    for name, test in vars(test_mlp).items()
    if name.startswith("test_")
    and "MLPClassifier" in (source := inspect.getsource(test))
    and not READS_PRIVATE_NAME.search(source)
}
globals().update(THEIRS)


def test_their_tests_were_found():
    assert len(THEIRS) >= 20
