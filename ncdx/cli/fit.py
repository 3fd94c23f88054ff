"""ncdx fit"""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ncdx.data.formats import Formats
from ncdx.data.manifests import is_table_file
from ncdx.data.sources import existing
from ncdx.data.writing import exclusively
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset
from ncdx.models import model_file
from ncdx.models.fitted import FittedClassifier

from .arguments import Parser, output_path
from .context import DISTANCE_AXES, LOADING_AXES, CommandContext

log = logging.getLogger(__name__)
_AXES = (*DISTANCE_AXES, "classifier", "seed")
_RECOMMENDED = "experiment=best"
_FEWEST_OF_ONE_CLASS = 3


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "fit",
        "PATH... [key=value ...] --out MODEL [--add]",
        f"It is that of {_RECOMMENDED}, unless you name another classifier or one of its keys.",
    )
    parser.add_argument("--out", metavar="MODEL", required=True, help="the model file")
    parser.add_argument(
        "--add", action="store_true", help="add these items to MODEL, keeping its settings"
    )
    parser.add_argument("--label", help="the class of all these items")
    parsed = parser.parse_with_keys(arguments, least=1)
    out = _model_path(parsed.out, parsed.paths)
    if parsed.add:
        context = CommandContext(parsed.overrides, LOADING_AXES)
        with exclusively(existing(parsed.out)):
            earlier = model_file.load(out)
            data = context.load(parsed.paths, earlier.data, earlier.preprocess)
            _fit(earlier.with_more(_training_items(data, parsed.label)), context, out)
    else:
        context = _context(parsed)
        job, data = context.job, _training_items(context.load(parsed.paths), parsed.label)
        assert job.classifier
        _fit(
            FittedClassifier(job.preprocess, job.pipeline, job.classifier, job.seed, data),
            context,
            out,
        )


def _model_path(text: str, inputs: Sequence[str]) -> Path:
    path = output_path(text, inputs)
    is_data = is_table_file(path) or Formats().named_by(path)
    if is_data and path.suffix.lower() != ".npz":
        raise NcdxError(f"{path}: that is the extension of a data file; name the model NAME.ncdx")
    if path.is_file() and path.stat().st_size and not model_file.is_model(path):
        raise NcdxError(f"{path}: it exists and is not an ncdx model, so it is left as it is")
    return path


def _context(parsed: argparse.Namespace) -> CommandContext:
    """The recommended pipeline, unless the keys are for another."""
    named = dict(override.lstrip("+").partition("=")[::2] for override in parsed.overrides)
    recommended = CommandContext([_RECOMMENDED], _AXES).job.classifier
    assert recommended
    its_keys = {f"classifier.{key}" for key in recommended.params()}
    other_keys = {key for key in named if key.startswith("classifier.")} - its_keys
    is_other = named.get("classifier", recommended.name) != recommended.name or other_keys
    preset = [] if is_other or "experiment" in named else [_RECOMMENDED]
    return CommandContext([*preset, *parsed.overrides], _AXES, parsed.config_dir)


def _training_items(data: Dataset, label: str | None) -> Dataset:
    if label:
        data = replace(data, labels=[label] * len(data))
    if data.labels is None:
        raise NcdxError(
            "the items have no labels: use a folder for each class, a manifest with a label "
            "column, or --label if all are of one class"
        )
    if data.splits and "train" in data.splits and len(set(data.splits)) > 1:
        training = [at for at, split in enumerate(data.splits) if split == "train"]
        log.warning("the %d test items were left out", len(data) - len(training))
        return data.take(training)
    return data


def _fit(model: FittedClassifier, context: CommandContext, out: Path) -> None:
    indexed = model.indexed
    for notice in indexed.notices():
        log.warning("%s", notice)
    if len(indexed.classes) == 1:
        if indexed.units.max() + 1 < _FEWEST_OF_ONE_CLASS or not model.has_distances:
            raise NcdxError(
                f"the data has only one class, '{indexed.classes[0]}'. To say what is unlike it "
                f"takes {_FEWEST_OF_ONE_CLASS} distinct items, and a classifier with distances"
            )
        log.warning("there is one class, so the model can only say what is unlike it")
    runtime = replace(context.runtime, stores_batches=True)
    model_file.save(model.fit(runtime).calibrate(runtime), out)
    classes = f"{len(indexed.classes)} classes" if indexed.classes[1:] else "one class"
    log.info("Wrote %s: %s, %d items in %s", out, model.classifier.name, len(model.data), classes)
