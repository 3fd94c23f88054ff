import bz2

import numpy as np
import pytest

import ncdx
from ncdx import pixels

SHAPES = [(height, width) for height in range(1, 19) for width in range(1, 19)] + [
    (165, 247),
    (3, 500),
]


def scan(name, image, **params):
    return ncdx.create("linearizer", name, **params).linearize(np.asarray(image, np.uint8)).tolist()


def test_small_scans():
    image = np.arange(6).reshape(2, 3)
    assert scan("row", image) == [0, 1, 2, 3, 4, 5]
    assert scan("column", image) == [0, 3, 1, 4, 2, 5]
    assert scan("column", image, upward=True) == np.rot90(image, -1).ravel().tolist()
    assert scan("snake", image) == [0, 1, 2, 5, 4, 3]
    assert scan("zorder", np.arange(12).reshape(3, 4)) == [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 10, 11]
    assert bytes(scan("row", [[0, 17, 255]], decimal=True)) == b"0 17 255 "
    assert len(scan("hilbert", np.zeros((30, 50)), size=128)) == 128 * 128
    assert len(scan("scpo", np.zeros((100, 200)), scale=0.35)) == 35 * 70


@pytest.mark.parametrize("name", ["row", "column", "snake", "zorder", "hilbert", "scpo"])
def test_each_pixel_once_in_any_shape(name):
    for shape in SHAPES:
        image = np.arange(np.prod(shape), dtype=np.uint16).reshape(shape)
        assert np.array_equal(
            np.sort(ncdx.create("linearizer", name).linearize(image)), image.ravel()
        )


def test_hilbert_only_steps_to_a_touching_pixel():
    for shape in SHAPES:
        order = ncdx.create("linearizer", "hilbert").order(np.zeros(shape, np.uint8))
        steps = abs(np.diff(np.divmod(order, shape[1])))
        assert (steps.max(axis=0) == 1).all()
        assert np.sum(steps.sum(axis=0) == 2) <= 1


def test_hilbert_on_a_power_of_two_is_the_classic_curve():
    def turtle(depth, turn):
        """The L-system, as turns of the heading (0 for a step forward)."""
        if not depth:
            return []
        same, other = turtle(depth - 1, turn), turtle(depth - 1, -turn)
        return [turn, *other, 0, -turn, *same, 0, *same, -turn, 0, *other, turn]

    place, heading, expected = 0, 1, [0]
    for move in turtle(4, 1j):
        heading, place = (heading * move, place) if move else (heading, place + heading)
        expected += [] if move else [round(place.imag) * 16 + round(place.real)]
    assert scan("hilbert", np.arange(256).reshape(16, 16)) == expected


def rebuild(string, shape, closest_to):
    """Follow the documented rules, knowing only the string and the shape."""
    symbols, image = iter(string.tolist()), {}
    image[0, 0] = target = next(symbols)
    frontier = [(0, 0)]
    while frontier:
        y, x = min(reversed(frontier), key=lambda place: (abs(image[place] - target), image[place]))
        frontier.remove((y, x))
        target = image[y, x] if closest_to == "current" else target
        for near in ((y - 1, x), (y, x + 1), (y + 1, x), (y, x - 1)):
            if near not in image and 0 <= near[0] < shape[0] and 0 <= near[1] < shape[1]:
                image[near] = next(symbols)
                frontier.append(near)
    return np.reshape([image[place] for place in np.ndindex(shape)], shape)


@pytest.mark.parametrize("closest_to", ["current", "start"])
@pytest.mark.parametrize(("dtype", "levels"), [(np.uint8, 4), (np.uint8, 256), (np.uint16, 65536)])
def test_scpo_describes_itself(closest_to, dtype, levels):
    random = np.random.default_rng(levels)
    scpo = ncdx.create("linearizer", "scpo", closest_to=closest_to)
    for _ in range(25):
        image = random.integers(0, levels, random.integers(1, 16, 2), dtype)
        assert np.array_equal(rebuild(scpo.linearize(image), image.shape, closest_to), image)


def test_scpos_default_compresses_photos_better():
    photos = [pixels.to_grey(photo) for photo in ncdx.create("dataset", "photos").load().items]
    sizes = {
        mode: sum(
            len(bz2.compress(bytes(scan("scpo", photo, closest_to=mode)))) for photo in photos
        )
        for mode in ("current", "start")
    }
    assert min(sizes, key=sizes.get) == ncdx.create("linearizer", "scpo").closest_to


@pytest.mark.parametrize(
    ("block", "x", "y", "expected"),
    [
        (1, "abcd", "XY", "aXbYcd"),
        (1, "a", "XYZ", "aXYZ"),
        (2, "abcde", "UVWXYZ!", "abUVcdWXeYZ!"),
        (3, "abcdefg", "XY", "abcXYdefg"),
    ],
)
def test_interleave(block, x, y, expected):
    x, y = (np.frombuffer(text.encode(), np.uint8) for text in (x, y))
    assert (
        ncdx.create("combiner", "interleave", block=block).combine(x, y).tobytes().decode()
        == expected
    )


def test_interleaving_never_splits_a_wide_symbol():
    seen = []

    def record(data):
        seen.append(data)
        return data

    ncdx.ncd(
        np.array([0x0102, 0x0304], np.uint16),
        np.array([0x0A0B], np.uint16),
        record,
        combiner="interleave",
    )
    assert bytes([1, 2, 10, 11, 3, 4]) in seen
