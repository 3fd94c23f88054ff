"""Probabilities, and "I don't know"."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_score

import ncdx
from ncdx.models import calibration, novelty
from tests.helpers import ROOT, save_images, stripes

TRAIN, TEST = stripes(40, side=10, noise=70), stripes(100, side=10, noise=70, seed=1)


@pytest.mark.parametrize("classifier", ["knn", "svm", "mdl"])
def test_probabilities_are_as_sure_as_they_are_right(classifier):
    names = {"class0": "10", "class1": "9", "class2": "a"}  # sorted otherwise by a person
    model = ncdx.NCDClassifier(classifier=classifier).fit(TRAIN[0], [names[y] for y in TRAIN[1]])
    chances, predicted = model.predict_proba(TEST[0]), model.predict(TEST[0])
    right = predicted == np.array([names[label] for label in TEST[1]])
    assert np.array_equal(model.classes_[chances.argmax(axis=1)], predicted)
    assert np.allclose(np.exp(model.decision_function(TEST[0])), chances)
    assert 0.4 < right.mean() < 0.97
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.09)


def test_the_sharpness_is_the_one_by_which_the_labels_were_drawn():
    random = np.random.default_rng(0)
    scores = random.normal(size=(40_000, 4))
    labels = (3 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    gaps = scores.max(axis=1, keepdims=True) - scores
    assert calibration._matching_sharpness(gaps, labels) == pytest.approx(3, rel=0.03)


def test_eight_right_of_eight_are_nine_tenths_sure():
    gaps = np.tile([0, 1, np.inf], (8, 1))
    assert calibration._matching_sharpness(gaps, np.zeros(8, int)) == pytest.approx(np.log(9))


def test_scikit_learns_tools_take_the_scores():
    images, labels = stripes(12, 2)
    assert (
        cross_val_score(ncdx.NCDClassifier(), images, labels, cv=3, scoring="roc_auc").min() > 0.9
    )
    calibrated = CalibratedClassifierCV(ncdx.NCDClassifier(), cv=3).fit(images, labels)
    assert calibrated.score(images, labels) > 0.9
    assert not hasattr(ncdx.NCDClassifier(classifier="histogram"), "predict_proba")


@pytest.mark.parametrize("count", [8, 200])
@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_familiar_items_raise_false_alarms_at_the_rate_that_was_set(count, rate):
    random = np.random.default_rng(0)
    draws = [random.normal(0.9, 0.01, count + 50) for _ in range(300)]
    chances = [novelty.familiarity(each[count:], np.sort(each[:count])) for each in draws]
    assert np.mean(np.array(chances) < rate) == pytest.approx(rate, rel=0.35)


def test_predict_says_how_sure_it_is_and_what_is_unlike_everything(cli, tmp_path):
    save_images(tmp_path / "data", *stripes(noise=15))
    save_images(tmp_path, stripes(1, noise=15, seed=5)[0], ["new"] * 3)
    Image.new("L", (20, 20), 255).save("new/blank.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8)).save(
        "new/noise.png"
    )
    cli("fit", "data", "--out", "model")
    rows = json.loads(cli("predict", "model", "new", "--json", "--false-alarms", 0.01))
    assert [row["unknown"] for row in rows] == [False, False, False, True, True]
    assert all(row["nearest"].startswith(row["predicted"]) for row in rows)
    assert all(row["probability"] == max(row["probabilities"].values()) for row in rows)
    assert min(row["probability"] for row in rows[:3]) > 0.8
    assert "--false-alarms must be" in cli.fails("predict", "model", "new", "--false-alarms", 5)


def test_a_model_of_one_class_is_an_outlier_detector(cli, tmp_path):
    images, _ = stripes(30, noise=15)
    known, queries = images[0:75:3], images[75:]
    save_images(tmp_path, known, ["good"] * len(known))
    cli("fit", "good", "--label", "good", "--out", "model")
    for detector in (ncdx.NCDOutlierDetector.load("model"), ncdx.NCDOutlierDetector().fit(known)):
        verdicts = detector.predict(queries).reshape(-1, 3)
        assert (verdicts[:, 1:] == -1).all()
        assert (verdicts[:, 0] == 1).mean() >= 0.8
    assert "only one class" in cli.fails("fit", "good/0.png", "--label", "good", "--out", "other")


@pytest.mark.parametrize(
    ("keys", "classifier"),
    [
        ([], "svm"),
        (["compressor=zlib"], "svm"),
        (["classifier.k=3"], "knn"),
        (["classifier=mdl"], "mdl"),
    ],
)
def test_fit_saves_the_recommended_pipeline_unless_told_otherwise(cli, folder, keys, classifier):
    cli("fit", folder, *keys, "--out", "model")
    assert ncdx.NCDClassifier.load("model").classifier.name == classifier


def test_an_estimator_takes_a_preset(cli, folder):
    cli("fit", folder, "experiment=best", "--out", "model")
    data, saved = ncdx.load(folder), ncdx.NCDClassifier.load("model")
    model = ncdx.NCDClassifier(preset="best").fit(data.items, data.labels)
    assert np.allclose(model.predict_proba(TEST[0][:9]), saved.predict_proba(TEST[0][:9]))
    with pytest.raises(ncdx.NcdxError, match="several jobs"):
        ncdx.NCDClassifier(preset="mortensen").fit(data.items, data.labels)


def test_a_model_of_format_1_gets_probabilities_too():
    model = ncdx.NCDClassifier.load(ROOT / "tests/fixtures/model-1-ppm2d-svm.ncdx")
    with np.load(ROOT / "tests/fixtures/model-1-answers.npz") as answers:
        likeliest = model.classes_[model.predict_proba(answers["queries"]).argmax(axis=1)]
        assert likeliest.tolist() == answers["ppm2d-svm"].tolist()


@pytest.mark.parametrize("keys", [[], ["classifier=knn"]])
def test_a_query_prepares_only_itself_and_a_damaged_cache_changes_nothing(
    cli, folder, monkeypatch, keys
):
    monkeypatch.setattr("ncdx.models.archive._LARGE_BYTES", 0)
    cli("fit", folder, *keys, "--out", "model")
    save_images(Path(), TEST[0][:2], ["a", "b"])
    expected = [cli("predict", "model", name, "cache.enabled=false") for name in "ab"]
    compressor, prepared = type(ncdx.create("compressor", "ppm2d")), []
    prepare = compressor.prepare
    monkeypatch.setattr(
        compressor, "prepare", lambda self, items: prepared.extend(items) or prepare(self, items)
    )
    assert (cli("predict", "model", "a"), len(prepared)) == (expected[0], 1)
    files = list(Path(".cache").rglob("*.arrays"))
    for file in files:
        file.write_bytes(b"\xff" * file.stat().st_size)
    assert (cli("predict", "model", "b"), len(prepared)) == (expected[1], 2 + 36)
    cli("cache", "clear")
    assert not any(file.exists() for file in files)
