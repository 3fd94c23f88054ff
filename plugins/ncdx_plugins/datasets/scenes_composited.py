"""The user's masked objects and background photos, for `scenes` to paste together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
lazy from scipy.ndimage import map_coordinates

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, Signal

_MOST_ZOOM = 1.5  # of a background, over the size at which it just covers the scene


@dataclass
class Kit:
    """What one group of scenes is made from. No two kits share an object or a background."""

    objects: dict[str, list[tuple[Signal, Array]]]
    """For each class, photos with their masks."""
    backgrounds: list[Signal] = field(default_factory=list)


def deal(
    objects: Dataset, classes: Sequence[str], backgrounds: Dataset | None, most: int
) -> list[Kit]:
    """As many kits as can each have every class and a background, up to `most`.

    All the classes of a kit share its backgrounds, which therefore say nothing of the class.
    """
    assert objects.labels and objects.masks and objects.digests
    owners = objects.groups or objects.digests
    members: dict[str, list[int]] = {}
    for at in np.argsort(objects.digests):
        if objects.labels[at] in classes:
            if not objects.masks[at].any():
                raise NcdxError(f"dataset.masks: the mask of {objects.names[at]} is empty")
            members.setdefault(owners[at], []).append(at)
    shown = [{objects.labels[at] for at in photos} for photos in members.values()]
    most = min(most, *(sum(label in each for each in shown) for label in classes))
    grounds = _distinct(backgrounds) if backgrounds else []
    kits = [Kit({label: [] for label in classes}) for _ in range(min(most, len(grounds) or most))]
    for photos, labels in zip(members.values(), shown, strict=True):
        kit = min(kits, key=lambda kit: sum(len(kit.objects[label]) for label in labels))
        for at in photos:
            kit.objects[objects.labels[at]].append((objects.items[at], objects.masks[at]))
    for number, kit in enumerate(kits):
        kit.backgrounds = grounds[number :: len(kits)]
    return [kit for kit in kits if all(kit.objects.values())]


def _distinct(data: Dataset) -> list[Signal]:
    """In an order that depends on content alone."""
    assert data.digests
    return [data.items[at] for at in np.unique(data.digests, return_index=True)[1]]


def backdrop(photo: Signal, height: int, width: int, random: np.random.Generator) -> Array:
    """A window of the photo at a random zoom and place, perhaps flipped, from 0 to 1."""
    cover = max(height / photo.shape[0], width / photo.shape[1])
    zoomed = pixels.rescale(photo, cover * random.uniform(1, _MOST_ZOOM))
    top, left = random.integers(0, np.subtract(zoomed.shape, (height, width)) + 1)
    down, across = random.choice([1, -1], 2)
    return zoomed[top : top + height, left : left + width][::down, ::across] / pixels.white(photo)


def cut_out(photo: Signal, mask: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """The object's opacity and shades at (u, v), where its longer side runs from -1 to 1."""
    rows, columns = np.nonzero(mask)
    box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    radius = 1 / np.hypot(u[0, 1] - u[0, 0], v[0, 1] - v[0, 0])
    factor = 2 * radius / max(mask[box].shape)
    # Resized before it is turned, since sampling alone would alias a large photo.
    opacity, shades = (
        pixels.rescale(plane, factor) / pixels.white(plane)
        for plane in (mask[box] * np.uint8(255), photo[box])
    )
    places = [v * radius + (shades.shape[0] - 1) / 2, u * radius + (shades.shape[1] - 1) / 2]
    return (
        map_coordinates(opacity, places, order=1, mode="grid-constant"),
        map_coordinates(shades, places, order=3, mode="nearest"),
    )
