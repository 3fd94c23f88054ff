import zlib

import numpy as np
import pytest
from scipy import ndimage

import ncdx
from tests.plugins.test_sieve import small_images


@pytest.mark.parametrize("name", ["maxtree", "mintree"])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_nodes_are_the_regions_at_every_threshold(name, connectivity):
    structure = ndimage.generate_binary_structure(2, connectivity // 4)
    for image in small_images(connectivity, 30):
        expected = set()
        for level in np.unique(image):
            kept = image >= level if name == "maxtree" else image <= level
            regions, count = ndimage.label(kept, structure)
            expected |= {(regions == number + 1).tobytes() for number in range(count)}
        tree = ncdx.create("tree", name, connectivity=connectivity).build(image)
        regions = [tree.pixels(node) for node in range(len(tree.parent))]
        assert sorted(region.tobytes() for region in regions) == sorted(expected)
        assert tree.area.tolist() == [region.sum() for region in regions]


@pytest.mark.parametrize(
    ("name", "connectivity", "checksum"),
    [
        ("maxtree", 4, 160880691),
        ("maxtree", 8, 2560167821),
        ("mintree", 4, 638507787),
        ("mintree", 8, 1190689775),
    ],
)
def test_nodes_are_numbered_as_higra_numbers_them(name, connectivity, checksum):
    """Numbers settle ties in a string, so saved models rely on them. The sums are Higra 0.6's."""
    image = (np.arange(30 * 41).reshape(30, 41) ** 3 // 7 % 11).astype(np.uint8)
    tree = ncdx.create("tree", name, connectivity=connectivity).build(image)
    assert zlib.crc32(np.r_[tree.parent, tree.owner.ravel()].astype("<i4").tobytes()) == checksum
