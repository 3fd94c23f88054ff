"""A batch's images at each scale that its models need."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Array, Signal

from .words import Words, find_words


class Scale(NamedTuple):
    side: int
    in_colour: bool
    least_side: int


@dataclass(frozen=True)
class Stack:
    """Images of one shape, channels last, so that NumPy works on many at once."""

    images: Array
    owners: Array
    of_colour: bool
    """Whether they were made from colour images."""
    _words: dict[str, Words] = field(default_factory=dict)

    def words(self, codebook: str) -> Words:
        if codebook not in self._words:
            self._words[codebook] = find_words(codebook, self.images)
        return self._words[codebook]


def grey_if_no_hue(image: Signal) -> Signal:
    """A grey picture is the same picture when it is stored as RGB."""
    parts = (image[::8, ::8], image) if image.ndim == 3 else ()
    has_hue = any((part[..., 1:] != part[..., :1]).any() for part in parts)
    return image if has_hue else pixels.to_grey(image)


def stacks_at(
    scales: Collection[Scale], images: Iterable[Signal], owners: Array
) -> dict[Scale, list[Stack]]:
    """One image at a time, so that no copies of large ones pile up."""
    alike: dict[tuple[Scale, bool, tuple[int, ...]], dict[int, Signal]] = {}
    for at, image in enumerate(images):
        grey = pixels.to_grey(image)
        for scale in scales:
            small = _scaled(image if scale.in_colour else grey, scale)
            alike.setdefault((scale, image.ndim == 3, small.shape), {})[at] = small
    stacks: dict[Scale, list[Stack]] = {scale: [] for scale in scales}
    made: dict[tuple[int, ...], Stack] = {}
    for (scale, of_colour, shape), members in alike.items():
        # Images too small to shrink are the same at several scales, and so are their words.
        identity = tuple(map(id, members.values()))
        if identity not in made:
            stack = np.array(list(members.values())).reshape(len(members), *shape[:2], -1)
            made[identity] = Stack(stack, owners[list(members)], of_colour)
        stacks[scale].append(made[identity])
    return stacks


def _scaled(image: Signal, scale: Scale) -> Signal:
    side = (image.shape[0] * image.shape[1]) ** 0.5
    wanted = min(max(side, scale.least_side), scale.side)
    return image if wanted == side else pixels.rescale(image, wanted / side)
