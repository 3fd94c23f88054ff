"""Experiments with the normalised compression distance."""

from ncdx.errors import NcdxError
from ncdx.hookspecs import hookimpl
from ncdx.interfaces import (
    Classifier,
    Combiner,
    Compressor,
    Dataset,
    DataSource,
    FeatureTree,
    Linearizer,
    Metric,
    Preprocessor,
    Reader,
    Transform,
    Tree,
    param,
)
from ncdx.registry import create
lazy from ncdx.api import load, ncd, pairwise_distances
lazy from ncdx.estimators import NCDClassifier, NCDOutlierDetector, NCDTransformer
lazy from ncdx.reporting.scores import Headline
lazy from ncdx.reporting.summary import Section
lazy from ncdx.studies.job import Outcome, Study
lazy from ncdx.sweep.api import run

__all__ = [
    "Classifier",
    "Combiner",
    "Compressor",
    "DataSource",
    "Dataset",
    "FeatureTree",
    "Headline",
    "Linearizer",
    "Metric",
    "NCDClassifier",
    "NCDOutlierDetector",
    "NCDTransformer",
    "NcdxError",
    "Outcome",
    "Preprocessor",
    "Reader",
    "Section",
    "Study",
    "Transform",
    "Tree",
    "create",
    "hookimpl",
    "load",
    "ncd",
    "pairwise_distances",
    "param",
    "run",
]
