import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn import metrics

import ncdx
from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.data.sources import Files
from ncdx.distance.pipeline import Pipeline
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible
from ncdx.interfaces import Dataset
from ncdx.models import calibration
from ncdx.statistics.confidence import calibration_error
from ncdx.studies.classification import evaluation
from ncdx.studies.classification.controls import nearest_mean_error
from ncdx.studies.classification.study import Classification
from ncdx.studies.job import Job
from ncdx.studies.splits import UNUSED, Holdout, KFold, LeaveOneOut, Shots
from ncdx_plugins.classifiers.chance import Random
from ncdx_plugins.classifiers.knn import Knn
from ncdx_plugins.classifiers.mdl import Mdl
from ncdx_plugins.classifiers.svm import Svm
from ncdx_plugins.compressors.ppm import Ppm
from tests.helpers import read_csv, save_images, stripes

KNN, THREE_FOLDS = Knn(), KFold(folds=3)


def dataset(images, labels, **more):
    return IndexedDataset(Dataset(images, list(map(str, range(len(images)))), labels, **more))


def planned(data, classifier=KNN, cv=THREE_FOLDS, compressor=None, steps=(), fit_on="all"):
    preprocess = Preprocess(steps=steps)
    pipeline = Pipeline(compressor or Ppm(order=1)).after(preprocess)
    source = Files(path=("photos",))
    job = Job(Classification(), source, preprocess, pipeline, classifier, cv, fit_on)
    return evaluation.planned(job, data)


def evaluate(data, *parts, runtime=None, **more):
    return evaluation.evaluate(planned(data, *parts, **more), data, runtime or Runtime())


@pytest.fixture(scope="module")
def uneven():
    """Hard, with classes of 6, 14 and 9."""
    images, labels = stripes(14, noise=70, side=12)
    kept = [at for at in range(42) if at // 3 < (6, 14, 9)[at % 3]]
    return dataset([images[at] for at in kept], [labels[at] for at in kept])


def test_the_metrics_of_uneven_classes_are_scikit_learns(uneven):
    found = evaluate(uneven)
    pair = found.columns["label"], found.columns["predicted"]
    balanced, plain = metrics.balanced_accuracy_score(*pair), metrics.accuracy_score(*pair)
    assert abs(balanced - plain) > 0.01
    assert found.metrics["balanced_accuracy"] == pytest.approx(balanced)
    assert found.metrics["error_rate"] == pytest.approx(1 - plain)
    assert found.metrics["majority_error_rate"] == pytest.approx(15 / 29)
    assert (found.confusion != found.confusion.T).any()
    assert (found.confusion == metrics.confusion_matrix(*pair)).all()
    assert "error_rate_std" not in found.metrics


def test_the_majority_class_is_that_of_the_training_items(uneven):
    tested = [at >= 20 or (at < 12 and label == 1) for at, label in enumerate(uneven.labels)]
    splits = ["test" if each else "train" for each in tested]
    labels = uneven.labels
    largest = np.bincount(labels[~np.array(tested)]).argmax()
    assert largest == 2
    found = evaluate(IndexedDataset(replace(uneven.data, splits=splits)), KNN, Holdout())
    assert found.metrics["majority_error_rate"] == pytest.approx(np.mean(labels[tested] != 2))


@pytest.mark.parametrize(
    "name", ["error_rate", "error_rate_std", "balanced_accuracy", "log_loss", "seconds"]
)
def test_a_classifiers_state_is_never_taken_for_a_metric(uneven, name):
    @dataclass(frozen=True)
    class Boastful(Knn):
        def fit(self, fold):
            return super().fit(fold) | {name: np.array(-1.0), "note": np.array("text")}

    assert evaluate(uneven, Boastful()).metrics == evaluate(uneven).metrics | {f"state.{name}": -1}


@pytest.mark.parametrize("cv", [KFold(folds=3, repeats=4), Shots(shots=2, repeats=4)], ids=repr)
@pytest.mark.parametrize("classifier", [KNN, Svm(C=1)], ids=["knn", "svm"])
def test_repeats_give_a_mean_and_a_deviation_from_one_set_of_distances(uneven, classifier, cv):
    runtime = Runtime()
    found = evaluate(uneven, classifier, cv, runtime=runtime)
    wrong = np.not_equal(found.columns["label"], found.columns["predicted"])
    rates = [wrong[np.equal(found.columns["repeat"], each)].mean() for each in range(4)]
    assert found.metrics["error_rate"] == pytest.approx(np.mean(rates))
    assert found.metrics["error_rate_std"] == pytest.approx(np.std(rates, ddof=1))
    assert found.metrics["error_rate_std"] > 0
    assert runtime.computed_pairs <= 29 * 29
    first = evaluate(uneven, classifier, replace(cv, repeats=1)).columns
    assert first == {name: column[: len(wrong) // 4] for name, column in found.columns.items()}


@pytest.mark.parametrize("cv", [KFold(folds=3, repeats=2), Shots(shots=2)], ids=repr)
@pytest.mark.parametrize(
    ("classifier", "fit_on"),
    [(Knn(k=3), "all"), (Knn(k=3), "train"), (Svm(C=1), "all"), (Mdl(), "all")],
    ids=["knn", "refitted", "svm", "mdl"],
)
def test_a_mistake_has_the_nearest_training_item_of_its_prediction(uneven, classifier, fit_on, cv):
    found = evaluate(uneven, classifier, cv, fit_on=fit_on)
    splits, matrix, columns = cv.splits(uneven, 0), found.space.matrix(), found.columns
    assert found.metrics["error_rate"] > 0
    for row, (item, other) in enumerate(zip(found.tested, found.nearest_of_predicted, strict=True)):
        if columns["label"][row] == columns["predicted"][row]:
            assert (other, columns["nearest_of_predicted"][row]) == (-1, "")
            continue
        split = splits[columns["repeat"][row]]
        trained = (split != UNUSED) & (split != split[item])
        rivals = trained & np.equal(uneven.data.labels, columns["predicted"][row])
        assert rivals[other]
        assert matrix[item, other] == matrix[item, rivals].min()
        assert columns["nearest_of_predicted"][row] == str(other)


def test_a_class_that_is_only_in_the_test_split_is_reported_and_counted():
    images, labels = stripes(6, noise=5)
    splits = ["test" if at % 3 == 2 or at > 11 else "train" for at in range(18)]
    found = evaluate(dataset(images, labels, splits=splits), KNN, Holdout())
    (notice,) = (each for each in found.notices if "only in the test split" in each)
    assert notice.endswith(": 'class2'")
    assert found.metrics["error_rate"] >= 0.6
    assert not any("only in" in each for each in evaluate(dataset(images, labels)).notices)


@pytest.mark.parametrize(
    ("cue", "labels", "error"),
    [
        ([5] * 12, [0, 1, 2] * 4, 2 / 3),
        ([0.1] * 10, [0] * 3 + [1] * 7, 0.3),
        ([1, 1, 9] * 4, [0, 1, 2] * 4, 1 / 3),
        ([1, 2, 8, 9], [0, 0, 1, 1], 0),
        ([1, 2, 9], [0, 0, 1], 1 / 3),
    ],
)
def test_a_tied_cue_scores_as_a_guess_among_the_tied(cue, labels, error):
    cue = np.array(cue, float)[:, None]
    assert nearest_mean_error(cue, np.array(labels)) == pytest.approx(error)


def test_only_a_job_that_compresses_has_compression_rates(uneven):
    job = planned(uneven)
    by_pixels = replace(job, pipeline=Pipeline(metric=ncdx.create("metric", "pixels")))
    found = evaluation.evaluate(evaluation.planned(by_pixels, uneven), uneven, Runtime())
    assert "compression_rate" in evaluate(uneven).curves.keys() - found.curves.keys()


def test_equal_sizes_score_as_guessing(uneven):
    assert evaluate(uneven).metrics["size_only_error_rate"] == pytest.approx(15 / 29)


def test_an_equalised_job_is_not_advised_to_equalise():
    # With two shades, no mapping of shades can even out the means.
    random, labels = np.random.default_rng(0), ["a", "b"] * 15
    images = [(random.random((12, 12)) < (0.1, 0.6)[at % 2]) * np.uint8(255) for at in range(30)]
    (plain,) = evaluate(dataset(images, labels)).notices
    (equalised,) = evaluate(dataset(images, labels), steps=("equalize",)).notices
    assert "equalize" in plain
    assert "mean intensity alone" in equalised
    assert "equalize" not in equalised


@pytest.mark.parametrize(
    ("classifier", "cv", "value"),
    [
        (Knn(k=9), Shots(shots=2), "classifier.k is 9"),
        (KNN, KFold(), "cv.folds is 10"),
        (KNN, Shots(shots=4), "cv.shots is 4"),
    ],
)
def test_a_value_that_the_data_cannot_meet_names_both(uneven, classifier, cv, value):
    with pytest.raises(Incompatible, match=f"photos: {value}, but"):
        planned(uneven, classifier, cv)


def test_a_learning_curve_skips_only_the_job_that_cannot_be_run(cli, folder, tmp_path):
    save_images(tmp_path / "few", *stripes(4))
    keys = "dataset.path=data,few", "cv=shots", "cv.shots=1,3", "cv.repeats=2", "compressor=zlib"
    jobs = cli.run(*keys)["jobs"]
    (skipped,) = (job for job in jobs if job["status"] != "ok")
    assert "few: cv.shots is 3" in skipped["reason"]
    on_data = [job for job in jobs if "data" in json.dumps(job["params"]["dataset.path"])]
    one, three = ([row["item"] for row in read_csv(job["predictions"])] for job in on_data)
    assert one == three
    assert len(one) == 2 * 18


@pytest.mark.parametrize(("orders", "chosen"), [((0, 2), 2), ((2, 0), 2), ((1, 2), 1)])
def test_a_fold_leaves_its_first_candidate_only_for_a_better_one(orders, chosen):
    @dataclass(frozen=True)
    class Undecided(Ppm):
        def candidates(self):
            return [Ppm(order=order) for order in orders]

    # Both classes have the same symbols, and only what follows what tells them apart.
    random = np.random.default_rng(0)
    steps = [random.choice([0, (1, 3)[at % 2]], 300) for at in range(30)]
    items = [(np.cumsum(each) % 4).astype(np.uint8) for each in steps]
    found = evaluate(dataset(items, ["up", "down"] * 15), compressor=Undecided())
    assert (found.space.compressor.order, found.settled) == (chosen, {})
    assert found.metrics["error_rate"] == 0


def test_the_automatic_preset_finds_that_only_the_grain_matters():
    random = np.random.default_rng(0)
    # Each layout of blocks is in both classes, which misleads the models that mind position.
    layouts = random.integers(60, 190, (15, 3, 3)).repeat(2, 0).repeat(8, 1).repeat(8, 2)
    shades = [random.normal(layout, (8, 16)[at % 2]) for at, layout in enumerate(layouts)]
    data = dataset([each.astype(np.uint8) for each in shades], ["fine", "coarse"] * 15)
    first, auto = (
        evaluate(data, compressor=ncdx.create("compressor", "ppm2d", preset=preset))
        for preset in ("general", "auto")
    )
    assert auto.space.compressor.preset == "texture"
    assert auto.metrics["error_rate"] < first.metrics["error_rate"]


def test_the_calibration_error_is_the_weighted_gap_of_each_bin():
    confidences, right = np.array([0.9] * 6 + [0.5] * 2 + [1] * 2), np.arange(10) >= 3
    expected = 0.6 * (0.9 - 0.5) + 0.2 * (1 - 0.5) + 0.2 * 0
    assert calibration_error(confidences, right) == pytest.approx(expected)


@pytest.mark.parametrize("classifier", [KNN, Svm(), Mdl()], ids=["knn", "svm", "mdl"])
def test_the_log_loss_is_that_of_the_calibrated_scores(uneven, classifier, monkeypatch):
    given, softmax = [], calibration.probabilities
    monkeypatch.setattr(calibration, "fit_sharpness", lambda *_: 20.0)
    monkeypatch.setattr(
        calibration, "probabilities", lambda *each: given.append(softmax(*each)) or given[-1]
    )
    found = evaluate(uneven, classifier, Holdout(train_per_class=4))
    (shares,), labels = given, uneven.labels[found.tested]
    assert found.metrics["log_loss"] == pytest.approx(metrics.log_loss(labels, shares))
    expected = calibration_error(shares.max(axis=1), shares.argmax(axis=1) == labels)
    assert found.metrics["calibration_error"] == pytest.approx(expected)


def test_a_classifier_without_scores_logs_no_log_loss(uneven):
    assert not {"log_loss", "calibration_error"} & evaluate(uneven, Random()).metrics.keys()


@pytest.mark.parametrize(("cv", "fits"), [(KFold(folds=4), 4), (LeaveOneOut(), 10)], ids=str)
def test_no_item_takes_part_in_the_calibration_of_its_own_scores(cv, fits, monkeypatch):
    trained, used, scored = [], [], []

    @dataclass(frozen=True)
    class Watched(Knn):
        def scores(self, fold, state):
            scored.append(set(fold.test))
            return super().scores(fold, state)

    def numbered(classifier, fold, *_):
        trained.append(set(fold.train))
        return len(trained)

    monkeypatch.setattr(calibration, "fit_sharpness", numbered)
    monkeypatch.setattr(calibration, "probabilities", lambda each, by: used.append(by) or each * 0)
    evaluate(dataset(*stripes(12, side=8)), Watched(), cv)
    assert (len(trained), sum(map(len, scored))) == (fits, 36)
    assert not any(test & trained[by - 1] for test, by in zip(scored, used, strict=True))


def test_random_labels_get_no_confidence():
    images, labels = stripes(100, 2, side=8)
    shuffled = np.random.default_rng(0).permutation(labels).tolist()
    found = evaluate(dataset(images, shuffled)).metrics
    assert found["log_loss"] == pytest.approx(np.log(2), abs=0.03)
    assert found["calibration_error"] < 0.1
