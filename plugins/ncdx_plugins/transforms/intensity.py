"""Changes to pixel values: the future work of Mortensen et al., section 4.1.

Strengths are in 8-bit grey levels, whatever the image's depth.
"""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont
lazy from scipy.ndimage import gaussian_filter

from ncdx import pixels
from ncdx.interfaces import Signal, Transform, param


def _level(image: Signal) -> float:
    return pixels.white(image) / 255


@dataclass(frozen=True)
class IntensityShift(Transform):
    """Brightens every pixel equally."""

    name = "intensity_shift"
    strengths = (1, 2, 5, 10, 20, 50)
    by: float = param(20.0, "grey levels", -255, 255)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return pixels.like(image + self.by * _level(image), image)


@dataclass(frozen=True)
class Contrast(Transform):
    """Draws every pixel toward the mean."""

    name = "contrast"
    strengths = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5)
    loss: float = param(0.25, "the share of the contrast that is lost", -10, 1)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return pixels.like(image + self.loss * (image.mean() - image), image)


@dataclass(frozen=True)
class Noise(Transform):
    """Adds Gaussian noise."""

    name = "noise"
    strengths = (0.25, 0.5, 1, 2, 5, 20)
    sigma: float = param(5.0, "its standard deviation, in grey levels", 0)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return pixels.like(random.normal(image, self.sigma * _level(image)), image)


@dataclass(frozen=True)
class Watermark(Transform):
    """Lays a white word over the middle."""

    name = "watermark"
    strengths = (0.01, 0.05, 0.1, 0.25, 0.5, 1)
    opacity: float = param(0.5, "1 hides what is beneath", 0, 1)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        height, width = image.shape[:2]
        stamp, font = Image.new("L", (width, height)), ImageFont.load_default(max(4, width // 5))
        ImageDraw.Draw(stamp).text((width / 2, height / 2), "SAMPLE", 255, font, anchor="mm")
        cover = np.asarray(stamp) * (self.opacity / 255)
        return pixels.by_channel(
            lambda plane: pixels.like(plane + cover * (pixels.white(plane) - plane), plane), image
        )


@dataclass(frozen=True)
class Blur(Transform):
    """A Gaussian blur."""

    name = "blur"
    strengths = (0.3, 0.4, 0.5, 1, 2, 4)
    sigma: float = param(1.0, "its standard deviation, in pixels", 0, 1000)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return pixels.like(gaussian_filter(image.astype(float), self.sigma, axes=(0, 1)), image)


@dataclass(frozen=True)
class JpegLoss(Transform):
    """A round trip through lossy JPEG."""

    name = "jpeg"
    strengths = (1, 5, 10, 25, 50, 90)
    loss: int = param(25, "100 minus the JPEG quality", 0, 99)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        file = io.BytesIO()
        Image.fromarray(pixels.to_8_bit(image)).save(file, "JPEG", quality=100 - self.loss)
        return pixels.like(np.asarray(Image.open(file)) * _level(image), image)


TRANSFORMS: list[type[Transform]] = [IntensityShift, Contrast, Noise, Watermark, Blur, JpegLoss]
