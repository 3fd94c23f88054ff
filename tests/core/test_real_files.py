"""Files and frames that could be taken for something else."""

import csv
import io
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ncdx
from tests.helpers import save_images, stripes

RANDOM = np.random.default_rng(0)
GENOMES = ["".join(RANDOM.choice(list("ACGT"), 400)) for _ in range(3)]


def against(cli, rows, columns):
    """The names of the rows and the columns, and the distances."""
    header, *body = csv.reader(io.StringIO(cli("matrix", rows, "--against", columns)))
    return [row[0] for row in body], header[1:], np.array([row[1:] for row in body], float)


def write_fasta(path, names):
    records = zip(names, GENOMES, strict=False)
    Path(path).write_text("".join(f">{name}\n{bases}\n" for name, bases in records))


@pytest.mark.parametrize(
    ("stack", "labels"),
    [("images_{}", "labels_{}"), ("{}_images_28", "{}_labels"), ("X_{}", "y_{}"), ("{}-x", "{}-y")],
)
def test_each_stack_gets_its_own_labels(stack, labels):
    Path("d").mkdir()
    for split in ("train", "test"):
        np.save(f"d/{stack.format(split)}.npy", stripes(1)[0])
        np.save(f"d/{labels.format(split)}.npy", [f"{split}{at}" for at in range(3)])
    data = ncdx.load("d")
    assert data.labels == ["train0", "train1", "train2", "test0", "test1", "test2"]
    assert data.splits == ["train"] * 3 + ["test"] * 3


@pytest.mark.parametrize("names", [["Chrysemys", "Chrysolophus", "Homo"], ["1", "2", "3"]])
def test_a_library_of_sequences_is_not_an_assembly(cli, names):
    write_fasta("library.fa", names)
    write_fasta("query.fa", ["query"])
    Path("library.csv").write_text("\n".join(["sequence", *GENOMES]))
    for library, expected in (("library.fa", names), ("library.csv", ["1", "2", "3"])):
        _, columns, distances = against(cli, "query.fa", library)
        assert (columns, distances.round().tolist()) == (expected, [[0, 1, 1]])


@pytest.mark.parametrize("names", [["contig_1", "contig_2"], ["chrI", "chr2L"]])
def test_an_assembly_is_one_item_on_either_side(cli, names):
    write_fasta("parts.fa", names)
    write_fasta("whole.fa", ["whole"])
    rows, _, forward = against(cli, "parts.fa", "whole.fa")
    assert rows == ["parts.fa"]
    assert np.array_equal(forward, against(cli, "whole.fa", "parts.fa")[2])


def test_a_text_beside_one_sequence_keeps_its_letters():
    pair = GENOMES[0], f"look: {GENOMES[0]}, where is he?"
    assert ncdx.ncd(*pair) == ncdx.ncd(*pair, read_as="text")


def test_a_bad_record_is_named(cli):
    Path("a.fa").write_text(f">good\n{GENOMES[0]}\n>blank\nNNNN\n")
    assert "item blank" in cli.fails("matrix", "a.fa")


def test_one_image_in_an_array_file(cli):
    images, _ = stripes(2)
    np.save("stack.npy", images)
    np.save("grey.npy", images[4])
    np.save("rgb.npy", np.dstack(images[:3]))
    (row,) = against(cli, "grey.npy", "stack.npy")[2]
    assert (row.argmin(), row.min()) == (4, 0)
    assert against(cli, "rgb.npy", "rgb.npy")[2].tolist() == [[0]]


def test_rows_meet_a_folder_of_series(cli):
    rows = np.random.default_rng(0).normal(size=(3, 60))
    Path("d").mkdir()
    for at, row in enumerate(rows):
        np.save(f"d/{at}.npy", row)
    np.save("rows.npy", rows[::-1])
    for sides in (("rows.npy", "d"), ("d", "rows.npy")):
        assert against(cli, *sides)[2].argmin(axis=1).tolist() == [2, 1, 0]


def test_recordings_of_six_channels_are_not_images():
    Path("d").mkdir()
    for at in range(2):
        np.save(f"d/{at}.npy", np.random.default_rng(at).normal(size=(200, 6)))
    data = ncdx.load("d")
    assert data.kind == "series"
    assert "dataset.read_as=images" in data.notices[0]
    assert ncdx.load("d", read_as="images").kind == "image"


@pytest.mark.parametrize(
    "folders", [("bus", "train", "train/steam"), ("dog", "freight_train", "test_tube")]
)
def test_classes_that_sound_like_splits(folders):
    data = ncdx.load(save_images(Path("d"), stripes(1)[0], folders))
    assert (data.labels, data.splits) == ([name.split("/")[0] for name in folders], None)


def test_metadata_above_or_within_the_split_folders():
    folders = ["train1", "train2", "test"]
    for place in ("above", "within"):
        save_images(Path(place), stripes(1)[0], folders, names="aaa")
    rows = "".join(f"{name}/a.png,cat\n" for name in folders)
    Path("above/metadata.csv").write_text(f"file_name,label\n{rows}")
    for name in folders:
        Path("within", name, "metadata.csv").write_text("file_name,label\na.png,cat\n")
    for place in ("above", "within"):
        assert Counter(ncdx.load(place).splits) == {"train": 2, "test": 1}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_labels_in_another_encoding_are_not_passed_over(cli, folder, encoding):
    (folder / "metadata.csv").write_text("file_name,label\nclass0/0.png,café\n", encoding)
    assert "UTF-8" in cli.fails("matrix", folder)


def test_no_output_replaces_captions(cli, folder):
    captions = folder / "metadata.csv"
    captions.write_text("file_name,text\nclass0/0.png,stripes\n")
    assert "also an input" in cli.fails("matrix", folder, "--out", captions)
    assert "stripes" in captions.read_text()


def test_prose_with_a_line_like_a_header(cli):
    Path("a.txt").write_text("Dear all,\nimage, sound\nand the rest of it\nare here\n")
    assert against(cli, "a.txt", "a.txt")[:2] == (["a.txt"], ["a.txt"])


def test_a_frames_labels_are_no_part_of_its_items():
    rows, labels = np.random.default_rng(0).normal(size=(4, 30)), [0, 0, 1, 1]
    frame = pd.DataFrame(rows).add_prefix("t").convert_dtypes().assign(label=labels)
    expected = ncdx.pairwise_distances(rows)
    assert np.array_equal(ncdx.pairwise_distances(frame), expected)
    assert np.array_equal(ncdx.pairwise_distances(ncdx.load(frame)), expected)
    transformer = ncdx.NCDTransformer()
    assert np.array_equal(transformer.fit_transform(frame), transformer.fit_transform(rows))


def test_objects_in_a_frame_are_not_loaded_as_their_printed_form():
    with pytest.raises(ncdx.NcdxError, match="'sequence' holds ndarray"):
        ncdx.load(pd.DataFrame({"sequence": list(np.eye(3)), "label": list("abc")}))


def test_file_names_with_one_missing_or_with_captions_are_refused(folder):
    names = [*map(str, folder.rglob("*.png")), "gone.png"]
    for items in (names, pd.DataFrame({"path": names, "text": "stripes"})):
        with pytest.raises(ncdx.NcdxError, match="name files"):
            ncdx.pairwise_distances(items)


def test_large_tokens_merge_no_others():
    random = np.random.default_rng(0)
    tokens = [random.integers(0, 900, length) for length in (90, 120, 150)]
    large = random.integers(0, 10**6, 80)
    ppm = ncdx.create("compressor", "ppm", order=1)
    among = ncdx.pairwise_distances([*tokens, large], compressor=ppm)
    assert np.array_equal(among[:3, :3], ncdx.pairwise_distances(tokens, compressor=ppm))


def test_a_damaged_array_among_arrays_is_not_a_stray(cli):
    Path("d").mkdir()
    for at, image in enumerate(stripes(1)[0]):
        np.save(f"d/{at}.npy", image)
    Path("d/1.npy").write_bytes(Path("d/1.npy").read_bytes()[:200])
    assert "1.npy: damaged" in cli.fails("matrix", "d")


def test_a_picture_without_a_suffix(cli, folder):
    Path("download").write_bytes((folder / "class0/0.png").read_bytes())
    assert float(cli("matrix", "download", folder / "class0/0.png")) == 0
