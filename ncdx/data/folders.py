"""Folders as datasets: flat, a folder a class, or those under train/ and test/."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .files import Listing, Reading, read_listings, some, visible
from .images import is_image_file
from .manifests import SPLITS


def read_folder(folder: Path, reading: Reading) -> Dataset:
    found = list(_walk(folder, (), frozenset()))
    if not found:
        raise NcdxError(f"{folder}: the folder has no files")
    pictures = [parts for parts in found if is_image_file(Path(parts[-1]))]
    # A quarter, because each photo may have sidecar files.
    as_images = reading.read_as == "images" or (
        reading.read_as == "auto" and 4 * len(pictures) >= len(found)
    )
    listings = _arrange(folder, (pictures or found) if as_images else found)
    kept = {listing.name for listing in listings}
    strays = [name for name in map("/".join, found) if name not in kept]
    data = read_listings(listings, as_images, reading)
    notices = [f"left out of {folder}: {some(strays, 20)}"] if strays else []
    if pictures and not as_images and reading.read_as == "auto":
        notices.append(f"most files in {folder} are not images, so all are read as bytes")
    return replace(data, notices=notices + data.notices)


def _walk(
    folder: Path, parts: tuple[str, ...], above: frozenset[Path]
) -> Iterator[tuple[str, ...]]:
    if folder.resolve() in above:  # a link back to a parent
        return
    for path in visible(folder):
        if path.is_dir():
            yield from _walk(path, (*parts, path.name), above | {folder.resolve()})
        else:
            yield *parts, path.name


def _arrange(folder: Path, found: list[tuple[str, ...]]) -> list[Listing]:
    """Give each file the split and the class that its place implies, and drop the misplaced."""
    has_splits = {SPLITS.get(parts[0].lower()) for parts in found if len(parts) > 1} >= {
        "train",
        "test",
    }
    if has_splits:
        found = [parts for parts in found if len(parts) > 1 and parts[0].lower() in SPLITS]
    depth = int(has_splits)
    nested = [parts for parts in found if len(parts) > depth + 1]
    # One subfolder among many loose files, such as thumbnails/, does not make classes.
    has_classes = len({parts[depth] for parts in nested}) > 1 or len(nested) == len(found)
    return [
        Listing(
            folder.joinpath(*parts),
            "/".join(parts),
            label=unicodedata.normalize("NFC", parts[depth]) if len(parts) > depth + 1 else None,
            split=SPLITS[parts[0].lower()] if has_splits else None,
        )
        for parts in (nested if has_classes and 2 * len(nested) >= len(found) else found)
    ]
