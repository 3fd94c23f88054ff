from functools import cache

import numpy as np
import pytest
from PIL import Image

from benchmarks import copies_edits as edits
from ncdx.testing import check
from ncdx_plugins.compressors.aligned import coding
from ncdx_plugins.compressors.aligned.compressor import Aligned, coded
from ncdx_plugins.datasets.photos import read_photo
from ncdx_plugins.transforms import spatial

ALIGNED = Aligned()


@cache
def photo(name):
    image = Image.fromarray(read_photo(name)).convert("RGB")
    image.thumbnail((400, 400))
    return image


def compared(first, second):
    return ALIGNED.compare(*(ALIGNED.sketch(np.asarray(each)) for each in (first, second)))


def unsaved(comparison):
    return min(comparison.first.unsaved, comparison.second.unsaved)


def test_it_keeps_the_contract():
    check(ALIGNED)


def test_a_decoder_can_rebuild_every_distribution():
    """With Kraft's inequality, this is what makes the sizes the lengths of a real code."""
    random = np.random.default_rng(0)
    plane = coded(ALIGNED.sketch(np.asarray(photo("camera.png")))).plane[40:49, 40:51]
    reference = (0.8 * plane + random.normal(0, 2, plane.shape)).astype(np.float32)
    reference[:3, :2] = np.nan
    picture = coding.coded_alone(plane)
    header = coding.fitted_header(picture, reference)
    spent, _ = coding.coded_given(picture, reference)
    first_pixel = np.rint(plane[:1, :1])  # it is in the header
    decoded, alphabet = np.zeros_like(picture.symbols), np.arange(-300, 301)[:, None, None]
    for at in np.ndindex(plane.shape):
        known = coding.Alone(first_pixel, picture.step, decoded, picture.weights, None, None)
        own = coding.own_forecast(decoded, picture.weights)
        referred = coding.referred_forecast(known, reference, header)
        trust = coding.trust_in(referred.chance(decoded), own.chance(decoded), reference)[at]
        of_own, of_referred = (each.chance(alphabet)[:, *at] for each in (own, referred))
        chances = trust * of_referred + (1 - trust) * of_own
        assert 0.999 < chances.sum() <= 1 + 1e-6
        decoded[at] = picture.symbols[at]
        assert -np.log2(chances[300 + int(decoded[at])]) == pytest.approx(spent[at], abs=1e-3)
    assert np.abs(decoded * picture.step + first_pixel - plane).max() <= picture.step / 2 + 1e-3


def test_the_header_is_a_prefix_code():
    assert sum(2 ** -coding.integer_bits(number) for number in range(-1023, 1024)) <= 1


def test_side_information_is_paid_for():
    same = compared(photo("coffee.png"), photo("coffee.png")).first
    assert same.spent.sum() + 50 < same.given < 0.03 * same.alone


def test_an_unrelated_image_saves_nothing():
    for explanation in compared(photo("coffee.png"), photo("astronaut.png"))[:2]:
        assert explanation.given == explanation.alone + 1


@pytest.mark.parametrize("kind", edits.EDITS)
def test_an_edited_copy_is_cheap(kind):
    for seed, name in enumerate(["astronaut.png", "chelsea.png", "gravel.png"]):
        comparison = compared(
            photo(name), edits.EDITS[kind](photo(name), np.random.default_rng(seed))
        )
        assert comparison.same_scene and unsaved(comparison) < 0.7


@pytest.mark.parametrize("transform", spatial.TRANSFORMS)
def test_it_sees_through_mortensens_transforms(transform):
    image = np.asarray(photo("chelsea.png").convert("L").resize((192, 128)))
    moved = np.ascontiguousarray(transform().apply(image, None))
    sizes = ALIGNED.size(image), ALIGNED.size(moved)
    distance = (ALIGNED.joint_size(image, moved) - min(sizes)) / max(sizes)
    assert distance < (0.06 if issubclass(transform, spatial.Rotation) else 0.45)


def test_the_transform_is_the_one_that_was_applied():
    original = photo("astronaut.png")
    part = original.crop((40, 80, 360, 380)).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    expected = np.array([[-320, 0, 360], [0, 300, 80], [0, 0, 400]]) / 400
    assert compared(original, part).second.transform == pytest.approx(expected, abs=0.003)


def test_swapping_two_images_swaps_the_answers():
    first = photo("rocket.jpg")
    second = edits.cropped(first, np.random.default_rng(0))
    forward, backward = compared(first, second), compared(second, first)
    assert forward.first[:2] == backward.second[:2] and forward.second[:2] == backward.first[:2]


def test_a_shared_caption_or_frame_is_not_a_shared_scene():
    for edit in (edits.same_caption, edits.same_border):
        plain = photo("clock_motion.png"), photo("moon.png")
        pair = (edit(each, np.random.default_rng(1)) for each in plain)
        comparison = compared(*pair)
        assert unsaved(comparison) < 1 and not comparison.same_scene


def test_twelve_bits_in_sixteen_are_seen():
    grey = np.asarray(photo("camera.png").convert("L"))
    assert unsaved(compared(grey, grey.astype(np.uint16) * 16)) < 0.1
