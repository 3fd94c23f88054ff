"""ncdx run --repeat"""

import json
import os
import shutil
from pathlib import Path

import yaml

from tests.cli.presets import preset
from tests.helpers import ROOT, read_csv, save_images, stripes

PLUGIN = """
import zlib
import ncdx

class Mine(ncdx.Compressor):
    name = "mine"

    def size(self, signal):
        return len(zlib.compress(signal.tobytes(), 1))

@ncdx.hookimpl
def ncdx_compressors():
    return [Mine]
"""


def outcomes(document):
    return [
        (job["name"], job["status"], job.get("predictions") and read_csv(job["predictions"]))
        for job in document["jobs"]
    ]


def run_of(document):
    return Path(document["jobs"][0]["folder"]).parent


def test_a_moved_run_repeats_without_its_plugin_preset_or_variables(cli, tmp_path, monkeypatch):
    save_images(tmp_path / "old/it's ${x}", *stripes(noise=150, side=12))
    os.chdir("old")
    Path("mine.py").write_text(PLUGIN)
    monkeypatch.setenv("SEED", "5")
    keys = preset("seed: ${oc.decode:${oc.env:SEED}}\ncv: {folds: 3}\ndataset: {group: '\\d+'}")
    sweep = "dataset.path=it's ${x}", "compressor=mine,ppm2d", "classifier.k=1,99"
    first = cli.run(*keys, *sweep, "--plugin", "mine.py")
    expected, run = outcomes(first), run_of(first).relative_to(Path.cwd())
    shared = yaml.safe_load((run / "config.yaml").read_text())["shared"]
    assert (shared["seed"], shared["distance.formula"]) == (5, "ncd")
    shutil.rmtree("mine")
    Path("mine.py").write_text("raise SystemExit")
    monkeypatch.delenv("SEED")
    os.chdir(tmp_path)
    os.rename("old", "new")
    assert outcomes(cli.run("--repeat", "new" / run)) == expected
    assert "the data is not" not in cli.err


def test_plugin_files_of_one_name_in_two_folders_are_two_plugins(cli, folder, monkeypatch):
    for name in ("one", "two"):
        os.mkdir(name)
        os.chdir(name)
        monkeypatch.setenv("NCDX_PLUGINS", "")
        Path("mine.py").write_text(PLUGIN.replace('"mine"', f'"{name}"'))
        job = cli.job(f"dataset.path={folder}", f"compressor={name}", "--plugin", "mine.py")
        assert job["params"]["compressor"] == name


def test_keys_change_a_repeat_and_changed_data_is_noted(cli, folder):
    run = run_of(cli.run("dataset.path=data", "compressor=zlib,bzip2", "cv.folds=2"))
    os.remove(folder / "class0/0.png")
    job = cli.job("--repeat", run, "compressor=bzip2", "seed=4")
    assert (job["params"]["cv.folds"], job["params"]["seed"]) == ("2", "4")
    assert "the data is not what it was" in cli.err
    (run / "config.yaml").write_text("- 1")
    assert "damaged" in cli.fails("run", "--repeat", run)
    assert "has no config.yaml" in cli.fails("run", "--repeat", ROOT / "tests/fixtures/results-1")


def test_a_stopped_run_of_format_1_still_opens_and_repeats(cli):
    """The fixture is a sweep on synthetic stripes, stopped midway. Never regenerate it."""
    save_images(Path("data"), *stripes(noise=150, side=12))
    shutil.copytree(ROOT / "tests/fixtures/sweep-1", "outputs/run")
    first, second = json.loads(cli("compare", "--json"))["jobs"]
    assert (first["status"], second["status"]) == ("ok", "stopped")
    jobs = cli.run("--repeat", "outputs/run")["jobs"]
    assert [job["name"] for job in jobs] == [first["name"], second["name"]]
    assert jobs[0]["error_rate"] == first["error_rate"]
