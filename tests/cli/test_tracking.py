import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient
from mlflow.utils import validation

from ncdx.sweep.stored import stored_results
from ncdx.sweep.tracking.location import database, environment, list_link
from tests.helpers import NCDX, QUIET, ROOT, free_port, run_process, serving, wait_for
from tests.stores import blank_store

ONE = "dataset.path=data", "compressor=zlib", "cv.folds=2", "output.figures=false"
SWEEP = *ONE, "compressor=zlib,bzip2"
FORMAT_1_MISTAKES = [("ppm2d knn", 9), ("zlib row knn", 28)]
PLUGIN = """
import os, signal, time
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
        if "INTERRUPT" in os.environ:
            raise KeyboardInterrupt
        if "WAIT" in os.environ:
            open("waiting", "w").close()
            time.sleep(120)
        return fold.labels[: len(fold.test)]

@dataclass(frozen=True)
class Odd(ncdx.Classifier):
    name, needs = "odd", "labels"

    def fit(self, fold):
        return {"a:b": 1.0, "a=b": 2.0, "../c.": 3.0}

    def predict(self, fold, state):
        return fold.labels[: len(fold.test)]

@ncdx.hookimpl
def ncdx_compressors():
    return [Broken]

@ncdx.hookimpl
def ncdx_classifiers():
    return [Cutter, Odd]
"""


@pytest.fixture
def project(folder):
    blank_store()
    Path("plugin.py").write_text(PLUGIN)


def store():
    return MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")


def artifacts(client, run, folder=None):
    return {each.path for each in client.list_artifacts(run, folder)}


def jobs_of(cli, *arguments):
    return json.loads(cli(*arguments, "--json"))["jobs"]


def parent_of(job):
    return store().get_run(store().get_run(job["mlflow_run_id"]).data.tags["mlflow.parentRunId"])


def test_a_sweep_is_a_parent_with_a_child_for_each_job(cli, project):
    keys = *ONE, "compressor=ppm,broken,zlib", "--plugin", "plugin.py", "--json"
    assert cli.status("run", *keys) == 1
    jobs, client = json.loads(cli.out)["jobs"], store()
    assert "broken row knn failed: RuntimeError: out of order" in cli.err
    ppm, broken, _ = (client.get_run(job["mlflow_run_id"]) for job in jobs)
    assert (ppm.info.status, broken.info.status) == ("FINISHED", "FAILED")
    assert ppm.info.run_name == "ppm row knn"
    # So there is no curve, whose last point Compare would show.
    assert ppm.data.metrics == jobs[0]["metrics"]
    assert {"compressor.order", "linearizer", "seed", "data_digest"} <= ppm.data.params.keys()
    assert ppm.data.tags["version.ncdx"]
    assert {"predictions.csv", "distances.npz"} <= artifacts(client, ppm.info.run_id)
    parent = parent_of(jobs[0])
    assert parent.info.run_name == "ppm,broken,zlib folds=2 data"
    assert (parent.data.params["cv.folds"], "compressor" in parent.data.params) == ("2", False)
    assert not [key for key in parent.data.metrics if " vs " in key]
    assert "\n    ppm row knn " in parent.data.tags["mlflow.note.content"]
    kept = {"jobs.csv", "tables", "config.yaml", "sweep.json", "plugins"}
    assert kept <= artifacts(client, parent.info.run_id)
    assert f"/runs/{parent.info.run_id}?" in cli.err


def test_a_run_is_repeated_from_mlflow_alone(cli, project):
    (job,) = jobs_of(cli, "run", *ONE, "classifier=odd", "--plugin", "plugin.py")
    shutil.rmtree("outputs")
    os.remove("plugin.py")
    again = cli.job("--repeat", job["mlflow_run_id"])
    assert (again["name"], again["error_rate"]) == ("odd", job["error_rate"])


def test_each_datasets_statistics_are_kept(cli, project):
    keys = (
        "study=invariance",
        "study.transforms=[noise]",
        "study.curves=[]",
        "dataset.path=data/class0,data/class1",
    )
    document = json.loads(
        cli("run", *keys, "compressor=zlib,bzip2", "output.figures=false", "--json")
    )
    parent = parent_of(document["jobs"][0])
    tables = json.loads(parent.data.tags["mlflow.loggedArtifacts"])
    loaded = [store().load_table("1", each["path"], [parent.info.run_id]) for each in tables]
    logged = {str(cell) for table in loaded for cell in table.to_numpy().ravel()}
    assert len({test["f"] for test in document["anova"]}) == 2
    assert all(logged & {str(test["f"]), f"{test['f']:.1f}"} for test in document["anova"])
    assert {each.dataset.name for each in parent.inputs.dataset_inputs} == {"class0", "class1"}


def test_keys_suit_windows_and_stay_distinct(cli, project, monkeypatch):
    monkeypatch.setattr(validation, "is_windows", lambda: True)
    (job,) = jobs_of(cli, "run", *ONE, "classifier=odd", "--plugin", "plugin.py")
    metrics = store().get_run(job["mlflow_run_id"]).data.metrics
    assert sorted(metrics.values()) == sorted(job["metrics"].values())
    assert any(":" in key for key in job["metrics"])


def test_a_report_on_other_jobs_does_not_replace_a_sweeps_own(cli, project):
    first = jobs_of(cli, "run", *SWEEP)
    (second,) = jobs_of(cli, "run", *ONE, "classifier.k=3")
    sweep = parent_of(first[0]).info.run_id
    cli("report", sweep[:12])
    own = Path("report.html").read_text()
    cli("report", sweep, second["folder"])
    assert "k=3" in Path("report.html").read_text()
    cli("report", first[0]["mlflow_run_id"])
    assert Path(store().download_artifacts(sweep, "report.html", ".")).read_text() == own
    assert artifacts(store(), second["mlflow_run_id"], "reports")


def test_the_newest_run_is_found_wherever_it_is(cli, project):
    def newest():
        return jobs_of(cli, "compare")[0]["params"]["seed"]

    ways = [[], ["output.mlflow=false"], ["output.mlflow=false", "output.dir=elsewhere"], []]
    for seed, keys in enumerate(ways):
        cli("run", *ONE, f"seed={seed}", *keys)
        assert newest() == str(seed)
    shutil.rmtree("outputs")
    assert newest() == "3"
    os.remove("mlflow.db")
    assert newest() == "2"


def test_a_stopped_sweep_lists_what_it_skipped_and_never_reached(cli, project, monkeypatch):
    monkeypatch.setenv("INTERRUPT", "")
    keys = "classifier=knn,cutter,random", "classifier.k=1,99", "--plugin", "plugin.py"
    assert cli.status("run", *ONE, *keys) == 130
    (sweep,) = store().search_runs(["1"], "tags.`ncdx.kind` = 'sweep'")
    assert sweep.info.status == "KILLED"
    for reference in ("outputs", sweep.info.run_id):
        results = stored_results([reference], Path("scratch"))
        assert sorted(each.status for each in results) == ["ok", "skipped", "stopped", "stopped"]
        assert all(each.origin.command.startswith("ncdx run dataset.path") for each in results)


@pytest.mark.slow
def test_ctrl_c_reaches_the_process_that_logs_only_through_the_sweep(project):
    command = [NCDX, "run", *ONE, "classifier=knn,cutter", "--plugin", "plugin.py"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A shell's background jobs inherit an ignored Ctrl-C.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, env=os.environ | {"WAIT": ""}, **options)
    wait_for(Path("waiting").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert sorted(run.info.status for run in store().search_runs(["1"])) == ["FINISHED", "KILLED"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_list_that_ncdx_ui_links_to_has_room_for_names_and_shows_error_rates(cli, project):
    from playwright.sync_api import expect, sync_playwright

    (job,) = jobs_of(cli, "run", *ONE)
    port = free_port()
    link = list_link("", "1", has_view=True, port=port)
    with serving([NCDX, "ui", "--port", str(port)], port), sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[offline]
        )
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(link)
        cell = page.locator('.ag-cell[col-id="metrics.`error_rate`"]')
        expect(cell).to_contain_text(str(job["error_rate"])[:4], timeout=60_000)
        name = page.locator('.ag-cell[col-id="attributes.`Run Name`"]')
        expect(name).to_contain_text(job["name"])
        expect(name).to_have_css("width", "320px")


def test_a_store_whose_creation_was_interrupted_is_made_again(cli, folder):
    from sqlalchemy import Engine, event

    def interrupt(connection, cursor, statement, *_):
        if "CREATE TABLE latest_metrics" in statement:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            store()
    finally:
        event.remove(Engine, "after_cursor_execute", interrupt)
    (job,) = jobs_of(cli, "run", *ONE)
    assert store().get_run(job["mlflow_run_id"]).info.status == "FINISHED"


def test_a_database_that_holds_anything_is_never_emptied(cli, folder):
    with closing(sqlite3.connect("mlflow.db", isolation_level=None)) as other:
        other.executescript("CREATE TABLE experiments (a); CREATE TABLE notes AS SELECT 'mine'")
        cli.status("compare")
        assert other.execute("SELECT * FROM notes").fetchall() == [("mine",)]
    Path("mlflow.db").write_text("not a database" * 99)
    assert "file is not a database" in cli.fails("run", *ONE)
    assert not os.path.exists("outputs")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_of_0_1_0_can_be_renamed_or_copied(cli, folder, tmp_path, move):
    old, new = tmp_path / "old name", tmp_path / "new name"
    old.mkdir()
    client = MlflowClient(f"sqlite:///{blank_store(old)}")
    experiment = client.create_experiment("ncdx", (old / "mlartifacts").as_uri())
    sweep = client.create_run(experiment, tags={"ncdx.kind": "sweep"}).info.run_id
    for job in sorted((ROOT / "tests/fixtures/results-1").iterdir()):
        tags = {"ncdx.kind": "job", "mlflow.parentRunId": sweep}
        client.log_artifacts(client.create_run(experiment, tags=tags).info.run_id, str(job))
    move(old, new)
    before = sorted(old.rglob("*"))
    os.chdir(new)
    found = [(job["name"], round(job["error_rate"] * 36)) for job in jobs_of(cli, "compare")]
    assert found == FORMAT_1_MISTAKES
    (job,) = jobs_of(cli, "run", *ONE, f"dataset.path={folder}")
    assert (new / "mlartifacts" / job["mlflow_run_id"] / "artifacts/result.json").exists()
    assert sorted(old.rglob("*")) == before


def test_a_deleted_experiment_stays_deleted_and_does_not_block_its_name(cli, project):
    (old,) = jobs_of(cli, "run", *ONE)
    store().delete_experiment("1")
    (new,) = jobs_of(cli, "run", *ONE)
    assert "'ncdx' was deleted, so this run is in 'ncdx (2)'" in cli.err
    stages = [store().get_run(job["mlflow_run_id"]).info.lifecycle_stage for job in (old, new)]
    assert stages == ["deleted", "active"]
    assert store().get_experiment("1").lifecycle_stage == "deleted"


def test_a_run_is_found_among_more_than_a_thousand_experiments(cli, project):
    (job,) = jobs_of(cli, "run", *ONE)
    with closing(sqlite3.connect("mlflow.db")) as file, file:
        columns = "name, artifact_location, lifecycle_stage, creation_time"
        rows = [(f"newer {number}", "s3://none", "active", 2**50) for number in range(1100)]
        file.executemany(f"INSERT INTO experiments ({columns}) VALUES (?, ?, ?, ?)", rows)
    assert jobs_of(cli, "compare", job["mlflow_run_id"][:9])[0]["metrics"] == job["metrics"]


def test_a_sqlite_uri_with_a_query(cli, project, monkeypatch):
    os.rename("mlflow.db", "runs.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///runs.db?timeout=30")
    (job,) = jobs_of(cli, "run", *ONE)
    assert jobs_of(cli, "compare", job["mlflow_run_id"])[0]["metrics"] == job["metrics"]
    assert not [name for name in os.listdir() if "?" in name]
    assert database("sqlite+pysqlite:///file:/a/b%3F.db?mode=rw&uri=true") == Path("/a/b?.db")


def test_results_of_format_1_still_open(cli):
    """The fixture is a sweep on synthetic stripes. Never regenerate it."""
    document = json.loads(
        cli("compare", Path(__file__).parents[1] / "fixtures/results-1", "--json")
    )
    assert [
        (job["name"], round(job["error_rate"] * 36)) for job in document["jobs"]
    ] == FORMAT_1_MISTAKES
    assert len(document["comparisons"]) == 1


@pytest.mark.slow
def test_four_sweeps_started_at_once_land_in_one_store(folder, tmp_path):
    here = tmp_path / "50% of what?"
    here.mkdir()
    command = [NCDX, "run", *SWEEP, f"dataset.path={folder}"]
    processes = [subprocess.Popen(command, cwd=here, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    client = MlflowClient(
        f"sqlite:///{str(here).replace('%', '%25').replace('?', '%3F')}/mlflow.db"
    )
    runs = client.search_runs([client.get_experiment_by_name("ncdx").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 12


@pytest.mark.slow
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
        client, job = MlflowClient(uri), json.loads(done.stdout)["jobs"][0]
        assert "predictions.csv" in artifacts(client, job["mlflow_run_id"])
        sweep = client.get_run(job["mlflow_run_id"]).data.tags["mlflow.parentRunId"]
        assert f"MLflow: {uri}/#/experiments/1/runs/{sweep}?" in done.stderr
        shutil.rmtree("outputs")
        assert run_process("report", MLFLOW_TRACKING_URI=uri).returncode == 0
        served = requests.get(f"{uri}/get-artifact", {"run_uuid": sweep, "path": "report.html"})
        assert served.content == Path("report.html").read_bytes()
        assert job["name"] in served.text
        Path("plugin.py").write_text(PLUGIN)
        keys = *SWEEP, "classifier=cutter,knn", "--plugin", "plugin.py", "--json"
        cut = run_process("run", *keys, MLFLOW_TRACKING_URI=uri, SERVER=str(server.pid))
    assert cut.returncode == 1
    assert "the results are in" in cut.stderr
    jobs = json.loads(cut.stdout)["jobs"]
    assert [Path(job["predictions"]).exists() for job in jobs] == [True] * 3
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
