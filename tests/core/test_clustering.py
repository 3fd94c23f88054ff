import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from Bio import Phylo
from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from ncdx.studies.clustering import figures
from ncdx.studies.clustering.dendrogram import METHODS, cluster
from ncdx.studies.clustering.figures import coordinates, draw_heat_map, item_coordinates
from ncdx.studies.clustering.flat import flat_clusters
from ncdx.studies.clustering.reference import reference_splits, robinson_foulds
from tests.helpers import read_csv, save_images, stripes


def scattered(seed, count, dimensions=20):
    return squareform(pdist(np.random.default_rng(seed).normal(size=(count, dimensions))))


def parsed(tree):
    names = [f"n{at}" for at in range(len(tree.leaves))]
    return Phylo.read(io.StringIO(tree.newick(names)), "newick")


def between_leaves(tree):
    names = sorted(leaf.name for leaf in tree.get_terminals())
    return [tree.distance(a, b) for a, b in combinations(names, 2)]


@pytest.mark.parametrize("count", [3, 4, 5, 9, 16])
def test_neighbour_joining_is_biopythons_and_is_rooted_at_the_midpoint(count):
    matrix = scattered(count, count)
    lower = [row[: at + 1] for at, row in enumerate(matrix.tolist())]
    expected = DistanceTreeConstructor().nj(
        DistanceMatrix([f"n{at}" for at in range(count)], lower)
    )
    tree = parsed(cluster(matrix, np.arange(count), "nj"))
    assert between_leaves(tree) == pytest.approx(between_leaves(expected), abs=1e-4)
    deepest = [max(map(tree.distance, side.get_terminals())) for side in tree.root.clades]
    assert deepest == pytest.approx([max(between_leaves(tree)) / 2] * 2, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", [0, 1])
def test_items_that_are_all_equally_far_apart_get_a_tree_and_any_count(method, distance):
    matrix = distance * (1 - np.eye(6))
    tree = cluster(matrix, np.arange(6), method)
    assert between_leaves(parsed(tree)) == pytest.approx([distance] * 15)
    assert [flat_clusters(tree, matrix, method, k).max() for k in range(1, 7)] == [*range(1, 7)]


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_linkage_is_cut_as_scipy_cuts_it(method):
    matrix, order = scattered(0, 30), np.random.default_rng(0).permutation(30)
    for count in (2, 5, 17):
        expected = fcluster(linkage(squareform(matrix), method), count, "maxclust")
        found = flat_clusters(cluster(matrix, order, method), matrix, method, count)
        assert adjusted_rand_score(expected, found) == 1


def test_blobs_are_found_and_counted_and_an_outlier_is_no_cluster():
    random, labels = np.random.default_rng(0), np.arange(60) % 4
    points = 8 * np.eye(10)[labels] + random.normal(size=(60, 10))
    points[0, -1] += 14
    matrix = squareform(pdist(points))
    tree = cluster(matrix, np.arange(60), "nj")
    assert adjusted_rand_score(labels, flat_clusters(tree, matrix, "nj", 4)) == 1
    assert (
        flat_clusters(
            cluster(matrix[1:, 1:], np.arange(59), "nj"), matrix[1:, 1:], "nj", None
        ).max()
        == 4
    )


def test_a_map_of_points_in_a_plane_keeps_their_distances():
    matrix = scattered(0, 12, dimensions=2)
    assert squareform(pdist(coordinates(matrix))) == pytest.approx(matrix)


@pytest.mark.parametrize(
    ("newick", "expected"),
    [
        ("((a,b),c,(d,e));", (0, 4)),
        ("(a,(b,(c,(e,d))));", (0, 4)),
        ("((a:1,other)0.9:2,b,(c,('d',e)));", (0, 4)),
        ("((a,c),b,(d,e));", (2, 4)),
        ("((a,e),c,(b,d));", (4, 4)),
        ("(a,b,c,d,e);", (2, 2)),
    ],
)
def test_robinson_foulds_counts_the_branches_of_only_one_unrooted_tree(newick, expected):
    along = np.array([0, 1, 5, 9, 10])
    tree = cluster(abs(along[:, None] - along) + 1 - np.eye(5), np.arange(5), "nj")
    Path("known.nwk").write_text(newick)
    names = ["a", "x/b.fasta", "c.fa.gz", "d some words", "e"]
    assert robinson_foulds(tree, reference_splits(Path("known.nwk"), names)) == expected


def test_the_study_scores_its_clusters_against_the_labels(cli, tmp_path):
    save_images(tmp_path / "data", *stripes(noise=110))
    for job in cli.run("study=clustering", "dataset.path=data", "metric=ncd,pixels")["jobs"]:
        rows = read_csv(Path(job["folder"], "clusters.csv"))
        labels, found = ([row[key] for row in rows] for key in ("label", "cluster"))
        assert set(found) == {"1", "2", "3"}
        assert [row["item"].partition("/")[0] for row in rows] == labels
        assert job["ari"] == pytest.approx(adjusted_rand_score(labels, found))
        assert job["nmi"] == pytest.approx(normalized_mutual_info_score(labels, found))


def test_the_study_scores_its_tree_against_a_reference(cli):
    random = np.random.default_rng(0)

    def mutated(genome):
        return np.where(random.random(3000) < 0.04, random.choice(list("ACGT"), 3000), genome)

    ancestor, genomes = random.choice(list("ACGT"), 3000), {}
    for pair in ("ab", "cd", "ef"):
        parent = mutated(ancestor)
        genomes |= {name: "".join(mutated(parent)) for name in pair}
    Path("g.fasta").write_text("".join(f">{name}\n{text}\n" for name, text in genomes.items()))
    for name, newick in {
        "true": "((a,b),(c,d),(e,f));",
        "false": "((a,c),(b,d),(e,f));",
        "short": "((a,b),c);",
        "broken": "((a,b),c;",
    }.items():
        Path(f"{name}.nwk").write_text(newick)
    keys = "study=clustering", "dataset.path=g.fasta"
    jobs = cli.run(*keys, "study.reference=true.nwk,false.nwk")["jobs"]
    assert [(job["robinson_foulds"], job["ari"]) for job in jobs] == [(0, None), (4, None)]
    assert jobs[0]["metrics"]["clusters"] == 3
    assert "has no leaf for d, e, f" in cli.fails("run", *keys, "study.reference=short.nwk")
    assert "not one tree" in cli.fails("run", *keys, "study.reference=broken.nwk")


def test_the_command_writes_flat_labels(cli, folder):
    cli("cluster", "data", "--labels", "flat.csv")
    rows = read_csv("flat.csv")
    assert len({(row["item"].partition("/")[0], row["cluster"]) for row in rows}) == 3
    cli("cluster", "data", "--labels", "flat.csv", "--clusters", "5", "--method", "ward")
    assert {row["cluster"] for row in read_csv("flat.csv")} == set("12345")
    assert "there are 36 items" in cli.fails("cluster", "data", "--labels=a.csv", "--clusters=37")


def test_the_command_writes_over_nothing_that_it_reads(cli, folder):
    images = sorted(Path("data/class0").iterdir())
    Path("data/class0/manifest.csv").write_text(
        "\n".join(["path", *(each.name for each in images)])
    )
    images[0].with_name("t.heatmap.png").write_bytes(images[0].read_bytes())
    before = {file: file.read_bytes() for file in Path("data/class0").iterdir()}
    for arguments, cause in {
        ("data/class0", "--labels", "data/class0/manifest.csv"): "also an input",
        ("data/class0/t.heatmap.png", *images, "--out", "data/class0/t.nwk"): "also an input",
        ("--out", *images): "extension",
    }.items():
        assert cause in cli.fails("cluster", *arguments)
    assert {file: file.read_bytes() for file in Path("data/class0").iterdir()} == before


@pytest.mark.parametrize("method", ["nj", "ward"])
def test_copies_change_no_other_items_cluster(cli, tmp_path, method):
    def clusters():
        cli("cluster", "data", "--labels", "flat.csv", "--method", method)
        job = cli.job("study=clustering", "dataset.path=data", f"study.method={method}")
        commands, studys = (
            {row["item"]: row["cluster"] for row in read_csv(file)}
            for file in ("flat.csv", Path(job["folder"], "clusters.csv"))
        )
        assert commands == studys
        return commands

    save_images(tmp_path / "data", *stripes(noise=110))
    before, original = clusters(), min(Path("data/class0").iterdir())
    for number in range(3):
        original.with_stem(f"copy{number}").write_bytes(original.read_bytes())
    after = clusters()
    assert adjusted_rand_score(list(before.values()), [after[item] for item in before]) == 1
    assert {after[item] for item in after.keys() - before} == {after[f"class0/{original.name}"]}


def test_copies_move_no_point_of_the_map_and_leave_the_heat_maps_scale_alone(monkeypatch):
    matrix, copies = scattered(0, 12), np.r_[:12, 3, 3]
    with_copies = matrix[np.ix_(copies, copies)]
    assert item_coordinates(with_copies, copies) == pytest.approx(coordinates(matrix)[copies])
    drawn = []
    monkeypatch.setattr(figures, "heat_map", lambda path, values, *_: drawn.append(values))
    tree = cluster(with_copies, np.arange(14), "nj")
    draw_heat_map(Path("map.png"), tree, with_copies, list(map(str, copies)))
    assert np.nanmin(drawn[0]) == squareform(matrix).min()


def test_copies_are_parted_only_if_more_clusters_are_asked_for(cli):
    Path("same.csv").write_text("text\nsaid twice\nsaid twice")
    for flags, expected in {(): {"1"}, ("--clusters=2",): {"1", "2"}}.items():
        cli("cluster", "same.csv", "--labels=flat.csv", *flags)
        assert {row["cluster"] for row in read_csv("flat.csv")} == expected
        Path("flat.csv").unlink()
