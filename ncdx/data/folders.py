"""Folders as datasets: flat, a folder a class, or those under the folders of a split."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .files import Listing, Reading, choose_kind, read_listings, stray_notice
from .names import natural
from .splits import is_usual_name, split_named_in

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
Parts = tuple[str, ...]
"""A file's path below the dataset's folder."""


def is_visible(name: str) -> bool:
    return name[0] != "." and name.lower() not in _LITTER


def visible(folder: Path) -> list[Path]:
    """What a file manager would show in a folder, in natural order."""
    return [folder / entry.name for entry in _entries(folder)]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    entries = [entry for entry in os.scandir(folder) if is_visible(entry.name)]
    return sorted(entries, key=lambda entry: (natural(entry.name), entry.name))


def walk(folder: Path, parts: Parts = (), above: frozenset[Path] = frozenset()) -> Iterator[Parts]:
    """Every visible file below a folder."""
    if folder.resolve() in above:  # a link back to a parent
        return
    for entry in _entries(folder):
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from walk(Path(entry), (*parts, entry.name), above | {folder.resolve()})
        else:
            yield *parts, entry.name


def read_folder(folder: Path, reading: Reading) -> Dataset:
    found = list(walk(folder))
    if not found:
        raise NcdxError(f"{folder}: the folder has no files")
    paths = {parts: folder.joinpath(*parts) for parts in found}
    kind, kept = choose_kind(list(paths.values()), reading)
    if not any(kept):
        raise NcdxError(f"{folder}: no file in it is of the other items' kind, which is {kind}")
    listings = _arrange(paths, list(compress(found, kept)))
    names = {listing.name for listing in listings}
    strays = [name for name in map("/".join, found) if name not in names]
    data = read_listings(listings, kind, reading)
    return replace(data, notices=stray_notice(strays, folder) + data.notices)


def _arrange(paths: dict[Parts, Path], found: list[Parts]) -> list[Listing]:
    """Give each file the split and the class that its place implies, and drop the misplaced."""
    top_splits = _split_folders(found)
    depth = int(bool(top_splits))
    placed = [parts for parts in found if parts[0] in top_splits] if top_splits else found
    nested = [parts for parts in placed if len(parts) > depth + 1]
    # One subfolder among many loose files, such as thumbnails/, does not make classes.
    has_classes = len({parts[depth] for parts in nested}) > 1 or len(nested) == len(placed)
    if has_classes and (top_splits or 2 * len(nested) >= len(placed)):
        placed = nested
    inner_splits = {} if top_splits else _split_folders([parts[1:] for parts in nested])
    split_of = top_splits or inner_splits
    return [
        Listing(
            paths[parts],
            "/".join(parts),
            label=unicodedata.normalize("NFC", parts[depth]) if len(parts) > depth + 1 else None,
            split=split_of.get(parts[1 - depth]) if len(parts) > 2 - depth else None,
        )
        for parts in placed
    ]


def _split_folders(found: list[Parts]) -> dict[str, str]:
    """The split of each top folder that is one. A class may be called `train` or `valid` too."""
    folders = {parts[0] for parts in found if len(parts) > 1}
    splits = {name: split for name in folders if (split := split_named_in(name))}
    nested = [parts[0] for parts in found if len(parts) > 2]
    if not nested and len(splits) < len(folders):  # these look like classes
        splits = {name: split for name, split in splits.items() if is_usual_name(name)}
    several = len(set(splits.values())) > 1 and 2 * len(splits) >= len(folders)
    within = sum(parts[0] in splits for parts in found)
    hold_the_classes = set(nested) <= splits.keys() and 2 * len(nested) > within
    return splits if several or hold_the_classes else {}
