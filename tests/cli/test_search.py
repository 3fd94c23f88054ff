import json
import os
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ncdx
from benchmarks import copies_edits as edits
from ncdx.distance.copies import tree
from ncdx_plugins.datasets.photos import read_photo
from tests.helpers import read_csv

NAMES = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "camera.png", "coins.png")


def photo(number):
    image = Image.fromarray(read_photo(NAMES[number])).convert("RGB")
    image.thumbnail((256, 256))
    return image


def save(image, name, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image.save(name, **options)


def search(cli, *arguments):
    return json.loads(cli("search", *arguments, "--json"))


def groups(pairs):
    found = {}
    for pair in pairs:
        found.setdefault(pair["group"], set()).update((pair["a"], pair["b"]))
    return sorted(map(sorted, found.values()))


@pytest.fixture
def album():
    """Six photos, and a crop of the first."""
    for number in range(6):
        save(photo(number), f"album/{number}.jpg")
    save(photo(0).crop((30, 20, 230, 220)), "album/crop.png")
    return "album"


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that are read. Every file counts as having settled."""
    names, read_item = [], tree.read_item

    def recording(path, *rest):
        names.append(path.name)
        return read_item(path, *rest)

    monkeypatch.setattr(tree, "read_item", recording)
    monkeypatch.setattr(tree, "_SETTLING_NS", 0)
    return names


def test_every_kind_of_edit_is_found_and_no_look_alike(cli):
    photos = [photo(number) for number in range(6)]
    sources = {}
    for name, image in edits.collection(photos, seed=0, edited=2, each=7):
        if not name.startswith(("page", "plain", "dark")) or name[-10] in "0123":
            save(image, f"album/{name}.jpg", quality=88)
            sources.setdefault(name.partition("-")[0], []).append(f"{name}.jpg")
    assert groups(search(cli, "album")) == [sorted(sources["photo0"]), sorted(sources["photo1"])]


def test_many_copies_are_one_group(cli, album):
    for number in range(22):
        save(photo(1), f"album/copy{number}.jpg", quality=50 + 2 * number)
    small, large = sorted(groups(search(cli, album)), key=len)
    assert small == ["0.jpg", "crop.png"]
    assert large == sorted(["1.jpg", *(f"copy{number}.jpg" for number in range(22))])


def test_pages_that_share_their_printing_are_not_copies(cli):
    pages = [edits.text_page(np.random.default_rng(seed), 22) for seed in range(4)]
    for number, page in enumerate(pages):
        page.paste(pages[0].crop((0, 0, 850, 600)))
        save(page, f"pages/{number}.png")
    assert search(cli, "pages") == []
    save(pages[2].resize((425, 550)), "pages/small.jpg")
    assert groups(search(cli, "pages")) == [["2.png", "small.jpg"]]


def test_the_whole_tree_is_searched(cli):
    for number, name in enumerate(["top", "2023/b", "2024/c", "train/deep/d", "test/e"]):
        save(photo(number), f"tree/{name}.jpg")
    save(photo(0), "tree/2023/same.jpg", quality=60)
    shutil.copy("tree/train/deep/d.jpg", "tree/test/d.jpg")
    expected = [["2023/same.jpg", "top.jpg"], ["test/d.jpg", "train/deep/d.jpg"]]
    assert groups(search(cli, "tree")) == groups(search(cli, "tree", "compressor=zstd")) == expected


def test_a_link_is_never_a_duplicate(cli, album):
    os.symlink("2.jpg", "album/0-link.jpg")
    os.link("album/3.jpg", "album/hard.jpg")
    os.symlink(".", "album/loop")
    os.symlink("nowhere", "album/broken.jpg")
    assert groups(search(cli, album)) == [["0.jpg", "crop.png"]]
    first, second = search(cli, "album/0-link.jpg", album, "-k", 2)
    assert (first["item"], first["score"], first["copy"], second["copy"]) == (
        "2.jpg",
        0,
        False,
        False,
    )


def test_a_pair_is_reported_in_full_and_whatever_else_is_there(cli, album):
    (pair,) = search(cli, album, "--out", "pairs.csv", "--sheet", "sheet.png")
    assert (pair["a_width"], pair["b_height"]) == (256, 200)
    assert pair["b_bytes"] == os.path.getsize("album/crop.png")
    assert list(read_csv("pairs.csv")[0]) == list(pair)
    assert Image.open("sheet.png").height > 128
    assert "200x200" in cli("search", album)
    matrix = ncdx.pairwise_distances(
        [Path("album/0.jpg"), Path("album/crop.png")], compressor="aligned"
    )
    assert pair["distance"] == pytest.approx(matrix[0, 1])
    for number in range(1, 6):
        os.remove(f"album/{number}.jpg")
    assert search(cli, album, "cache.enabled=false") == [pair]
    assert search(cli, album, "--threshold", pair["score"] - 0.01) == []


def test_a_small_group_lists_all_its_pairs(cli, album):
    shutil.copy("album/0.jpg", "album/again.jpg")
    pairs = [(pair["a"], pair["b"]) for pair in search(cli, album)]
    assert pairs[0] == ("0.jpg", "again.jpg")
    assert sorted(pairs) == list(combinations(["0.jpg", "again.jpg", "crop.png"], 2))


def test_each_hit_says_whether_it_is_a_copy(cli, album):
    save(photo(0).rotate(90).resize((100, 100)), "query.jpg")
    hits = search(cli, "query.jpg", album, "-k", 4)
    assert [(hit["rank"], hit["copy"]) for hit in hits] == [
        (1, True),
        (2, True),
        (3, False),
        (4, False),
    ]
    assert [hit["item"] for hit in hits[:2]] == ["0.jpg", "crop.png"]
    assert search(cli, "query.jpg", album, "--threshold", hits[0]["score"]) == hits[:1]


def test_keys_set_the_distance_and_the_ranking(cli, album):
    save(photo(2), "query.png")
    names = sorted(os.listdir(album))
    paths = [Path(album, name) for name in names]
    distances = ncdx.pairwise_distances([Path("query.png")], paths, compressor="zstd")[0]
    hits = search(cli, "query.png", album, "compressor=zstd")
    assert [hit["distance"] for hit in hits] == pytest.approx(sorted(distances))
    assert [hit["item"] for hit in hits if hit["copy"]] == ["2.jpg"]
    (pair,) = search(cli, album, "compressor=zstd")
    expected = ncdx.pairwise_distances([paths[0], paths[-1]], compressor="zstd")[0, 1]
    assert pair["distance"] == pytest.approx(expected)


def test_a_second_search_reads_only_what_changed_and_is_never_stale(cli, album, decoded):
    save(photo(4).resize((90, 90)), "album/x.bmp")
    first = search(cli, album)
    decoded.clear()
    assert search(cli, album) == first and decoded == []
    # Other content, with the same name, length and time of modification.
    before = os.stat("album/x.bmp")
    save(photo(2).resize((90, 90)), "album/x.bmp")
    os.utime("album/x.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.rename("album/crop.png", "album/moved.png")
    os.remove("album/5.jpg")
    assert groups(search(cli, album)) == [["0.jpg", "moved.png"], ["2.jpg", "x.bmp"]]
    assert decoded == ["x.bmp"]


def test_a_cache_too_small_to_hold_the_sketches_changes_nothing(cli, album):
    assert search(cli, album, "cache.max_gb=0.00005") == search(cli, album)


def test_other_files_are_copies_or_excerpts(cli, album):
    random = np.random.default_rng(0)
    texts = [edits.words(random, 30_000) for _ in range(3)]
    files = {
        "a.txt": texts[0],
        "b.txt": texts[1],
        "c.txt": texts[2],
        "a-part.txt": texts[0][70_000:73_000],
        "b-edited.txt": texts[1].replace("eee", "E"),
        "empty1": "",
        "empty2": "",
    }
    for name, text in files.items():
        Path(album, name).write_text(text)
    expected = [["0.jpg", "crop.png"], ["a-part.txt", "a.txt"], ["b-edited.txt", "b.txt"]]
    assert groups(search(cli, album)) == expected
    Path("query.txt").write_text(texts[2][5000:7000])
    first, second = search(cli, "query.txt", album, "-k", 2)
    assert (first["item"], first["copy"], second["copy"]) == ("c.txt", True, False)


def test_the_items_of_one_file_are_searched(cli):
    images = [np.asarray(photo(number).resize((96, 96))) for number in range(4)]
    os.mkdir("data")
    np.save("data/stack.npy", np.stack([*images, images[2][::-1]]))
    for path in ("data/stack.npy", "data"):
        (pair,) = search(cli, path)
        assert (pair["a"][-1], pair["b"][-1]) == ("2", "4")


def test_a_damaged_file_is_named_every_time_and_stops_nothing(cli, album, decoded):
    Path("album/bad.jpg").write_bytes(b"\xff\xd8 not a photo")
    for _ in range(2):
        assert groups(search(cli, album)) == [["0.jpg", "crop.png"]]
        assert "bad.jpg" in cli.err
    assert "bad.jpg" in cli.fails("search", "album/bad.jpg", album)


def test_a_sheet_never_replaces_a_searched_photo(cli, album):
    search(cli, album)
    assert "also an input" in cli.fails("search", album, "--sheet", "album/crop.png")


def test_diff(cli, album):
    changed = photo(0).transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(-6).resize((128, 128))
    save(changed, "changed.png")
    report = json.loads(cli("diff", "album/0.jpg", "changed.png", "--json"))
    assert report["copy"] and report["b"]["explained"] > max(0.5, report["a"]["explained"])
    expected = {"mirrored": True, "degrees": 6, "scale": 0.5}
    assert report["alignment"] == pytest.approx(expected, abs=0.1)
    drawn = Path("diff.png").read_bytes()
    assert "explains 0% of" in cli("diff", "album/0.jpg", "album/1.jpg") and "not copies" in cli.out
    assert Path("diff.png").read_bytes() == drawn and Path("diff-2.png").exists()
    Path("notes.txt").write_text("some words")
    assert "notes.txt: diff takes two images" in cli.fails("diff", "album/0.jpg", "notes.txt")


def test_a_list_of_texts_has_no_column_of_pixels(cli):
    Path("texts.csv").write_text("text\nsaid twice\nsaid twice\nsaid once")
    assert cli("search", "texts.csv").splitlines()[0].split() == ["group", "item", "bytes", "score"]


def test_worker_processes_find_what_one_process_does(cli, album, monkeypatch):
    for quality in (30, 50, 70, 80, 90):
        save(photo(1), f"album/resaved{quality}.jpg", quality=quality)
    alone = search(cli, album, "cache.enabled=false")
    monkeypatch.setattr("ncdx.distance.copies.groups._FEWEST_FOR_WORKERS", 1)
    monkeypatch.setattr("ncdx.data.linking._FORESEEN", 7)
    assert search(cli, album, "cache.enabled=false", "engine.workers=2") == alone
    assert sorted(map(len, groups(alone))) == [2, 6]
