"""Bring items to one form, so that no accident such as depth or strand tells them apart.

The majority decides, so that one odd item changes nothing for the others.
"""

import logging
from typing import Literal

import numpy as np

from ncdx import pixels
from ncdx.data import dna
from ncdx.data.scale import Scale
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, Signal, State

log = logging.getLogger(__name__)


def common_form(
    data: Dataset, fit_rows: Array, fitted: State, colour: bool | Literal["auto"], mixed: bool
) -> list[Signal]:
    """What is decided goes in `fitted`. With `mixed`, grey and RGB images stay as they are."""
    known = [data.items[at] for at in fit_rows.tolist()]
    if data.kind == "series":
        return _levels(data.items, known, fitted)
    if data.kind == "dna":
        return list(map(dna.both_strands, data.items))
    if data.kind != "image":
        return _one_alphabet(data.items, known, fitted)
    images = _one_depth(data.items, known, fitted)
    if colour == "auto" and mixed:
        return images
    if colour == "auto":
        most_have_colour = 2 * sum(image.ndim == 3 for image in known) >= len(known)
        colour = bool(fitted.setdefault("colour", np.array(most_have_colour)))
    return list(map(pixels.to_colour if colour else pixels.to_grey, images))


def _levels(series: list[Array], known: list[Array], fitted: State) -> list[Signal]:
    """Each channel on a scale of its own, and then one channel after another."""
    series, known = ([each.reshape(len(each), -1).T for each in side] for side in (series, known))
    if "levels" not in fitted:
        channels = range(min(map(len, known)))
        fitted["levels"] = np.array(
            [Scale.of_series([each[at] for each in known]) for at in channels]
        )
    scales = [Scale(*each) for each in fitted["levels"]]
    if any(len(each) != len(scales) for each in series):
        raise NcdxError("series with different numbers of channels cannot be compared")
    widen = pixels.to_16_bit if any(scale.top > 255 for scale in scales) else np.asarray
    return [
        np.concatenate(
            [widen(scale.apply(channel)) for scale, channel in zip(scales, each, strict=True)]
        )
        for each in series
    ]


def _one_alphabet(strings: list[Signal], known: list[Signal], fitted: State) -> list[Signal]:
    widest = max(string.itemsize for string in known)
    if fitted.setdefault("depth", np.array(widest)) == 2:
        return [string.astype(np.uint16, copy=False) for string in strings]
    if any(string.itemsize == 2 for string in strings):
        raise NcdxError("a string of 16-bit symbols cannot be compared with 8-bit ones")
    return list(strings)


def _one_depth(images: list[Signal], known: list[Signal], fitted: State) -> list[Signal]:
    most_are_deep = 2 * sum(image.itemsize == 2 for image in known) > len(known)
    depth = fitted.setdefault("depth", np.array(1 + most_are_deep))
    if others := sum(image.itemsize != depth for image in images):
        log.warning(
            "8- and 16-bit images are mixed: %d were put on the %d-bit scale", others, 8 * depth
        )
    return list(map(pixels.to_8_bit if depth == 1 else pixels.to_16_bit, images))
