"""The formulas, and the distances that use no compressor."""

import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.feature import hog
from sklearn.metrics import euclidean_distances

import ncdx
from tests.helpers import stripes

TEXTS = [b"the cat sat on the mat " * 3, b"a cat sat on a hat, and that was that", b"sat on the m"]


def C(*parts):
    return len(zlib.compress(b"".join(parts)))


def joint(x, y):
    return (C(x, y) + C(y, x)) / 2


DEFINITIONS = {
    "ncd": lambda x, y: (joint(x, y) - min(C(x), C(y))) / max(C(x), C(y)),
    "cdm": lambda x, y: joint(x, y) / (C(x) + C(y)),
    "clm": lambda x, y: 1 - (C(x) - (joint(x, y) - C(y))) / joint(x, y),
    "ck1": lambda x, y: (C(x, y) + C(y, x)) / (C(x, x) + C(y, y)) - 1,
    "conditional": lambda x, y: 1 - (C(x) + C(y) - joint(x, y)) / min(C(x), C(y)),
}


@pytest.mark.parametrize("formula", DEFINITIONS)
def test_each_formula_equals_its_definition(formula):
    expected = [[0 if x is y else DEFINITIONS[formula](x, y) for y in TEXTS] for x in TEXTS]
    options = {"compressor": zlib.compress, "formula": formula}
    assert np.allclose(ncdx.pairwise_distances(TEXTS, **options), expected)
    assert np.allclose(ncdx.pairwise_distances(TEXTS[:2], TEXTS, **options), expected[:2])


def test_a_sweep_over_formulas_compresses_no_pair_twice(cli, folder):
    Path("logged.py").write_text("""
import zlib, ncdx
class Logged(ncdx.Compressor):
    name = "logged"
    def size(self, signal):
        return len(zlib.compress(signal.tobytes()))
    def joint_size(self, x, y):
        with open("pairs.txt", "a") as file:
            print(zlib.crc32(x.tobytes() + y.tobytes()), file=file)
        return super().joint_size(x, y)
@ncdx.hookimpl
def ncdx_compressors():
    return [Logged]
""")
    keys = "compressor=logged", "dataset.path=data", "distance.formula=ck1,ncd,cdm,clm,conditional"
    assert len(cli.run("--plugin", "logged.py", *keys, "engine.workers=1")["jobs"]) == 5
    assert Counter(Counter(Path("pairs.txt").read_text().split()).values()) == {1: 36 * 36}


def test_the_baselines_equal_their_libraries():
    images = np.array(stripes(2, side=64)[0])
    for metric, vectors in {
        "pixels": images.reshape(6, -1).astype(float),
        "hog": [hog(image / 255, cells_per_block=(2, 2)) for image in images],
    }.items():
        assert np.allclose(
            ncdx.pairwise_distances(images, metric=metric), euclidean_distances(vectors), atol=1e-6
        )


def test_every_study_classifier_and_command_takes_a_metric(cli, folder):
    jobs = cli.run("dataset.path=data", "study=retrieval", "metric=ncd,pixels,hog")["jobs"]
    assert [(job["params"]["metric"], job["status"]) for job in jobs] == [
        ("ncd", "ok"),
        ("pixels", "ok"),
        ("hog", "ok"),
    ]
    jobs = cli.run("dataset.path=data", "metric=pixels", "classifier=knn,pixels,svm,mdl")["jobs"]
    assert [job["status"] for job in jobs] == ["ok", "ok", "ok", "skipped"]
    assert jobs[0]["error_rate"] == jobs[1]["error_rate"]
    assert cli.job(
        "dataset.path=data", "study=invariance", "metric=hog", "study.transforms=[original]"
    )["mean_ncd"] == {"original": 0}
    cli("fit", folder, "metric=hog", "--out", "model")
    Image.fromarray(stripes(1, seed=3, side=30, noise=10)[0][1]).convert("RGB").save("query.png")
    assert json.loads(cli("predict", "model", "query.png", "--json"))[0]["predicted"] == "class1"
    with pytest.raises(ncdx.NcdxError, match="hog takes images"):
        ncdx.ncd("a text", "another", metric="hog")


def test_a_baseline_has_none_of_a_compressors_keys(cli, folder):
    jobs = cli.run("dataset.path=data", "metric=ncd,pixels", "distance.formula=ncd,cdm")["jobs"]
    assert [job["name"] for job in jobs][2:] == ["pixels knn"]
    Path("t.csv").write_text("label,text\n" + "".join(f"{n % 2},text {n}\n" for n in range(6)))
    jobs = cli.run("dataset.path=t.csv", "cv=loo", "metric=ncd,pixels", "compressor=ppm,zlib")[
        "jobs"
    ]
    assert [job["name"] for job in jobs if job["status"] == "skipped"] == ["pixels knn"]
