"""No command destroys a file that it read, or another's work."""

import json
import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ncdx
from tests.helpers import NCDX, ROOT, save_images, stripes


def contents():
    files = (path for path in Path().rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def inputs(cli, folder):
    Path("listed").mkdir()
    Path("listed/manifest.csv").write_text("path\n../data/class0/0.png\n../data/class1/1.png\n")
    Path("notes").write_text("mine")
    Path("texts").mkdir()
    for name in ("a.csv", "b.csv", "c.csv"):
        Path("texts", name).write_text(f"{name} 1 2 3")
    Path("link.csv").symlink_to("texts/a.csv")
    os.link("texts/b.csv", "hard.csv")
    np.save("images.npy", stripes(1)[0])
    np.save("labels.npy", np.arange(3))
    cli("fit", folder, "classifier=knn", "--out", "model")
    cli("fit", "texts", "--label", "t", "classifier=knn", "--out", "of_texts")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict model data --out data/class0/0.png", "extension must be"),
        ("predict of_texts texts --out texts/a.csv", "also an input"),
        ("matrix listed --out listed/manifest.csv", "also an input"),
        ("matrix texts --out link.csv", "also an input"),
        ("matrix texts dataset.skip_bad=true --out hard.csv", "also an input"),
        ("matrix texts/a.csv --against texts --out texts/c.csv", "also an input"),
        ("matrix images.npy --out labels.npy", "also an input"),
        ("matrix --out texts/a.csv texts/b.csv texts/c.csv", "first of a pattern"),
        (
            "cluster --out data/class0/0.png data/class0/3.png data/class0/6.png",
            "extension must be",
        ),
        ("search data --sheet data/class0/0.png", "also an input"),
        ("search data/class0/3.png data --sheet data/class0/0.png", "also an input"),
        ("fit data --out data/class0/0.png", "extension of a data file"),
        ("fit data --out data/../listed/manifest.csv", "extension of a data file"),
        ("fit data --out notes", "not an ncdx model"),
    ],
)
def test_no_output_replaces_an_input(cli, inputs, arguments, cause):
    before = contents()
    assert cause in cli.fails(*arguments.split())
    assert contents() == before


def test_an_output_beside_its_one_input_can_be_written_again(cli):
    Path("texts.csv").write_text("text\na cat\na hat\n")
    for _ in range(2):
        cli("matrix", "texts.csv", "--out", "distances.csv")
    assert len(Path("distances.csv").read_text().splitlines()) == 3


def test_two_additions_at_once_both_count_and_the_model_stays_private(cli, folder):
    cli("fit", folder, "classifier=knn", "--out", "model")
    Path("model").chmod(0o600)
    commands = []
    for seed, label in enumerate("xyz", 1):
        save_images(Path(), stripes(1, seed=seed)[0], [label] * 3)
        commands.append([NCDX, "fit", label, "--label", label, "--add", "--out", "model"])
    running = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert set(ncdx.NCDClassifier.load("model").classes_) > {"x", "y", "z"}
    assert stat.S_IMODE(Path("model").stat().st_mode) == 0o600


def test_an_archive_that_would_unpack_past_the_limit_is_refused(cli, monkeypatch):
    np.savez_compressed("bomb.npz", images=np.zeros((100, 100, 100), np.uint8))
    monkeypatch.setattr("ncdx.limits.MAX_BYTES", 500_000)
    assert "bomb.npz: unpacked, it is past the limit" in cli.fails("matrix", "bomb.npz")


@pytest.mark.parametrize("source", ["model", ROOT / "tests/fixtures/model-1-ppm2d-svm.ncdx"])
@pytest.mark.parametrize("lost", ["state.weights", "order", "items", "names"])
def test_a_damaged_model_is_named(cli, folder, source, lost):
    cli("fit", folder, "classifier=svm", "compressor.preset=general", "--out", "model")
    arrays = dict(np.load(source))
    header = json.loads(arrays["header"].tobytes())
    if lost == "names":
        arrays["header"] = np.frombuffer(json.dumps(header | {"names": ["a"]}).encode(), np.uint8)
    else:
        del arrays[lost]
    np.savez("broken.npz", **arrays)
    assert "broken.npz: damaged" in cli.fails("predict", "broken.npz", folder / "class0/0.png")
