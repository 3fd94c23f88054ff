"""What a sweep's summary, `compare` and `report` say. How the page looks is in test_browser.py."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix, precision_recall_curve
from statsmodels.stats.multitest import multipletests

from ncdx.reporting import canvas
from ncdx.reporting.merging import remarks
from ncdx.reporting.results import Result
from ncdx.studies.summarise import summarise
from ncdx.tables import Table
from tests.helpers import QUIET, ROOT, read_csv, save_images, stripes

FIXTURES = ROOT / "tests/fixtures"
WITH_FIGURES = "output.mlflow=false", "--json"


@pytest.fixture
def datasets(tmp_path):
    """Three on which every method makes mistakes."""
    for seed, name in enumerate("abc"):
        save_images(tmp_path / name, *stripes(10, noise=90 + 20 * seed, side=12, seed=seed))


def folder_of(document):
    return Path(document["jobs"][0]["folder"]).parent


def summary_of(document):
    return summarise([Result.load(Path(job["folder"])) for job in document["jobs"]])


def named(parts, name):
    (part,) = (each for each in parts if each.name == name)
    return part


def compiled(table):
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\input{{{table}}}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_holms_adjustment_is_in_the_json_the_table_the_figure_and_the_headline(cli, datasets):
    document = cli.run("dataset.path=a", "compressor=ppm2d,ppm,zlib,bzip2")
    plain = [test["p_value"] for test in document["comparisons"]]
    expected = multipletests(plain, method="holm")[1]
    assert expected != pytest.approx(plain)
    assert [test["p_holm"] for test in document["comparisons"]] == pytest.approx(expected)
    exported = read_csv(folder_of(document) / "mcnemar.csv")
    assert [float(row["p_holm"]) for row in exported] == pytest.approx(expected)
    summary = summary_of(document)
    table, grid = named(summary.tables, "mcnemar"), named(summary.figures, "p_values")
    shown = [float(row[table.header.index("p (Holm)")]) for row in table.rows]
    assert shown == pytest.approx(expected, rel=0.01)
    assert np.count_nonzero(grid.shades) == 2 * np.sum(expected < 0.05)
    best, second = (
        job["name"] for job in sorted(document["jobs"], key=lambda j: j["error_rate"])[:2]
    )
    (lead,) = (each for each in document["comparisons"] if {each["a"], each["b"]} == {best, second})
    assert summary.headlines[0].startswith(f"{best} has the lowest error rate")
    assert f"p: {lead['p_holm']:.3g})" in summary.headlines[0]
    assert ("not significant" in summary.headlines[0]) == (lead["p_holm"] >= 0.05)


@pytest.mark.parametrize("classifier", ["knn", "svm", "mdl"])
def test_confusions_have_labels_as_rows_and_name_every_mistake(cli, datasets, classifier):
    keys = "dataset.path=c", "compressor=ppm", f"classifier={classifier}", "cv.folds=3"
    document = json.loads(cli("run", *keys, *WITH_FIGURES))
    (job,), summary = document["jobs"], summary_of(document)
    rows = read_csv(job["predictions"])
    expected = confusion_matrix([row["label"] for row in rows], [row["predicted"] for row in rows])
    assert not np.array_equal(expected, expected.T)
    stored = read_csv(Path(job["folder"], "confusion.csv"))
    assert [[int(count) for count in list(row.values())[1:]] for row in stored] == expected.tolist()
    parts = summary.job_figures(summary.results[0])
    cells = named(parts, "confusion").cells
    assert [[int(cell or 0) for cell in row] for row in cells] == expected.tolist()
    wrong = {(r["label"], r["predicted"], r["item"]) for r in rows if r["label"] != r["predicted"]}
    listed = named(parts, "confusions").rows
    assert {(a, b, item) for a, b, _, items in listed for item in items.split(", ")} == wrong
    captions = [(*item.caption, *beside.caption) for item, beside in named(parts, "mistakes").sets]
    assert {(item, taken, nearest.partition("/")[0]) for _, item, taken, nearest in captions} == {
        (item, f"taken for {predicted}", predicted) for _, predicted, item in wrong
    }


def test_seeds_are_pooled_and_datasets_are_ranked_apart(cli, datasets):
    document = cli.run(
        "dataset.path=a,b,c", "compressor=ppm2d,ppm,zlib", "seed=0,1,2", "cv.folds=3"
    )
    errors = np.reshape([job["error_rate"] for job in document["jobs"]], (3, 3, 3))
    table = named(summary_of(document).tables, "datasets")
    assert table.header == ["method", "a", "b", "c"]
    assert [row[1:] for row in table.rows] == [
        [f"{100 * each.mean():.1f} ± {100 * each.std(ddof=1):.1f}" for each in method]
        for method in errors.swapaxes(0, 1)
    ]
    assert Counter(test["dataset"] for test in document["comparisons"]) == dict.fromkeys("abc", 3)
    for dataset in "abc":
        own = [test for test in document["comparisons"] if test["dataset"] == dataset]
        adjusted = multipletests([test["p_value"] for test in own], method="holm")[1]
        assert [test["p_holm"] for test in own] == pytest.approx(adjusted)
    ranks = stats.rankdata(errors.mean(axis=2).round(12), axis=1).mean(axis=0)
    assert {row["method"]: row["mean_rank"] for row in document["ranks"]} == pytest.approx(
        dict(zip(["ppm2d knn", "ppm row knn", "zlib row knn"], ranks, strict=True))
    )
    assert "3 datasets are too few" in cli.err
    cli("compare", folder_of(document), "--out", "table.csv")
    assert float(read_csv("table.csv")[0]["error_rate"]) == pytest.approx(errors[0, 0].mean())
    wanted = {"dataset", "compressor", "cv.folds", "error_rate_low", "error_rate_high"}
    assert wanted <= read_csv("table.ranking.csv")[0].keys()
    assert [row["seed"] for row in read_csv("table.jobs.csv")] == ["0", "1", "2"] * 9


def test_one_command_gives_a_papers_table_curves_and_diagram(cli, datasets):
    keys = "dataset.path=a,b,c", "metric=ncd,pixels", "cv=shots", "cv.shots=1,2,9,10"
    document = cli.run(*keys, "cv.test_per_class=4", "cv.repeats=3")
    jobs = {job["name"]: job for job in document["jobs"]}
    assert "a: cv.shots is 9" in jobs["pixels knn a shots=9"]["reason"]
    summary = summary_of(document)
    curve = named(named(summary.figures, "learning_curve.b").series, "pixels knn")
    metrics = [jobs[f"pixels knn b shots={shots}"]["metrics"] for shots in (1, 2)]
    assert (curve.x, list(curve.y)) == ([1, 2], [each["error_rate"] for each in metrics])
    assert curve.band[1] - curve.y == pytest.approx([each["error_rate_std"] for each in metrics])
    assert set(named(summary.figures, "critical_difference").ranks) == {"ppm2d knn", "pixels knn"}
    assert (folder_of(document) / "datasets.tex").read_text().count(r"$\pm$") == 12


def test_jobs_that_were_tested_on_different_items_are_never_ranked_together(cli, datasets):
    keys = "cv=holdout", "cv.train_per_class=1,3", "cv.test_per_class=5", "compressor=ppm,zlib"
    document = cli.run("dataset.path=a", *keys)
    assert "ranked apart; cv=shots keeps the test items fixed" in cli.err
    assert [test["cv.train_per_class"] for test in document["comparisons"]] == [1, 3]
    summary = summary_of(document)
    assert [row[0] for row in named(summary.tables, "ranking").rows] == [
        f"a, train_per_class={count}" for count in (1, 1, 3, 3)
    ]
    assert not [each for each in summary.figures if each.name.startswith("learning_curve")]


def test_retrieval_has_a_paired_test_and_a_precision_recall_curve(cli, datasets):
    document = cli.run("study=retrieval", "dataset.path=a", "metric=ncd,pixels")
    first, second = document["jobs"]
    assert document["comparisons"][0]["difference"] == pytest.approx(first["map"] - second["map"])
    with np.load(Path(second["folder"], "distances.npz")) as stored:
        matrix, labels = stored["distances"], np.array([name[:6] for name in stored["rows"]])
    expected = []
    for at, row in enumerate(matrix):
        relevant, scores = np.delete(labels == labels[at], at), -np.delete(row, at)
        precision, recall = (each[:-1] for each in precision_recall_curve(relevant, scores)[:2])
        expected.append([precision[recall >= tenth / 10].max() for tenth in range(11)])
    curve = named(named(summary_of(document).figures, "precision_recall").series, second["name"])
    assert curve.y == pytest.approx(np.mean(expected, axis=0))


def test_each_dataset_keeps_its_own_anova(cli, datasets):
    keys = "study=invariance", "study.transforms=[rot90]", "linearizer=row,column", "seed=0,1"
    document = cli.run(*keys, "dataset.path=a,b")
    assert [(test["dataset"], len(test["jobs"])) for test in document["anova"]] == [
        ("a", 2),
        ("b", 2),
    ]
    assert {"anova.a.csv", "anova.b.csv"} <= {file.name for file in folder_of(document).iterdir()}
    assert {"anova_f/rot90 a", "anova_f/rot90 b"} <= summary_of(document).metrics.keys()


def test_the_effects_of_an_uneven_sweep_include_its_tree(cli, datasets):
    document = cli.run("dataset.path=a", "compressor=ppm2d,ppm", "tree=none,maxtree")
    unscanned, row, tree = (job["error_rate"] for job in document["jobs"] if job["status"] == "ok")
    effects = {each["key"]: each for each in read_csv(folder_of(document) / "effects.csv")}
    assert {key: float(each["mean"]) for key, each in effects.items()} == pytest.approx(
        {"compressor": row - unscanned, "tree": tree - row}
    )


def test_two_sweeps_say_what_differs_and_share_a_job_once(cli, datasets):
    first = cli.run("dataset.path=a", "compressor=ppm,zlib", "output.dir=one")
    keys = "compressor=ppm", "preprocess.steps=[],[equalize]", "classifier.k=1,5"
    cli.run(f"dataset.path={Path('a').resolve()}", *keys, "output.dir=two")
    document = json.loads(cli("compare", "one", "two", "--json", "--out", "both.csv"))
    assert [job["name"] for job in document["jobs"]] == [
        f"{compressor} row knn steps={steps} k={k}"
        for compressor, steps, k in [
            ("ppm", "[]", 1),
            ("zlib", "[]", 1),
            ("ppm", "[]", 5),
            *product(["ppm"], ["[equalize]"], [1, 5]),
        ]
    ]
    assert len(document["comparisons"]) == 10
    assert len({row["sweep"] for row in read_csv("both.csv")}) == 2
    assert "shown once" in cli.err
    assert "different" not in cli.err
    file = Path(first["jobs"][0]["folder"], "result.json")
    stored = json.loads(file.read_text())
    stored["versions"] |= {"numpy": "1.0", "compressor.ppm": "edited"}
    file.write_text(json.dumps(stored))
    cli("compare", "one", "two")
    assert f"different libraries: numpy 1.0 and {np.__version__}" in cli.err
    assert "different code for compressor.ppm\n" in cli.err


def test_runs_with_nothing_in_common_are_refused(cli, datasets):
    for name, keys in {"one": "a", "folds": "a seed=1 compressor=zlib", "items": "b"}.items():
        cli.run(*f"dataset.path={keys}".split(), f"output.dir={name}")
    assert "their folds differ" in cli.fails("compare", "one", "folds")
    assert "their items differ" in cli.fails("compare", "one", "items")


def test_a_notice_names_the_jobs_that_it_is_about(cli, tmp_path):
    images, labels = stripes(20, 2)
    cued = [image // 2 + 90 * (at % 2) for at, image in enumerate(images)]
    save_images(tmp_path / "cued", [image.astype(np.uint8) for image in cued], labels)
    cli.run("dataset.path=cued", "preprocess.steps=[],[equalize]")
    assert "note: ppm2d knn: mean intensity alone" in cli.err


def test_a_time_says_whether_it_came_from_the_cache(cli, datasets):
    cold, warm = (cli("run", "dataset.path=a", "fit_on=train", *QUIET) for _ in range(2))
    assert ("(cached)" in cold, "(cached)" in warm) == (False, True)


def test_only_a_plain_run_on_ones_own_images_mentions_the_best_preset(cli, datasets):
    cli.run("dataset.path=a")
    assert cli.err.count("experiment=best") == 1
    for keys in (
        "dataset.path=a compressor=zlib",
        "dataset.path=a classifier=mdl",
        "dataset.tiles=10 dataset.side=8",
    ):
        cli.run(*keys.split())
        assert "experiment=best" not in cli.err


def test_a_run_writes_its_report_without_matplotlib(datasets):
    code = (
        "import sys; from ncdx.cli import main;"
        "main(['run', 'dataset.path=a', 'compressor=zlib,bzip2', 'output.mlflow=false']);"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
    (page,) = Path("outputs").rglob("report.html")
    assert page.read_text().count('data-name="mistakes"') == 2


def test_a_papers_format_writes_the_main_figures(cli, datasets):
    keys = "dataset.path=a,b", "metric=ncd,pixels", "cv=shots", "cv.shots=1,2", "cv.repeats=2"
    cli("run", *keys, "output.mlflow=false", "output.figures=svg")
    assert {file.stem for file in Path("outputs").glob("*/*.svg")} == {
        "learning_curve.a",
        "learning_curve.b",
        "critical_difference",
    }
    assert len(list(Path("outputs").rglob("confusion.svg"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("extension", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_are_drawn_later_without_the_data(cli, tmp_path, extension, start):
    images, labels = stripes(3, noise=150, side=12)
    save_images(tmp_path / "data", images, [label.replace("class0", "猫 $x$") for label in labels])
    cli("run", "dataset.path=data", "cv=loo", "tree=maxtree", "classifier=mdl", *WITH_FIGURES)
    shutil.rmtree("data")
    cli("report", "outputs", "--figures", extension)
    files = {file.stem: file for file in Path("report.figures").rglob(f"*.{extension}")}
    assert {"confusion", "mistakes", "tree", "intensities"} <= files.keys()
    assert all(file.read_bytes().startswith(start) for file in files.values())
    assert extension == "pdf" or "猫 $x$" in files["confusion"].read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_latex_compiles_whatever_the_names():
    letters = "".join(map(chr, range(1, 0x180)))
    rows = [["[a] 50% & $x_1^2 #{}~\\", "1.0 ± 0.1"], ["* 猫 e\u0301", letters]]
    Path("table.tex").write_text(Table("t", "a\nb", ["<a|b>", "c"], rows, marked={(0, 1)}).latex())
    assert compiled("table")


def test_an_output_must_suit_its_name_and_replace_no_file_of_a_run(cli, datasets):
    job = Path(cli.job("dataset.path=a")["folder"])
    Path("link.html").symlink_to(job / "result.json")
    Path("t.jobs.csv").symlink_to(job / "result.json")
    before = {file: file.read_bytes() for file in job.iterdir()}
    for command, out, cause in [
        ("report", job / "result.json", "extension"),
        ("report", "link.html", "also an input"),
        ("compare", job / "predictions.csv", "also an input"),
        ("compare", "t.csv", "also an input"),
        ("compare", "t.html", "extension"),
    ]:
        assert cause in cli.fails(command, "outputs", "--out", out)
    assert {file: file.read_bytes() for file in job.iterdir()} == before
    assert not Path("t.csv").exists()


@pytest.mark.parametrize("fixture", ["results-1", "results-1-studies", "results-2"])
def test_stored_results_open_whole(cli, fixture):
    """The fixtures are sweeps on synthetic and built-in data. Never regenerate them."""
    stored = [
        json.loads(file.read_text()) for file in sorted(FIXTURES.glob(f"{fixture}/**/result.json"))
    ]
    jobs = json.loads(cli("compare", FIXTURES / fixture, "--json"))["jobs"]
    assert [job["metrics"] for job in jobs] == [each["metrics"] for each in stored]
    assert all(
        job["params"].items() >= each.get("params", {}).items()
        for job, each in zip(jobs, stored, strict=True)
    )
    cli("report", FIXTURES / fixture)
    assert Path("report.html").read_text().count('<details class="job"') == len(stored)


def test_results_of_format_1_give_the_answers_that_they_gave(cli):
    (test,) = json.loads(cli("compare", FIXTURES / "results-1", "--json"))["comparisons"]
    assert (test["only_a"], test["only_b"], test["p_mcnemar"]) == (0, 19, pytest.approx(2 / 2**19))
    then = json.loads((FIXTURES / "results-1-studies/answers.json").read_text())
    now = json.loads(cli("compare", FIXTURES / "results-1-studies", "--json"))
    assert now["anova"] == then["anova"]
    for old, new in zip(then["comparisons"], now["comparisons"], strict=False):
        assert old.items() <= new.items()


def test_a_result_of_format_1_is_tested_against_one_of_today(cli, tmp_path):
    save_images(tmp_path / "stripes", *stripes(noise=110))
    cli.run("dataset.path=stripes", "compressor=bzip2")
    document = json.loads(cli("compare", FIXTURES / "results-1", "outputs", "--json"))
    assert len(document["comparisons"]) == 3


def damaged(value):
    """Copies that each lack one part, or have another kind of value in its place."""
    if isinstance(value, dict | list) and value:
        for key in list(value) if isinstance(value, dict) else [0]:
            without = value.copy()
            del without[key]
            yield without
            for other in (None, "text", [], *damaged(value[key])):
                changed = value.copy()
                changed[key] = other
                yield changed


@pytest.mark.parametrize("fixture", ["results-1", "results-2"])
def test_a_damaged_result_gets_a_short_error(cli, fixture):
    shutil.copytree(FIXTURES / fixture, "run")
    files, refused = sorted(Path("run").rglob("result.json")), 0
    random = np.random.default_rng(0)
    for file in files[::2]:
        whole = file.read_text()
        copies = [json.dumps(each) for each in damaged(json.loads(whole))]
        for text in [
            "",
            whole[:200],
            "[]",
            *(copies[at] for at in random.permutation(len(copies))[:25]),
        ]:
            file.write_text(text)
            if cli.status("compare", file.parent.parent, "--json"):
                assert re.search("damaged|no finished job", cli.err), cli.err
                assert "KeyError" not in cli.err
                refused += 1
        file.write_text(whole)
    assert refused > 10


@pytest.mark.parametrize("number", ["1e999", "NaN", "-Infinity"])
def test_a_result_with_a_number_that_is_not_finite_is_named(cli, number):
    shutil.copytree(FIXTURES / "results-2", "run")
    file = min(Path("run").rglob("result.json"))
    file.write_text(re.sub(r'"seconds": [^,}]+', f'"seconds": {number}', file.read_text()))
    assert f"{file}: damaged" in cli.fails("compare", "run", "--json")


def test_jobs_that_were_skipped_for_one_reason_share_a_line(cli, datasets):
    keys = "dataset.path=a", "metric=pixels", "cv=shots", "cv.shots=1,50", "seed=0,1,2,3"
    (line,) = (each for each in cli("run", *QUIET, *keys).splitlines() if "skipped" in each)
    assert "shots=50 seed=2 and 1 more: skipped: a: cv.shots is 50" in line


def test_a_notice_of_one_study_names_its_dataset_beside_other_studies():
    def job(study, data, *notices):
        settings = {"dataset.path": (data,)}
        return Result("job", study, "ok", settings, "", data, {}, 0, notices=list(notices))

    jobs = [job("one", "a", "cue"), job("one", "b"), job("two", "a")]
    assert remarks(jobs) == ["a: cue"]


def test_invariance_never_tests_distances_of_two_scales_against_each_other(cli, datasets):
    keys = "study=invariance", "dataset.path=a", "study.transforms=[rot90]", "compressor=zlib,bzip2"
    document = cli.run(*keys, "metric=ncd,pixels", "distance.formula=ncd,cdm")
    assert len(document["jobs"]) == 5
    assert [(test["a"], test["b"]) for test in document["comparisons"]] == [
        (f"zlib row formula={formula}", f"bzip2 row formula={formula}")
        for formula in ("ncd", "cdm")
    ]


def test_a_picture_takes_any_installed_font_that_has_a_names_letters(monkeypatch):
    fonts = Path(matplotlib.get_data_path(), "fonts/ttf")
    Path("broken.ttf").write_text("no font")
    installed = ["broken.ttf", str(fonts / "cmr10.ttf"), str(fonts / "STIXGeneral.ttf")]
    monkeypatch.setattr(canvas, "findSystemFonts", lambda: installed)
    with canvas.figure(Path("names.pdf"), 2, 1) as drawing:
        drawing.suptitle("a \N{MATHEMATICAL FRAKTUR CAPITAL A}")
    assert b"STIXGeneral" in Path("names.pdf").read_bytes()
