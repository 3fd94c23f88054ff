import numpy as np
import pytest
from PIL import Image, ImageDraw

import ncdx

CENTRE = ncdx.create("preprocessor", "centre")
ELL, SEVEN = [(0, 0), (0, 4), (3, 4)], [(0, 0), (3, 0), (1, 4)]


def drawn(points, corner=(20, 20), scale=10, ink=0, ground=255, mode="L"):
    image = Image.new(mode, (400, 300), ground)
    places = [(corner[0] + scale * x, corner[1] + scale * y) for x, y in points]
    ImageDraw.Draw(image).line(places, ink, scale // 4, "curve")
    return np.asarray(image)


def likeness(a, b):
    return np.corrcoef(CENTRE.apply(a, {}).ravel(), CENTRE.apply(b, {}).ravel())[0, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"corner": (300, 200)},
        {"scale": 60},
        {"ink": 200, "ground": 30},
        {"ink": (200, 0, 0), "ground": (0, 100, 0), "mode": "RGB"},
    ],
)
def test_place_size_and_colours_do_not_matter(options):
    assert likeness(drawn(ELL), drawn(ELL, **options)) > 0.95
    assert likeness(drawn(SEVEN), drawn(ELL, **options)) < 0.5


def test_the_ink_is_centred_despite_noise():
    noise = np.random.default_rng(0).integers(0, 20, (300, 400), np.uint8)
    centred = CENTRE.apply(drawn([*SEVEN[:2], (0, 4), (3, 4)], ground=200) + noise, {}).astype(
        float
    )
    middle = [np.average(np.arange(48), weights=centred.sum(axis=axis)) for axis in (0, 1)]
    assert middle == pytest.approx([23.5, 23.5], abs=0.5)


def test_a_blank_and_a_dot_are_no_trouble():
    blank = np.full((9, 9), 4000, np.uint16)
    assert not CENTRE.apply(blank, {}).any()
    blank[2, 3] = 0
    assert CENTRE.apply(blank, {})[23, 23] == 65535
