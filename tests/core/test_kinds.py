"""An item's kind comes from its own reader, and no other item changes what it means."""

import bz2
import csv
import gzip
import io
import json
import lzma
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zstandard
from PIL import Image
from sklearn.datasets import load_digits

import ncdx
from tests.helpers import stripes

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def sequence(random, length=3000):
    return "".join(random.choice(list("ACGT"), length))


def mutated(random, parent, rate=0.03):
    return "".join(random.choice(list("ACGT")) if random.random() < rate else b for b in parent)


def family(seed=0):
    """Two synthetic pairs of kin."""
    random = np.random.default_rng(seed)
    parents = sequence(random), sequence(random)
    return [mutated(random, parent) for parent in parents for _ in range(2)]


def write_fasta(path, *records, names=None):
    path = Path(path)
    path.parent.mkdir(exist_ok=True, parents=True)
    names = names or [f"s{number}" for number in range(len(records))]
    path.write_text("".join(f">{n}\n{r}\n" for n, r in zip(names, records, strict=True)))
    return path


def write_family(folder="genomes", seed=0):
    return [write_fasta(f"{folder}/{at}.fna", each) for at, each in enumerate(family(seed))]


def matrix(cli, *arguments):
    _, *rows = csv.reader(io.StringIO(cli("matrix", *arguments)))
    return np.array(rows)[:, 1:].astype(float)


def waves(seed=0, count=8, length=80):
    """Synthetic series: three shapes, with noise and a little shift."""
    random, labels = np.random.default_rng(seed), np.arange(3 * count) % 3
    time = np.linspace(0, 6, length) + random.normal(0, 0.1, (len(labels), 1))
    return np.sin(time * (1 + labels[:, None])) + random.normal(0, 0.2, time.shape), labels


def nearest(distances, count):
    block = distances[:count, :count] + 9 * np.eye(count)
    return block.argmin(axis=1).tolist()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["image", "deep", "float", "text", "dna", "series", "bytes"])
def test_an_unrelated_or_outlying_item_changes_no_nearest_neighbour(kind, seed):
    random = np.random.default_rng(seed)
    images = stripes(4, seed=seed)[0]
    hot = images[0].astype(np.uint16) * 8
    hot[3, 3] = 65535
    words = ["".join(random.choice(list("etaoinshr"), 4)) for _ in range(60)]
    items, extras = {
        "image": (images, [random.integers(0, 256, (90, 70, 3), np.uint8), hot]),
        "deep": (
            [each.astype(np.uint16) * 8 for each in images],
            [hot, images[0], hot * 0 + 60000],
        ),
        "float": ([each / 7.3 - 5 for each in images], [hot * 1e4, np.full((20, 20), np.nan)]),
        "text": (
            [" ".join(random.choice(words[at * 4 :][:20], 80)) for at in range(10)],
            [sequence(random, 90_000), "".join(map(chr, random.integers(32, 2000, 50_000)))],
        ),
        "dna": (family(seed), [sequence(random, 60_000), "d41d8cd98f00b204e9800998 a.fna\n" * 900]),
        "series": (list(waves(seed)[0]), [random.normal(0, 1e6, 80), np.full(500, -9999.0)]),
        "bytes": (
            [random.integers(at, at + 120, 700, np.uint8).tobytes() for at in range(0, 100, 10)],
            [bytes(200_000), sequence(random, 90_000).encode()],
        ),
    }[kind]
    alone = nearest(ncdx.pairwise_distances(items), len(items))
    for extra in extras:
        assert nearest(ncdx.pairwise_distances([*items, extra]), len(items)) == alone


@pytest.mark.parametrize("kind", ["image", "text", "dna", "series"])
def test_files_of_a_stray_kind_are_listed_and_change_no_distance(cli, kind):
    Path("d").mkdir()
    writers = {
        "image": lambda at: Image.fromarray(stripes(2)[0][at]).save(f"d/image{at}.png"),
        "text": lambda at: Path(f"d/text{at}.txt").write_text(f"{at} cats sat on {at * 7} mats"),
        "dna": lambda at: write_fasta(f"d/dna{at}.fna", family()[at % 4][at:]),
        "series": lambda at: np.save(f"d/series{at}.npy", waves()[0][at]),
        "bytes": lambda at: Path(f"d/bytes{at}.bin").write_bytes(bytes(range(256))),
    }
    for at in range(6):
        writers[kind](at)
    alone = matrix(cli, "d")
    for stray in writers.keys() - {kind}:
        writers[stray](0)
    assert ncdx.load("d").kind == kind
    for paths in (["d"], sorted(Path("d").iterdir())):
        assert np.array_equal(matrix(cli, *paths), alone)
        assert all(f"{stray}0." in cli.err for stray in writers.keys() - {kind})


def test_texts_and_binaries_in_like_numbers_are_all_bytes():
    Path("d").mkdir()
    for at, content in enumerate([b"one text", b"another", b"\0\1\2", b"\0\0\7"]):
        Path(f"d/{at}").write_bytes(content)
    data = ncdx.load("d")
    assert (data.kind, len(data), data.notices) == ("bytes", 4, [])


@pytest.mark.parametrize("compressor", [[], ["compressor=zstd"], ["compressor=ppm"]])
def test_strand_case_u_n_and_gaps_move_no_distance(cli, compressor):
    write_family()
    expected = matrix(cli, "genomes", *compressor)
    assert max(expected[0, 1], expected[2, 3]) < 0.8 < 0.9 < expected[:2, 2:].min()
    a, b, c, d = family()
    write_fasta("genomes/0.fna", a.translate(COMPLEMENT)[::-1])
    write_fasta("genomes/1.fna", b.lower().replace("t", "u"))
    write_fasta("genomes/2.fna", c.replace("AC", "A-C").replace("GGT", "G..GT"))
    write_fasta("genomes/3.fna", "N" * 4000 + d.replace("TTA", "TTnNA"))
    assert np.array_equal(matrix(cli, "genomes", *compressor), expected)


def test_the_order_and_strands_of_contigs_move_no_distance(cli):
    a, b, c, _ = family()
    write_fasta("one.fna", a, c)
    write_fasta("two.fna", c.translate(COMPLEMENT)[::-1], a)
    write_fasta("kin.fna", b)
    distances = matrix(cli, "one.fna", "two.fna", "kin.fna")
    assert (distances[0, 1], distances[0, 2]) == (0, distances[1, 2])


def test_one_sequence_under_any_suffix_and_packing(cli):
    bases = family()[0]
    fasta, fastq = f">x\n{bases}\n".encode(), f"@x\n{bases}\n+\n{'I' * len(bases)}\n".encode()
    files = {
        "a.fna": fasta,
        "b.FSA": fasta,
        "c.fa.bz2": bz2.compress(fasta),
        "d.fasta.xz": lzma.compress(fasta),
        "e.fas.zst": zstandard.compress(fasta),
        "f.fq.gz": gzip.compress(fastq),
        "g.txt": fasta,
        "h": b"\r\n".join(bases[at : at + 60].lower().encode() for at in range(0, len(bases), 60)),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    assert np.array_equal(matrix(cli, *files), np.zeros((8, 8)))


def test_reads_are_their_bases_and_not_their_names_or_qualities(cli):
    random = np.random.default_rng(0)
    for at, (genome, qualities) in enumerate(zip(family(), ["#$%", "GHI", "#$%"], strict=False)):
        reads = [genome[start : start + 100] for start in random.integers(0, 2900, 90)]
        lines = [
            f"@{qualities}{r}\n{r}\n+\n{''.join(random.choice([*qualities], 100))}\n" for r in reads
        ]
        Path(f"{at}.fastq").write_text("".join(lines))
    distances = matrix(cli, "0.fastq", "1.fastq", "2.fastq")
    assert distances[0, 1] + 0.1 < min(distances[0, 2], distances[1, 2])
    Path("cut.fastq").write_text("@r\nACGT\n+\nII\n")
    assert "cut.fastq: cannot decode" in cli.fails("matrix", "cut.fastq", "0.fastq")


def test_proteins_keep_all_their_letters():
    data = ncdx.load(write_fasta("p.fasta", "MKVLNNEEQRW", "mkvlddeeqrw"))
    assert (data.kind, bytes(data.items[1])) == ("text", b"MKVLDDEEQRW")


def test_a_genome_in_contigs_is_one_item_wherever_it_meets_genomes(cli):
    for at, each in enumerate(family()):
        parts = each[:1000], each[1000:]
        write_fasta(f"genomes/class{at // 2}/{at}.fna", *parts, names=["contig_1", "contig_2"])
    paths = sorted(Path("genomes").rglob("*.fna"))
    expected = matrix(cli, "genomes")
    assert np.array_equal(matrix(cli, *paths), expected)
    assert np.array_equal(matrix(cli, paths[1], "--against", "genomes"), expected[1:2])
    assert np.array_equal(matrix(cli, "genomes", "--against", paths[1]), expected[:, 1:2])
    assert np.array_equal(matrix(cli, paths[0], "--against", paths[1]), expected[:1, 1:2])
    cli("fit", "genomes", "--out", "model")
    assert [
        row["predicted"] for row in json.loads(cli("predict", "model", paths[3], "--json"))
    ] == ["class1"]
    write_fasta("all.fasta", *family())
    assert matrix(cli, "all.fasta", "--against", "all.fasta").shape == (4, 4)
    assert matrix(cli, "all.fasta", "--against", "genomes", "dataset.records=separate").shape == (
        4,
        4,
    )


def test_ppm_dna_is_the_length_of_a_real_code_for_its_words():
    bases = family()[0][:300]
    purines = bases.translate(str.maketrans("ACGT", "RYRY"))
    expected = 0
    for letters, context, word in ((bases, 4, 2), (purines, 3, 4)):
        seen, words = Counter(), Counter()
        for at in range(context, len(letters) - word + 1):
            before, after = letters[at - context : at], letters[at : at + word]
            earlier = {key[1]: n for key, n in seen.items() if key[0] == before}
            for counts in (earlier, words):
                if after in counts:
                    expected -= math.log2((counts[after] - 0.2) / sum(counts.values()))
                    break
                if counts:
                    expected -= math.log2(0.2 * len(counts) / sum(counts.values()))
            else:
                expected += 4
            if after not in earlier:
                words[after] += 1
            seen[before, after] += 1
    size = ncdx.create("compressor", "ppm_dna", order=4).size(np.frombuffer(bases.encode(), "u1"))
    assert size == pytest.approx(expected / 8)


def test_long_genomes_are_sampled_alike_so_that_kin_stay_near():
    distances = ncdx.pairwise_distances(
        family(), compressor=ncdx.create("compressor", "ppm_dna", sampling=4)
    )
    assert abs(distances - ncdx.pairwise_distances(family())).max() < 0.06
    genome = np.zeros(9_200_000, np.uint8)
    assert ncdx.create("compressor", "ppm_dna").settle([genome]).sampling == 32


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-4, 0.5), (1e6, -3e7)])
def test_series_in_any_units(gain, offset):
    (train, labels), (test, truth) = waves(0), waves(1)
    model = ncdx.NCDClassifier().fit(train * gain + offset, labels)
    assert model.score(test * gain + offset, truth) > 0.95
    model.save("model")
    alone = [ncdx.NCDClassifier.load("model").predict([row * gain + offset])[0] for row in test[:3]]
    assert alone == truth[:3].tolist()


@pytest.mark.parametrize("dtype", [float, int, np.uint8])
def test_flattened_images(dtype):
    rows, labels = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(0).permutation(len(rows))[:800], [600])
    model = ncdx.NCDClassifier().fit(rows[train].astype(dtype), labels[train])
    assert model.score(rows[test].astype(dtype), labels[test]) > 0.9


def test_a_stack_of_series_and_a_query_from_it_share_a_scale(cli):
    rows, labels = waves()
    np.savez("train.npz", x=rows, y=labels)
    np.save("queries.npy", rows[:2])
    assert np.array_equal(
        matrix(cli, "queries.npy", "--against", "train.npz"), matrix(cli, "train.npz")[:2]
    )


def test_two_channels_need_a_word_from_the_user(cli):
    rows, labels = waves()
    np.savez(
        "two.npz",
        x=np.dstack([rows * 1e-3, np.random.default_rng(0).normal(0, 9, rows.shape)]),
        y=labels,
    )
    assert "dataset.read_as=series" in cli.fails("matrix", "two.npz")
    assert cli.job("dataset.path=two.npz", "dataset.read_as=series", "cv=loo")["error_rate"] < 0.1
    assert ncdx.load("two.npz", read_as="images").kind == "image"


def test_tokens_stay_symbols():
    random = np.random.default_rng(0)
    tokens = [random.integers(0, 5000, length) for length in (90, 120, 150)]
    expected = ncdx.pairwise_distances(
        [each.astype(np.uint16) for each in tokens], compressor="ppm"
    )
    assert np.array_equal(ncdx.pairwise_distances(tokens), expected)


def test_tables_and_texts_as_items(cli):
    random = np.random.default_rng(0)
    for label, top in (("small", 99), ("large", 10**7)):
        Path("d", label).mkdir(parents=True)
        for at in range(3):
            np.savetxt(f"d/{label}/{at}.csv", random.integers(0, top, (30, 2)), "%d", ",")
    cli("fit", "d", "--out", "model")
    (row,) = json.loads(cli("predict", "model", "d/small/0.csv", "--json"))
    assert row["predicted"] == "small"
    Path("a.txt").write_text("Dear all, hello\nContent\nthe cat sat, on the mat\n")
    Path("b.txt").write_bytes("the caf\xe9, sat\non a hat, too".encode("cp1252"))
    for a, b in (("a.txt", "b.txt"), ("b.txt", "a.txt"), ("d/small/0.csv", "d/large/1.csv")):
        assert matrix(cli, a, "--against", b).tolist() == [[float(cli("matrix", a, b))]]


def test_a_model_reads_its_queries_as_it_read_its_items(cli, folder):
    cli("fit", folder, "dataset.read_as=bytes", "classifier=knn", "--out", "model")
    (row,) = json.loads(cli("predict", "model", folder / "class1/1.png", "--json"))
    assert (row["predicted"], row["nearest"], row["familiarity"]) == ("class1", "class1/1.png", 1)
    Path("a.txt").write_text("a text")
    cli("fit", folder, "classifier=knn", "--out", "model")
    assert "a.txt: not of the kind" in cli.fails("predict", "model", "a.txt")


def test_dataframes(folder):
    paths = sorted(folder.rglob("*.png"))
    frame = pd.DataFrame({"path": list(map(str, paths)), "label": [p.parent.name for p in paths]})
    for X in (frame.path, frame[["path"]], list(frame.path)):
        with pytest.raises(ncdx.NcdxError, match=r"name files.*Path"):
            ncdx.NCDClassifier().fit(X, frame.label)
    assert (
        ncdx.NCDClassifier().fit(frame.path.map(Path), frame.label).score(paths, frame.label) == 1
    )
    data = ncdx.load(frame)
    assert (data.kind, data.labels) == ("image", list(frame.label))
    texts = pd.DataFrame({"id": [7, 8, 9], "Text": ["a cat", "a hat", "dogs"], "label": [1, 1, 2]})
    expected = ncdx.pairwise_distances(list(texts.Text))
    assert np.array_equal(ncdx.pairwise_distances(texts), expected)
    assert np.array_equal(ncdx.pairwise_distances(ncdx.load(texts)), expected)
    rows, labels = waves()
    numbers = pd.DataFrame(rows)
    assert np.array_equal(ncdx.pairwise_distances(numbers), ncdx.pairwise_distances(rows))
    assert ncdx.load(numbers.assign(label=labels)).labels == list(map(str, labels))


def test_no_global_setting_of_pillow_or_csv_changes(folder):
    Path("t.csv").write_text(f"label,text\na,{'x' * 200_000}\n")
    code = """
import csv, warnings
from PIL import Image, ImageFile
def state():
    ours = [each for each in warnings.filters if "PIL" in str(each) or "Image" in str(each)]
    return csv.field_size_limit(), Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ours
before = state()
import ncdx
assert len(ncdx.load("data")) == 36 and len(ncdx.load("t.csv").items[0]) == 200_000
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_dataset_plugin_is_preprocessed_even_if_it_calls_load(cli, folder):
    Path("mine.py").write_text("""
import ncdx
class Mine(ncdx.DataSource):
    name = "mine"
    def load(self):
        return ncdx.load("data")
@ncdx.hookimpl
def ncdx_datasets():
    return [Mine]
""")
    jobs = [
        cli.job("--plugin", "mine.py", key, "preprocess.size=7")
        for key in ("dataset=mine", "dataset.path=data")
    ]
    ours, expected = (np.load(Path(job["folder"], "distances.npz"))["distances"] for job in jobs)
    assert np.array_equal(ours, expected)


def test_a_trees_bins_suit_its_strings():
    images = ncdx.create("dataset", "textures").load()
    wrong = {}
    for bins in ("auto", 1000):
        distances = ncdx.pairwise_distances(images, tree=ncdx.create("tree", "sieve", bins=bins))
        labels = np.array(images.labels)
        wrong[bins] = np.mean(labels[nearest(distances, len(labels))] != labels)
    assert wrong["auto"] < wrong[1000] - 0.05
