"""What a plugin builds on."""

from .arrays import Array, Signal, State, alphabet, as_bytes
from .classifier import Classifier, Fold
from .component import Component
from .compressor import Batch, Combiner, Compressor
from .data import Dataset, DataSource, Preprocessor, Transform
from .parameters import param
from .representation import FeatureTree, Linearizer, Tree

__all__ = [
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
    "Linearizer",
    "Preprocessor",
    "Signal",
    "State",
    "Transform",
    "Tree",
    "alphabet",
    "as_bytes",
    "param",
]
