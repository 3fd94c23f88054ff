"""The compressor: sketch two images, lay each over the other, and count the bits."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ncdx.interfaces import (
    AligningCompressor,
    Array,
    Comparison,
    Explanation,
    Signal,
    Sketch,
    param,
)
lazy from ncdx.filters import resized

lazy from . import coding, pictures
lazy from .agreement import is_on_paper, same_scene
lazy from .points import key_points
lazy from .registration import box_matrix, registered

_CODED_SHARE, _LEAST_CODED_SIDE = 0.6, 48
_TRANSFORM_UNIT = 4096
_LEAST_EVIDENCE = 700  # bits; two handwritten strokes can save fewer by chance
_PLAIN = 8  # grey levels


@dataclass(frozen=True)
class Aligned(AligningCompressor):
    """Codes an image given another that is laid over it, so that a copy costs almost nothing."""

    name = "aligned"
    libraries = ("numpy", "pillow")
    mixes_colour = True
    side: int = param(160, "images shrink to the area of a square of this side", 32, 1024)

    def working_side(self) -> int:
        return 3 * self.side

    def sketch(self, image: Signal) -> Sketch:
        picture, box = pictures.picture_of(image, self.side)
        return Sketch(picture, box, *key_points(picture))

    def bits(self, sketch: Sketch) -> float:
        return coded(sketch).bits

    def compare(self, first: Sketch, second: Sketch) -> Comparison:
        if _rank(first) < _rank(second):
            swapped = self.compare(second, first)
            return Comparison(swapped.second, swapped.first, swapped.same_scene)
        larger, smaller = coded(first), coded(second)
        identical = np.array_equal(first.picture, second.picture)
        transform = np.eye(3) if identical else registered(first, second, smaller.plane)
        if transform is None:
            return Comparison(_unaided(larger), _unaided(smaller), False)
        of_first, over_first = _explained(first, larger, second, np.linalg.inv(transform))
        of_second, over_second = _explained(second, smaller, first, transform)
        if identical:  # however small, unless it is plain: two colours may have one grey
            return Comparison(of_first, of_second, bool(np.ptp(first.picture) > _PLAIN))
        if max(each.alone - each.given for each in (of_first, of_second)) < _LEAST_EVIDENCE:
            return Comparison(of_first, of_second, False)
        on_paper = is_on_paper(first.picture) and is_on_paper(second.picture)
        overlays = (larger.plane, over_first), (smaller.plane, over_second)
        agreed = same_scene(*overlays, on_paper=on_paper)
        return Comparison(of_first, of_second, agreed)


def coded(sketch: Sketch) -> coding.Alone:
    """Remembered, since it is most of the work of a pair that has nothing in common."""
    return _coded(sketch.picture.tobytes(), sketch.picture.shape)


@lru_cache(maxsize=128)
def _coded(raw: bytes, shape: pictures.Shape) -> coding.Alone:
    """What is coded is smaller than the picture, so that a whole image can explain its crop."""
    picture = np.frombuffer(raw, np.uint8).reshape(shape)
    side = max(_LEAST_CODED_SIDE, _CODED_SHARE * pictures.side_of(shape))
    return coding.coded_alone(resized(picture, min(shape, pictures.fitted(shape, side))))


def _rank(sketch: Sketch) -> tuple[int, bytes, bytes]:
    """Orders a pair by content, so that both orders get the same alignment."""
    return sketch.picture.size, sketch.picture.tobytes(), sketch.box.tobytes()


def _unaided(picture: coding.Alone) -> Explanation:
    """One bit says that the reference is not used."""
    return Explanation(picture.bits, picture.bits + 1, -np.log2(picture.chances), None)


def _explained(
    target: Sketch, picture: coding.Alone, source: Sketch, transform: Array
) -> tuple[Explanation, Array]:
    """The target's cost given the source, and the source as it was laid over it."""
    written = np.rint((transform - np.eye(3))[:2] * _TRANSFORM_UNIT)
    transform = np.eye(3) + np.vstack([written / _TRANSFORM_UNIT, np.zeros(3)])
    shape = target.picture.shape
    detailed = pictures.shrunk_for(source.picture, transform, shape, slack=1.2)
    reference = resized(pictures.warped(detailed, transform, shape), picture.plane.shape)
    if not np.isfinite(reference).any():
        return _unaided(picture), reference
    reference, blurs = coding.blurred_like(picture.plane, reference)
    spent, header = coding.coded_given(picture, reference)
    own_header = picture.bits + np.log2(picture.chances).sum()
    given = float(1 + own_header + coding.integer_bits(written, blurs) + header + spent.sum())
    if given > picture.bits:
        return _unaided(picture), reference
    whole = box_matrix(source.box) @ transform @ np.linalg.inv(box_matrix(target.box))
    return Explanation(picture.bits, given, spent, whole), reference
