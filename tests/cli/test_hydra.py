"""Hydra's features work as Hydra documents them, or are refused."""

import os
import time
from pathlib import Path

import hydra
import numpy as np
import pytest
import yaml
from hydra.core.config_store import ConfigStore

from ncdx.config.commands import all_settings
from tests.cli.presets import preset
from tests.helpers import QUIET, run_process, save_images

FAST = "compressor=zlib", "cv.folds=2"
GREETED = """
import os
import ncdx

class Greeted(ncdx.Classifier):
    name, needs = "greeted", "labels"

    def fit(self, fold):
        return {"greeting": float(os.environ["GREETING"])}

    def predict(self, fold, state):
        return fold.labels[: len(fold.test)]

@ncdx.hookimpl
def ncdx_classifiers():
    return [Greeted]
"""


def configs(cli, *keys):
    """What each job would be given."""
    return list(yaml.safe_load_all(cli("run", *keys, "--cfg", "job", "--resolve")))


def test_interpolation(cli, folder, monkeypatch):
    monkeypatch.setenv("DATA", str(folder))
    keys = "dataset.path=${oc.env:DATA}", "output.dir=out/${now:%Y}", "seed=${cv.folds}"
    job = cli.job(*keys, *FAST)
    assert (job["params"]["dataset.path"], job["params"]["seed"]) == (f"[{folder}]", "2")
    assert Path(job["folder"]).parents[1] == Path("out", time.strftime("%Y")).resolve()
    assert "'NOWHERE' not found" in cli.fails("run", "dataset.path=${oc.env:NOWHERE}")


def test_interpolation_of_defaults_variables_and_hydras_own_keys(cli):
    paths = "dataset.path=${oc.env:NOWHERE,a},${root}/b,${hydra:runtime.cwd}/c"
    found = configs(cli, paths, "+root=/data", "seed=${cv.folds}", "output.dir=${now:%f}")
    assert [each["dataset"]["path"] for each in found] == ["a", "/data/b", f"{os.getcwd()}/c"]
    assert len({(each["output"]["dir"], each["seed"]) for each in found}) == 1
    assert found[0]["seed"] == 10


def test_a_presets_own_variables_and_groups(cli):
    keys = preset("root: /a\ndataset: {path: '${root}/photos'}")
    assert configs(cli, *keys, "root=/b")[0]["dataset"]["path"] == "/b/photos"
    for name, text in (
        ("site/lab", "# @package _global_\nseed: 4"),
        ("dataset/flowers", "path: flowers"),
        ("compressor/deep", "defaults: [ppm, _self_]\norder: 9"),
    ):
        Path("mine", name).parent.mkdir()
        Path("mine", f"{name}.yaml").write_text(text)
    (job,) = configs(cli, *keys[:2], "+site=lab", "dataset=flowers", "compressor=deep")
    assert (job["seed"], job["dataset"]["name"], job["compressor"]["order"]) == (4, "files", 9)


def test_choice(cli):
    found = configs(cli, "dataset.path=choice(a,b)", "compressor=choice(ppm,zlib)")
    assert [(each["dataset"]["path"], each["compressor"]["name"]) for each in found] == [
        (path, name) for path in "ab" for name in ("ppm", "zlib")
    ]


def test_adding_and_deleting_keys(cli):
    keys = preset("defaults: [{override /tree: sieve}]\ntree: {bins: 9}\ncv: {folds: 3}\nseed: 5")
    (job,) = configs(cli, *keys, "~cv.folds=3", "~tree", "~seed", "+classifier.k=3")
    assert (job["cv"]["folds"], job["tree"], job["seed"]) == (10, {"name": None}, 0)
    assert job["classifier"]["k"] == 3
    assert configs(cli, *keys[:2], "+experiment=mine", "++seed=2")[0]["tree"]["bins"] == 9


def test_a_parameter_in_yaml_chooses_the_default_that_has_it(cli, folder):
    keys = *preset("compressor: {order: 7}"), "dataset.path=data", "cv.folds=2"
    assert configs(cli, *keys)[0]["compressor"] == {"name": "ppm", "order": 7}
    assert cli.job(*keys)["params"]["compressor.order"] == "7"
    assert "order" not in configs(cli, *keys, "compressor=zlib")[0]["compressor"]


def test_sweeper_params_in_yaml(cli, folder):
    keys = preset("hydra: {sweeper: {params: {classifier.k: '1,3,5', seed: 'range(2)'}}}")
    jobs = cli.run(*keys, "dataset.path=data", *FAST, "seed=7")["jobs"]
    assert [(job["params"]["classifier.k"], job["params"]["seed"]) for job in jobs] == [
        (k, "7") for k in "135"
    ]


def test_hydras_folders(cli, folder):
    keys = *preset("hydra: {run: {dir: 'one/${now:%Y}'}, sweep: {dir: 'many/${seed}'}}"), *FAST
    one = Path(cli.job(*keys, "dataset.path=data")["folder"]).parent
    many = Path(cli.run(*keys, "dataset.path=data", "classifier.k=1,3")["jobs"][0]["folder"]).parent
    assert (one, many) == (Path("one", time.strftime("%Y")).resolve(), Path("many/0").resolve())
    assert "is not empty" in cli.fails("run", *keys, "dataset.path=data", *QUIET)
    cli.job(*FAST, "dataset.path=data", "hydra.run.dir=é (1)")
    assert os.path.exists("é (1)/sweep.json")
    assert "Hydra's folder is" in cli.fails(
        "run", *keys, "dataset.path=data", "output.dir=x", *QUIET
    )
    assert not os.path.exists("outputs")


@pytest.mark.slow
def test_submitit_from_yaml_sends_no_items_and_is_repeated(cli):
    noise = np.random.default_rng(0).integers(0, 256, (8, 300, 300), np.uint8)
    save_images(Path("data"), noise, ["a", "b"] * 4)
    launcher = "defaults: [{override /hydra/launcher: submitit_local}]"
    settings = "{timeout_min: 7, submitit_folder: '${hydra.sweep.dir}/logs/%j'}"
    keys = preset(f"{launcher}\nhydra: {{launcher: {settings}}}")
    sweep = "dataset.path=data", "compressor=zstd", "cv.folds=2", "classifier.k=1,3"
    launched = cli.run(*keys, *sweep)["jobs"]
    assert [job["error_rate"] for job in launched] == [
        job["error_rate"] for job in cli.run(*sweep)["jobs"]
    ]
    run = Path(launched[0]["folder"]).parent
    sent = [file.stat().st_size for file in run.glob("logs/*/*_submitted.pkl")]
    assert len(sent) == 2
    assert max(sent) < noise.nbytes / 2
    assert "timeout_min: 7" in run_process("run", "--repeat", run, "--cfg", "hydra").stdout


def test_a_jobs_environment(cli, folder):
    Path("greeted.py").write_text(GREETED)
    keys = "--plugin", "greeted.py", "classifier=greeted", "+hydra.job.env_set.GREETING=3"
    assert cli.job("dataset.path=data", *keys)["metrics"]["greeting"] == 3


@pytest.mark.parametrize(
    ("body", "keys", "cause"),
    [
        ("dataset: {path: data, gruop: x}", "", "did you mean 'dataset.group'"),
        ("dataset: {gruop: x}", "dataset.path=data", "did you mean 'dataset.group'"),
        ("dataset: {group: x}", "dataset=digits", "dataset.group is a parameter of"),
        ("cv: {flods: 3}", "cv=loo", "unknown key 'cv.flods'"),
        ("compressor: {ordr: 3}", "", "unknown key 'compressor.ordr'"),
        ("tree: {bins: 3}", "", "add tree="),
        ("sede: 3", "", "did you mean 'seed'"),
        ("arms: [[compressor=ppm, compressor.ordr=3]]", "", "did you mean 'compressor.order'"),
        ("arms: [compressor=ppm]", "", "arms is a list"),
        ("classifier: svm", "", "override /classifier: svm"),
        ("dataset: {path: '???'}", "", "dataset.path: Missing mandatory value"),
        ("hydra: {job: {chdir: true}}", "", "hydra.job.chdir cannot be set"),
        ("hydra: {callbacks: {mine: {_target_: a.B}}}", "", "hydra.callbacks cannot be set"),
        ("hydra: {sweeper: {_target_: a.AxSweeper}}", "", "cannot use AxSweeper"),
        ("hydra: {lancher: joblib}", "", "lancher"),
        ("", "hydra.sweep.subdir=a", "hydra.sweep.subdir cannot be set"),
        ("", "hydra/job_logging=default", "hydra.job_logging"),
        ("", "hydra.verbose=true", "hydra.verbose cannot be set"),
        ("", "--experimental-rerun=a", "unrecognized arguments"),
        ("", "+unread=1", "unknown key 'unread'"),
        ("", "~cv.flods", "did you mean 'cv.folds'"),
        ("seed: 2", "~seed=3", "cannot delete seed=3: it is 2"),
        ("", "output.mlflow=true,false", "cannot be swept"),
        ("", "dataset=digits dataset.path=data", "dataset.path is a parameter of files"),
        ("", "preprocess.scale=interval(0.5,1)", "add hydra/sweeper=optuna"),
        ("", "seed=range(99999999)", "more than 10,000 jobs"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, body, keys, cause):
    assert cause in cli.fails("run", *preset(body), *keys.split())
    assert os.listdir() == ["mine"]


def test_presets_in_the_commands_that_run_no_sweep(cli, folder):
    keys = preset("compressor: {order: 1}\narms: [['classifier=knn,svm']]")
    cli("matrix", "data/class0", *keys, "--out", "preset.npy")
    cli("matrix", "data/class0", "compressor.order=1", "--out", "typed.npy")
    assert np.array_equal(np.load("preset.npy"), np.load("typed.npy"))
    for command in (["cluster", "data/class0"], ["search", "data/class0/0.png", "data"]):
        assert cli(*command, *keys) == cli(*command, "compressor.order=1") != cli(*command)
    assert "only `ncdx run` sweeps" in cli.fails("fit", "data", *keys, "--out", "m.ncdx")
    cli("fit", "data", *keys, "classifier=knn", "--out", "m.ncdx")
    assert "class0" in cli("predict", "m.ncdx", "data/class0/0.png")
    launched = preset("defaults: [{override /hydra/launcher: joblib}]")
    assert "only `ncdx run` can use" in cli.fails("matrix", "data", *launched)


def test_a_hydra_program_that_calls_ncdx_keeps_its_own_state(tmp_path):
    ConfigStore.instance().store("theirs", {"rows": 3}, group="dataset")
    with hydra.initialize_config_dir(str(tmp_path)):
        (settings,) = all_settings(["compressor=zlib", *QUIET], ["compressor", "output"])
        assert hydra.compose(overrides=["+dataset=theirs"]) == {"dataset": {"rows": 3}}
    assert settings.job.pipeline.compressor.name == "zlib"
