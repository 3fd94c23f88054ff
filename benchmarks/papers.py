"""The experiments of the two papers, on public data."""

import tempfile
from pathlib import Path

from .common import BY_OBJECT, NCDX, main, measure, run, show

PRESETS = [f"experiment=lan_harvey_{name}" for name in ("simple", "complex", "ground_truth")]
# One sweep, so that all the claims get their tests from the same folds.
CLAIMS = (
    "compressor=ppmstar,ppm",
    "linearizer=column",
    "preprocess.color=false",
    "tree.bins=5000",
    "tree.substring=false,true",
    "classifier=knn,svm,histogram",
)


def presets(data):
    """As a new user runs them: no arguments, and nothing cached."""
    rows = []
    for preset in PRESETS:
        empty_cache = f"NCDX_CACHE_DIR={tempfile.mkdtemp(dir=Path.cwd())}"
        rows.append([preset, f"{measure('env', empty_cache, NCDX, 'run', preset)[0]:.0f}"])
    show("The presets", ["preset", "seconds"], rows)


def plain(data):
    scenes = _composited(data, "simple", 160)
    _report("Composited, plain", run(PRESETS[0], *scenes, "cv=group"))


def clutter(data):
    scenes = _composited(data, "complex", 200)
    _report("Composited, cluttered", run(*CLAIMS, "tree=none,sieve", *scenes, "cv=group"))


def transfer(data):
    """Fig. 12: train on plain backgrounds, and test on cluttered ones."""
    scenes = _composited(data, "both", 200)
    _report("Plain to cluttered, new objects", run(PRESETS[2], *scenes, "cv=holdout"))
    # As in the paper, the objects are the same on both sides. Their views are not.
    by_view = [key for key in scenes if key != BY_OBJECT[0]]
    _report("Plain to cluttered, new views", run(PRESETS[2], *by_view, "cv=holdout"))


def eth80(data):
    two_views = f"dataset.path={data.eth80_manifest('-090-(045|135)')}"
    _report("ETH-80 as it is", run(*CLAIMS, "tree=none,sieve", two_views, *BY_OBJECT))


def _composited(data, background, count):
    return (
        "dataset=scenes",
        f"dataset.objects={data.folder / 'eth80'}",
        f"dataset.masks={data.folder / 'eth80-masks'}",
        f"dataset.backgrounds={data.folder / 'bsds100'}",
        BY_OBJECT[0],
        "dataset.classes=[car,cup]",
        "dataset.width=247",
        "dataset.height=165",
        f"dataset.background={background}",
        f"dataset.count={count}",
    )


def _report(title, document):
    rows = [[job["name"], f"{100 * job['error_rate']:.1f}"] for job in document["jobs"]]
    show(f"{title}: error, %", ["job", "error"], rows)
    claims = [test for test in document["comparisons"] if _is_a_claim(test["a"], test["b"])]
    tests = ["p_value", "p_holm", "p_mcnemar"]
    rows = [[each["a"], each["b"], *(f"{each[test]:.2g}" for test in tests)] for each in claims]
    show(f"{title}: tests", ["a", "b", *tests], rows)


def _is_a_claim(a, b):
    """Raw against sieve, whole against substring, or NCD against histograms."""
    differing = set(a.split()) ^ set(b.split())
    same_strings = differing - {"column", "knn", "svm", "bins=50"} == {"ppmstar", "histogram"}
    return same_strings or differing in ({"column", "sieve"}, {"substring=true"})


def mortensen(data):
    keys = "experiment=mortensen", f"dataset.path={data.folder / 'bsds100'}", "preprocess.scale=0.4"
    bzip2_rows = "compressor=bzip2", "linearizer=row"
    for title, more in {
        "Pixels as bytes": [],
        "Pixels as decimal text": ["compressor=bzip2", "linearizer.decimal=true"],
        "SCPO at 35% a side": ["compressor=bzip2", "linearizer=scpo", "linearizer.scale=0.35"],
        "The least over eight symmetries": [*bzip2_rows, "distance.symmetries=true"],
    }.items():
        document = run(*keys, *more)
        jobs, f_values = document["jobs"], {}
        for test in document.get("anova", ()):
            f_values[test["transform"]] = f"{test['f']:,.0f}"
        rows = [
            [name, *(_mean(job["mean_ncd"][name]) for job in jobs), f_values.get(name, "")]
            for name in jobs[0]["mean_ncd"]
        ]
        show(title, ["transform", *(job["name"] for job in jobs), "F"], rows)


def _mean(value):
    return "" if value is None else f"{value:.3f}"


if __name__ == "__main__":
    sections = presets, plain, clutter, transfer, eth80, mortensen
    main(__doc__, {section.__name__: section for section in sections})
