"""Lossless image codecs. They see little repetition, so their distances stay near 1."""

from abc import abstractmethod
from collections.abc import Sized
from dataclasses import dataclass

import numpy as np
lazy import imagecodecs

from ncdx.errors import Incompatible
from ncdx.interfaces import Compressor, Signal, param


@dataclass(frozen=True)
class ImageCodec(Compressor):
    dimensions = 2
    libraries = ("imagecodecs",)
    releases_gil = True

    @abstractmethod
    def encode(self, image: Signal) -> Sized: ...

    def size(self, signal: Signal) -> float:
        if max(signal.shape) > 65_500:
            raise Incompatible(f"{self.name} takes joined images up to 65,500 pixels a side")
        return len(self.encode(np.ascontiguousarray(signal)))


@dataclass(frozen=True)
class LosslessJpeg(ImageCodec):
    """Lossless JPEG (SOF3) of the images side by side."""

    name = "jpeg_lossless"
    predictor: int = param(1, "the standard's predictor number", 1, 7)

    def encode(self, image: Signal) -> Sized:
        code: Sized = imagecodecs.jpeg8_encode(
            image, lossless=True, predictor=self.predictor, bitspersample=8 * image.itemsize
        )
        return code


@dataclass(frozen=True)
class JpegLs(ImageCodec):
    """JPEG-LS of the images side by side."""

    name = "jpegls"

    def encode(self, image: Signal) -> Sized:
        return imagecodecs.jpegls_encode(image, out=2 * image.nbytes + 1024)  # noise expands


@dataclass(frozen=True)
class JpegXl(ImageCodec):
    """Lossless JPEG XL of the images side by side."""

    name = "jpegxl"
    effort: int = param(3, "higher is smaller and much slower", 1, 9)

    def encode(self, image: Signal) -> Sized:
        return imagecodecs.jpegxl_encode(image, lossless=True, effort=self.effort, numthreads=1)
