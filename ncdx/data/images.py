"""Decoded pixels as a viewer shows them: without alpha, and grey if they have no colour."""

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Array, Signal

_STRIP_PIXELS = 1 << 20
_BACKDROPS = (1.0, 0.0, 0.5)
"""Shares of white, in the order of choice."""
_HIDDEN_WITHIN = 0.1
_MOST_HIDDEN = 0.2


def flatten(image: Signal, always_white: bool = False) -> Signal:
    if image.ndim == 3 and image.shape[2] in (2, 4):
        opaque = image[..., -1].min() == pixels.white(image)
        backdrop = 1.0 if opaque or always_white else _backdrop(image)
        image = image[..., :-1] if opaque else _laid_over(image, backdrop)
    # The first test is a sample that settles nearly every colour photo.
    if image.ndim == 3 and _is_grey(image[::16, ::16]) and _is_grey(image):
        image = image[..., 0]
    return np.ascontiguousarray(image)


def _backdrop(image: Signal) -> float:
    """White, unless much of what is drawn is white too, and its outline would vanish."""
    step = 1 + int((image.shape[0] * image.shape[1] / _STRIP_PIXELS) ** 0.5)
    sample, white = image[::step, ::step], pixels.white(image)
    visible = sample[..., -1] > 0
    colours, on_outline = sample[visible][:, :-1], _outline(sample[..., -1], white)[visible]
    if not on_outline.any():
        return _BACKDROPS[0]
    lightest, darkest = colours.max(axis=1) / white, colours.min(axis=1) / white
    losses = []
    for backdrop in _BACKDROPS:
        hidden = (lightest < backdrop + _HIDDEN_WITHIN) & (darkest > backdrop - _HIDDEN_WITHIN)
        losses.append(max(_MOST_HIDDEN, min(hidden.mean(), hidden[on_outline].mean())))
    return _BACKDROPS[int(np.argmin(losses))]


def _outline(alpha: Array, opaque: int) -> Array:
    """The visible pixels that are partly transparent, or lie beside one that is."""
    clear = np.pad(alpha < opaque, 1)
    beside = clear[:-2, 1:-1] | clear[2:, 1:-1] | clear[1:-1, :-2] | clear[1:-1, 2:]
    outline: Array = (alpha > 0) & (beside | clear[1:-1, 1:-1])
    return outline


def _laid_over(image: Signal, backdrop: float) -> Signal:
    """In strips, since a whole large image in floats would take gigabytes."""
    white, rows = pixels.white(image), max(1, _STRIP_PIXELS // image.shape[1])
    flat = np.empty_like(image[..., :-1])
    for top in range(0, len(image), rows):
        strip = image[top : top + rows]
        cover = strip[..., -1:] / np.float32(white)
        mixed = strip[..., :-1] * cover + backdrop * white * (1 - cover)
        flat[top : top + rows] = pixels.like(mixed, image)
    return flat


def _is_grey(image: Signal) -> bool:
    return all(np.array_equal(plane, image[..., 0]) for plane in pixels.channels(image)[1:])
