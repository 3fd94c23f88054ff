from dataclasses import dataclass

import numpy as np
lazy from scipy import ndimage

from ncdx import pixels
from ncdx.interfaces import Array, Preprocessor, Signal, State, param

_REACH = 2.2  # standard deviations of the ink, from the centre to the edge
_KEPT_SHAPE = 0.3  # without some, a thin stroke would be stretched to fill the square
_FINER = 2


@dataclass(frozen=True)
class Centre(Preprocessor):
    """Puts a character or other mark on a plain ground in the middle, upright and at one size."""

    name = "centre"
    libraries = ("scipy",)
    side: int = param(48, "the side of the result, in pixels", 8, 1024)
    blur: float = param(1.6, "the Gaussian's deviation, in pixels of the result", 0, 64)

    def apply(self, image: Signal, state: State) -> Signal:
        """The result is grey, with light ink on black whatever the colours were."""
        ink, side = _ink(image), _FINER * self.side
        if not ink.any():
            return np.zeros((self.side, self.side), image.dtype)
        places = np.array(np.nonzero(ink))
        middle = np.average(places, axis=1, weights=ink[ink > 0])
        # A pixel is a square, whose own variance is a twelfth.
        spread = np.cov(places, aweights=ink[ink > 0], bias=True) + np.eye(2) / 12
        variances, axes = np.linalg.eigh(spread)
        variances += _KEPT_SHAPE * (variances.mean() - variances)
        steps = np.sqrt(variances) * 2 * _REACH / side
        if steps.min() > 1:  # or thin strokes would fall between the samples
            ink = ndimage.gaussian_filter(ink, steps.min() / 2, mode="constant")
        matrix = (axes * steps) @ axes.T
        corner = middle - matrix @ np.full(2, (side - 1) / 2)
        fine = ndimage.affine_transform(
            ink, matrix, corner, (side, side), order=1, mode="grid-constant"
        )
        fine = ndimage.gaussian_filter(fine, _FINER * self.blur)
        small = fine.reshape(self.side, _FINER, self.side, _FINER).mean(axis=(1, 3))
        return pixels.like(small * pixels.white(image) / max(small.max(), 1e-9), image)


def _ink(image: Signal) -> Array:
    """How far each pixel is from the ground, the border's median. Faint noise is not ink."""
    levels = np.atleast_3d(image).astype(np.float32)
    border = np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])
    contrast = abs(levels - np.median(border, axis=0)).max(axis=2)
    ink: Array = np.maximum(contrast - contrast.max() / 4, 0)
    return ink
