import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from ncdx.sweep.tracking.location import environment
from tests.helpers import NCDX, free_port, read_csv, save_images, serving, stripes, wait_for

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"),
]
# The table's names and its values are separate grids.
VALUES_BESIDE = """name => {
    const box = element => element.getBoundingClientRect();
    const links = [...document.querySelectorAll("a")];
    const label = box(links.find(each => each.innerText.trim() === name));
    const middle = label.top + label.height / 2;
    return [...document.querySelectorAll("[role=row] > *")]
        .filter(cell => box(cell).left > label.right)
        .filter(cell => box(cell).top < middle && middle < box(cell).bottom)
        .map(cell => cell.innerText.trim());
}"""
OVERFLOWING_TEXT = """() => [...document.querySelectorAll(".gallery p, .legend li, .rows > div")]
    .filter(each => each.checkVisibility() && each.scrollWidth > each.clientWidth + 12)
    .map(each => each.innerText)"""
INTERRUPTER = """
from dataclasses import dataclass
import ncdx

@dataclass(frozen=True)
class Interrupter(ncdx.Compressor):
    name = "interrupter"

    def size(self, signal):
        raise KeyboardInterrupt

@ncdx.hookimpl
def ncdx_compressors():
    return [Interrupter]
"""
OFFLINE = "output.mlflow=false"
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        # The browser resolves no name, so it can reach nothing but the test's own server.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])
        yield browser.new_page(viewport={"width": 1400, "height": 1000})
        browser.close()


@pytest.fixture
def jobs(cli, tmp_path):
    save_images(tmp_path / "data", *stripes(noise=110))
    return json.loads(cli("run", "dataset.path=data", "compressor=ppm2d,zlib", "--json"))["jobs"]


def test_the_ui_compares_two_runs(cli, jobs, page):
    link, port = cli.err.split()[-1], free_port()
    with serving([NCDX, "ui", "--port", str(port)], port):
        page.goto(link.replace(":5000/", f":{port}/"))
        for job in jobs:
            expect(page.get_by_text(job["name"]).first).to_be_visible()
        page.screenshot(path="sweep.png")
        ids = json.dumps([job["mlflow_run_id"] for job in jobs], separators=(",", ":"))
        page.goto(
            f'http://127.0.0.1:{port}/#/compare-runs?runs={ids}&experiments=["1"]&workflowType=machine_learning'
        )
        page.get_by_role("link", name="error_rate", exact=True).scroll_into_view_if_needed()
        expected = [f"{round(job['error_rate'], 3):g}" for job in jobs]
        wait_for(lambda: page.evaluate(VALUES_BESIDE, "error_rate") == expected, seconds=30)
        page.screenshot(path="compare.png")


def opened(page, file="report.html"):
    """Unfolded, after checking that it loads nothing else and fits a desktop and a phone."""
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(Path(file).resolve().as_uri())
    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(OVERFLOWING_TEXT) == []
    return page


def cells(table):
    return table.evaluate("table => [...table.rows].map(r => [...r.cells].map(c => c.innerText))")


def test_the_report_of_forty_classes_counts_and_names_every_mistake(cli, page, tmp_path):
    images, labels = stripes(3, 40, side=16)
    labels = [label.replace("class1", "写真").replace("class2", "<img src=x>") for label in labels]
    names = [f"IMG_20240312_101502_at_the_far_end_of_the_garden_{at}" for at in range(120)]
    save_images(tmp_path / "faces", images, labels, names)
    (job,) = json.loads(cli("run", "dataset.path=faces", "cv=loo", OFFLINE, "--json"))["jobs"]
    rows = read_csv(job["predictions"])
    wrong = [row for row in rows if row["label"] != row["predicted"]]
    cli("report")
    opened(page)
    expect(page.locator("h1")).to_have_text("Classification on faces")
    expect(page.locator("#facts")).to_contain_text(
        re.compile(r"120 items in 40 classes.*cv=loo.*Date\s*\d+ \w+ 2\d{3}.*1 done", re.S)
    )
    expect(page.locator("#ranking")).to_contain_text(f"{job['error_rate']:.4f}")
    header, *matrix = cells(page.locator("[data-name=confusion] table"))
    counts = np.array([[int(cell or 0) for cell in row[1:]] for row in matrix])
    assert (set(header[1:]), counts.sum() - counts.trace()) == (set(labels), len(wrong))
    listed = page.locator("details.job table.plain").inner_text()
    assert len(wrong) > 12
    assert all(row["item"] in listed for row in wrong)
    assert page.locator(".gallery > div").count() == min(100, len(wrong))
    assert (
        page.locator(".gallery svg").first.screenshot()
        != page.locator(".gallery svg").nth(2).screenshot()
    )
    assert page.locator("img").count() == 0


def test_the_report_of_two_sweeps_says_whence_and_keeps_each_jobs_colour(cli, page, tmp_path):
    save_images(tmp_path / "data", *stripes(noise=110))
    keys = "dataset.path=data", "compressor=ppm", OFFLINE
    cli("run", *keys, "classifier.k=range(1,29)", "output.dir=one")
    cli("run", *keys, "classifier.k=1,5", "preprocess.steps=[],[equalize]", "output.dir=two")
    cli("report", "one", "two")
    header, *ranking = cells(opened(page).locator("#ranking"))
    origins = {row[0]: row[header.index("sweep")] for row in ranking}
    assert len(origins) == 30
    first, second = origins["ppm row knn steps=[] k=9"], origins["ppm row knn steps=[equalize] k=5"]
    assert first == next(Path("one").iterdir()).name
    # If both sweeps began within one second, the second's name gets a number.
    assert second.removesuffix(" (2)") == next(Path("two").iterdir()).name
    assert first != second
    expect(page.locator("#findings")).to_contain_text(re.compile("error rate"))
    by_time, by_k = (
        page.locator(f"[data-name={name}] .legend li").evaluate_all(
            "all => Object.fromEntries(all.map(a => [a.innerText, a.firstChild.style.cssText]))"
        )
        for name in ("error_against_time", "error_by_k")
    )
    assert len(by_k) == 2  # one line for all the values of k
    assert all(by_time[label.partition(",")[0]] == colour for label, colour in by_k.items())
    assert len(set(by_time.values())) == 30


def test_the_report_of_several_datasets_has_the_table_the_curves_and_the_diagram(cli, page):
    for seed, name in enumerate("abc"):
        save_images(Path(name), *stripes(10, noise=90, side=16, seed=seed))
    keys = "dataset.path=a,b,c", "metric=ncd,pixels,hog", "cv=shots", "cv.shots=1,2,3,5"
    cli("run", *keys, "cv.repeats=5", OFFLINE)
    header, *rows = cells(opened(page, *Path("outputs").glob("*/report.html")).locator("#datasets"))
    assert (header, len(rows)) == (["protocol", "method", "a", "b", "c"], 12)
    assert all(re.fullmatch(r"[\d.]+ ± [\d.]+", cell) for row in rows for cell in row[2:])
    expect(page.locator("#findings")).to_contain_text("Over 3 datasets")
    expect(page.locator("[data-name^=learning_curve] path.line")).to_have_count(9)
    expect(page.locator("[data-name=critical_difference]")).to_contain_text("hog knn")
    expect(page.locator("[data-name^=ranking]")).to_have_count(12)


def test_the_report_of_a_stopped_sweep_says_so_and_lists_what_is_missing(cli, page, folder):
    Path("plugin.py").write_text(INTERRUPTER)
    keys = "dataset.path=data", "compressor=ppm,interrupter,zlib", "classifier.k=1,99", OFFLINE
    assert cli.status("run", *keys, "engine.workers=1", "--plugin", "plugin.py") == 130
    cli("report")
    expect(opened(page).locator(".warning")).to_contain_text("incomplete")
    missing = {row[0]: row[1] for row in cells(page.locator("#not_done"))[1:]}
    assert (missing["zlib row knn k=1"], len(missing)) == ("stopped", 5)
    assert "skipped" in missing.values()


def test_a_remote_server_has_the_link_the_artifacts_and_the_report(cli, page, folder, monkeypatch):
    port = free_port()
    store = "--backend-store-uri", "sqlite:///remote.db", "--port", str(port), "--workers", "1"
    with serving([sys.executable, "-m", "mlflow", "server", *store], port, environment()):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        cli("run", "dataset.path=data", "compressor=ppm2d,zlib")
        link = cli.err.split()[-1]
        shutil.rmtree("outputs")
        cli("report")
        page.goto(link)
        expect(page.get_by_text("has the lowest error rate").first).to_be_visible()
        page.get_by_role("tab", name="Artifacts").click()
        expect(page.get_by_text("ranking.csv").first).to_be_visible()
        page.get_by_text("report.html").first.click()
        expect(page.frame_locator("iframe").locator("#ranking")).to_contain_text("zlib row knn")
        page.screenshot(path="artifact.png")
    expect(opened(page).locator("[data-name=mistakes] svg").first).to_be_visible()
