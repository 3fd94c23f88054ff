import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

from ncdx.reporting.effects import effects
from ncdx.reporting.results import Result
from ncdx.sweep.tracking import environment
from tests.helpers import NCDX, QUIET, free_port, run_process, save_images, serving, stripes

SWEEP = "dataset.path=data", "compressor=ppm,zlib", "output.figures=false"
FORMAT_1_MISTAKES = [("ppm2d knn", 9), ("zlib row knn", 28)]
PLUGIN = """
import os, signal
from dataclasses import dataclass
import ncdx

@dataclass(frozen=True)
class Broken(ncdx.Compressor):
    name = "broken"

    def size(self, signal):
        print("chatter")
        raise RuntimeError("out of order")

@dataclass(frozen=True)
class Cutter(ncdx.Classifier):
    name, needs = "cutter", "labels"

    def predict(self, fold, state):
        if "SERVER" in os.environ:
            os.killpg(int(os.environ.pop("SERVER")), signal.SIGKILL)
        return fold.labels[: len(fold.test)]

@ncdx.hookimpl
def ncdx_compressors():
    return [Broken]

@ncdx.hookimpl
def ncdx_classifiers():
    return [Cutter]
"""


def store():
    return MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")


def artifacts(client, run):
    return {each.path for each in client.list_artifacts(run)}


def test_a_sweep_is_a_parent_with_a_child_for_each_job(cli, folder):
    Path("plugin.py").write_text(PLUGIN)
    assert (
        cli.status(
            "run",
            "dataset.path=data",
            "compressor=ppm,broken,zlib",
            "--plugin",
            "plugin.py",
            "--json",
        )
        == 1
    )
    document, client = json.loads(cli.out), store()
    assert "broken row knn failed: RuntimeError: out of order" in cli.err
    ppm, broken, _ = (client.get_run(job["mlflow_run_id"]) for job in document["jobs"])
    assert (ppm.info.status, broken.info.status, ppm.info.run_name) == (
        "FINISHED",
        "FAILED",
        "ppm row knn",
    )
    assert ppm.data.metrics["error_rate"] == document["jobs"][0]["error_rate"]
    assert {"error_rate_se", "balanced_accuracy", "seconds"} <= ppm.data.metrics.keys()
    assert {"compressor.order", "linearizer", "seed", "data_digest"} <= ppm.data.params.keys()
    assert ppm.data.tags["version.ncdx"]
    assert len(client.get_metric_history(ppm.info.run_id, "fold_error_rate")) == 10
    assert {"predictions.csv", "confusion.csv", "confusion.png", "distances.npz"} <= artifacts(
        client, ppm.info.run_id
    )
    parent = client.get_run(ppm.data.tags["mlflow.parentRunId"])
    assert (
        parent.data.metrics["mcnemar_p/ppm row knn vs zlib row knn"]
        == document["comparisons"][0]["p_value"]
    )
    assert {"mcnemar.csv", "p_values.png", "tables"} <= artifacts(client, parent.info.run_id)
    assert f"/runs/{parent.info.run_id}?" in cli.err


def test_compare_and_report_across_sweeps(cli, tmp_path):
    images, labels = stripes(noise=150, side=12)
    save_images(tmp_path / "data", images, [label.replace("class0", "<b>") for label in labels])
    first, second, refolded, other = (
        json.loads(cli("run", *keys.split(), "--json"))["jobs"][0]
        for keys in (
            "dataset.path=data compressor=ppm compressor.order=0",
            "dataset.path=data compressor=ppm compressor.order=1",
            "dataset.path=data seed=1 output.figures=false",
            "dataset=scenes dataset.count=20 output.figures=false",
        )
    )
    together = cli.run("dataset.path=data", "compressor=ppm", "compressor.order=0,1")
    compared = json.loads(
        cli("compare", first["mlflow_run_id"][:12], second["folder"], "--json", "--out", "t.tex")
    )
    assert compared["comparisons"] == together["comparisons"]
    assert "tabular" in Path("t.mcnemar.tex").read_text()
    assert "their folds differ" in cli.fails("compare", first["folder"], refolded["folder"])
    assert "their items differ" in cli.fails("compare", first["folder"], other["folder"])
    cli("report", first["mlflow_run_id"], second["mlflow_run_id"])
    page = Path("report.html").read_text()
    assert all(
        text in page
        for text in ("effect of each axis", "compressor.order", "Misclassified", "Confusion")
    )
    assert "<b>" not in page
    assert "report.html" in artifacts(store(), first["mlflow_run_id"])


def test_the_report_has_every_axis_of_an_uneven_sweep_and_the_datas_notices(cli):
    keys = "dataset=scenes", "dataset.count=20", "dataset.width=24", "dataset.height=16"
    jobs = cli.run(*keys, "compressor=ppm2d,ppm", "linearizer=row,hilbert")["jobs"]
    assert cli.err.count("scenes is synthetic") == 1
    unscanned, row, hilbert = (job["error_rate"] for job in jobs)
    table = effects([Result.load(Path(job["folder"])) for job in jobs])
    assert [each[:4] for each in table.rows] == [
        ["compressor", "ppm2d", "ppm", f"{(row + hilbert) / 2 - unscanned:+.4f}"],
        ["linearizer", "row", "hilbert", f"{hilbert - row:+.4f}"],
    ]
    cli("report", *(job["folder"] for job in jobs))
    assert "scenes is synthetic" in Path("report.html").read_text()


def test_results_of_format_1_still_open(cli):
    """The fixture is a sweep on synthetic stripes. Never regenerate it."""
    document = json.loads(
        cli("compare", Path(__file__).parents[1] / "fixtures/results-1", "--json")
    )
    assert [
        (job["name"], round(job["error_rate"] * 36)) for job in document["jobs"]
    ] == FORMAT_1_MISTAKES
    assert len(document["comparisons"]) == 1


def test_four_sweeps_started_at_once_land_in_one_store(folder, tmp_path):
    here = tmp_path / "50% of what?"
    here.mkdir()
    command = [NCDX, "run", f"dataset.path={folder}", *SWEEP[1:]]
    processes = [subprocess.Popen(command, cwd=here, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    client = MlflowClient(
        f"sqlite:///{str(here).replace('%', '%25').replace('?', '%3F')}/mlflow.db"
    )
    runs = client.search_runs([client.get_experiment_by_name("ncdx").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 12


def test_a_deleted_experiment_does_not_block_its_name(cli, folder):
    cli("run", *SWEEP)
    store().delete_experiment(store().get_experiment_by_name("ncdx").experiment_id)
    run = json.loads(cli("run", *SWEEP, "--json"))["jobs"][0]["mlflow_run_id"]
    assert store().get_run(run).info.status == "FINISHED"


def test_a_remote_server_and_its_loss(folder):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        "sqlite:///remote.db",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    with serving(command, port, environment()) as server:
        done = run_process("run", *SWEEP, "--json", MLFLOW_TRACKING_URI=uri)
        assert "predictions.csv" in artifacts(
            MlflowClient(uri), json.loads(done.stdout)["jobs"][0]["mlflow_run_id"]
        )
        assert "McNemar" in run_process("compare", MLFLOW_TRACKING_URI=uri).stdout
        Path("plugin.py").write_text(PLUGIN)
        keys = *SWEEP, "classifier=cutter,knn", "--plugin", "plugin.py", "--json"
        cut = run_process("run", *keys, MLFLOW_TRACKING_URI=uri, SERVER=str(server.pid))
    assert cut.returncode == 1
    assert "the results are in" in cut.stderr
    assert [Path(job["predictions"]).exists() for job in json.loads(cut.stdout)["jobs"]] == [
        True
    ] * 3
    assert not os.path.exists("mlflow.db")


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_server_is_reported_before_the_work(cli, folder, monkeypatch, listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{silent.getsockname()[1]}"
        )
        assert "does not answer" in cli.fails("run", *SWEEP)
    assert "secret" not in cli.err
    assert not os.path.exists("outputs")
    cli("run", *SWEEP, *QUIET)
