"""Seeded edits of photos, and synthetic images that look alike without being copies."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

CAPTION = "SUMMER HOLIDAY 2019"


def _pick(random, options):
    return options[random.integers(len(options))]


def _scaled(image, factor):
    size = [max(1, round(side * factor)) for side in image.size]
    return image.resize(size, Image.Resampling.LANCZOS)


def resized(image, random):
    return _scaled(image, random.uniform(0.3, 0.8))


def thumbnail(image, random):
    return _scaled(image, random.integers(64, 129) / max(image.size))


def recompressed(image, random):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=int(random.integers(10, 41)))
    return Image.open(file).convert("RGB")


def blurred(image, random):
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.002, 0.007) * max(image.size)))


def brightened(image, random):
    return ImageEnhance.Brightness(image).enhance(
        random.uniform(1.2, 1.6) ** _pick(random, (1, -1))
    )


def grey(image, random):
    return image.convert("L").convert("RGB")


def captioned(image, random, text=None):
    """Outlined words on the picture, or plain ones on a bar across it."""
    image, (width, height) = image.copy(), image.size
    text = text or words(random, 3).upper()
    size = max(6, round(min(1.5 * width / len(text), height / 7)))
    middle, drawing = height * _pick(random, (0.1, 0.5, 0.9)), ImageDraw.Draw(image)
    if random.random() < 0.5:
        drawing.rectangle((0, middle - height / 10, width, middle + height / 10), "black")
    font = ImageFont.load_default(size)
    drawing.text(
        (width / 2, middle), text, "white", font, "mm", stroke_width=size // 12, stroke_fill="black"
    )
    return image


def bordered(image, random):
    colour = _pick(random, ("white", "black", "navy", "gold"))
    return ImageOps.expand(image, round(random.uniform(0.03, 0.15) * min(image.size)), colour)


def mirrored(image, random):
    return _pick(random, (ImageOps.mirror, ImageOps.flip))(image)


def turned(image, random):
    return image.rotate(90 * random.integers(1, 4), expand=True)


def rotated(image, random):
    angle = random.uniform(1, 10) * _pick(random, (1, -1))
    return image.rotate(angle, Image.Resampling.BICUBIC, expand=random.random() < 0.5)


def cropped(image, random):
    size = np.array(image.size)
    kept = size * _pick(random, (0.7, random.uniform(0.7, 0.95, 2)))
    corner = (size - kept) * random.random(2)
    return image.crop(np.rint([*corner, *(corner + kept)]).tolist())


_IN_TURN = (
    *(cropped, rotated, mirrored, turned, brightened, grey, blurred),
    *(captioned, bordered, resized, recompressed),
)


def several(image, random):
    """Three or four of the other edits."""
    for at in sorted(random.choice(len(_IN_TURN), random.integers(3, 5), replace=False)):
        image = _IN_TURN[at](image, random)
    return image


EDITS = {edit.__name__: edit for edit in (thumbnail, *_IN_TURN, several)}


def words(random, count):
    letters = list("eeetttaaooiinnsshhrrdlcumwfgypb")
    return " ".join("".join(random.choice(letters, random.integers(2, 9))) for _ in range(count))


def text_page(random, size=16):
    """Pages of one size of type share their heading, margins and line spacing."""
    page, font = Image.new("RGB", (850, 1100), "white"), ImageFont.load_default(size)
    drawing = ImageDraw.Draw(page)
    drawing.text((80, 50), "Minutes of the meeting", "black", ImageFont.load_default(32))
    for top in range(120, 1020, round(1.4 * size)):
        line = words(random, 30)[: 1330 // size].rpartition(" ")[0]
        drawing.text((80, top), line, "black", font)
    return page


def plain_colour(random):
    return Image.new("RGB", (480, 320), tuple(random.integers(0, 256, 3).tolist()))


def dark_frame(random):
    """Sensor noise, over a glow that every frame shares."""
    y, x = np.ogrid[-1:1:320j, -1:1:480j]
    glow = 10 - 3 * (x**2 + y**2)
    noisy = random.normal(glow[..., None], random.uniform(1, 5), (320, 480, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def same_caption(image, random):
    return captioned(image.resize((480, 320)), np.random.default_rng(random.integers(2)), CAPTION)


def same_border(image, random):
    """A wide frame with a pattern, which cannot be cut off as a plain one can."""
    pattern = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    frame = Image.fromarray(pattern).resize((480, 320), Image.Resampling.NEAREST)
    frame.paste(image.resize((416, 256)), (32, 32))
    return frame


def collection(photos, seed, edited=60, each=4):
    """Names and images. Those of one source, which is the name up to its `-`, are copies.

    The first `edited` photos get `each` edits. The others get a shared caption or border.
    """
    random, kinds = np.random.default_rng(seed), list(EDITS)
    for number, photo in enumerate(photos[:edited]):
        yield f"photo{number}-original", photo
        for turn in range(each):
            kind = kinds[(number * each + turn) % len(kinds)]
            yield f"photo{number}-{kind}", EDITS[kind](photo, random)
        yield f"photo{number}-several-again", several(photo, random)
    for number, photo in enumerate(photos[edited:]):
        yield f"shared{number}-original", (same_caption, same_border)[number % 2](photo, random)
    for number in range(10):
        yield f"page{number}-original", text_page(random, (12, 22)[number % 2])
        yield f"plain{number}-original", plain_colour(random)
        yield f"dark{number}-original", dark_frame(random)
