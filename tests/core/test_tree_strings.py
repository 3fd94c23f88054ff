import numpy as np
import pytest

import ncdx
from ncdx.represent import tree_strings
from ncdx.represent.tree_strings import UP

# Lan and Harvey's Fig. 4: granules 1 to 5 are nodes 0 to 4.
PAPER = ncdx.Tree(
    np.array([3, 3, 3, 4, 4]), np.array([60, 90, 294, 1318, 90000]), np.zeros((1, 1), int)
)


def test_the_papers_example():
    assert (tree_strings.walk(PAPER) + 1).tolist() == [5, 4, 3, 0, 2, 0, 1]
    absolute = tree_strings.area_string(PAPER, ncdx.create("tree", "sieve", areas="absolute"))
    assert absolute.tolist() == [1318, 294, 0, 90, 0, 60]
    # The paper prints the last as 0.0486, a slip for 60/1318.
    ratios = tree_strings.area_string(PAPER, ncdx.create("tree", "sieve"))
    assert ratios == pytest.approx([0.0146, 0.2231, 0, 0.0683, 0, 0.0455], abs=5e-5)


def test_of_equal_children_the_fuller_comes_first():
    tree = ncdx.Tree(np.array([0, 0, 0, 2]), np.array([9, 3, 3, 1]), np.zeros((1, 1), int))
    assert tree_strings.walk(tree).tolist() == [0, 2, 3, UP, UP, 1]


def test_a_tree_100000_levels_deep():
    count = 100_000
    nodes = np.arange(count)
    tree = ncdx.Tree(np.minimum(nodes + 1, count - 1), nodes + 1, nodes.reshape(250, 400))
    assert np.array_equal(tree_strings.walk(tree), nodes[::-1])
    assert tree.pixels(499).sum() == 500
    assert tree_strings.best_node(tree, tree.owner < 700) == 699


def test_the_best_node_has_the_least_xor_error_and_gives_a_substring():
    scenes = ncdx.create("dataset", "scenes", count=4, width=40, height=30).load()
    sieve = ncdx.create("tree", "sieve")
    for image, mask in zip(scenes.items, scenes.masks, strict=True):
        tree = sieve.build(image)
        regions = [tree.pixels(node) for node in range(len(tree.area))]
        errors = [np.sum(region ^ mask) / (region.sum() + mask.sum()) for region in regions]
        assert errors[tree_strings.best_node(tree, mask)] == pytest.approx(min(errors))
        whole, part = (
            tree_strings.area_string(tree, sieve, each).tobytes() for each in (None, mask)
        )
        assert part in whole
        assert (part == whole) == (tree_strings.best_node(tree, mask) == tree.root)


def test_bins_are_equally_full():
    values = np.random.default_rng(0).random(20_000).astype(np.float32)
    symbols = tree_strings.quantise(np.append(values, 0), tree_strings.bin_edges([values], 100))
    assert symbols.dtype == np.uint16
    assert np.bincount(symbols)[0] == 1
    assert np.bincount(symbols)[1:] == pytest.approx([200] * 100, abs=2)


def test_heavily_repeated_ratios_waste_no_bins():
    spread = np.random.default_rng(0).random(5000)
    values = np.concatenate(
        [np.repeat([0.5, 1 / 3, 2 / 3], [60_000, 20_000, 9000]), spread]
    ).astype(np.float32)
    symbols = tree_strings.quantise(values, tree_strings.bin_edges([values], 50))
    assert len(np.unique(symbols)) == symbols.max() == 50
    assert len(np.unique(symbols[:89_000])) == 3
