import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import ncdx
from tests.helpers import stripes

IMAGES, LABELS = stripes(8, noise=25)
RAGGED = [image[: 14 + at % 6] for at, image in enumerate(IMAGES)]
FIXTURES = Path(__file__).parents[1] / "fixtures"


@parametrize_with_checks(
    [ncdx.NCDClassifier(n_jobs=1), ncdx.NCDTransformer(n_jobs=1), ncdx.NCDOutlierDetector(n_jobs=1)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_ragged_images_and_text_labels_in_scikit_learns_tools():
    assert cross_val_score(ncdx.NCDClassifier(), RAGGED, LABELS, cv=3).mean() > 0.9
    pipeline = make_pipeline(ncdx.NCDTransformer(), KNeighborsClassifier(1, metric="precomputed"))
    assert cross_val_score(pipeline, RAGGED, LABELS, cv=3).mean() > 0.9
    grid = {"linearizer": ["row", "hilbert"], "compressor__order": [0, 2], "classifier__k": [1, 3]}
    search = GridSearchCV(ncdx.NCDClassifier("ppm"), grid, cv=2, error_score="raise").fit(
        RAGGED, LABELS
    )
    assert (
        search.best_estimator_.model_.pipeline.compressor.order
        == search.best_params_["compressor__order"]
    )


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.DataFrame])
def test_texts_in_any_container(container):
    texts, labels = ["the cat sat", "the cat ran", "1 + 2 = 3", "2 + 2 = 4"], [7, 7, 2, 2]
    model = ncdx.NCDClassifier().fit(container(texts), labels)
    assert model.predict(container(["a cat sat", "1 + 1 = 2"])).tolist() == [7, 2]
    assert pickle.loads(pickle.dumps(model)).predict(container(["a cat"])).tolist() == [7]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "classifier": "svm",
            "compressor": ncdx.create("compressor", "ppm2d", preset="auto"),
            "options": {"color": True},
        },
        {"classifier": ncdx.create("classifier", "knn", k="auto", hubness=True), "tree": "sieve"},
        {"classifier": "histogram", "options": {"steps": ["equalize"]}},
        {"classifier": "mdl", "compressor": "ppm", "linearizer": "hilbert"},
        {"classifier": "pixels"},
    ],
)
def test_a_saved_model_predicts_as_the_one_in_memory(settings):
    queries = stripes(5, seed=1, noise=120)[0]
    model = ncdx.NCDClassifier(**settings).fit(RAGGED, [int(label[-1]) for label in LABELS])
    model.save("model")
    expected = model.predict(queries).tolist()
    assert ncdx.NCDClassifier.load("model").predict(queries).tolist() == expected
    assert [model.predict([query])[0] for query in queries] == expected


@pytest.mark.parametrize("name", ["ppm2d-svm", "sieve-knn"])
def test_models_of_format_1_still_open(name):
    """The fixtures hold synthetic stripes. Never regenerate them."""
    model = ncdx.NCDClassifier.load(FIXTURES / f"model-1-{name}.ncdx")
    with np.load(FIXTURES / "model-1-answers.npz") as answers:
        assert model.predict(answers["queries"]).tolist() == answers[name].tolist()


@pytest.mark.parametrize("name", ["best", "series", "dna"])
def test_models_of_format_2_give_the_answers_that_they_gave(name):
    """The fixtures hold synthetic items. Never regenerate them."""
    model = ncdx.NCDClassifier.load(FIXTURES / f"model-2-{name}.ncdx")
    with np.load(FIXTURES / "model-2-answers.npz") as answers:
        found = model.decision_function(list(answers[f"{name}_queries"]))
        assert np.allclose(found, answers[name], rtol=0.01, atol=0.01)


def test_a_damaged_or_newer_model_is_refused():
    Path("cut").write_bytes((FIXTURES / "model-1-sieve-knn.ncdx").read_bytes()[:999])
    with pytest.raises(ncdx.NcdxError, match="cut: damaged"):
        ncdx.NCDClassifier.load("cut")
    np.savez("new.npz", header=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(ncdx.NcdxError, match="upgrade ncdx"):
        ncdx.NCDClassifier.load("new.npz")


def test_a_failed_save_leaves_the_old_model(monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    Path("model").write_text("old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(ncdx.NcdxError, match="No space left"):
        ncdx.NCDClassifier().fit(IMAGES, LABELS).save("model")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
