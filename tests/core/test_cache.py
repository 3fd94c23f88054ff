import os
import re
import signal
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ncdx
from ncdx.engines.cache import Cache, default_folder
from ncdx.engines.dask import Dask
from tests.helpers import NCDX, run_process, save_images, stripes, wait_for

PLUGIN = """
import os, time, zlib
from dataclasses import dataclass
import ncdx

@dataclass(frozen=True)
class Slow(ncdx.Compressor):
    name = "slow"

    def size(self, signal):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        with open(os.environ.get("CALLS", os.devnull), "a") as calls:
            calls.write(".")
        return len(zlib.compress(signal.tobytes())) + 0

@ncdx.hookimpl
def ncdx_compressors():
    return [Slow]
"""


def computed(cli, *keys):
    return [job["metrics"]["computed_pairs"] for job in cli.run(*keys)["jobs"]]


def entries():
    return Cache(default_folder(), 0).usage()[0]


def test_a_sweep_over_classifiers_and_folds_computes_one_matrix(cli, folder):
    first, *others = computed(
        cli, f"dataset.path={folder}", "classifier=knn,svm", "classifier.k=1,3", "cv.folds=3,4"
    )
    assert first > 0
    assert others == [0] * 5


@pytest.mark.parametrize("compressor", ["ppm2d", "zlib"])
def test_new_items_cost_only_their_rows(cli, folder, compressor):
    keys = f"dataset.path={folder}", f"compressor={compressor}"
    computed(cli, *keys)
    save_images(folder, stripes(1, seed=9)[0], ["class1"] * 3, ["a", "b", "c"])
    assert 36 * 3 < computed(cli, *keys)[0] <= 39 * 3
    assert computed(cli, *keys, "cv=holdout", "cv.train_per_class=5") == [0]
    assert cli("matrix", folder, keys[1]) == cli("matrix", folder, keys[1], "cache.enabled=false")


def test_holdout_computes_only_the_rows_that_knn_tests_and_calibrates_on(cli, tmp_path):
    save_images(tmp_path / "many", *stripes(80, side=8))
    pairs = computed(cli, "dataset.path=many", "cv=holdout", "cv.train_per_class=60")
    assert pairs == [(60 + 50) * 180]


def test_the_two_orders_are_kept_apart(tmp_path):
    images, options = stripes(3)[0], {"compressor": "bzip2", "order": "forward"}
    expected = ncdx.pairwise_distances(images, **options)
    assert not np.array_equal(expected, expected.T)
    for rows, columns in [np.s_[:4, 4:], np.s_[4:, :4], np.s_[:, :]]:
        found = ncdx.pairwise_distances(images[rows], images[columns], cache=tmp_path, **options)
        assert np.array_equal(found, expected[rows, columns])
    for order in (images, images[::-1], images):
        found = ncdx.pairwise_distances(order, cache=tmp_path, **options)
    assert np.array_equal(found, expected)


def test_slow_representations_are_reused(tmp_path, monkeypatch):
    photos = ncdx.create("dataset", "photos").load().items[:5]
    expected = ncdx.pairwise_distances(photos, tree="sieve", cache=tmp_path)
    monkeypatch.setattr(type(ncdx.create("tree", "sieve")), "build", None)
    assert np.array_equal(ncdx.pairwise_distances(photos, tree="sieve", cache=tmp_path), expected)


@pytest.mark.parametrize("damage", ["body", "head", "file", "pages"])
def test_damage_is_recomputed(cli, folder, damage):
    expected, path = cli("matrix", folder), default_folder() / "cache.sqlite"
    database = sqlite3.connect(path, isolation_level=None)
    if damage in ("body", "head"):
        for row, blob in database.execute(f"SELECT rowid, {damage} FROM entries").fetchall():
            database.execute(
                f"UPDATE entries SET {damage} = ? WHERE rowid = ?",
                (blob[:-300] + b"1" * 9 + blob[-291:], row),
            )
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    database.close()
    if damage in ("file", "pages"):
        with path.open("r+b") as file:
            file.seek(0 if damage == "file" else 4096)
            file.write(b"\xff" * 20_000)
    assert run_process("matrix", folder).stdout == expected


def test_the_cap_drops_the_oldest(tmp_path):
    cache = Cache(tmp_path, max_bytes=100_000)
    for number in range(40):
        cache.put("family", str(number), [np.full(1000, number)])
        assert cache.usage()[1] <= 100_000
    assert cache.get("family", "0") is None
    assert cache.get("family", "39")[0][0] == 39


def test_a_full_disk_is_a_clear_error(tmp_path):
    cache = Cache(tmp_path, 10**9)
    cache._connection().execute("PRAGMA max_page_count = 10")
    with pytest.raises(ncdx.NcdxError, match=r"cache\.sqlite: database or disk is full"):
        cache.put("family", "key", [np.zeros(100_000)])


def test_show_and_clear(cli, folder):
    cli("matrix", folder)
    assert int(re.search(r"(\d+) entries", cli("cache"))[1]) > 0
    assert ": 0 entries" in cli("cache", "clear")


def test_changed_plugin_code_never_gets_old_sizes(folder):
    arguments = "matrix", folder, "compressor=slow", "--plugin", "slow.py"
    Path("slow.py").write_text(PLUGIN)
    before = run_process(*arguments).stdout
    Path("slow.py").write_text(PLUGIN.replace("+ 0", "+ 9"))
    assert (
        before
        != run_process(*arguments).stdout
        == run_process(*arguments, "cache.enabled=false").stdout
        != ""
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_from_where_it_was(folder, stop):
    Path("slow.py").write_text(PLUGIN)
    arguments = ["matrix", str(folder), "compressor=slow", "--plugin", "slow.py"]
    expected = run_process(*arguments, "cache.enabled=false", CALLS="all").stdout
    process = subprocess.Popen(
        [NCDX, *arguments],
        env=os.environ | {"PAUSE": "0.01"},
        stderr=subprocess.PIPE,
        text=True,
        # A suite that runs in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: entries() >= 4)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert run_process(*arguments, CALLS="rest").stdout == expected
    assert 0 < os.path.getsize("rest") < os.path.getsize("all")


def test_two_runs_share_a_cache(cli, folder):
    arguments = ["matrix", str(folder), "compressor=bzip2"]
    processes = [
        subprocess.Popen([NCDX, *arguments], stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    assert {process.communicate()[0] for process in processes} == {
        cli(*arguments, "cache.enabled=false")
    }


def test_a_dask_cluster_survives_losing_a_worker(tmp_path):
    import time
    import zlib

    import distributed

    def dies_once(data):
        time.sleep(0.001)
        with open(tmp_path / "calls", "a") as calls:
            calls.write(".")
            if calls.tell() > 400 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return zlib.compress(data)

    images = stripes()[0]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        engine = Dask(address=cluster.scheduler_address)
        found = ncdx.pairwise_distances(images, compressor=dies_once, engine=engine)
        assert np.array_equal(
            ncdx.pairwise_distances(images, engine=engine), ncdx.pairwise_distances(images)
        )
    assert (tmp_path / "died").exists()
    assert np.array_equal(found, ncdx.pairwise_distances(images, compressor=zlib.compress))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["experiment=best", "compressor=zlib"])
def test_landmarks_give_the_same_on_dask(cli, folder, method):
    keys = f"dataset.path={folder}", method, "classifier=svm", "classifier.landmarks=9"
    here, there = (
        cli.job(*keys, "cv.folds=2", "cache.enabled=false", *engine)["metrics"]
        for engine in ([], ["engine=dask", "engine.workers=2"])
    )
    assert here["landmarks"] == there["landmarks"] == 9
    assert here["log_loss"] == pytest.approx(there["log_loss"])
