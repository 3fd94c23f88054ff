"""What a plugin builds on."""

from .arrays import ITEM_KINDS, Array, ItemKind, Signal, State, alphabet, as_bytes
from .classifier import Classifier, Fold
from .component import Component
from .compressor import Batch, Combiner, Compressor
from .data import Dataset, DataSource, Preprocessor, Transform
from .metric import Metric
from .parameters import param
from .reader import Reader
from .representation import FeatureTree, Linearizer, Tree

__all__ = [
    "ITEM_KINDS",
    "Array",
    "Batch",
    "Classifier",
    "Combiner",
    "Component",
    "Compressor",
    "DataSource",
    "Dataset",
    "FeatureTree",
    "Fold",
    "ItemKind",
    "Linearizer",
    "Metric",
    "Preprocessor",
    "Reader",
    "Signal",
    "State",
    "Transform",
    "Tree",
    "alphabet",
    "as_bytes",
    "param",
]
