import bz2
import lzma
import zlib

import imagecodecs
import numpy as np
import pyppmd
import pytest
import zstandard

import ncdx
from ncdx.testing import awkward_images

PHOTO = ncdx.create("dataset", "photos", side=400).load().items[2]


def test_sizes_are_the_libraries():
    for signal in (PHOTO.ravel(), PHOTO[0], np.repeat(PHOTO[:62].ravel(), 4)):
        data = signal.tobytes()
        assert ncdx.create("compressor", "bzip2").size(signal) == len(bz2.compress(data))
        assert ncdx.create("compressor", "zlib").size(signal) == len(zlib.compress(data, 9))
        for variant in "HI":
            ample = pyppmd.compress(data, max_order=12, mem_size=1 << 29, variant=variant)
            assert ncdx.create("compressor", "ppmd", order=12, variant=variant).size(signal) == len(
                ample
            )


@pytest.mark.parametrize("level", [1, 6, 9])
def test_zlibs_reused_state_changes_no_size(level):
    random = np.random.default_rng(level)
    compressor = ncdx.create("compressor", "zlib", level=level)
    strings = [
        PHOTO.ravel()[start : start + length] >> 3
        for start, length in random.integers(0, 16000, (8, 2))
    ]
    batch = compressor.prepare(strings)
    expected = [
        [len(zlib.compress(x.tobytes() + y.tobytes(), level)) for y in strings] for x in strings
    ]
    assert compressor.joint_sizes(batch, batch).tolist() == expected


@pytest.mark.parametrize(
    ("name", "params", "length"),
    [
        ("zlib", {}, 16_000),
        ("bzip2", {}, 350_000),
        ("lzma", {"level": 1}, 1_500_000),
        ("zstd", {}, 60_000),
        ("zstd", {"level": 1}, 30_000),
        ("zstd", {"level": 1}, 10_000_000),
        ("ppmd", {}, 400_000),
        ("ppmd", {"variant": "H", "order": 64}, 50_000),
    ],
)
def test_within_its_reach_a_compressor_sees_a_repeat(name, params, length):
    noise = np.random.default_rng(0).bytes(length)
    assert ncdx.ncd(noise, noise[1:], ncdx.create("compressor", name, **params)) < 0.35


def random_string(letters, length):
    return np.random.default_rng(length).choice(np.frombuffer(letters, np.uint8), length)


@pytest.mark.parametrize(
    ("name", "level"),
    [("zstd", level) for level in (1, 3, 5, 7, 9, 11, 13, 16)] + [("lzma", n) for n in range(5)],
)
def test_a_repeat_is_found_however_few_the_letters(name, level):
    compressor = ncdx.create("compressor", name, level=level)
    for letters in (b"01", b"ACGT", bytes(range(256))):
        for length in (3000, 8000, 16_000, 30_000):
            string = random_string(letters, length)
            assert 0.98 < compressor.joint_size(string, string[1:]) / compressor.size(string) < 1.05


def test_models_of_the_first_format_keep_the_libraries_own_search():
    dna = random_string(b"ACGT", 30_000)
    parameters = zstandard.ZstdCompressionParameters.from_level(9, source_size=1 << 15)
    chain = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 15}]
    for name, level, code in [
        ("zstd", 9, zstandard.ZstdCompressor(compression_params=parameters).compress(dna)),
        ("lzma", 1, lzma.compress(dna, lzma.FORMAT_RAW, filters=chain)),
    ]:
        kind = type(ncdx.create("compressor", name))
        assert kind(**kind.upgrade({"level": level}, 1)).size(dna) == len(code)


@pytest.mark.parametrize(
    ("name", "params", "length"),
    [("zlib", {}, 17_000), ("bzip2", {}, 460_000), ("ppmd", {"max_memory_mb": 1}, 9000)],
)
def test_past_its_reach_it_is_refused_and_another_is_named(name, params, length):
    with pytest.raises(ncdx.NcdxError, match=f"{name} sees across .* use ppm"):
        ncdx.ncd(b"a" * length, b"b" * length, ncdx.create("compressor", name, **params))


@pytest.mark.parametrize(
    ("name", "decode"),
    [
        ("jpeg_lossless", imagecodecs.jpeg8_decode),
        ("jpegls", imagecodecs.jpegls_decode),
        ("jpegxl", imagecodecs.jpegxl_decode),
    ],
)
def test_image_codecs_are_lossless(name, decode):
    colour = np.random.default_rng(0).integers(0, 256, (9, 11, 3), np.uint8)
    for image in [
        PHOTO,
        colour,
        *awkward_images(np.uint8).values(),
        *awkward_images(np.uint16).values(),
    ]:
        code = ncdx.create("compressor", name).encode(np.ascontiguousarray(image))
        assert np.array_equal(decode(code).reshape(image.shape), image)


def test_lossless_jpeg_is_sof3_and_joins_side_by_side():
    codec, (x, y) = ncdx.create("compressor", "jpeg_lossless"), (PHOTO[:30, :40], PHOTO[:20, 50:75])
    assert b"\xff\xc3" in codec.encode(PHOTO)[:200]
    assert codec.joint_size(x, y) == codec.size(np.hstack([x, np.pad(y, ((0, 10), (0, 0)))]))
