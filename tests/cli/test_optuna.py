"""hydra/sweeper=optuna"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from mlflow import MlflowClient

from tests.cli.presets import preset
from tests.helpers import QUIET, read_csv, save_images, stripes

SEARCH = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "compressor=zlib"
K = "classifier.k=range(1,6)"


def trials(job):
    files = sorted(Path(job["folder"]).parent.glob("trials/*/result.json"))
    return [json.loads(file.read_text()) for file in files]


def items_of(job):
    return {row["item"] for row in read_csv(job["predictions"])}


def test_the_best_trial_is_reported_on_items_and_groups_that_no_trial_had(cli):
    images, labels = stripes(noise=150, side=12)
    names = [f"{label}g{at // 6}-{at}" for at, label in enumerate(labels)]
    save_images(Path("data"), images, labels, names)
    winner = cli.job("dataset.path=data", "dataset.group=^[^-]+", *SEARCH, K)
    assert "a search on 24 items chose this job, and its result is on 12 others" in cli.err
    tried = trials(winner)
    searched = {item.split("-")[0] for trial in tried for item in trial["columns"]["item"]}
    held = {item.split("-")[0] for item in items_of(winner)}
    assert (len(tried), len(searched), len(held), searched & held) == (3, 12, 6, set())
    best = min(tried, key=lambda trial: trial["metrics"]["error_rate"])
    assert winner["params"]["classifier.k"] == str(best["settings"]["classifier.k"])
    run = Path(winner["folder"]).parent
    assert yaml.safe_load((run / "optimization_results.yaml").read_text()) == {
        "name": "optuna",
        "best_params": {"classifier.k": best["settings"]["classifier.k"]},
        "best_value": best["metrics"]["error_rate"],
    }
    assert [job["name"] for job in json.loads(cli("compare", "--json"))["jobs"]] == [winner["name"]]
    again = cli.job("--repeat", run)
    assert read_csv(again["predictions"]) == read_csv(winner["predictions"])
    assert [trial["columns"] for trial in trials(again)] == [trial["columns"] for trial in tried]


@pytest.mark.parametrize("cv", ["kfold", "holdout"])
def test_the_test_items_change_no_trial(cli, cv):
    images, labels = stripes(10, noise=150, side=12)
    noise = list(np.random.default_rng(0).integers(0, 256, (12, 12, 12), np.uint8))
    found = []
    for name, test in (("plain", images[18:]), ("noise", noise)):
        save_images(Path(name, "train"), images[:18], labels[:18])
        save_images(Path(name, "test"), test, labels[18:])
        winner = cli.job(f"dataset.path={name}", f"cv={cv}", *SEARCH, K)
        assert {item.split("/")[0] for item in items_of(winner)} == {"test"}
        found.append([trial["columns"] for trial in trials(winner)])
    assert found[0] == found[1]


def test_a_preset_with_a_grid_and_a_study_that_maximises(cli, folder):
    keys = preset(
        "defaults: [{override /hydra/sweeper: optuna}, {override /hydra/sweeper/sampler: grid}]\n"
        "hydra: {sweeper: {params: {compressor: 'choice(zlib,bzip2)', linearizer: 'row,column'}}}"
    )
    winner = cli.job(*keys, "dataset.path=data", "study=retrieval")
    tried = trials(winner)
    methods = [(each["settings"]["compressor"], each["settings"]["linearizer"]) for each in tried]
    assert len(methods) == len(set(methods)) == 4
    best = methods[np.argmax([trial["metrics"]["map"] for trial in tried])]
    assert (winner["params"]["compressor"], winner["params"]["linearizer"]) == best
    held = {row["item"] for row in read_csv(Path(winner["folder"], "per_item.csv"))}
    assert (len(held), held & set(tried[0]["columns"]["item"])) == (12, set())


@pytest.mark.slow
def test_trials_are_child_runs_and_a_stored_study_keeps_its_items(cli, folder):
    stored = "hydra.sweeper.storage=sqlite:///optuna.db", "hydra.sweeper.study_name=a"
    keys = "dataset.path=data", *SEARCH, "preprocess.scale=tag(log,interval(0.5,1.0))", *stored
    (winner,) = json.loads(cli("run", *keys, "--json"))["jobs"]
    runs = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}").search_runs(["1"])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    assert sorted(run.data.tags["ncdx.kind"] for run in children) == ["job", *["trial"] * 3]
    assert all(0.5 <= float(run.data.params["preprocess.scale"]) <= 1 for run in children)
    resumed = trials(cli.job(*keys))[0]
    assert resumed["settings"]["preprocess.scale"] == float(winner["params"]["preprocess.scale"])
    assert "searched other items" in cli.fails("run", *keys, "seed=1", *QUIET)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("", "nothing to search"),
        ("seed=range(5)", "seed cannot vary"),
        ("classifier.kk=range(1,5)", "did you mean 'classifier.k'"),
        ("compressor.level=interval(1,99)", "compressor.level must be"),
        (f"{K} hydra.sweeper.direction=maximize", "must be minimize"),
        (f"{K} +hydra.sweeper.sampler.speed=1", "unexpected keyword argument 'speed'"),
        (f"{K} hydra.sweeper.n_trials=0", "at least 1"),
    ],
)
def test_a_bad_search_is_refused_before_any_trial(cli, folder, keys, cause):
    assert cause in cli.fails("run", "dataset.path=data", *SEARCH, *keys.split(), *QUIET)
    assert not Path("outputs").exists()


def test_without_optuna_the_error_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert "ncdx[optuna]" in cli.fails("run", *SEARCH, K, *QUIET)
