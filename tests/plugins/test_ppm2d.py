import math

import numpy as np
import pytest
from scipy import ndimage

import ncdx
from ncdx import pixels
from ncdx_plugins.compressors.planes import PLANES
from tests.arithmetic import Ppm, measure
from tests.helpers import stripes

STEPS = {"W": (0, -1), "N": (-1, 0), "NW": (-1, -1), "NE": (-1, 1), "W2": (0, -2), "N2": (-2, 0)}


def planes_of(model, image):
    factor = model.side / math.sqrt(image.shape[0] * image.shape[1])
    image = image if model.symbols in ("pixels", "residual") else pixels.to_grey(image)
    small = pixels.rescale(image, min(1, factor))
    return [
        PLANES[model.symbols](channel[None], model.levels) for channel in pixels.channels(small)
    ]


def context_at(model, done, plane, y, x, shape):
    context = [earlier[y][x] for earlier in done]
    if model.grid > 1:
        places = zip((y, x), shape, strict=True)
        context.append(
            tuple(
                ((2 * at + 1) * model.grid + side * model.offset) // (2 * side)
                for at, side in places
            )
        )
    for down, right in map(STEPS.get, model.template):
        inside = y + down >= 0 and 0 <= x + right < shape[1]
        context.append(plane[y + down][x + right] if inside else "outside")
    return context


def coded_size(compressor, images, discount):
    """One arithmetic code for every plane of every image, in raster order."""
    models = compressor.models(colour=images[0].ndim == 3)
    truth = [(model, planes_of(model, image)) for image in images for model in models]

    def run(coder, source):
        coders, result = {}, []
        for number, (model, channels) in enumerate(truth):
            done = []
            for channel, (symbols, alphabet) in enumerate(channels):
                ppm = coders.setdefault((model, channel), Ppm(coder, alphabet, discount))
                shape = symbols[0].shape
                plane = [[] for _ in range(shape[0])]
                for y, x in np.ndindex(shape):
                    context = context_at(model, done, plane, y, x, shape)
                    plane[y].append(ppm.code(context, source and source[number][channel][y][x]))
                done.append(plane)
            result.append(done)
        return result

    return measure(run, [[symbols[0].tolist() for symbols, _ in channels] for _, channels in truth])


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"preset": "texture"},
        {"preset": "shape", "scales": [6, 100]},
        {"symbols": "pixels", "template": ["W", "N", "NW", "NE"], "levels": 256, "grid": 1},
        {"symbols": "residual", "template": ["NE", "W"], "levels": 16, "grid": 2, "discount": 0.75},
    ],
)
def test_sizes_are_those_of_a_real_coder(params, colour):
    a, b, c = stripes(1)[0]
    x, y = (np.dstack([a, b, c]), np.dstack([c, a, a])) if colour else (a, b)
    x, y = x[:9, :14], y[:12, :7]
    compressor = ncdx.create("compressor", "ppm2d", **params)
    discount = compressor.discount.as_integer_ratio()
    batch = compressor.prepare([x, y])
    for found, images in [
        ([compressor.size(x), batch.sizes[0]], [x]),
        ([compressor.joint_size(x, y), compressor.joint_sizes(batch, batch)[0, 1]], [x, y]),
    ]:
        ideal, written = coded_size(compressor, images, discount)
        assert found == pytest.approx([ideal] * 2, rel=1e-6)
        assert abs(found[0] - written) < 2


def test_planes_follow_their_definitions():
    image = ncdx.create("dataset", "photos").load().items[2][60:90, 70:110]
    wide = image.astype(int)
    made = {name: plane(image[None], 16)[0][0] for name, plane in PLANES.items()}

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


def test_auto_chooses_inside_each_training_fold(cli, folder):
    keys = f"dataset.path={folder}", "compressor=ppm2d", "cv.folds=3"
    cli.run(*keys, "compressor.preset=general,texture,shape")
    job = cli.job(*keys, "compressor.preset=auto")
    assert job["metrics"]["computed_pairs"] == 0
    assert set(job["params"]["compressor.preset"].split(" or ")) <= {"general", "texture", "shape"}
