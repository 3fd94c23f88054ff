"""The studies that ncdx announces through `ncdx_studies`, as any plugin would."""

from .classification.study import Classification
from .clustering.study import Clustering
from .invariance.study import Invariance
from .job import Study
from .retrieval.study import Retrieval

STUDIES: list[type[Study]] = [Classification, Invariance, Retrieval, Clustering]
