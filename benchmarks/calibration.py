"""Whether intervals and p-values mean what they say, on random labels."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

import ncdx
from ncdx import pixels
from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.data.sources import Files
from ncdx.distance.pipeline import Pipeline
from ncdx.engines.runtime import Runtime
from ncdx.engines.workers import Local
from ncdx.registry import registry
from ncdx.statistics import error_rates, paired
from ncdx.statistics.predictions import Predictions
from ncdx.studies.classification import evaluation
from ncdx.studies.classification.evaluation_folds import FoldRunner, shared_candidates
from ncdx.studies.classification.evaluation_rows import Rows
from ncdx.studies.classification.study import Classification
from ncdx.studies.job import Job
from ncdx.studies.splits import KFold

from .common import show

ITEMS = 100
METHODS = {
    "knn": "classifier=knn",
    "svm": "classifier=svm",
    "mdl": "classifier=mdl compressor=ppm",  # it pools afresh in each fold, which ppm does fast
}


class Method:
    """A classifier on one set of items, whose distances serve every labelling."""

    def __init__(self, indexed, keys):
        values = dict(key.split("=") for key in keys.split())
        parts = {
            kind: registry().find(kind, values[kind]).of(**_params(kind, values))
            for kind in ("classifier", "compressor")
            if kind in values
        }
        pipeline = Pipeline(parts.get("compressor"))
        job = Job(
            Classification(), Files(), Preprocess(), pipeline, parts["classifier"], KFold(), "all"
        )
        self.job, self.runtime = evaluation.planned(job, indexed), Runtime(Local(workers=1))
        self.shared = shared_candidates(self.job, indexed, self.runtime)

    def predictions(self, indexed, splits):
        runner = FoldRunner(
            self.job, indexed, splits, self.runtime, self.shared, probabilities=False
        )
        return Predictions.of(Rows(indexed, splits, runner.test_all()).columns())


def _params(kind, values):
    own = {key: value for key, value in values.items() if key.startswith(f"{kind}.")}
    return {key.partition(".")[2]: yaml.safe_load(value) for key, value in own.items()}


def item_sets(folder, random):
    """Digits, and all the faces of ten people, which lie in tight clusters."""
    digits, faces = ncdx.load(folder / "mnist5k.npz"), ncdx.load(folder / "orl")
    people = random.choice(sorted(set(faces.labels)), ITEMS // 10, replace=False)
    faces = faces.take(np.flatnonzero(np.isin(faces.labels, people)))
    return {
        "digits": digits.take(random.choice(len(digits), ITEMS, replace=False)),
        "faces": replace(faces, items=[pixels.rescale(face, 0.25) for face in faces.items]),
    }


def labellings(data, classes, trials, random):
    """Shuffled labels, on which every method's true error rate is that of guessing."""
    for _ in range(trials):
        labels = random.permutation(len(data)) % classes
        yield IndexedDataset(replace(data, labels=list(map(str, labels))))


def verdicts(own, rivals, truth):
    """Whether each interval covers the truth, and whether each test raises a false alarm."""
    rate, plain = own.rate(), error_rates.rate(own.wrong[0], own.units)
    tests = [paired.compare(own, rival) for rival in rivals]
    return [
        rate.low <= truth <= rate.high,
        plain.low <= truth <= plain.high,
        *(test.p_value < 0.05 for test in tests),
        *(test.p_mcnemar < 0.05 for test in tests),
    ]


def calibrate(title, data, options, random):
    """The table's rows. A method's false alarms are those against its worst rival."""
    methods, found = {}, defaultdict(list)
    for trial, indexed in enumerate(labellings(data, options.classes, options.trials, random)):
        methods = methods or {name: Method(indexed, getattr(options, name)) for name in METHODS}
        splits = KFold(repeats=options.repeats).splits(indexed, trial)
        repeated = {name: method.predictions(indexed, splits) for name, method in methods.items()}
        for repeats in sorted({1, options.repeats}):
            runs = {name: replace(run, wrong=run.wrong[:repeats]) for name, run in repeated.items()}
            for name, own in runs.items():
                rivals = [run for run in runs.values() if run is not own]
                found[name, repeats].append(verdicts(own, rivals, 1 - 1 / options.classes))
    for (name, repeats), trials in sorted(found.items()):
        covered, plainly_covered, *alarms = 100 * np.mean(trials, axis=0)
        calibrated, plain = np.reshape(alarms, (2, -1)).max(axis=1)
        shares = covered, calibrated, plainly_covered, plain
        yield [title, name, repeats, *(f"{share:.1f}" for share in shares)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--classes", type=int, default=2, choices=(2, 5, 10))
    parser.add_argument("--repeats", type=int, default=1, help="reported beside a single run")
    parser.add_argument("--seed", type=int, default=0)
    for name, keys in METHODS.items():
        parser.add_argument(f"--{name}", default=keys, help=f"its keys; by default '{keys}'")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    show(
        f"{options.trials:,} random labellings of {ITEMS} items in {options.classes} classes, %",
        ["data", "classifier", "repeats", "coverage", "false alarms", "binomial", "McNemar"],
        [
            row
            for title, data in item_sets(options.data, random).items()
            for row in calibrate(title, data, options, random)
        ],
    )


if __name__ == "__main__":
    main()
