import bz2
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import ncdx
from ncdx.config.composer import CONF
from tests.helpers import QUIET, read_csv, save_images, stripes

SMALL = ["dataset.count=20", "dataset.width=40", "dataset.height=30"]
FIGURES = {
    "best": (
        ["dataset.tiles=10", "dataset.side=16"],
        ["confusion", "mistakes", "nearest_neighbours"],
    ),
    "lan_harvey_simple": (
        SMALL,
        ["intensities", "compression_rates", "error_by_k", "p_values", "tree"],
    ),
    "lan_harvey_complex": ([*SMALL, "compressor=ppm"], ["ranking", "error_against_time"]),
    "lan_harvey_ground_truth": ([*SMALL, "classifier=knn"], ["subtree", "substrings"]),
    "mortensen": (["dataset.side=80"], ["mean_ncd", "anova"]),
    "robustness": (["dataset.side=40"], ["curves"]),
}


@pytest.mark.parametrize("preset", [file.stem for file in sorted((CONF / "experiment").iterdir())])
def test_each_preset_runs_and_draws_its_figures(cli, preset):
    keys, figures = FIGURES[preset]
    outputs = "output.mlflow=false", "output.figures=png"
    jobs = json.loads(cli("run", f"experiment={preset}", *outputs, *keys, "--json"))["jobs"]
    assert {job["status"] for job in jobs} == {"ok"}
    assert set(figures) <= {file.name.split(".")[0] for file in Path("outputs").rglob("*.png")}


def test_a_preset_gives_way_to_the_command_line(cli, folder):
    def planned(*keys):
        return [job["name"] for job in cli.run(*keys, "--dry-run")["jobs"]]

    assert planned(
        "experiment=lan_harvey_complex", "dataset.path=data", "compressor=zlib", "classifier=knn"
    ) == ["zlib column knn", "zlib sieve knn"]
    assert len(planned("experiment=lan_harvey_simple", "dataset.path=data")) == 12
    job = cli.job(
        "experiment=mortensen", "compressor=bzip2", "linearizer=hilbert", "dataset.side=80"
    )
    assert job["params"]["linearizer.size"] == "128"


def test_invariance_follows_its_definition(cli, tmp_path):
    image = ncdx.create("dataset", "photos", side=90).load().items[2][:70]
    save_images(tmp_path, [image], ["one"])
    copies = {
        "original": image,
        "down_shift": np.pad(image[:-35], ((35, 0), (0, 0)), constant_values=255),
        "left_shift": np.pad(image[:, 35:], ((0, 0), (0, 35)), constant_values=255),
        "rot90": image.T[:, ::-1],
        "rot180": image[::-1, ::-1],
        "rot270": image.T[::-1],
        "reflect_x": np.flipud(image),
        "reflect_y": np.fliplr(image),
    }

    def distance(x, y):
        alone = [len(bz2.compress(each)) for each in (x, y)]
        return ((len(bz2.compress(x + y)) + len(bz2.compress(y + x))) / 2 - min(alone)) / max(alone)

    document = cli.run(
        "study=invariance", "dataset.path=one", "compressor=bzip2", "linearizer=row,column"
    )
    assert document["jobs"][0]["mean_ncd"] == {
        name: distance(image.tobytes(), copy.tobytes()) for name, copy in copies.items()
    }
    assert "no ANOVA is possible with a single image" in cli.err


def test_mortensens_pattern_and_anova(cli):
    document = cli.run("experiment=mortensen", "dataset.side=128")
    row, column, hilbert, scpo, jpeg = (job["mean_ncd"] for job in document["jobs"])
    assert max(row["reflect_x"], column["reflect_y"], row["down_shift"], column["left_shift"]) < 0.7
    assert (
        min(
            row["reflect_y"],
            column["reflect_x"],
            row["rot90"],
            hilbert["down_shift"],
            scpo["down_shift"],
        )
        > 0.85
    )
    assert (jpeg["rot90"], jpeg["original"]) == (None, pytest.approx(1, abs=0.05))
    tables = [read_csv(Path(job["folder"]) / "per_item.csv") for job in document["jobs"][:4]]
    for test in document["anova"]:
        expected = stats.f_oneway(
            *([float(each[test["transform"]]) for each in table] for table in tables)
        )
        assert (test["f"], test["p_value"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_fusion_over_symmetries_reaches_the_self_distance(cli):
    keys = (
        "study=invariance",
        "dataset.side=64",
        "compressor=bzip2",
        "study.transforms=[original,rot90,rot180,rot270,reflect_x,reflect_y]",
    )
    plain, fused = (
        read_csv(Path(job["folder"]) / "per_item.csv")
        for job in cli.run(*keys, "distance.symmetries=false,true")["jobs"]
    )
    for before, after in zip(plain, fused, strict=True):
        assert float(before["rot90"]) > 0.7
        for name in list(after)[1:]:
            assert float(before["original"]) - 0.1 < float(after[name]) <= float(before["original"])


def test_stronger_noise_is_further(cli):
    job = cli.job(
        "study=invariance",
        "dataset.side=64",
        "compressor=bzip2",
        "study.transforms=[]",
        "study.curves=[noise]",
    )
    assert job["metrics"]["rank_correlation.noise"] > 0.7


def test_groups_without_variance_give_no_nan(cli, tmp_path):
    save_images(tmp_path, stripes(1, 1, side=40)[0] * 3, ["same"] * 3)
    keys = "study=invariance", "dataset.path=same", "linearizer=row,column"
    assert {test["f"] for test in cli.run(*keys)["anova"]} == {None}
    printed = cli("run", *keys, *QUIET)
    assert "no variance" in printed
    assert "nan" not in printed.lower()
