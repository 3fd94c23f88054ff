import io

import numpy as np
import pytest
from PIL import Image

from ncdx.data import duplicates, sources
from ncdx.data.codes import near_codes, sign_codes
from ncdx.data.linking import linked
from ncdx.data.preprocess import Preprocess
from ncdx.interfaces import Dataset
from ncdx_plugins.datasets.photos import read_photo


def tiles(side=96):
    photos = [read_photo(name) for name in ("chelsea.png", "coffee.png", "ihc.png")]
    return [
        photo[y : y + side, x : x + side] for photo in photos for y in (0, 150) for x in (50, 250)
    ]


def as_jpeg(image, quality=75):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def copies(images):
    return duplicates.copies(Dataset(list(images), list(map(str, range(len(images))))))


@pytest.mark.parametrize(
    "save",
    [
        as_jpeg,
        lambda image: np.asarray(Image.fromarray(image).resize((48, 48))),
        lambda image: as_jpeg(np.asarray(Image.fromarray(image).resize((200, 150)))),
        lambda image: image.astype(np.uint16) * 257,
    ],
)
def test_a_resaved_image_is_a_copy(save):
    images = tiles()
    numbers = copies(images + [save(image) for image in images])
    assert np.array_equal(numbers[:12], numbers[12:]) and len(set(numbers)) == 12


def test_other_views_colours_and_grain_are_not_copies():
    left, right = (read_photo(f"motorcycle_{side}.png")[::4, ::4] for side in ("left", "right"))
    random, ramp = np.random.default_rng(0), np.linspace(60, 180, 64)
    grainy = [random.normal(ramp, 3, (64, 64)).astype(np.uint8) for _ in range(6)]
    pattern = random.integers(0, 2, (32, 32, 1), np.uint8)
    one_grey = [pattern * np.uint8(colour) for colour in ([255, 0, 0], [0, 130, 0])]
    images = [left, right, left[:, 3:], *grainy, *one_grey]
    assert len(set(copies(images))) == len(images)


def test_resaved_copies_do_not_leak_arbitrary_labels(cli, tmp_path):
    photo = read_photo("ihc.png")
    for number, (y, x) in enumerate(np.ndindex(6, 6)):
        folder = tmp_path / "data" / "ab"[np.random.default_rng(number).integers(2)]
        folder.mkdir(parents=True, exist_ok=True)
        tile = Image.fromarray(photo[80 * y : 80 * y + 48, 80 * x : 80 * x + 48])
        tile.save(folder / f"{number}.png")
        tile.save(folder / f"{number}.jpg", quality=90)
    job = cli.job("dataset.path=data", "metric=pixels", "cv.folds=4")
    assert job["metrics"]["error_rate"] > 0.25
    assert "36 duplicate items" in cli.err


@pytest.mark.parametrize("size", [8, 16, 200])
def test_copies_are_judged_before_resizing(size, tmp_path):
    photo = read_photo("camera.png")
    views = [photo[shift : shift + 400, 50:450] for shift in (0, 2, 4)]
    for number, image in enumerate([*views, as_jpeg(views[0])]):
        Image.fromarray(image).save(tmp_path / f"{number}.png")
    data = sources.load(sources.Files(path=(str(tmp_path),)), Preprocess(size=(size,)))
    numbers = duplicates.copies(data)
    assert numbers[0] == numbers[3] and len(set(numbers)) == 3


def test_near_codes_are_the_nearest_of_other_groups():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3000, 64))
    known, asked = sign_codes(vectors), sign_codes(vectors + random.normal(0, 0.1, vectors.shape))
    groups = np.arange(3000)
    chunks = list(near_codes(asked, groups - groups % 2 * 5000, known, groups, 10, 2))
    rows, columns = (np.concatenate(side) for side in zip(*chunks, strict=True))
    assert np.array_equal(rows, columns) and (rows % 2).all() and len(rows) > 1490


def test_parts_of_a_large_group_are_joined():
    places = np.concatenate([start + np.arange(9) / 100 for start in (0, 1, 2, 50)])
    compared = []

    def two_nearest(asked, known, groups):
        gaps = np.abs(places[asked, None] - places[known]) + 99 * (
            groups[asked, None] == groups[known]
        )
        return np.stack([asked.repeat(2), known[np.argsort(gaps)[:, :2]].ravel()], axis=1)

    def are_copies(first, second):
        compared.append((first, second))
        return abs(places[first] - places[second]) < 1.5

    assert linked(36, two_nearest, are_copies).tolist() == [0] * 27 + [27] * 9
    assert len(compared) == len(set(compared)) < 2 * 36
