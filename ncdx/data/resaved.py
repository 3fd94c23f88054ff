"""Images that are one picture saved again, in another format or at another size.

This runs before every study, so it is far quicker and stricter than `ncdx search`: the frame and
the tones must be the same, which two views of one object never quite are.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ncdx import pixels
from ncdx.filters import detail, likeness, resized, smoothed
from ncdx.interfaces import Array, Signal

from .codes import near_codes, spectrum_codes
from .linking import linked

_LEAST_SIDE = 16  # in less, a copy cannot be told from a look-alike
_GLANCE, _CLOSE_LOOK = 12, 96
_RADIUS, _PARTNERS = 12, 3


def resaved_groups(images: Sequence[Signal]) -> Array:
    """For each image, the number of the first in its group."""
    numbers = np.arange(len(images))
    large = np.flatnonzero([min(image.shape[:2]) >= _LEAST_SIDE for image in images])
    if len(large) < 2:
        return numbers
    glances = np.stack([_glance(images[at]) for at in large.tolist()])
    codes, spans = spectrum_codes(glances), np.ptp(glances, axis=(1, 2))

    def propose(asked: Array, known: Array, groups: Array) -> Array:
        pairs = []
        sides = codes[asked], groups[asked], codes[known], groups[known]
        for rows, columns in near_codes(*sides, _RADIUS, _PARTNERS):
            first, second = asked[rows], known[columns]
            gaps = np.abs(glances[first] - glances[second]).max(axis=(1, 2))
            pairs.append(np.stack([first, second], axis=1)[gaps <= 4 + 0.2 * spans[first]])
        return np.concatenate(pairs)

    groups = linked(
        len(large), propose, lambda a, b: is_resaved(images[large[a]], images[large[b]])
    )
    numbers[large] = large[groups]
    return numbers


def is_resaved(first: Signal, second: Signal) -> bool:
    """Saving again keeps the mean of every block, and much of the fine detail."""
    shape = np.minimum(first.shape[:2], second.shape[:2])
    shape = np.maximum(_LEAST_SIDE, shape * min(1, _CLOSE_LOOK / shape.max())).round().astype(int)
    first, second = _in_8_bits(first, second)
    greys = [resized(pixels.to_grey(image), shape) for image in (first, second)]
    span = float(np.ptp(greys[0]))
    blocks = np.clip(shape // 4, 4, 16)
    drift = np.abs(resized(greys[0] - greys[1], blocks)).max() / (2 + 0.05 * span)
    if first.shape[:2] != second.shape[:2]:  # some filters move an edge by half a pixel
        allowed, if_sharp, sharp = 1.0, 3.0, 0.8
    elif shape.prod() < 28 * 28:  # two views of a face differ little more than saving does
        allowed, if_sharp, sharp = 0.3, 0.3, 1.0
    else:
        allowed, if_sharp, sharp = 0.65, 1.0, 0.93
    if drift > if_sharp or np.abs(smoothed(greys[0] - greys[1])).max() > 8 + 0.25 * span:
        return False
    fine = likeness(*map(detail, greys))
    if fine > sharp:
        return _same_colours(first, second)
    coarse = likeness(*(detail(resized(grey, shape // 2)) for grey in greys))
    return drift <= allowed and (fine > 0.45 or coarse > 0.6) and _same_colours(first, second)


def _glance(image: Signal) -> Array:
    """Every image takes this, so whole blocks of pixels are averaged first."""
    (height, width), deep = image.shape[:2], image.itemsize == 2
    whole = Image.fromarray(pixels.to_grey(image) / np.float32(257) if deep else image)
    block = max(1, min(height, width) // (3 * _GLANCE))
    reduced, box = whole.reduce(block).convert("F"), (0, 0, width / block, height / block)
    return np.asarray(reduced.resize((_GLANCE, _GLANCE), Image.Resampling.BICUBIC, box))


def _in_8_bits(first: Signal, second: Signal) -> list[Signal]:
    """Two 16-bit images may use only their lowest levels."""
    if first.itemsize == second.itemsize == 2:
        factor = np.float32(255 / max(255, int(first.max()), int(second.max())))
        return [np.rint(image * factor).astype(np.uint8) for image in (first, second)]
    return [pixels.to_8_bit(first), pixels.to_8_bit(second)]


def _same_colours(first: Signal, second: Signal) -> bool:
    if first.ndim == 2 or second.ndim == 2:
        return True
    planes = zip(pixels.channels(first), pixels.channels(second), strict=True)
    gaps = [np.abs(resized(ours, (4, 4)) - resized(theirs, (4, 4))) for ours, theirs in planes]
    return bool(np.max(gaps) < 14)
