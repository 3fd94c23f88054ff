"""Splits and manifests in folders."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import ncdx
from tests.helpers import save_images, stripes


def with_splits(*names):
    for seed, name in enumerate(names):
        save_images(Path("data", name), *stripes(2, seed=seed))
    return ncdx.load("data")


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (("train", "val"), {"train": 6, "test": 6}),
        (("TRAINING", "Validation"), {"train": 6, "test": 6}),
        (("seg_train", "seg_test"), {"train": 6, "test": 6}),
        (("train2017", "testing set"), {"train": 6, "test": 6}),
        (("train", "valid", "test"), {"train": 6, "validation": 6, "test": 6}),
        (("train",), {"train": 6}),
    ],
)
def test_split_folders_are_never_classes(names, splits):
    data = with_splits(*names)
    assert (set(data.labels), Counter(data.splits)) == ({"class0", "class1", "class2"}, splits)


def test_only_the_test_split_is_tested_and_only_the_training_split_is_fitted(cli):
    with_splits("train", "val", "test")
    job = cli.job("dataset.path=data", "cv=holdout")
    with np.load(Path(job["folder"], "distances.npz")) as stored:
        assert [{name.split("/")[0] for name in stored[side]} for side in ("rows", "columns")] == [
            {"test"},
            {"train"},
        ]
    cli("fit", "data", "--out", "model")
    assert "6 items in 3 classes" in cli.err


@pytest.mark.parametrize("classes", [["train", "bus", "car"], ["valid", "invalid", "forged"]])
def test_a_class_may_have_the_name_of_a_split(classes):
    save_images(Path("data"), stripes(2)[0], classes * 2)
    data = ncdx.load("data")
    assert (set(data.labels), data.splits) == (set(classes), None)


def test_splits_within_classes_and_unlabelled_test_items():
    images = stripes(2)[0]
    save_images(Path("inner"), images[:4], ["cat/train", "cat/test", "dog/train", "dog/test"])
    data = ncdx.load("inner")
    assert sorted(zip(data.labels, data.splits, strict=True))[:2] == [
        ("cat", "test"),
        ("cat", "train"),
    ]
    save_images(Path("contest"), images, ["train/cat", "train/dog", *["test"] * 4])
    data = ncdx.load("contest")
    assert data.labels == ["cat", "dog"]
    assert "test/2.png" in data.notices[0]


def test_metadata_csv_is_a_manifest():
    images = stripes(1)[0]
    for split in ("train", "validation"):
        save_images(Path("data"), images, [split] * 3)
        rows = "".join(f"{at}.png,a caption,{label}\n" for at, label in enumerate("aab"))
        Path("data", split, "metadata.csv").write_text(f"file_name,text,label\n{rows}")
    data = ncdx.load("data/train")
    assert data.labels == ["a", "a", "b"]
    assert np.array_equal(data.items, images)
    both = ncdx.load("data")
    assert (both.labels, both.splits) == (["a", "a", "b"] * 2, ["train"] * 3 + ["test"] * 3)


def test_metadata_without_labels_hides_no_classes(folder):
    (folder / "metadata.csv").write_text("file_name,camera\nclass0/0.png,x\n")
    assert Counter(ncdx.load(folder).labels) == dict.fromkeys(["class0", "class1", "class2"], 12)
