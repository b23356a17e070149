"""The scikit-learn estimator."""

from inkdigit.errors import needs_extra

with needs_extra("sklearn", "inkdigit.Classifier"):
    from inkdigit.estimator.classifier import Classifier

__all__ = ["Classifier"]
