from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

import ncdx
from ncdx.testing import check
from ncdx_plugins.datasets.scenes_composited import cut_out, deal
from tests.helpers import save_images

BAR, SQUARE = np.zeros((2, 40, 40), np.uint8)
BAR[15:25, :], SQUARE[5:25, 10:30] = 255, 255


@pytest.fixture
def keys(tmp_path):
    """Four dark objects a class in two views, each photo of its own shade, and pale backgrounds."""
    labels = ["bar"] * 8 + ["square"] * 8 + ["other"]
    names = [f"{label}{at // 2}-{at % 2}" for at, label in enumerate(labels)]
    masks = [BAR if label == "bar" else SQUARE for label in labels]
    photos = [np.where(mask, 20 + at, 255).astype(np.uint8) for at, mask in enumerate(masks)]
    grounds = [np.full((30, 20 + 9 * at), 150 + at, np.uint8) for at in (0, 1, 2, 3, 4, 4)]
    return {
        "objects": save_images(tmp_path / "objects", photos, labels, names),
        "masks": save_images(tmp_path / "masks", masks, labels, names),
        "backgrounds": save_images(tmp_path / "grounds", grounds, [""] * 6),
        "group": "^[^-]+",
        "classes": ["bar", "square"],
        "count": 32,
    }


def scenes(**keys):
    return ncdx.create("dataset", "scenes", **keys).load()


def test_no_object_or_background_is_in_two_kits(keys):
    objects = ncdx.load(keys["objects"], masks=keys["masks"], group=keys["group"])
    kits = deal(objects, keys["classes"], ncdx.load(keys["backgrounds"]), 100)
    assert len(kits) == 4
    assert sorted(each[0, 0] for kit in kits for each in kit.backgrounds) == [*range(150, 155)]
    for label, first in (("bar", 20), ("square", 28)):
        shades = sorted(sorted(photo.min() for photo, _ in kit.objects[label]) for kit in kits)
        assert shades == [[shade, shade + 1] for shade in range(first, first + 8, 2)]


def test_a_group_has_every_class_and_one_split(keys):
    data, seen = scenes(**keys), defaultdict(set)
    for group, label, split in zip(data.groups, data.labels, data.splits, strict=True):
        seen[group].add((label, split))
    assert [sorted(each) for each in seen.values()] == [
        [("bar", split), ("square", split)] for split in ("train", "test") * 2
    ]
    assert "composited" in data.notices[0]
    check(ncdx.create("dataset", "scenes", **keys))


def test_the_mask_is_where_the_object_was_pasted(keys):
    data = scenes(**keys, background="complex")
    for image, mask in zip(data.items, data.masks, strict=True):
        assert image.shape == (82, 124)
        assert np.median(image[mask]) < 50 < 70 < np.median(image[~mask])
        assert np.mean((image < 0.58 * np.median(image[~mask])) != mask) < 0.01
    areas = [mask.sum() for mask in data.masks[::2]]
    assert max(areas) > 1.5 * min(areas)


def test_an_object_is_turned_and_not_distorted():
    photo = np.random.default_rng(0).integers(0, 256, (10, 20), np.uint8)
    rows, columns = (np.mgrid[:20, :10] - np.reshape([9.5, 4.5], (2, 1, 1))) / 10
    opacity, shades = cut_out(photo, np.ones(photo.shape, bool), rows, -columns)
    assert np.allclose(opacity, 1)
    assert np.allclose(255 * shades, np.rot90(photo, -1), atol=0.01)


def test_names_of_backgrounds_change_nothing(keys):
    before = scenes(**keys)
    (keys["backgrounds"] / "0.png").rename(keys["backgrounds"] / "z.png")
    assert np.array_equal(before.items, scenes(**keys).items)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"objects": None}, "needs dataset.objects"),
        ({"backgrounds": None}, "needs dataset.backgrounds"),
        ({"masks": None}, "dataset.masks"),
        ({"classes": ["bar", "squares"]}, "squares"),
        ({"classes": []}, "two objects of each class"),
    ],
)
def test_what_is_missing_is_named(keys, changed, message):
    with pytest.raises(ncdx.NcdxError, match=message):
        scenes(**keys | changed)


def test_an_empty_mask_is_named(keys):
    Image.new("L", (40, 40)).save(keys["masks"] / "bar/bar0-0.png")
    with pytest.raises(ncdx.NcdxError, match="bar0-0"):
        scenes(**keys)
