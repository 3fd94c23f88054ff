import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage

import ncdx
from ncdx import pixels
from ncdx_plugins.compressors.ppm2d import Ppm2d, presets, words
from ncdx_plugins.compressors.ppm2d.grain import GRAINS
from ncdx_plugins.compressors.ppm2d.planes import PLANES
from ncdx_plugins.compressors.ppm2d.words import CODEBOOKS, find_words
from tests.arithmetic import Ppm, measure
from tests.helpers import stripes

STEPS = {"W": (0, -1), "N": (-1, 0), "NW": (-1, -1), "NE": (-1, 1), "W2": (0, -2), "N2": (-2, 0)}


def small(image, side):
    return pixels.rescale(image, min(1, side / math.sqrt(image.shape[0] * image.shape[1])))


def planes_of(compressor, model, image):
    """A list, by channel, of symbols by row, column and rank, each with its alphabet's size."""
    if model.needs_colour and image.ndim == 2:
        return []
    if model.symbols in CODEBOOKS:
        source = image if CODEBOOKS[model.symbols].channels == 3 else pixels.to_grey(image)
        words = find_words(model.symbols, np.atleast_3d(small(source, model.side))[None])
        symbols, alphabet = words.plane(model.ignores != "turns", model.strength)
        return [(np.moveaxis(symbols[0], 0, 2), alphabet)]
    if model.symbols == "colour":
        sources = [small(np.dstack([image] * 3) if image.ndim == 2 else image, model.side)]
    elif compressor.color == "channels" and model.symbols in ("pixels", "residual"):
        sources = pixels.channels(small(image, model.side))
    else:
        sources = [small(pixels.to_grey(image), model.side)]
    if model.symbols in GRAINS:
        symbols, alphabet = GRAINS[model.symbols](sources[0], model.levels)
        return [(symbols[..., None], alphabet)]
    planes = [PLANES[model.symbols](source[None], model.levels) for source in sources]
    return [(symbols[0, ..., None], alphabet) for symbols, alphabet in planes]


def cell_at(model, y, x, shape):
    down, across = (Fraction(2 * at + 1, 2 * side) for at, side in zip((y, x), shape, strict=False))
    if model.rings:
        radius = math.hypot(2 * down - 1, 2 * across - 1)
        return min(int(radius / 1.1 * model.grid), model.grid - 1)
    return tuple(int(share * model.grid + Fraction(model.offset, 2)) for share in (down, across))


def context_at(model, done, plane, place, shape):
    y, x, rank = place
    context = [earlier[place] for earlier in done]
    if model.grid > 1:
        cell = cell_at(model, y, x, shape)
        across = cell_at(model, y, shape[1] - 1 - x, shape)
        context.append(min(cell, across) if model.ignores == "mirrors" else cell)
    for down, right in map(STEPS.get, model.template):
        context.append(plane.get((y + down, x + right, rank), "outside"))
    return context


def folded(model, symbols):
    """Right of the middle a word counts as its mirror image, and in the middle as the lesser."""
    plane = {place: int(symbols[place]) for place in np.ndindex(symbols.shape)}
    for (y, x, rank), word in plane.items():
        if model.ignores == "mirrors" and model.symbols in CODEBOOKS and word:
            mirrored = word + 1 if word % 2 else word - 1
            cell, across = (
                cell_at(model, y, at, symbols.shape) for at in (x, len(symbols[0]) - 1 - x)
            )
            plane[y, x, rank] = min((cell, word), (across, mirrored))[1]
    return plane


def coded_size(compressor, images, discount):
    """One arithmetic code for every plane of every image, in raster order."""
    truth = [
        (model, planes_of(compressor, model, image))
        for image in images
        for model in compressor.models()
    ]

    def run(coder, source):
        coders, result = {}, []
        for number, (model, channels) in enumerate(truth):
            done = []
            for channel, (symbols, alphabet) in enumerate(channels):
                ppm = coders.setdefault((model, channel), Ppm(coder, alphabet, discount))
                plane = {}
                for place in np.ndindex(symbols.shape):
                    context = context_at(model, done, plane, place, symbols.shape)
                    plane[place] = ppm.code(context, source and source[number][channel][place])
                done.append(plane)
            result.append(done)
        return result

    return measure(run, [[folded(model, each) for each, _ in planes] for model, planes in truth])


@pytest.mark.parametrize("colours", [0, 1, 2])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"preset": "texture", "color": "channels"},
        {"preset": "shape", "scales": [6, 100]},
        {"symbols": "pixels", "template": ["W", "N", "NW", "NE"], "levels": 256, "grid": 1},
        {
            "symbols": "residual",
            "template": ["NE", "W"],
            "levels": 16,
            "grid": 2,
            "discount": 0.75,
            "color": "channels",
        },
    ],
)
def test_sizes_are_those_of_a_real_coder(params, colours):
    check_against_a_real_coder(params, colours)


def test_the_sizes_of_words_are_those_of_a_real_coder(monkeypatch):
    monkeypatch.delitem(presets.LEAST_SIDES, "words")  # the coder is slow
    check_against_a_real_coder({"preset": "words"}, 1)


def check_against_a_real_coder(params, colours):
    a, b, c = stripes(1)[0]
    x, y = np.dstack([a, b, c]) if colours else a, np.dstack([c, a, a]) if colours > 1 else b
    x, y = x[:5, :9], y[:8, :7]
    compressor = ncdx.create("compressor", "ppm2d", **params)
    discount = compressor.discount.as_integer_ratio()
    batch, apart = compressor.prepare([x, y]), [compressor.prepare([each]) for each in (x, y)]
    joint = compressor.joint_sizes(batch, batch)[0, 1], compressor.joint_sizes(*apart)[0, 0]
    for found, images in [
        ([compressor.size(x), batch.sizes[0]], [x]),
        ([compressor.joint_size(x, y), *joint], [x, y]),
    ]:
        ideal, written = coded_size(compressor, images, discount)
        assert found == pytest.approx([ideal] * len(found), rel=1e-6)
        assert abs(found[0] - written) < 2


def test_planes_follow_their_definitions():
    image = ncdx.create("dataset", "photos").load().items[2][60:90, 70:110]
    wide = image.astype(int)
    made = {
        name: plane(image[None], 16)[0][0] for name, plane in PLANES.items() if name != "colour"
    }

    def directions(dy, dx):
        return np.rint(np.angle(dx + 1j * dy, deg=True) / 45).astype(int) % 8

    assert np.array_equal(made["pixels"], image // 16)
    dy, dx = (ndimage.correlate1d(wide, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    strength = np.digitize(np.hypot(dy, dx), [4, 16, 64])
    assert np.array_equal(
        made["gradient"], np.where(strength, 1 + directions(dy, dx) + 8 * (strength - 1), 0)
    )
    dy, dx = ((ndimage.sobel(wide, axis, mode="nearest") + 2) // 4 for axis in (0, 1))
    assert np.array_equal(
        made["direction"], np.where(np.hypot(dy, dx) >= 8, 1 + directions(dy, dx), 0)
    )
    brighter = ndimage.generic_filter(wide, lambda near: np.sum(near > near[4]), 3, mode="nearest")
    assert np.array_equal(np.bitwise_count(made["order"]), brighter + (image > image.mean()))
    rebuilt = np.zeros((31, 41), int)
    for y, x in np.ndindex(image.shape):
        rebuilt[y + 1, x + 1] = (
            made["residual"][y, x] + (rebuilt[y, x + 1] + rebuilt[y + 1, x]) // 2
        ) % 16
    assert np.array_equal(rebuilt[1:, 1:], image // 16)


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (16, 0), (1, 0), (4, 32768)])
def test_sixteen_bit_images_work_whatever_part_of_the_range_they_use(gain, offset):
    images = stripes(3)[0]
    deep = [image.astype(np.uint16) * gain + offset for image in images]
    assert np.array_equal(ncdx.pairwise_distances(deep), ncdx.pairwise_distances(images))


def twelve_bit(count=3):
    return [image.astype(np.uint16) * 16 + 1 for image in stripes(count)[0]]


def window_of(images):
    return ncdx.create("compressor", "ppm2d").settle(images).window


@pytest.mark.parametrize("level", [65535, 60000])
def test_a_hot_pixel_in_every_image_does_not_set_the_window(level):
    images = twelve_bit()
    for image in images:
        image[3, 4] = level
    assert window_of(images) == window_of(twelve_bit()) == (0, 4096)


@pytest.mark.parametrize("level", [0, 65535])
def test_large_areas_without_data_do_not_set_the_window(level):
    images = [image + 32768 for image in twelve_bit()]
    for image in images:
        image[4:] = level
    assert window_of([*images, np.full((9, 9), level, np.uint16)]) == (32768, 4096)


def test_outlying_images_move_no_distance_and_are_still_told_apart():
    images, bright = twelve_bit(), [image * 14 + 5000 for image in twelve_bit(2)[:2]]
    distances = ncdx.pairwise_distances([*images, *bright, np.full((9, 9), 3, np.uint16)])
    assert np.array_equal(distances[:9, :9], ncdx.pairwise_distances(images))
    assert distances[9, 10] == pytest.approx(ncdx.pairwise_distances(bright)[0, 1])


def colourful():
    photos = ncdx.create("dataset", "photos", side=48).load().items
    return [photo for photo in photos if photo.ndim == 3][:3]


def test_a_distance_does_not_depend_on_what_else_is_in_colour():
    greys, colours = [pixels.to_grey(each) for each in colourful()], colourful()
    mixed = ncdx.pairwise_distances(greys + colours)
    assert np.array_equal(mixed[:3, :3], ncdx.pairwise_distances(greys))
    assert np.array_equal(mixed[3:, 3:], ncdx.pairwise_distances(colours))
    assert mixed[:3, 3:].argmin(axis=1).tolist() == [0, 1, 2]


def test_colour_helps_where_some_classes_are_grey():
    tiles = ncdx.create("dataset", "textures", seed=1, tiles=10).load()
    labels, errors = np.array(tiles.labels), []
    for images in (tiles.items, [pixels.to_grey(each) for each in tiles.items]):
        distances = ncdx.pairwise_distances(images) + np.diag(np.full(len(labels), np.inf))
        errors.append(np.sum(labels[distances.argmin(axis=1)] != labels))
    assert errors[0] < errors[1]


def test_grey_is_the_same_when_stored_as_rgb():
    compressor, grey = ncdx.create("compressor", "ppm2d"), stripes(1)[0][0]
    assert compressor.size(np.dstack([grey] * 3)) == compressor.size(grey)


@pytest.mark.parametrize("params", [{}, {"preset": "shape"}, {"symbols": "gradient"}])
def test_pictures_that_differ_only_in_colour_differ_in_their_planes(params):
    red, green = (np.full((20, 10, 3), each, np.uint8) for each in [(200, 0, 0), (0, 102, 0)])
    assert np.array_equal(pixels.to_grey(red), pixels.to_grey(green))
    compressor = ncdx.create("compressor", "ppm2d", **params)
    for x, y in [(red, green), (np.hstack([red, green]), np.hstack([green, red]))]:
        assert compressor.joint_size(x, y) > compressor.joint_size(x, x) + 2


@pytest.mark.parametrize("name", CODEBOOKS)
def test_words_are_the_best_matching_filters(name):
    book, image = CODEBOOKS[name], colourful()[0][10:30, 12:26]
    stack = (image if book.channels == 3 else pixels.to_grey(image)[..., None])[None]
    with np.load(words.FILE) as archive:
        filters = words.all_turns(archive[name].astype(int))
    assert not filters.sum(axis=(2, 3, 4)).any()
    assert abs(filters).sum(axis=(2, 3, 4)).max() * 330 < 2**21  # so that responses can be packed
    responses = np.einsum("yxijc,tfijc->yxft", book.patches(stack, book.width)[0], filters)
    found = find_words(name, stack)
    chosen = np.take_along_axis(
        responses.reshape(*responses.shape[:2], -1), np.dstack(found.best[0]), 2
    )
    assert np.array_equal(chosen, np.sort(responses.max(axis=3))[..., :-5:-1])
    assert np.array_equal(found.match[0], chosen[..., 0])


@pytest.mark.parametrize("name", CODEBOOKS)
def test_turning_an_image_only_relabels_its_words(name):
    image = colourful()[0][10:30, 12:26]
    stack = (image if CODEBOOKS[name].channels == 3 else pixels.to_grey(image)[..., None])[None]
    plain, mirrored = find_words(name, stack), find_words(name, stack[:, :, ::-1])
    turned = find_words(name, np.rot90(stack, axes=(1, 2)))
    assert np.array_equal(turned.best // 8, np.rot90(plain.best // 8, axes=(2, 3)))
    assert np.mean(mirrored.best[..., ::-1] == plain.best ^ 1) > 0.95  # all but ties


def edges_around(image, width, multiple=2):
    """The mean gradient, and the mean edge as a complex number, by trigonometry."""
    dy, dx = (ndimage.correlate1d(image * 1.0, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))
    length, angle = np.hypot(dy, dx), np.arctan2(dy, dx)

    def pooled(values):
        once = ndimage.uniform_filter(values, width, mode="constant")
        return ndimage.uniform_filter(once, width, mode="constant")

    mean = pooled(length)
    return mean / pooled(np.ones_like(mean)), pooled(length * np.exp(1j * multiple * angle)) / mean


@pytest.mark.parametrize("name", GRAINS)
def test_the_planes_of_grain_follow_their_definitions(name):
    image = pixels.to_grey(colourful()[0])
    (near_mean, near), (_, wide) = edges_around(image, 3), edges_around(image, 7)
    (mean, parallel), (_, square) = edges_around(image, 9), edges_around(image, 9, 4)
    symbols, alphabet = GRAINS[name](image, 8)
    if name == "lines":
        strength, orientation, alignment, level = np.unravel_index(symbols, (9, 8, 3, 8))
        eighths = np.array([5, 4, 3, 6, 2, 7, 0, 1])[orientation]
        found = strength, eighths, alignment, level
        turn = np.rint(np.angle(near) * 4 / np.pi) % 8
        wanted = np.log2(1 + near_mean), turn, 3 * abs(near), image // 32
    elif name == "grain":
        found, apart = np.unravel_index(symbols, (9, 5, 5, 3)), abs(np.angle(near / wide))
        wanted = np.log2(1 + near_mean), 5 * abs(near), 5 * abs(wide), 3 * apart / np.pi
    else:
        found = np.unravel_index(symbols, (9, 6, 6))
        wanted = np.log2(1 + mean), 6 * abs(parallel), 6 * abs(square)
    assert symbols.max() < alphabet
    for grades, values in zip(found, wanted, strict=True):
        assert np.mean(grades == np.floor(values)) > 0.96  # the rest is rounding


@pytest.mark.parametrize("name", ["grain", "weave"])
def test_grain_and_weave_turn_with_the_image(name):
    image = pixels.to_grey(colourful()[0])
    for turn in (np.rot90, np.fliplr):
        assert np.array_equal(GRAINS[name](turn(image), 8)[0], turn(GRAINS[name](image, 8)[0]))


def test_an_icon_among_photos_is_not_the_nearest_to_them():
    tiles = ncdx.create("dataset", "textures").load().items
    photos, icons = tiles[::4], [pixels.resize(tiles[0], side, side) for side in (1, 2)]
    compressor = ncdx.create("compressor", "ppm2d", preset="words")
    nearest = ncdx.pairwise_distances(tiles[1::4], photos + icons, compressor).argmin(axis=1)
    assert nearest.max() < len(photos)


def test_parts_add_up_and_know_their_doubled_sizes():
    compressor, images = ncdx.create("compressor", "ppm2d", preset="words"), colourful()
    images[0] = pixels.to_grey(images[0])
    batch, doubled = compressor.prepare(images), compressor.pool([[each] * 2 for each in images])
    by_part = compressor.part_sizes(batch, batch)
    assert len(by_part) == compressor.parts() == 29
    assert np.array_equal(by_part.sum(axis=0), compressor.joint_sizes(batch, batch))
    assert np.array_equal(batch.doubled.sum(axis=0), doubled.sizes)
    assert np.array_equal(batch.doubled, by_part.diagonal(axis1=1, axis2=2))


def test_models_ignore_the_mirrors_and_turns_that_they_say():
    compressor, image = ncdx.create("compressor", "ppm2d", preset="words"), colourful()[0][:30, :30]
    batch = compressor.prepare([image, image[:, ::-1], np.rot90(image), colourful()[1][:30, :30]])
    joint = compressor.part_sizes(batch, batch)[:, 0]
    _, mirrored, turned, other = (joint - (batch.doubled[:, :1] + batch.doubled) / 2).T
    for at, model in enumerate(compressor.models()):
        if model.symbols in CODEBOOKS:
            assert (mirrored[at] < other[at] / 8) == (model.ignores != "nothing"), model
            assert (turned[at] < other[at] / 8) == (model.ignores == "turns"), model


def test_symmetries_are_the_least_over_the_turns_of_either_image(monkeypatch):
    images, prepare, batches = stripes(2)[0], Ppm2d.prepare, []
    turns = [
        [np.rot90(each[:, ::flip], k) for each in images] for k in range(4) for flip in (1, -1)
    ]
    least = np.min([ncdx.pairwise_distances(turned, images) for turned in turns], axis=0)
    monkeypatch.setattr(Ppm2d, "prepare", lambda *both: batches.append(1) or prepare(*both))
    fused = ncdx.pairwise_distances(images, symmetries=True, n_jobs=1)
    assert np.array_equal(fused, np.minimum(least, least.T))
    assert len(batches) == 8  # each turn once


def test_auto_chooses_inside_each_training_fold(cli, folder):
    keys = f"dataset.path={folder}", "compressor=ppm2d", "cv.folds=3"
    cli.run(*keys, "compressor.preset=general,texture,shape")
    job = cli.job(*keys, "compressor.preset=auto")
    assert job["metrics"]["computed_pairs"] == 0
    assert set(job["params"]["compressor.preset"].split(" or ")) <= {"general", "texture", "shape"}
