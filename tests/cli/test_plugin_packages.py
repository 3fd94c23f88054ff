import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ncdx.hookspecs import KINDS
from tests.helpers import QUIET, ROOT, run_process, stripes


def install(target, *packages):
    """Really build and install them, beside the environment and not into it."""
    options = [
        "--python",
        sys.executable,
        "--no-deps",
        "--no-build-isolation",
        "--offline",
        "--target",
        target,
    ]
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", *options, *packages], check=True
    )
    paths = [str(target), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def sweep(site, *keys):
    done = run_process("run", *QUIET, *keys, "--json", **site)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["jobs"]


@pytest.mark.slow
def test_the_example_package_adds_a_study_a_metric_and_a_reader(tmp_path):
    from mlflow import MlflowClient

    site = install(tmp_path / "site", ROOT / "plugins/example")
    for name in ("margin", "levels", "farbfeld"):
        assert "passes" in run_process("plugins", "check", name, **site).stdout
    for number, (image, label) in enumerate(zip(*stripes(4), strict=True)):
        rgba = np.dstack([image] * 4).astype(">u2") * np.array(257, ">u2")
        Path("data", label).mkdir(parents=True, exist_ok=True)
        size = np.array(image.shape[::-1], ">u4").tobytes()
        Path("data", label, f"{number}.ff").write_bytes(
            b"farbfeld" + size + rgba.astype(">u2").tobytes()
        )
    done = run_process(
        "run", "study=margin", "dataset.path=data", "metric=ncd,levels", "--json", **site
    )
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    (ncd, levels), (test,) = document["jobs"], document["comparisons"]
    assert (ncd["params"]["compressor"], ncd["metrics"]["negative_share"]) == ("ppm2d", 0)
    assert test["difference"] == pytest.approx(ncd["mean_margin"] - levels["mean_margin"])
    logged = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db").get_run(levels["mlflow_run_id"])
    assert logged.data.metrics["mean_margin"] == levels["mean_margin"]
    assert f"{levels['mean_margin']:.4f}" in run_process("compare", "outputs", **site).stdout
    (page,) = Path("outputs").rglob("report.html")
    assert all(text in page.read_text() for text in ('id="study-margin"', 'data-name="margins"'))
    assert "'margin' is not installed" in run_process("compare", "outputs").stderr


@pytest.mark.slow
def test_the_example_package_sweeps_on_processes_and_on_dask(folder, tmp_path):
    site = install(tmp_path / "site", ROOT / "plugins/example")
    assert "compressor=lz78  [ncdx-example 0.1.0]" in run_process("plugins", **site).stdout
    for name in ("lz78", "spiral", "quadtree", "mirror", "medoid"):
        assert "passes" in run_process("plugins", "check", name, **site).stdout
    keys = [
        "dataset.path=data",
        "preprocess.size=64",
        "compressor=lz78",
        "linearizer=spiral",
        "tree=none,quadtree",
        "tree.tolerance=150",
    ]
    keys += ["combiner=mirror", "classifier=medoid", "cache.enabled=false"]
    alone, *others = (
        [Path(job["folder"], "distances.npz") for job in sweep(site, *keys, *engine)]
        for engine in (
            ["engine.workers=1"],
            ["engine.workers=2"],
            ["engine=dask", "engine.workers=2"],
        )
    )
    for files in others:
        assert [np.load(each)["distances"].tolist() for each in files] == [
            np.load(each)["distances"].tolist() for each in alone
        ]


@pytest.mark.slow
def test_a_scaffold_of_each_kind_installs_passes_its_test_and_sweeps(cli, tmp_path, monkeypatch):
    for kind in KINDS:
        cli("plugins", "new", f"my_{kind}", "--kind", kind, "--dir", "new")
    site = install(tmp_path / "site", *Path("new").iterdir())
    monkeypatch.setenv("PYTHONPATH", site["PYTHONPATH"])
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--import-mode=importlib", "new"],
        capture_output=True,
        text=True,
    )
    assert f"{len(KINDS)} passed" in tested.stdout
    keys = [f"{kind}=my_{kind}" for kind in ("dataset", "compressor", "linearizer", "combiner")] + [
        "preprocess.steps=[my_preprocessor]"
    ]
    jobs = sweep(site, *keys, "tree=none,my_tree", "classifier=knn,my_classifier")
    assert [job["status"] for job in jobs] == ["ok"] * 4
    assert (
        sweep(site, *keys, "study=invariance", "study.transforms=[my_transform]")[0]["mean_ncd"][
            "my_transform"
        ]
        > 0
    )
    (job,) = sweep(site, "dataset=my_dataset", "study=my_study", "metric=my_metric")
    assert job["mean_gap"] > 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import missing_library", "missing_library"),
        ("import ncdx\n@ncdx.hookimpl\ndef ncdx_compresors(): return []", "ncdx_compresors"),
        (
            "import ncdx\n@ncdx.hookimpl\ndef ncdx_trees(): return [int]",
            "not a subclass of FeatureTree",
        ),
    ],
)
def test_a_broken_plugin_does_not_stop_the_rest(cli, tmp_path, code, message):
    cli("plugins", "new", "bad", "--kind", "tree")
    Path("bad/ncdx_bad_tree.py").write_text(code)
    listed = run_process("plugins", **install(tmp_path / "site", "./bad"))
    assert (listed.returncode, "compressor=ppm " in listed.stdout) == (0, True)
    assert "bad" in listed.stderr
    assert message in listed.stderr


def test_a_name_clash_names_both_packages(cli, tmp_path):
    cli("plugins", "new", "rival", "--kind", "linearizer")
    module = Path("rival/ncdx_rival_linearizer.py")
    module.write_text(module.read_text().replace('"rival"', '"hilbert"'))
    site = install(tmp_path / "site", "./rival")
    for arguments in (["plugins"], ["run", "linearizer=hilbert"]):
        done = run_process(*arguments, **site)
        assert done.returncode == 1
        assert all(
            text in done.stderr
            for text in ("'hilbert' is defined by both", "ncdx 0.", "ncdx_rival_linearizer 0.1.0")
        )


def test_a_single_file_needs_no_packaging_even_on_dask(cli, folder):
    cli("plugins", "new", "loose", "--kind", "compressor")
    (job,) = sweep(
        {},
        "dataset.path=data",
        "compressor=loose",
        "engine=dask",
        "--plugin",
        "loose/ncdx_loose_compressor.py",
    )
    assert "--plugin" in json.loads(Path(job["folder"], "result.json").read_text())["command"]
    assert "nowhere.py" in cli.fails("plugins", "--plugin", "nowhere.py")
