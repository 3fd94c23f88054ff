"""ncdx.run"""

import os
from pathlib import Path

import numpy as np
import pytest

import ncdx
from ncdx import run
from tests.helpers import QUIET, save_images, stripes

KEYS = "compressor=zlib,bzip2", "cv.folds=3", *QUIET


def test_a_path_a_dataset_and_arrays_give_the_command_lines_answers(cli):
    images, labels = stripes(noise=150, side=12)
    path = save_images(Path("a,b ${c}"), images, labels)
    document = cli.run(f"dataset.path={path}", *KEYS, "preprocess.size=9")
    for data in (
        {"data": path},
        {"data": ncdx.load(path)},
        {"data": np.array(images), "labels": np.array(labels)},
    ):
        results = run(*KEYS, "preprocess.size=9", **data)
        assert list(results.jobs["error_rate"]) == [job["error_rate"] for job in document["jobs"]]
        assert list(results.jobs["compressor"]) == ["zlib", "bzip2"]
        assert list(results.jobs["cv.folds"]) == [3, 3]
        assert list(results.comparisons["p_value"]) == [document["comparisons"][0]["p_value"]]
    assert "bzip2 row knn" in repr(results)
    assert (results.folder / "jobs.csv").exists()
    assert "ran on data in memory" in cli.fails("run", "--repeat", results.folder)
    assert (
        cli.run("--repeat", results.folder, f"dataset.path={path}")["comparisons"]
        == (document["comparisons"])
    )


def test_several_datasets_of_which_one_cannot_meet_a_value():
    def dataset(count):
        images, labels = stripes(count)
        return ncdx.Dataset(images, list(map(str, range(len(images)))), labels)

    data = {"many": dataset(6), "few": dataset(3)}
    jobs = run("compressor=zlib", "cv.folds=2,5", *QUIET, data=data).jobs
    assert list(jobs["status"]) == ["ok", "ok", "ok", "skipped"]
    assert list(jobs["dataset"]) == ["many", "many", "few", "few"]
    assert "cv.folds is 5" in jobs["reason"][3]
    assert "few" in jobs["reason"][3]


def test_groups_in_memory_stay_together():
    images, labels = stripes()
    groups = np.arange(36) // 9
    results = run("compressor=zlib", "cv=loo", *QUIET, data=images, labels=labels, groups=groups)
    folds = np.genfromtxt(
        Path(results.jobs["folder"][0], "predictions.csv"), delimiter=",", names=True
    )
    assert len(set(zip(folds["fold"], groups, strict=True))) == 4
    assert list(results.comparisons["p_value"]) == []


@pytest.mark.parametrize(
    ("keys", "more", "cause"),
    [
        (["dataset.group=a"], {}, "do not apply to data that is in memory"),
        (["dataset=digits"], {}, "named twice"),
        ([], {"labels": [1, 2]}, "36 items, but 2 labels"),
        ([[1]], {}, "pass your items as data="),
        (["compresor=ppm"], {}, "did you mean 'compressor'"),
    ],
)
def test_bad_input_is_refused(keys, more, cause):
    images, labels = stripes()
    with pytest.raises(ncdx.NcdxError, match=cause):
        run(*keys, **{"data": images, "labels": labels} | more)
    assert os.listdir() == []
