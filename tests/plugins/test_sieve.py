import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import area_closing, area_opening

import ncdx


def granules_by_filtering(image, mode, connectivity):
    """Eq. 6 to 11, with a library's filters at every scale."""
    rank = 1 if connectivity == 4 else 2
    filters = (area_opening, area_closing) if mode == "M" else (area_closing, area_opening)
    current, found = image, set()
    for scale in range(2, image.size + 1):
        for apply in filters:
            after = apply(current, scale, connectivity=rank)
            difference = current.astype(int) - after
            regions, count = ndimage.label(difference, ndimage.generate_binary_structure(2, rank))
            for region in (regions == number + 1 for number in range(count)):
                (amplitude,) = np.unique(difference[region])
                found.add((region.sum(), amplitude, region.tobytes()))
            current = after
        if not np.ptp(current):
            break
    return found | {(image.size, current[0, 0], np.ones(image.shape, bool).tobytes())}


def small_images(seed, count):
    random = np.random.default_rng(seed)
    for _ in range(count):
        levels = random.choice([2, 4, 16, 256, 65536])
        noise = random.random(random.integers(3, 10, 2))
        smooth = ndimage.uniform_filter(noise, random.choice([1, 2, 3]))
        yield (smooth * levels).astype(np.uint16 if levels > 256 else np.uint8)


@pytest.mark.parametrize("mode", "MN")
@pytest.mark.parametrize("connectivity", [4, 8])
def test_granules_equal_repeated_openings_and_closings(mode, connectivity):
    sieve = ncdx.create("tree", "sieve", mode=mode, connectivity=connectivity)
    for image in small_images([ord(mode), connectivity], 80):
        tree = sieve.build(image)
        regions = [tree.pixels(node) for node in range(len(tree.parent))]
        ours = list(
            zip(tree.area, tree.amplitude, (region.tobytes() for region in regions), strict=True)
        )
        assert sorted(ours) == sorted(granules_by_filtering(image, mode, connectivity))
        for node, region in enumerate(regions[:-1]):
            around = [
                other
                for other in range(len(regions))
                if other != node and regions[other][region].all()
            ]
            assert tree.parent[node] == min(around, key=tree.area.__getitem__)


@pytest.mark.parametrize("seed", range(12))
def test_large_zones_that_meet_match_the_filters_too(seed):
    """Large extrema are removed by other code than small ones."""
    random, dtype = np.random.default_rng(seed), (np.uint8, np.uint16)[seed % 2]
    mode, connectivity = "MN"[seed // 2 % 2], (4, 8)[seed // 4 % 2]
    blocks = np.kron(random.random((5, 5)), np.ones((6, 7)))
    smooth = ndimage.gaussian_filter(
        blocks + random.random(blocks.shape) * (seed % 3) / 9, seed % 3
    )
    image = (smooth / smooth.max() * np.iinfo(dtype).max).astype(dtype)
    tree = ncdx.create("tree", "sieve", mode=mode, connectivity=connectivity).build(image)
    regions = (tree.pixels(node).tobytes() for node in range(len(tree.area)))
    ours = set(zip(tree.area, tree.amplitude, regions, strict=True))
    assert ours == granules_by_filtering(image, mode, connectivity)


@pytest.mark.parametrize("mode", "MN")
def test_an_increasing_change_of_grey_levels_changes_nothing(mode):
    random, sieve = np.random.default_rng(0), ncdx.create("tree", "sieve", mode=mode)
    photo = ncdx.create("dataset", "photos").load().items[2]
    for image in [photo, *(each for each in small_images(1, 100) if each.dtype == np.uint8)]:
        curve = np.sort(random.choice(65536, 256, replace=False)).astype(np.uint16)
        before, after = sieve.build(image), sieve.build(curve[image])
        for field in ("parent", "area", "owner"):
            assert np.array_equal(getattr(before, field), getattr(after, field))


@pytest.mark.parametrize("name", ["sieve", "maxtree", "mintree"])
def test_amplitudes_sum_back_to_a_photo(name):
    photo = ncdx.create("dataset", "photos", side=300).load().items[2]
    tree = ncdx.create("tree", name, connectivity=8).build(photo)
    assert np.array_equal(tree.path_sums(tree.amplitude)[tree.owner], photo)


def test_constant_and_single_pixel_images_have_distances():
    images = [np.full((5, 5), 9, np.uint8), np.zeros((1, 1), np.uint8), np.eye(5, dtype=np.uint8)]
    assert ncdx.pairwise_distances(images, tree="sieve").tolist() == [
        [0, 0, 1],
        [0, 0, 1],
        [1, 1, 0],
    ]
