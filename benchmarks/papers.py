"""The experiments of the two papers, on public data."""

import json

from .common import BY_OBJECT, NCDX, main, measure, run, show

PRESETS = [f"experiment=lan_harvey_{name}" for name in ("simple", "complex", "ground_truth")]


def lan_harvey(data):
    everything = f"dataset.path={data.folder / 'eth80'}", "compressor=ppm", *BY_OBJECT
    few_views = data.eth80_manifest("-090-(045|135)")  # few enough for PPMd
    sets = {
        "scenes": [],
        "ETH-80, 160": [f"dataset.path={few_views}", *BY_OBJECT],
        "ETH-80, 1,680": [*everything, f"dataset.masks={data.folder / 'eth80-masks'}"],
    }
    for preset in PRESETS:
        errors, tests, times = {}, {}, ["(seconds)"]
        for title, keys in sets.items():
            elapsed, _, out = measure(NCDX, "run", preset, *keys, "--json")
            document = json.loads(out)
            times.append(f"{elapsed:.0f}")
            for job in document["jobs"]:
                errors.setdefault(job["name"], {})[title] = f"{100 * job['error_rate']:.1f}"
            for test in document["comparisons"]:
                if _is_a_claim(test["a"], test["b"]):
                    tests.setdefault((test["a"], test["b"]), {})[title] = f"{test['p_value']:.2g}"
        rows = [[name, *(each.get(title, "") for title in sets)] for name, each in errors.items()]
        show(f"{preset}: error, %", ["job", *sets], [*rows, times])
        rows = [[*pair, *(each.get(title, "") for title in sets)] for pair, each in tests.items()]
        show(f"{preset}: McNemar's p", ["a", "b", *sets], rows)


def _is_a_claim(a, b):
    """Raw against sieve, whole against substring, or nearest neighbours against histograms."""
    differing = set(a.split()) ^ set(b.split())
    against_histograms = {"knn", "histogram"} <= differing and not any("=" in w for w in differing)
    return against_histograms or differing in ({"column", "sieve"}, {"substring=true"})


def backgrounds(data):
    """Fig. 12: train on simple backgrounds, and test on complex ones."""
    jobs = run(PRESETS[2], "cv=holdout", "dataset.count=208")["jobs"]
    rows = [[job["name"], f"{100 * job['error_rate']:.1f}"] for job in jobs]
    show("Simple to complex backgrounds: error, %", ["job", "scenes"], rows)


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
    main(__doc__, {section.__name__: section for section in (lan_harvey, backgrounds, mortensen)})
