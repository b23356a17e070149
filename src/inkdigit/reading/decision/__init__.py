"""The last stage: from hypotheses and constraints to a text, a confidence and doubts."""

from inkdigit.reading.decision.cells import Decision, Evidence, decide_column
from inkdigit.reading.decision.confidence import Confidence
from inkdigit.reading.decision.constraints import Rule

__all__ = ["Confidence", "Decision", "Evidence", "Rule", "decide_column"]
