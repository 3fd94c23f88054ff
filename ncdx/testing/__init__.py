"""The contract that every component must keep. A plugin's test is `check(MyComponent())`."""

from collections.abc import Callable
from typing import Any

import cloudpickle

from ncdx.interfaces import Component

from .cases import awkward_images, awkward_strings, case, require
from .data import check_dataset, check_metric, check_preprocessor, check_reader, check_transform
from .experiments import check_classifier, check_study
from .signals import check_combiner, check_compressor, check_linearizer, check_tree

__all__ = ["awkward_images", "awkward_strings", "check"]


def check(component: Component) -> None:
    """Raise AssertionError, naming the rule and the input, if the contract is broken."""
    title = f"{component.kind} {component.name}"
    try:
        with case("its parameters"):
            require(type(component).of(**component.params()) == component, "they must rebuild it")
            require(
                hash(component) == hash(cloudpickle.loads(cloudpickle.dumps(component))),
                "it must reach a worker unchanged",
            )
        _CONTRACTS[component.kind](component)
    except AssertionError as failure:
        raise AssertionError(f"{title} breaks its contract on {failure}") from failure


_CONTRACTS: dict[str, Callable[[Any], None]] = {
    "compressor": check_compressor,
    "linearizer": check_linearizer,
    "tree": check_tree,
    "combiner": check_combiner,
    "classifier": check_classifier,
    "dataset": check_dataset,
    "preprocessor": check_preprocessor,
    "transform": check_transform,
    "metric": check_metric,
    "reader": check_reader,
    "study": check_study,
}
