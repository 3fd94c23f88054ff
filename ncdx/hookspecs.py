"""The hooks through which a plugin announces its component classes."""

from collections.abc import Iterable

import pluggy

from ncdx import interfaces as kinds

hookspec = pluggy.HookspecMarker("ncdx")
hookimpl = pluggy.HookimplMarker("ncdx")

KINDS: dict[str, type[kinds.Component]] = {
    base.kind: base
    for base in (
        kinds.Compressor,
        kinds.Linearizer,
        kinds.FeatureTree,
        kinds.Combiner,
        kinds.Classifier,
        kinds.DataSource,
        kinds.Preprocessor,
        kinds.Transform,
        kinds.Metric,
        kinds.Reader,
    )
} | {"study": kinds.Component}  # `Study` builds on all of ncdx, so it cannot be imported here


def hook_name(kind: str) -> str:
    return f"ncdx_{kind.removesuffix('y')}ies" if kind.endswith("y") else f"ncdx_{kind}s"


@hookspec
def ncdx_compressors() -> Iterable[type[kinds.Compressor]]:
    """Options for `compressor=`."""


@hookspec
def ncdx_linearizers() -> Iterable[type[kinds.Linearizer]]:
    """Options for `linearizer=`."""


@hookspec
def ncdx_trees() -> Iterable[type[kinds.FeatureTree]]:
    """Options for `tree=`."""


@hookspec
def ncdx_combiners() -> Iterable[type[kinds.Combiner]]:
    """Options for `combiner=`."""


@hookspec
def ncdx_classifiers() -> Iterable[type[kinds.Classifier]]:
    """Options for `classifier=`."""


@hookspec
def ncdx_datasets() -> Iterable[type[kinds.DataSource]]:
    """Options for `dataset=`."""


@hookspec
def ncdx_preprocessors() -> Iterable[type[kinds.Preprocessor]]:
    """Options for `preprocess.steps=[...]`."""


@hookspec
def ncdx_transforms() -> Iterable[type[kinds.Transform]]:
    """Options for `study.transforms=[...]` and `study.curves=[...]`."""


@hookspec
def ncdx_metrics() -> Iterable[type[kinds.Metric]]:
    """Options for `metric=`."""


@hookspec
def ncdx_readers() -> Iterable[type[kinds.Reader]]:
    """File formats, which are chosen by a file's name."""


@hookspec
def ncdx_studies() -> Iterable[type[kinds.Component]]:
    """Options for `study=`: subclasses of `ncdx.Study`."""
