"""The loader: from a path, or a named source, to a preprocessed dataset."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ncdx.digests import digest
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset, DataSource, Signal, param

from . import arrays, fasta, manifests
from .files import Listing, Reading, fit_mask, read_listings, visible
from .folders import read_folder
from .images import is_image_file
from .limits import check_file
from .preprocess import Preprocess


@dataclass(frozen=True)
class Files(DataSource):
    """Your own data: folders, a manifest, a table of texts, arrays or FASTA."""

    name = "files"
    path: tuple[str, ...] = param((), "a folder or a file")
    masks: str | None = param(None, "a folder of foreground masks, named as the images are")
    group: str | None = param(None, "a regular expression that finds the group in a file's name")
    read_as: Literal["auto", "images", "bytes"] = param("auto", "what the files of a folder are")
    skip_bad: bool = param(False, "leave out files that cannot be read")

    def load(self) -> Dataset:
        return self.read(Reading())

    def read(self, reading: Reading, text_is_item: bool = False) -> Dataset:
        """With `text_is_item`, a lone .txt file is one item and not a table."""
        paths = [existing(path) for path in self.path]
        if not paths:
            raise NcdxError("dataset.path is not set")
        masks = existing(self.masks) if self.masks else None
        reading = replace(reading, read_as=self.read_as, skip_bad=self.skip_bad, masks=masks)
        lone_table = (
            len(paths) == 1 and manifests.is_table_file(paths[0]) and self.read_as != "bytes"
        )
        if lone_table and not (text_is_item and paths[0].suffix.lower() == ".txt"):
            data = _read_path(paths[0], reading)
        else:
            data = _read_paths(paths, reading)
        return replace(data, groups=_groups(self.group, data.names)) if self.group else data


def existing(text: str) -> Path:
    path = Path(text)
    if text.partition("/")[0] == "~" and not path.exists():
        path = path.expanduser()
    if not text or not path.exists():
        raise NcdxError(f"{text}: no such file or folder")
    return path


def load(source: DataSource, preprocess: Preprocess, text_is_item: bool = False) -> Dataset:
    shrunk = []

    def convert(item: Signal) -> Signal:
        if preprocess.shrinks(item):
            shrunk.append(item.shape)
        return preprocess.apply(item)

    if isinstance(source, Files):
        data = source.read(Reading(convert), text_is_item)
    else:
        data = _converted(source.load(), Reading(convert))
    if shrunk:
        notice = (
            f"{len(shrunk)} of {len(data)} images were brought down to the working size of "
            f"{preprocess.max_side} pixels a side (preprocess.max_side)"
        )
        data = replace(data, notices=[*data.notices, notice])
    return data


def _converted(data: Dataset, reading: Reading) -> Dataset:
    if data.digests is not None:  # it was read file by file, and converted then
        return data
    items = [reading.convert(item) for item in data.items]
    masks = data.masks and [fit_mask(*pair) for pair in zip(data.masks, items, strict=True)]
    return replace(data, items=items, masks=masks, digests=list(map(digest, data.items)))


def _read_paths(paths: Sequence[Path], reading: Reading) -> Dataset:
    """Several paths: folders and containers give all their items, and any other file one."""
    loose = [path for path in paths if not path.is_dir() and not _is_container(path, reading)]
    single = set(loose)
    parts = {path: _read_path(path, reading) for path in paths if path not in single}
    if len(paths) == 1 and parts:
        return parts[paths[0]]
    named = [_prefixed(part, str(path)) for path, part in parts.items()]
    if loose:
        pictures = sum(map(is_image_file, loose))
        as_images = reading.read_as == "images" or (reading.read_as == "auto" and pictures > 0)
        listings = [Listing(path, str(path)) for path in loose]
        named.insert(0, read_listings(listings, as_images, reading))
    return Dataset.concatenate(named)


def _is_container(path: Path, reading: Reading) -> bool:
    return reading.read_as != "bytes" and (arrays.is_array_file(path) or fasta.is_fasta_file(path))


def _read_path(path: Path, reading: Reading) -> Dataset:
    if path.is_dir():
        return _read_directory(path, reading)
    check_file(path)
    if arrays.is_array_file(path):
        data = arrays.read_arrays(path)
    elif fasta.is_fasta_file(path):
        data = fasta.read_fasta(path)
    else:
        data = manifests.read_table_file(path, reading)
    return _converted(data, reading)


def _read_directory(folder: Path, reading: Reading) -> Dataset:
    entries = visible(folder)
    listed = [path for path in entries if path.name.lower() in ("manifest.csv", "manifest.tsv")]
    if listed:
        return _read_path(listed[0], reading)
    stacks = [
        path
        for path in entries
        if not re.match(r"readme|licen[cs]e", path.name, re.IGNORECASE)
        and not arrays.is_label_file(path)
    ]
    if len(stacks) == 1 and arrays.is_array_file(stacks[0]):
        return _read_path(stacks[0], reading)
    by_split = {_split_named_in(path): path for path in stacks if path.is_file()}
    holders = [
        path for path in stacks if arrays.is_array_file(path) or manifests.is_table_file(path)
    ]
    if len(holders) == 2 and by_split.keys() == {"train", "test"} and reading.read_as != "bytes":
        parts = []
        for split in ("train", "test"):
            part = _read_path(by_split[split], reading)
            parts.append(replace(_prefixed(part, split), splits=[split] * len(part)))
        return Dataset.concatenate(parts)
    return read_folder(folder, reading)


def _split_named_in(path: Path) -> str | None:
    words = re.split(r"[^a-z0-9]+", path.name.lower())
    return next((manifests.SPLITS[word] for word in words if word in manifests.SPLITS), None)


def _prefixed(data: Dataset, prefix: str) -> Dataset:
    return replace(data, names=[f"{prefix}/{name}" for name in data.names])


def _groups(pattern: str, names: Sequence[str]) -> list[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise NcdxError(
            f"dataset.group: '{pattern}' is not a regular expression ({error})"
        ) from None
    groups = []
    for name in names:
        found = expression.search(name.rpartition("/")[2])
        if not found:
            raise NcdxError(f"dataset.group: '{pattern}' finds nothing in the file name of {name}")
        groups.append(found[min(1, expression.groups)] or "")
    return groups


def unique_names(names: Sequence[str], form: str = "{} ({})") -> list[str]:
    """The names, with a number after each repeat."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else form.format(name, seen[name]))
    return unique
