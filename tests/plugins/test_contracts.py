from dataclasses import dataclass

import numpy as np
import pytest

import ncdx
from ncdx.registry import registry
from ncdx.testing import check

BUILT_IN = [(kind, name) for kind, named in registry().entries.items() for name in named]


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_every_built_in_keeps_its_contract(kind, name):
    check(ncdx.create(kind, name))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("knn", {"k": "auto", "hubness": True, "weights": "distance"}),
        ("svm", {"spectrum": "keep", "diagonal": "one"}),
        ("svm", {"spectrum": "shift", "C": 2}),
        ("pixels", {"method": "svm"}),
        ("histogram", {"metric": "l1", "bins": 7}),
    ],
)
def test_classifier_options_keep_it_too(name, params):
    check(ncdx.create("classifier", name, **params))


@dataclass(frozen=True)
class Lossy(ncdx.Linearizer):
    name = "lossy"

    def linearize(self, image):
        return image.ravel()[1:]


@dataclass(frozen=True)
class WrongBlocks(ncdx.Compressor):
    name = "wrong_blocks"

    def size(self, signal):
        return signal.size

    def joint_sizes(self, xs, ys):
        return super().joint_sizes(xs, ys) + 1


@dataclass(frozen=True)
class Forest(ncdx.FeatureTree):
    name = "forest"

    def build(self, image):
        nodes = np.arange(image.size)
        return ncdx.Tree(nodes, np.ones(image.size, int), nodes.reshape(image.shape))


@dataclass(frozen=True)
class ByBatch(ncdx.Classifier):
    name = "by_batch"

    def predict(self, fold, state):
        return fold.labels[: len(fold.test)]


@dataclass(frozen=True)
class InFileOrder(ncdx.Study):
    name = "in_file_order"
    headline = ncdx.Headline("furthest", "furthest", per_item="distance")

    def run(self, job, indexed, runtime):
        furthest = job.space(indexed, runtime).matrix().max(axis=1)
        return ncdx.Outcome({"furthest": furthest.max()}, {"distance": furthest})


@dataclass(frozen=True)
class Unranked(ncdx.Study):
    name = "unranked"
    headline = ncdx.Headline("promised", "promised")

    def run(self, job, indexed, runtime):
        return ncdx.Outcome({"given": 1})


@pytest.mark.parametrize(
    ("broken", "rule"),
    [
        (Lossy, "each pixel once"),
        (WrongBlocks, "block sizes"),
        (Forest, "exactly one node"),
        (ByBatch, "other test items"),
        (InFileOrder, "can be paired"),
        (Unranked, "no number for promised"),
    ],
)
def test_a_broken_component_is_caught(broken, rule):
    with pytest.raises(AssertionError, match=rule):
        check(broken())
