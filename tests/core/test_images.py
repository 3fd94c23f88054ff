"""Image files as people have them."""

import tracemalloc
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

import ncdx
from tests.helpers import save_images, stripes

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (16, 24, 3), np.uint8)
GREY, DEEP = RGB[..., 0].copy(), RANDOM.integers(0, 65536, (16, 24, 3), np.uint16)


def loaded(path, **options):
    (item,) = ncdx.load(path, **options).items
    return item


def distance(*names, **options):
    return ncdx.ncd(*map(Path, names), **options)


def test_one_picture_in_tiffs_of_every_type():
    wide = GREY.astype(np.uint16) * 257
    forms = [
        (wide, {}),
        (wide, {"byteorder": ">", "compression": "zlib", "tile": (16, 16)}),
        (65535 - wide, {"photometric": "miniswhite"}),
        (255 - GREY, {"photometric": "miniswhite"}),
        (GREY / 255, {}),
        ((GREY / 255).astype(np.float32), {"bigtiff": True}),
        (GREY.astype(np.uint32) * 0x01010101, {}),
        (wide.astype(np.int32), {}),
        (np.dstack([GREY / 255] * 3), {"photometric": "rgb"}),
    ]
    paths = [Path(f"{number}.tif") for number in range(len(forms))]
    for path, (values, options) in zip(paths, forms, strict=True):
        tifffile.imwrite(path, values, **options)
    assert not ncdx.pairwise_distances(paths).any()
    tifffile.imwrite("half.tif", (GREY / 255).astype(np.float16))
    assert abs(loaded("half.tif") / 257 - GREY).max() < 0.2


def test_planar_signed_and_turned_tiffs():
    tifffile.imwrite("a.tif", np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig="separate")
    assert np.array_equal(loaded("a.tif"), DEEP)
    signed = (DEEP[..., 0] // 8).astype(np.int16) - 1000
    tifffile.imwrite("a.tif", signed, byteorder=">", compression="zlib")
    assert np.array_equal(loaded("a.tif"), signed.astype(int) + 32768)
    tifffile.imwrite("a.tif", DEEP, extratags=[(274, "H", 1, 6)])
    assert np.array_equal(loaded("a.tif"), np.rot90(DEEP, -1))


def test_colour_ppm_and_jpeg_2000_keep_every_bit():
    Path("a.ppm").write_bytes(b"P6\n# a comment\n24 16\n65535\n" + DEEP.astype(">u2").tobytes())
    Path("b.ppm").write_text("P3 24 16 65535\n" + " ".join(map(str, DEEP.ravel())))
    Path("c.jp2").write_bytes(imagecodecs.jpeg2k_encode(DEEP, reversible=True))
    for name in ("a.ppm", "b.ppm", "c.jp2"):
        assert np.array_equal(loaded(name), DEEP)
    Path("a.ppm").write_bytes(b"P6 24 16 4095\n" + (DEEP >> 4).astype(">u2").tobytes())
    assert np.array_equal(loaded("a.ppm"), np.rint((DEEP >> 4) * (65535 / 4095)))
    Path("c.jp2").write_bytes(imagecodecs.jpeg2k_encode(DEEP[..., 0].copy(), reversible=True))
    assert np.array_equal(loaded("c.jp2"), DEEP[..., 0])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -9999, -3e38, 1e6, 1.5])
@pytest.mark.parametrize("scale", [1 / 255, 1 / 300, 1, 11])
def test_hot_no_data_and_nan_pixels_do_not_set_the_scale(bad, scale):
    clean = np.tile(GREY, (3, 3)).astype(np.float32) * np.float32(scale)
    spoilt = clean.copy()
    spoilt[0, 0] = bad * max(1, 255 * scale)
    if bad < 0 or np.isnan(bad):
        spoilt[:30] = bad * max(1, 255 * scale) if bad != -3e38 else bad
    tifffile.imwrite("clean.tif", clean)
    tifffile.imwrite("spoilt.tif", spoilt)
    assert np.array_equal(loaded("spoilt.tif")[30:], loaded("clean.tif")[30:])


def test_one_hot_pixel_changes_no_error_rate(cli, tmp_path):
    images, labels = stripes(4, noise=25)
    images = [image.astype(np.uint16) * 4 for image in images]
    save_images(tmp_path / "clean", images, labels)
    images[0][5, 5] = 65535
    save_images(tmp_path / "hot", images, labels)
    assert [
        cli.job(f"dataset.path={name}", "cv=loo")["error_rate"] for name in ("clean", "hot")
    ] == [0, 0]


@pytest.mark.parametrize("ink", ["white", "black", "grey", "red"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_icons_that_differ_only_in_alpha(ink, mode):
    for shape in ("ellipse", "rectangle"):
        alpha = Image.new("L", (32, 32))
        getattr(ImageDraw.Draw(alpha), shape)((4, 4, 27, 27), fill=255)
        icon = Image.new("RGB", alpha.size, ink)
        icon.putalpha(alpha)
        icon.convert(mode).save(f"{shape}.png")
    assert distance("ellipse.png", "rectangle.png") > 0.5
    assert np.ptp(loaded("ellipse.png")) > 100


def test_colour_is_kept_unless_images_are_scanned():
    red, green = Image.new("RGB", (9, 9), (255, 0, 0)), Image.new("RGB", (9, 9), (0, 130, 0))
    assert red.convert("L") == green.convert("L")
    assert ncdx.ncd(red, green) > 0.5
    assert ncdx.ncd(red, green, linearizer="row") == ncdx.ncd(red, green, tree="sieve") == 0
    assert ncdx.ncd(red, green, color=False) == 0 < ncdx.ncd(red, green, "ppm", color=True)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif"])
def test_later_frames_count(suffix):
    first, second, third = (Image.fromarray(RGB[..., at]) for at in range(3))
    first.save(f"a.{suffix}", save_all=True, append_images=[second], lossless=True)
    first.save(f"b.{suffix}", save_all=True, append_images=[third], lossless=True)
    assert np.array_equal(loaded(f"a.{suffix}"), np.hstack([first, second]))
    assert distance(f"a.{suffix}", f"b.{suffix}") > 0.5


def test_a_preview_or_a_thumbnail_is_not_a_frame():
    photo = Image.fromarray(RGB)
    photo.save("plain.jpg")
    photo.save("phone.jpg", "MPO", save_all=True, append_images=[photo.rotate(90)])
    assert distance("plain.jpg", "phone.jpg") == 0
    for marked in (0, 1):
        with tifffile.TiffWriter("a.tif") as file:
            file.write(RGB)
            file.write(RGB[::4, ::4], subfiletype=marked)
        assert np.array_equal(loaded("a.tif"), RGB)


def test_a_large_jpeg_is_decoded_small_but_is_the_same_picture():
    photo = ncdx.create("dataset", "photos").load().items[0]
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(photo).resize((2000, 1500)).save("a.jpg", exif=exif)
    whole, small = ncdx.load("a.jpg"), ncdx.load("a.jpg", max_side=200)
    expected = Image.fromarray(whole.items[0]).resize((150, 200))
    assert abs(small.items[0] - np.asarray(expected, float)).mean() < 4
    assert whole.digests == small.digests


def test_transparency_takes_little_more_memory_than_the_image():
    values = np.zeros((3000, 3000, 4), np.uint8)
    values[::2] = 90, 30, 200, 128
    Image.fromarray(values).save("big.png", compress_level=1)
    tracemalloc.start()
    ncdx.load("big.png", max_side=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * values.nbytes


def test_an_image_past_pillows_own_limit_but_within_ours(monkeypatch):
    Image.fromarray(GREY).save("a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(loaded("a.png"), GREY)
