import json
import os
import shlex
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.helpers import QUIET, read_csv, run_process, save_images, stripes


@pytest.fixture
def hard(tmp_path):
    """Data on which every method makes mistakes."""
    return save_images(tmp_path / "hard", *stripes(noise=150, side=12))


def by_content(job):
    """Each image's prediction and fold, by the number in its file's name."""
    rows = read_csv(job["predictions"])
    return {Path(row["item"]).stem.lstrip("x"): (row["predicted"], row["fold"]) for row in rows}


def test_a_sweep_shares_its_folds_and_tests_every_pair(cli, hard):
    document = cli.run(f"dataset.path={hard}", "compressor=ppm,zlib", "linearizer=row,hilbert")
    tables = {job["name"]: read_csv(job["predictions"]) for job in document["jobs"]}
    wrong = {
        name: np.array([row["label"] != row["predicted"] for row in rows])
        for name, rows in tables.items()
    }
    assert list(tables) == ["ppm row knn", "ppm hilbert knn", "zlib row knn", "zlib hilbert knn"]
    assert len({tuple(row["fold"] for row in rows) for rows in tables.values()}) == 1
    assert [job["error_rate"] for job in document["jobs"]] == [
        each.mean() for each in wrong.values()
    ]
    assert max(Counter((row["fold"], row["label"]) for row in tables["ppm row knn"]).values()) == 2
    assert len(document["comparisons"]) == 6
    for test in document["comparisons"]:
        a, b = wrong[test["a"]], wrong[test["b"]]
        assert test["p_mcnemar"] == pytest.approx(
            binomtest(int(np.sum(a > b)), int(np.sum(a != b))).pvalue
        )


def test_leave_one_out_is_the_nearest_neighbour_in_the_stored_matrix(cli, hard):
    job = cli.job(f"dataset.path={hard}", "cv=loo", "compressor=ppm")
    with np.load(Path(job["folder"]) / "distances.npz") as stored:
        nearest = stored["columns"][(stored["distances"] + np.diag([9] * 36)).argmin(axis=1)]
    assert [row["predicted"] for row in read_csv(job["predictions"])] == [
        name[:6] for name in nearest
    ]
    assert job["params"]["compressor.order"].isdigit()


@pytest.mark.parametrize(
    "keys",
    [
        ["classifier.k=auto"],
        ["classifier=svm", "tree=sieve"],
        ["compressor=zlib", "classifier.k=4"],
    ],
    ids=str,
)
def test_renaming_files_and_changing_workers_changes_nothing(cli, hard, tmp_path, keys):
    images, labels = stripes(noise=150, side=12)
    names = [
        "x" * length + str(number)
        for number, length in enumerate(np.random.default_rng(0).integers(1, 9, 36))
    ]
    renamed = save_images(tmp_path / "renamed", images, labels, names)
    keys = [*keys, "cache.enabled=false", "cv.folds=3"]
    assert by_content(cli.job(f"dataset.path={hard}", *keys)) == by_content(
        cli.job(f"dataset.path={renamed}", "engine.workers=1", *keys)
    )


@pytest.mark.parametrize(
    "keys",
    [
        ["classifier.k=auto", "classifier.hubness=true", "compressor.preset=auto"],
        ["classifier=svm", "tree=sieve", "preprocess.steps=[equalize]"],
        ["classifier=mdl"],
        ["classifier=histogram"],
    ],
    ids=str,
)
def test_test_labels_and_other_test_items_change_no_prediction(cli, tmp_path, keys):
    images, labels = stripes(10, noise=150, side=12)
    permuted = list(np.random.default_rng(0).permutation(labels[18:]))
    found = []
    for name, test_labels in (
        ("plain", labels[18:]),
        ("permuted", permuted),
        ("fewer", labels[18:21]),
    ):
        save_images(tmp_path / name / "train", images[:18], labels[:18])
        save_images(tmp_path / name / "test", images[18 : 18 + len(test_labels)], test_labels)
        found.append(by_content(cli.job(f"dataset.path={name}", "cv=holdout", *keys)))
    assert found[0] == found[1]
    assert found[2].items() < found[0].items()


@pytest.mark.parametrize("cv", [["cv=group"], ["cv=loo"], ["cv.folds=4"]], ids=str)
def test_groups_stay_together(cli, tmp_path, cv):
    images, labels = stripes()
    names = [f"{label}o{(2, 10, 1, 3)[at // 9]}-{at}" for at, label in enumerate(labels)]
    save_images(tmp_path / "data", images, labels, names)
    rows = read_csv(cli.job("dataset.path=data", "dataset.group=^([^-]{1,9})-", *cv)["predictions"])
    folds = {(row["item"].split("/")[1].split("-")[0], row["fold"]) for row in rows}
    assert len(folds) == 12
    if cv == ["cv=group"]:
        assert {(group[6:], fold) for group, fold in folds} == {
            ("o1", "0"),
            ("o2", "1"),
            ("o3", "2"),
            ("o10", "3"),
        }


def test_training_on_one_group_and_testing_on_another(cli, tmp_path):
    images, labels = stripes()
    save_images(
        tmp_path / "data",
        images,
        labels,
        [f"{'plain' if at < 24 else 'busy'}-{at}" for at in range(36)],
    )
    job = cli.job(
        "dataset.path=data", "dataset.group=[a-z]+", "cv=holdout", "cv.train_groups=plain"
    )
    assert ["busy" in row["item"] for row in read_csv(job["predictions"])] == [True] * 12


def test_duplicates_never_straddle_a_split(cli, tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 256, (40, 8, 8), np.uint8))
    save_images(tmp_path / "data", noise * 2, ["a", "b"] * 40)
    for cv in ("kfold", "loo"):
        assert cli.job("dataset.path=data", f"cv={cv}")["error_rate"] > 0.25
        assert "40 duplicate items" in cli.err


def test_a_users_split_is_scored_with_and_without_duplicates(cli, tmp_path):
    images, labels = stripes(4, noise=10)
    save_images(tmp_path / "data/train", images[:9], labels[:9])
    save_images(tmp_path / "data/test", images[6:], labels[6:9] + labels[10:] + labels[:1])
    metrics = cli.job("dataset.path=data", "cv=holdout")["metrics"]
    assert (metrics["error_rate"], metrics["error_rate_without_duplicates"]) == (0.5, 1)


def test_the_planner_drops_unused_axes_and_skips_the_impossible(cli, folder):
    keys = (
        "compressor=ppm,ppm2d",
        "linearizer=row,snake",
        "tree=none,sieve",
        "classifier=knn,histogram",
        "compressor.order=1",
    )
    jobs = {job["name"]: job for job in cli.run(f"dataset.path={folder}", *keys)["jobs"]}
    done = {name for name, job in jobs.items() if job["status"] == "ok"}
    assert done == {
        "ppm row knn",
        "ppm snake knn",
        "ppm sieve knn",
        "ppm2d knn",
        "histogram",
        "sieve histogram",
    }
    assert [job["reason"] for name, job in jobs.items() if name not in done] == [
        "ppm2d takes images, and a tree gives a string"
    ]
    assert jobs["ppm sieve knn"]["params"]["compressor.order"] == "1"


def test_a_value_that_one_dataset_cannot_meet_skips_that_job_alone(cli, folder):
    save_images(Path("few"), *stripes(4))
    jobs = cli.run("dataset.path=data,few", "compressor=zlib", "cv=shots", "cv.shots=1,5")["jobs"]
    assert [job["status"] for job in jobs] == ["ok", "ok", "ok", "skipped"]
    assert jobs[3]["name"] == "zlib row knn few shots=5"
    assert "few" in jobs[3]["reason"]
    assert "cv.shots is 5" in jobs[3]["reason"]


def test_jobs_that_share_their_neighbours_predict_as_they_do_alone(cli, hard):
    keys = f"dataset.path={hard}", "compressor=zlib,bzip2", "cv.folds=3", "classifier.k=9,1,2,20"
    shared, alone = (cli.run(*keys, f"cache.enabled={on}")["jobs"] for on in ("true", "false"))
    assert list(map(by_content, shared)) == list(map(by_content, alone))
    assert [job["metrics"]["from_cache"] for job in shared] == [0, 1, 1, 1] * 2
    assert not any(job["metrics"]["from_cache"] for job in alone)


def test_a_classifier_predicts_the_same_after_any_other(cli, hard):
    keys = f"dataset.path={hard}", "cv.folds=3", "compressor.preset=texture"
    swept = cli.run(*keys, "classifier=knn,svm,mdl")["jobs"]
    backwards = cli.run(*keys, "classifier=mdl,svm,knn")["jobs"]
    assert list(map(by_content, swept)) == list(map(by_content, backwards[::-1]))


def test_dry_run(cli, folder):
    planned, skipped = cli.run(
        f"dataset.path={folder}", "preprocess.size=200", "compressor=ppm,zlib", "--dry-run"
    )["jobs"]
    assert (planned["pairs"], planned["seconds"] > 0) == (36 * 35 // 2, True)
    assert "zlib sees across" in skipped["reason"]
    assert "630" in cli("run", f"dataset.path={folder}", "--dry-run")
    assert os.listdir() == ["data"]


@pytest.mark.parametrize(
    "name", ["a,b (c) [d]", "x=1 #é&ß 写真", "it's ${HOME} \\${x}", "~", "007", "null"]
)
def test_paths_work_as_typed(cli, folder, name):
    folder.rename(name)
    job = cli.job(f"dataset.path={name}")
    command = json.loads((Path(job["folder"]) / "result.json").read_text())["command"]
    os.chdir(job["folder"])
    assert cli.job(*shlex.split(command)[2:])["error_rate"] == job["error_rate"]


def test_the_stored_command_repeats_every_setting(cli, folder):
    keys = (
        "distance.linearizers=[row,column]",
        "compressor.order=1",
        "preprocess.size=[9,7]",
        "dataset.group=\\d",
        "cv=loo",
        "seed=3",
    )
    job = cli.job("dataset.path=data", *keys)
    command = json.loads((Path(job["folder"]) / "result.json").read_text())["command"]
    assert (
        cli.job(*shlex.split(command)[2:])["params"] | {"dataset.path": "[data]"} == job["params"]
    )


def test_hydras_own_flags(cli, folder, tmp_path):
    assert "order: 5" in cli("run", "compressor=ppm", "--cfg", "job", "compressor.order=5")
    assert "hilbert" in run_process("run", "--help").stdout
    assert (
        len(
            cli.run("dataset.path=data", "-m", "compressor=glob(z*)", "classifier.k=range(1,3)")[
                "jobs"
            ]
        )
        == 4
    )
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/quick.yaml").write_text(
        "# @package _global_\ndataset: {path: data}\ncv: {folds: 2}\n"
    )
    assert cli.job("--config-dir", "mine", "experiment=quick")["params"]["cv.folds"] == "2"
    shutil.copy("mine/experiment/quick.yaml", "mine/experiment/best.yaml")
    assert "would be hidden" in cli.fails("run", "--config-dir", "mine")


def test_hydras_joblib_launcher(cli, hard):
    keys = [f"dataset.path={hard}", "compressor=ppm,zlib"]
    launched = run_process(
        "run", *keys, *QUIET, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "--json"
    )
    assert launched.returncode == 0, launched.stderr
    assert json.loads(launched.stdout)["comparisons"] == cli.run(*keys)["comparisons"]


def test_camera_sized_photos_are_brought_down_and_the_run_says_so(cli, tmp_path):
    save_images(tmp_path / "data", *stripes(2, 2, side=600))
    cli.job("dataset.path=data", "cv=loo")
    assert "4 of 4 images were brought down to the working size of 512" in cli.err


def test_trivial_cues_get_a_notice(cli, folder, tmp_path):
    cli.job("dataset.path=data")
    assert "alone separates" not in cli.err
    images, labels = stripes(20, 2)
    save_images(
        tmp_path / "cued",
        [image // 2 + 90 if at % 2 else image[:15] // 2 for at, image in enumerate(images)],
        labels,
    )
    assert cli.job("dataset.path=cued")["metrics"]["intensity_welch_p"] < 1e-9
    assert "mean intensity alone" in cli.err
    assert "image size alone" in cli.err


def test_equalising_removes_intensity_as_a_cue(cli, tmp_path):
    noise = np.random.default_rng(0).integers(0, 200, (60, 16, 16), np.uint8)
    save_images(
        tmp_path / "data",
        [image + 40 * (at % 2) for at, image in enumerate(noise)],
        ["a", "b"] * 30,
    )
    plain, equalised = cli.run(
        "dataset.path=data",
        "classifier=histogram",
        "classifier.bins=8",
        "preprocess.steps=[],[equalize]",
    )["jobs"]
    assert plain["error_rate"] == 0
    assert equalised["error_rate"] > 0.2


def test_fit_on_train_refits_for_each_fold(cli, hard):
    keys = f"dataset.path={hard}", "tree=sieve", "tree.bins=4", "cv.folds=3"
    shared, refitted = cli.run(*keys, "fit_on=all,train", "cache.enabled=false")["jobs"]
    assert (shared["params"]["fit_on"], refitted["params"]["fit_on"]) == ("all", "train")
    assert refitted["metrics"]["computed_pairs"] == 3 * (12 + 24) * 24  # with calibration


def test_retrieval(cli, hard):
    from sklearn.metrics import average_precision_score

    job = cli.job(f"dataset.path={hard}", "study=retrieval")
    with np.load(Path(job["folder"]) / "distances.npz") as stored:
        matrix, labels = stored["distances"], np.array([name[:6] for name in stored["rows"]])
    rows = [(np.delete(labels == labels[at], at), np.delete(matrix[at], at)) for at in range(36)]
    assert job["map"] == pytest.approx(
        np.mean([average_precision_score(same, -row) for same, row in rows])
    )
    assert job["metrics"]["precision_at_5"] == pytest.approx(
        np.mean([same[np.argsort(row)[:5]] for same, row in rows])
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("compressor=pmm", "did you mean 'ppm'"),
        ("compresor=ppm", "did you mean 'compressor'"),
        ("k=3", "did you mean classifier.k"),
        ("compressor=ppm compressor.ordr=3", "did you mean 'compressor.order'"),
        ("compressor=bzip2 compressor.order=3", "is a parameter of ppm"),
        ("compressor=ppm compressor.order=-1", "compressor.order must be"),
        ("classifier.k=[", "cannot read"),
        ("experiment=bets", "did you mean 'best'"),
        ("data", "use dataset.path=data"),
        ("dataset.path=nowhere", "nowhere: no such file"),
        ("dataset.path=empty", "has no files"),
        ("dataset.path=one", "only one class"),
        ("dataset.path=data/class0", "no labels"),
        ("dataset.path=data cv.folds=13", "12 items, fewer than the 13 folds"),
        ("dataset.path=data classifier.k=40", "classifier.k is 40"),
        ("dataset.path=data cv=holdout", "needs a split"),
        ("dataset.path=data cv=group", "needs groups"),
        ("dataset.path=data dataset.group=(", "not a regular expression"),
        ("dataset.path=data tree=sieve tree.substring=true", "needs masks"),
        ("dataset.path=data compressor=zlib preprocess.size=200", "zlib sees across"),
        ("dataset.path=corrupt", "bad.png: "),
        ("dataset.path=data study=invariance", "leaves nothing of a 20x20 image"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(cli, folder, keys, cause):
    os.mkdir("empty")
    shutil.copytree(folder / "class0", "one/class0")
    (shutil.copytree(folder, Path("corrupt")) / "class0/bad.png").write_text("no")
    assert cause in cli.fails("run", *keys.split())
    assert not {"outputs", "mlflow.db"} & set(os.listdir())


def test_an_output_folder_stands_for_its_one_run_when_repeating(cli, folder):
    first = cli.job("dataset.path=data", "output.dir=monday")
    assert cli.job("--repeat", "monday")["error_rate"] == first["error_rate"]
    cli.job("dataset.path=data", "output.dir=monday")
    assert "several runs" in cli.fails("run", "--repeat", "monday")
