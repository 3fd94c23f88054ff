"""scikit-learn estimators. X is a sequence of items, or a 2-D array whose rows are series."""

from .classifier import NCDClassifier
from .outliers import NCDOutlierDetector
from .transformer import NCDTransformer

__all__ = ["NCDClassifier", "NCDOutlierDetector", "NCDTransformer"]
