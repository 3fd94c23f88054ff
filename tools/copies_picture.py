"""Draws docs/copies.jpg: the sheet of `ncdx search` above the picture of `ncdx diff`."""

import contextlib
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from ncdx.cli import main
from ncdx_plugins.datasets.photos import read_photo

TARGET = Path(__file__).resolve().parents[1] / "docs" / "copies.jpg"


def captioned(image, text):
    image, (width, height) = image.copy(), image.size
    font, place = ImageFont.load_default(width // 9), (width / 2, 0.85 * height)
    ImageDraw.Draw(image).text(
        place, text, "white", font, "mm", stroke_width=3, stroke_fill="black"
    )
    return image


def edited(photo, caption):
    width, height = photo.size
    crop = photo.crop((0.2 * width, 0.05 * height, 0.92 * width, 0.77 * height))
    return {
        "": photo,
        "-crop": crop,
        "-tilted": ImageEnhance.Brightness(photo.rotate(7, Image.Resampling.BICUBIC)).enhance(1.3),
        "-grey": ImageOps.grayscale(photo).rotate(90, expand=True),
        "-framed": ImageOps.expand(photo, 30, "navy"),
        "-meme": captioned(ImageOps.mirror(crop), caption),
        "-thumb": photo.resize((width // 7, height // 7)),
    }


def draw():
    Path("photos").mkdir()
    for name, file in {"cat": "chelsea.png", "coffee": "coffee.png"}.items():
        for suffix, image in edited(Image.fromarray(read_photo(file)), "MONDAY").items():
            image.save(f"photos/{name}{suffix}.jpg", quality=90)
    main(["search", "photos", "--sheet", "sheet.png", "cache.enabled=false"])
    main(["diff", "photos/cat.jpg", "photos/cat-meme.jpg", "--out", "diff.png"])
    parts = [Image.open(name) for name in ("sheet.png", "diff.png")]
    whole = Image.new("RGB", (parts[1].width, sum(part.height for part in parts)), "white")
    whole.paste(parts[0], ((whole.width - parts[0].width) // 2, 0))
    whole.paste(parts[1], (0, parts[0].height))
    whole.save(TARGET, quality=88)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        draw()
