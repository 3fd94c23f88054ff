"""What a plugin builds on."""

from .aligning import DESCRIPTOR_LENGTH, AligningCompressor, Comparison, Explanation, Sketch
from .arrays import ITEM_KINDS, Array, ItemKind, Signal, State, alphabet, as_bytes
from .classifier import Classifier, Fold
from .component import Component
from .compressor import Batch, Combiner, Compressor
from .data import Dataset, DataSource, Origin, Preprocessor, Transform
from .metric import Metric
from .parameters import param
from .reader import Reader
from .representation import FeatureTree, Linearizer, Tree

__all__ = [
    "DESCRIPTOR_LENGTH",
    "ITEM_KINDS",
    "AligningCompressor",
    "Array",
    "Batch",
    "Classifier",
    "Combiner",
    "Comparison",
    "Component",
    "Compressor",
    "DataSource",
    "Dataset",
    "Explanation",
    "FeatureTree",
    "Fold",
    "ItemKind",
    "Linearizer",
    "Metric",
    "Origin",
    "Preprocessor",
    "Reader",
    "Signal",
    "Sketch",
    "State",
    "Transform",
    "Tree",
    "alphabet",
    "as_bytes",
    "param",
]
