"""PPM for images: planes of symbols, each coded in contexts of place and neighbours."""

from .compressor import Ppm2d

__all__ = ["Ppm2d"]
