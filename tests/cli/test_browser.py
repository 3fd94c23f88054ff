import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import NCDX, free_port, save_images, serving, stripes, wait_for

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)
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


def test_the_report_opens_on_its_own(cli, jobs, page):
    cli("report")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(Path("report.html").resolve().as_uri())
    for job in jobs:
        expect(page.locator("#ranking tr", has_text=job["name"])).to_contain_text(
            f"{job['error_rate']:.4f}"
        )
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 6
    assert min(widths) > 0
    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    page.screenshot(path="report.png", full_page=True)
