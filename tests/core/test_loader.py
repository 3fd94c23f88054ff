import gzip
import os
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import ncdx
from tests.helpers import save_images, stripes

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (6, 9, 3), np.uint8)
GREY, DEEP = RGB[..., 0], RANDOM.integers(0, 65536, (6, 9, 3), np.uint16)


def loaded(path, **options):
    (item,) = ncdx.load(path, **options).items
    return item


def test_the_same_pixels_in_any_format_are_at_distance_zero():
    paths = [Path(f"a.{suffix}") for suffix in ("png", "BMP", "tiff", "pgm", "gif", "webp")]
    for path in paths:
        Image.fromarray(GREY).save(path, lossless=True)
        assert np.array_equal(loaded(path), GREY)
    assert not ncdx.pairwise_distances(paths).any()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_exif_orientation(orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(f"a.{suffix}", exif=exif)
    with Image.open(f"a.{suffix}") as image:
        assert np.array_equal(loaded(f"a.{suffix}", color=True), ImageOps.exif_transpose(image))


def test_palette_alpha_cmyk_and_one_bit():
    palette = Image.fromarray(RGB).quantize(8)
    palette.save("palette.png")
    assert np.array_equal(loaded("palette.png", color=True), palette.convert("RGB"))
    see_through = Image.fromarray(np.dstack([RGB, GREY.T.reshape(6, 9)]))
    see_through.save("alpha.png")
    over_white = Image.alpha_composite(Image.new("RGBA", (9, 6), "white"), see_through).convert(
        "RGB"
    )
    assert abs(loaded("alpha.png", color=True) - np.asarray(over_white, int)).max() <= 1
    Image.fromarray(RGB).convert("CMYK").save("cmyk.tif")
    assert np.array_equal(loaded("cmyk.tif", color=True), RGB)
    Image.fromarray(GREY > 99).save("bits.png")
    assert np.array_equal(loaded("bits.png"), (GREY > 99) * 255)


def test_deep_images_keep_their_levels():
    for pixels in (DEEP, DEEP[..., 0].copy()):
        Path("a.png").write_bytes(imagecodecs.png_encode(pixels))
        tifffile.imwrite("a.tif", pixels, byteorder=">")
        for name in ("a.png", "a.tif"):
            assert np.array_equal(loaded(name, color=pixels.ndim == 3), pixels)
    tifffile.imwrite("float.tif", np.array([[-2.5, 0, 7.5]], np.float32))
    assert loaded("float.tif").tolist() == [[0, 16384, 65535]]
    tifffile.imwrite("pages.tif", np.stack([GREY, GREY // 2]), photometric="minisblack")
    assert np.array_equal(loaded("pages.tif"), np.hstack([GREY, GREY // 2]))


def test_litter_is_ignored_and_strays_are_listed(folder):
    for name in (
        ".DS_Store",
        "class0/Thumbs.db",
        "class0/._1.png",
        ".git/x.png",
        "README.md",
        "class1/notes.txt",
        "cover.png",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("x")
    (folder / "class2/loop").symlink_to(folder)
    data = ncdx.load(folder)
    assert (len(data), data.names[:2], data.labels[0]) == (
        36,
        ["class0/0.png", "class0/3.png"],
        "class0",
    )
    assert data.notices == [f"left out of {folder}: README.md, class1/notes.txt, cover.png"]


def test_every_bad_file_is_named_or_skipped(folder):
    (folder / "class0/0.png").write_bytes((folder / "class0/0.png").read_bytes()[:90])
    (folder / "class1/1.png").write_bytes(b"")
    (folder / "class2/2.png").write_text("not an image")
    with pytest.raises(
        ncdx.NcdxError, match=r"0\.png: cannot decode.*1\.png: the file is empty.*2\.png: damaged"
    ):
        ncdx.load(folder)
    assert len(ncdx.load(folder, skip_bad=True)) == 33


def test_limits_are_refused_before_reading():
    Path("huge.pgm").write_bytes(b"P5 20000 20000 255\n")
    with pytest.raises(ncdx.NcdxError, match="250,000,000 pixels"):
        ncdx.load("huge.pgm")
    with open("huge.bin", "wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(ncdx.NcdxError, match="past the limit"):
        ncdx.load("huge.bin")


def test_train_and_test_folders_and_flat_folders(tmp_path):
    for split in ("Train", "test"):
        save_images(tmp_path / "data" / split, *stripes(2))
    data = ncdx.load("data")
    assert (data.splits.count("train"), data.splits.count("test"), len(set(data.labels))) == (
        6,
        6,
        3,
    )
    assert ncdx.load("data/test/class0").labels is None


def test_arrays_and_idx():
    stack, labels = RANDOM.integers(0, 256, (4, 5, 6), np.uint8), np.array([3, 1, 4, 1], np.uint8)
    np.savez("a.npz", images=stack, labels=labels)
    np.savez(
        "keras.npz",
        x_train=stack[:3] / 255,
        y_train=labels[:3],
        x_test=stack[3:] / 255,
        y_test=labels[3:],
    )
    np.save("images.npy", stack.astype(np.int64)[:, None])
    np.save("labels.npy", labels)
    os.mkdir("idx")
    for split, part in (("train", np.s_[:3]), ("t10k", np.s_[3:])):
        for name, array in (("images-idx3", stack[part]), ("labels-idx1", labels[part])):
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            Path(f"idx/{split}-{name}-ubyte.gz").write_bytes(
                gzip.compress(header + array.tobytes())
            )
    for path in ("a.npz", "keras.npz", "images.npy", "idx"):
        data = ncdx.load(path)
        assert np.array_equal(data.items, stack)
        assert data.labels == ["3", "1", "4", "1"]
        assert data.splits == (["train"] * 3 + ["test"] if path in ("keras.npz", "idx") else None)
    np.save("pickled.npy", np.array([{}]))
    with pytest.raises(ncdx.NcdxError, match="no pickled"):
        ncdx.load("pickled.npy")


def test_fasta_means_its_letters():
    Path("a.FASTA").write_bytes(b"\xef\xbb\xbf>one the first\r\nACgt\r\nAA\r\n\r\n>two\r\nttt")
    data = ncdx.load("a.FASTA")
    assert (data.names, list(map(bytes, data.items))) == (["one", "two"], [b"ACGTAA", b"TTT"])


@pytest.mark.parametrize(
    "text",
    [
        "path,label\nd/1 é.png,01\nd/2.png,1\nd/3.png,NA\n",
        "\ufeffPath;LABEL;note\r\nd\\1 é.png;01;x, y\r\n;;\r\n\r\nd\\2.png;1;\r\nd\\3.png;NA\r\n",
        'My photos,,\n\n,label, File Name \n,"01", "d/1 e\u0301.png"\n,1,./d/2.png\n,NA,d/3.png',
        "sep=|\nfile|class\nd/1 é.png|01\nd/2.png|1\nd/3.png|NA\n",
        "d/1 é.png\t01\rd/2.png\t1\rd/3.png\tNA\r",
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, text):
    images = stripes(1)[0]
    save_images(tmp_path, images, ["d"] * 3, ["1 é", "2", "3"])
    Path("m.csv").write_bytes(text.encode())
    data = ncdx.load("m.csv")
    assert data.labels == ["01", "1", "NA"]
    assert np.array_equal(data.items, images)


@pytest.mark.parametrize(
    "text",
    [
        'a\t"so", he said; no\nb\tданные\na\t"x\n',
        'Title\nlabel,text\na,"""so"", he said; no"\nb,данные\na,"""x"\n',
        'Text;Category\r\n"""so"", he said; no";a\r\nданные;b\r\n"""x";a\r\n',
        'a\t"""so"", he said; no"\nb\tданные\na\t"""x"\n',
    ],
)
def test_tables_of_text(text):
    Path("t.txt").write_bytes(text.encode())
    data = ncdx.load("t.txt")
    assert data.labels == ["a", "b", "a"]
    assert [bytes(item).decode() for item in data.items] == ['"so", he said; no', "данные", '"x']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("label,text\na,é\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("label,text\na,b\n".encode("utf-16"), "not UTF-8"),
        (b"label,text\na,one, two\n", "line 2 has more cells"),
        (b"label,text\na,one\n,two\n", "line 3 has no label"),
        (b'label,text\na,"one\nb,two\n', "line 2 has a misplaced quotation mark"),
        (b"Klasse;Satz\na;eins\na;zwei\n", "may be a header"),
        (b"path,label\nmissing.png,a\n", "missing.png: No such file"),
        (b"text,label,split\nx,a,spare\n", "line 2: split is 'spare'"),
        (b"label,text\n", "no rows"),
    ],
)
def test_an_ambiguous_table_names_the_cause(content, cause):
    Path("t.csv").write_bytes(content)
    with pytest.raises(ncdx.NcdxError, match=cause):
        ncdx.load("t.csv")


def test_masks(tmp_path):
    images, labels = stripes(1)
    save_images(tmp_path / "data", images, labels)
    masks = save_images(
        tmp_path / "masks", [(image > 99).astype(np.uint8) for image in images], labels
    )
    assert np.array_equal(ncdx.load("data", masks="masks").masks, np.array(images) > 99)
    assert ncdx.load("data", masks="masks", max_side=10).masks[0].shape == (10, 10)
    (masks / "class0/0.png").unlink()
    Image.new("L", (5, 4), 255).save(masks / "class1/1.png")
    Image.new("L", (20, 20)).save(masks / "class2/2.png")
    with pytest.raises(
        ncdx.NcdxError, match=r"no mask.*is 5x4 but its image is 20x20.*mask is empty"
    ):
        ncdx.load("data", masks="masks")
