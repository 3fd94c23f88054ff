import numpy as np
import pytest

import ncdx
from tests.arithmetic import Ppm, measure


def coded_size(strings, order):
    """The strings in turn: the counts carry over, and the context starts afresh."""

    def run(coder, source):
        model, result = Ppm(coder, 256 ** strings[0].itemsize), []
        for number, string in enumerate(strings):
            context = ["start"] * order
            result.append([])
            for at in range(len(string)):
                result[-1].append(model.code(context, source and source[number][at]))
                context = [result[-1][-1], *context][:order]
        return result

    return measure(run, [string.tolist() for string in strings])


def random_strings(random, dtype, count, longest=150):
    top = np.iinfo(dtype).max
    symbols = np.append(random.integers(0, top, random.choice([1, 3, 12, 200])), [0, top])
    common = random.choice(symbols, longest)
    strings = []
    for _ in range(count):
        noise = random.choice(symbols, longest)
        strings.append(
            np.where(random.random(longest) < 0.8, common, noise)[: random.integers(longest)]
        )
    return [string.astype(dtype) for string in strings]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("order", [0, 1, 2, 3, 7, 14])
@pytest.mark.parametrize("seed", range(3))
def test_sizes_are_those_of_a_real_coder(dtype, order, seed):
    strings = [*random_strings(np.random.default_rng([seed, order]), dtype, 4), np.empty(0, dtype)]
    ppm = ncdx.create("compressor", "ppm", order=order)
    batch = ppm.prepare(strings)
    square, block = ppm.joint_sizes(batch, batch), ppm.joint_sizes(ppm.prepare(strings[:2]), batch)
    for i, x in enumerate(strings):
        ideal, written = coded_size([x], order)
        assert [ppm.size(x), batch.sizes[i]] == pytest.approx([ideal] * 2, rel=1e-6)
        assert abs(ppm.size(x) - written) < 2
        for j, y in enumerate(strings[:2]):
            ideal, written = coded_size([y, x], order)
            found = [ppm.joint_size(y, x), square[j, i], square[i, j], block[j, i]]
            assert found == pytest.approx([ideal] * 4, rel=1e-6)
            assert abs(block[j, i] - written) < 2


@pytest.mark.parametrize("symbols", [4, 256, 3000])
def test_large_batches_equal_pairs_exactly(symbols):
    """Dense and sparse nodes, and more than 64 items or parts, each take their own path."""
    random = np.random.default_rng(symbols)
    strings = [
        random.integers(0, symbols, random.integers(1, 900)).astype(np.uint16) for _ in range(150)
    ]
    ppm = ncdx.create("compressor", "ppm", order=2)
    batch = ppm.prepare(strings)
    square = ppm.joint_sizes(batch, batch)
    assert np.array_equal(square[:70], ppm.joint_sizes(ppm.prepare(strings[:70]), batch))
    for i, j in random.integers(0, 150, (40, 2)):
        assert square[i, j] == ppm.joint_size(strings[i], strings[j])


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("symbols", [2, 5, 80])
def test_items_with_alike_counts_equal_pairs_exactly(order, symbols):
    """Slight edits of a few strings have many nodes alike, which are worked out once."""
    random = np.random.default_rng([order, symbols])
    bases = random.integers(0, symbols, (3, 120))[random.integers(0, 3, 45)]
    edited = np.where(random.random(bases.shape) < 0.02, random.integers(symbols), bases)
    strings, ppm = list(edited.astype(np.uint8)), ncdx.create("compressor", "ppm", order=order)
    batch = ppm.prepare(strings)
    pairs = ppm.pool([[x, y] for x in strings for y in strings]).sizes.reshape(45, 45)
    assert np.array_equal(ppm.joint_sizes(batch, batch), pairs)
    assert np.array_equal(ppm.joint_sizes(batch, ppm.prepare(strings[:29])), pairs[:, :29])


def test_a_pool_is_its_members_in_turn():
    *members, query = random_strings(np.random.default_rng(5), np.uint8, 5)
    ppm = ncdx.create("compressor", "ppm", order=2)
    joint = ppm.joint_sizes(ppm.pool([members]), ppm.prepare([query])).item()
    assert joint == pytest.approx(coded_size([*members, query], 2)[0], rel=1e-6)


def test_the_order_suits_the_data():
    random = np.random.default_rng(0)

    def order(*signals):
        return ncdx.create("compressor", "ppm").settle(signals).order

    assert order(ncdx.create("dataset", "photos").load().items[2].ravel()) == 2
    assert order(np.frombuffer(ncdx.pairwise_distances.__doc__.encode(), np.uint8)) == 3
    assert order(random.choice(np.frombuffer(b"acgt", np.uint8), 16_500)) == 11
