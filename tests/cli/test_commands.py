import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from Bio import Phylo
from Bio.Nexus.Nexus import CharBuffer
from PIL import Image

import ncdx
from ncdx.cli import COMMANDS
from ncdx.tables import Table
from tests.helpers import NCDX, read_csv, run_process, save_images, stripes

AWKWARD = ["=1+1", "<b>", "a,b (c)", "it's_$x^$", "@é"]


@pytest.fixture
def genomes(tmp_path):
    """Synthetic sequences that evolved along ((0, 1), (2, 3), 4), under awkward names."""
    random = np.random.default_rng(0)

    def mutated(parent):
        return np.where(
            random.random(3000) < 0.04, random.choice(list(b"acgt"), 3000), parent
        ).astype(np.uint8)

    root = random.choice(list(b"acgt"), 3000)
    left, right = mutated(root), mutated(root)
    (tmp_path / "genomes").mkdir()
    for name, parent in zip(
        AWKWARD, [left, left, right, right, mutated(mutated(root))], strict=True
    ):
        (tmp_path / "genomes" / name).write_bytes(mutated(parent))
    return tmp_path / "genomes"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert f"ncdx {command}" in run_process(command, "--help").stdout


def test_matrix_in_every_format(cli, genomes):
    data = ncdx.load(genomes)
    expected = ncdx.pairwise_distances(data)
    for suffix in ("npy", "csv", "phy", "nex"):
        cli("matrix", genomes, "--out", f"m.{suffix}")
    assert np.array_equal(np.load("m.npy"), expected)
    header, *rows = csv.reader(io.StringIO(Path("m.csv").read_text()))
    assert (
        header[1:]
        == [row[0] for row in rows]
        == [f"'{name}" if name[0] in "=@" else name for name in data.names]
    )
    assert np.allclose(np.array(rows)[:, 1:].astype(float), expected, atol=1e-9)
    count, *lines = Path("m.phy").read_text().splitlines()
    assert int(count) == len(lines)
    assert np.allclose(np.array([line.split()[1:] for line in lines], float), expected, atol=1e-9)
    words = CharBuffer(Path("m.nex").read_text().partition("MATRIX")[2])
    for name, row in zip(data.names, expected, strict=True):
        assert words.next_word()[1:-1].replace("''", "'") == name
        assert [float(words.next_word()) for _ in row] == pytest.approx(row, abs=1e-9)


def test_matrix_of_two_files_and_of_queries_by_references(cli, folder):
    a, b = folder / "class0/0.png", folder / "class1/1.png"
    assert float(cli("matrix", a, b, "compressor=bzip2")) == pytest.approx(ncdx.ncd(a, b, "bzip2"))
    cli("matrix", a, b, "--against", folder / "class2", "--out", "m.npy")
    assert np.array_equal(
        np.load("m.npy"), ncdx.pairwise_distances([a, b], ncdx.load(folder / "class2"))
    )


def test_cluster_finds_the_true_tree_and_keeps_names_as_text(cli, genomes):
    for method in ("nj", "average"):
        cli("cluster", genomes, "--method", method, "--out", "tree.nwk")
        tree = Phylo.read("tree.nwk", "newick")
        clades = [{leaf.name for leaf in clade.get_terminals()} for clade in tree.find_clades()]
        assert all(names in clades for names in (set(AWKWARD), set(AWKWARD[:2]), set(AWKWARD[2:4])))
    assert Image.open("tree.dendrogram.png").width > Image.open("tree.heatmap.png").width > 400
    assert (
        len(
            Phylo.read(
                io.StringIO(cli("cluster", genomes / "<b>", genomes / "@é")), "newick"
            ).get_terminals()
        )
        == 2
    )


def test_search(cli, folder):
    query, data = folder / "class1/4.png", ncdx.load(folder)
    found = json.loads(
        cli(
            "search",
            query,
            folder,
            "compressor=ppm2d",
            "-k",
            5,
            "--json",
            "--sheet",
            "sheet.png",
            "--out",
            "found.csv",
        )
    )
    nearest = np.argsort(ncdx.pairwise_distances([query], data)[0])[:5]
    assert (
        [each["item"] for each in found]
        == [data.names[at] for at in nearest]
        == [row["item"] for row in read_csv("found.csv")]
    )
    assert Image.open("sheet.png").width > 6 * 128


def test_near_duplicates(cli, tmp_path):
    photos = ncdx.create("dataset", "photos").load().items
    save_images(tmp_path, photos, ["album"] * 12)
    assert "no copies" in cli("search", "album")
    Image.fromarray(photos[0]).save("album/copy.jpg", quality=90)
    Image.fromarray(photos[4]).resize((150, 100)).save("album/small.png")
    Image.fromarray(photos[2]).save("album/same.bmp")
    pairs = {(each["a"], each["b"]) for each in json.loads(cli("search", "album", "--json"))}
    assert pairs == {("0.png", "copy.jpg"), ("4.png", "small.png"), ("2.png", "same.bmp")}


def test_fit_predict_and_add_a_class(cli, tmp_path):
    images, labels = stripes(6, 4, noise=15)
    labels = [AWKWARD[int(label[-1])] for label in labels]
    save_images(tmp_path / "data", images[:20], labels[:20])
    save_images(tmp_path, images[20:], ["new"] * 4)
    os.rename(tmp_path / "data" / AWKWARD[3], "later")

    def predicted():
        return [each["predicted"] for each in json.loads(cli("predict", "model", "new", "--json"))]

    cli("fit", "data", "classifier=svm", "--out", "model")
    assert predicted()[:3] == AWKWARD[:3]
    assert predicted() == ncdx.NCDClassifier.load("model").predict(images[20:]).tolist()
    cli("fit", "later", "--label", AWKWARD[3], "--add", "--out", "model")
    assert predicted() == AWKWARD[:4]
    lines = cli("predict", "model", "new/0.png", "new/2.png").splitlines()
    starts = "item,predicted,", "new/0.png,'=1+1,", 'new/2.png,"a,b (c)",'
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == list(starts)


def test_doctor(cli, folder):
    def advice(*keys):
        findings = json.loads(cli("doctor", folder, *keys, "--json"))["findings"]
        return {each["check"]: each["advice"] for each in findings if each["advice"]}

    assert "ppm2d suits this data" in cli("doctor", folder)
    assert "compressor=" in advice("compressor=zlib", "preprocess.size=130")["window"]
    assert "compressor=ppm" in advice("compressor=bzip2", "preprocess.size=4")["header overhead"]
    assert "self-distance" in advice("compressor=jpegls", "preprocess.size=100")


def test_show(cli, folder):
    cli("show", folder / "class0/0.png", "linearizer=row,column,hilbert,scpo")
    cli("show", folder / "class0/0.png", "tree=sieve")
    Image.new("L", (1, 1)).save("dot.png")
    cli("show", "dot.png", "tree=sieve")
    cli("show", "dot.png")
    assert {
        Image.open(name).format
        for name in ("0.scans.png", "0.tree.png", "dot.tree.png", "dot.scans.png")
    } == {"PNG"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("matrx", "did you mean 'matrix'"),
        ("matrix", "too few paths"),
        ("matrix data --out m.xls", "the extension must be"),
        ("matrix data --out nowhere/m.csv", "does not exist"),
        ("matrix data --against data --out m.phy", "square matrices only"),
        ("matrix data compressor=ppm,zlib", "only `ncdx run` sweeps"),
        ("matrix data cv=loo", "does not apply"),
        ("cluster data/class0/0.png", "at least two"),
        ("show data/class0/0.png --out data/class0/0.png", "also an input"),
        ("show data", "not a single image"),
        ("fit data/class0 --out model", "no labels"),
        ("predict data/class0/0.png data", "not an ncdx model"),
        ("search data/class0/0.png data -k 0", "above 0"),
        ("compare", "there are no runs"),
        ("plugins check nothing", "unknown component"),
        ("plugins new a/b --kind tree", "cannot name a plugin"),
    ],
)
def test_bad_input(cli, folder, arguments, cause):
    assert cause in cli.fails(*arguments.split())


def test_tables_keep_text_as_text():
    table = Table("name", "title", ["a|b", "c"], [["=1+1", "<b>"], ["-1", "50% \\x_y\n\x1b"]])
    assert list(csv.reader(io.StringIO(table.csv())))[1:] == [
        ["'=1+1", "<b>"],
        ["-1", "50% \\x_y\n\x1b"],
    ]
    assert all(text in table.markdown() for text in (r"a\|b", r"\<b\>"))
    assert r"50\% \textbackslash{}x\_y" in table.latex()
    assert "\x1b" not in table.text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ncdx cl", ["cluster"]),
        ("ncdx run linea", ["linearizer="]),
        ("ncdx run compressor=ppm,b", ["ppm,bzip2"]),
        ("ncdx run classifier.hu", ["classifier.hubness="]),
        ("ncdx run experiment=mo", ["mortensen"]),
    ],
)
def test_completion_in_bash(line, expected):
    script = 'eval "$(ncdx completion bash)"; eval "set -- $(complete -p ncdx)"; eval "${@: -2:1}"'
    environment = os.environ | {
        "PATH": f"{Path(NCDX).parent}:{os.environ['PATH']}",
        "COMP_LINE": line,
    }
    assert (
        subprocess.check_output(["bash", "-c", script], env=environment, text=True).split()
        == expected
    )
