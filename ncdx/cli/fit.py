"""ncdx fit"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ncdx.data.indexed import IndexedDataset
from ncdx.data.sources import existing
from ncdx.models import model_file
from ncdx.models.fitted import FittedClassifier

from .arguments import Parser, output_path
from .context import DISTANCE_AXES, CommandContext
from .predict import LOADING_AXES

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser("fit", "PATH... [key=value ...] --out MODEL [--add]")
    parser.add_argument("--out", metavar="MODEL", required=True, help="the model file")
    parser.add_argument(
        "--add", action="store_true", help="add these items to MODEL, keeping its settings"
    )
    parser.add_argument("--label", help="the class of all these items")
    parsed = parser.parse_with_keys(arguments, least=1)
    out = output_path(parsed.out, parsed.paths)
    context = CommandContext(
        parsed.overrides,
        LOADING_AXES if parsed.add else (*DISTANCE_AXES, "classifier", "seed"),
        parsed.config_dir,
    )
    job, earlier = context.job, model_file.load(existing(parsed.out)) if parsed.add else None
    data = context.load(
        parsed.paths,
        like=earlier.data if earlier else None,
        preprocess=earlier.preprocess if earlier else None,
    )
    if parsed.label:
        data = replace(data, labels=[parsed.label] * len(data))
    if data.splits and "train" in data.splits and "test" in data.splits:
        log.warning("the %d test items were left out", data.splits.count("test"))
        data = data.take([at for at, split in enumerate(data.splits) if split == "train"])
    assert job.classifier
    model = (
        earlier.with_more(data)
        if earlier
        else FittedClassifier(job.preprocess, job.pipeline, job.classifier, job.seed, data)
    )
    indexed = IndexedDataset(model.data)
    indexed.require_classes()
    for notice in indexed.notices():
        log.warning("%s", notice)
    model_file.save(model.fit(context.runtime), out)
    log.info("Wrote %s: %d items in %d classes", out, len(model.data), len(indexed.classes))
