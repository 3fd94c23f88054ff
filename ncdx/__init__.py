"""Experiments with the normalised compression distance."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from ncdx.api import load, ncd, pairwise_distances
    from ncdx.estimators import NCDClassifier, NCDOutlierDetector, NCDTransformer
    from ncdx.reporting.scores import Headline
    from ncdx.reporting.summary import Section
    from ncdx.studies.job import Outcome, Study
    from ncdx.sweep.api import run

# Imported on first use: scikit-learn alone takes longer than most commands.
_LAZY = {
    "load": "api",
    "ncd": "api",
    "run": "sweep.api",
    "pairwise_distances": "api",
    "NCDClassifier": "estimators",
    "NCDOutlierDetector": "estimators",
    "NCDTransformer": "estimators",
    "Headline": "reporting.scores",
    "Outcome": "studies.job",
    "Section": "reporting.summary",
    "Study": "studies.job",
}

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


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'ncdx' has no attribute '{name}'")
    return getattr(import_module(f"ncdx.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
