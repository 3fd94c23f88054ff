"""Files as items, one each."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ncdx import pixels
from ncdx.digests import digest
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import Array, Dataset, Signal

from . import fasta, images
from .limits import check_file

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}


@dataclass(frozen=True)
class Listing:
    """A file that is to be an item."""

    path: Path
    name: str
    label: str | None = None
    group: str | None = None
    split: str | None = None
    mask: Path | None = None


@dataclass(frozen=True)
class Reading:
    """How to read files."""

    convert: Callable[[Signal], Signal] = np.asarray
    """Applied as each item is read, so that full-size photos are never all in memory."""
    read_as: str = "auto"
    skip_bad: bool = False
    masks: Path | None = None


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key under which img2 comes before img10."""
    runs = re.findall(r"([0-9]{1,18})|([^0-9]+)", text)
    return [(int(digits) if digits else 10**18, letters) for digits, letters in runs]


def visible(folder: Path) -> list[Path]:
    """What a file manager would show in a folder, in natural order."""
    names = [name for name in os.listdir(folder) if name[0] != "." and name.lower() not in _LITTER]
    return [folder / name for name in sorted(names, key=lambda name: (natural(name), name))]


def printable(name: str) -> str:
    """A file name with any bytes that are not UTF-8 spelt out, so that it can be written."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def some(names: Sequence[object], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def read_item(path: Path, as_image: bool) -> Signal:
    check_file(path)
    if as_image:
        return images.read_image(path)
    if fasta.is_fasta_file(path):
        return np.concatenate(fasta.read_fasta(path).items)
    return np.frombuffer(path.read_bytes(), np.uint8)


def read_listings(listings: Sequence[Listing], as_images: bool, reading: Reading) -> Dataset:
    """Read every file, and name all the bad ones at once."""

    def read(listing: Listing) -> tuple[Listing, Signal, str, Array | None] | str:
        try:
            item = read_item(listing.path, as_images)
            mask_path = listing.mask or (reading.masks and _find_mask(reading.masks, listing))
            mask = _read_mask(mask_path, item) if mask_path else None
            kept = reading.convert(item)
        except (NcdxError, OSError) as error:
            return describe(error)
        return listing, kept, digest(item), mask if mask is None else fit_mask(mask, kept)

    # Threads only fight over the GIL unless there is real decoding to do.
    heavy = as_images and any(_size(listing.path) > 8000 for listing in listings[:20])
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
        outcomes = list((threads.map if heavy else map)(read, listings))
    problems = [outcome for outcome in outcomes if isinstance(outcome, str)]
    good = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if problems and not (reading.skip_bad and good):
        advice = " (dataset.skip_bad=true leaves such files out)" if good else ""
        raise NcdxError("; ".join(problems) + advice)
    kept, items, digests, masks = zip(*good, strict=True)

    def column(field: str) -> list[str] | None:
        values = [getattr(listing, field) for listing in kept]
        return None if None in values else [printable(value) for value in values]

    data = Dataset(
        list(items), column("name") or [], column("label"), column("group"), column("split")
    )
    return replace(
        data,
        masks=None if any(mask is None for mask in masks) else list(masks),
        digests=list(digests),
        notices=[f"skipped {problem}" for problem in problems],
    )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _find_mask(folder: Path, listing: Listing) -> Path:
    """The image in `folder` with the item's relative path, or its file name, in any format."""
    for candidate in (folder / listing.name, folder / listing.path.name):
        for suffix in (candidate.suffix, ".png", *sorted(images.SUFFIXES)):
            if candidate.with_suffix(suffix).is_file():
                return candidate.with_suffix(suffix)
    raise NcdxError(f"{listing.path}: no mask of that name in {folder}")


def _read_mask(path: Path, image: Signal) -> Array:
    mask = pixels.to_grey(read_item(path, as_image=True))
    if mask.shape != image.shape[:2]:
        sizes = ["x".join(map(str, each.shape[1::-1])) for each in (mask, image)]
        raise NcdxError(f"{path}: the mask is {sizes[0]} but its image is {sizes[1]}")
    if not mask.any():
        raise NcdxError(f"{path}: the mask is empty")
    foreground: Array = mask > mask.max() // 2
    return foreground


def fit_mask(mask: Array, image: Signal) -> Array:
    """The mask at the image's working size. Even a speck keeps one pixel."""
    if mask.shape == image.shape[:2]:
        return mask
    cover = pixels.resize(mask.astype(np.uint16) * 65535, *image.shape[:2])
    foreground: Array = cover > cover.max() // 2
    return foreground
