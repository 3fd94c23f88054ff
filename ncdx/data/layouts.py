"""What a path holds: one item, the records of a file, a table, or a folder of any of those."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal

from ncdx.interfaces import Dataset

from .delimited import NotATable
from .files import Listing, Reading, read_named, read_records, stray_notice
from .folders import read_folder, visible
from .formats import reading_file
from .kinds import STRINGS, leading_kind
from .manifests import is_manifest, is_table_file, lists_files, read_table_file
from .splits import split_named_in

Records = Literal["auto", "joined", "separate"]
_PARTS_OF_A_GENOME = re.compile(
    r"contig|scaffold|ctg|node_|plasmid|^k\d+_|chr(\d|omosome|un|[_xyzwmtiv]+(?![a-z]))", re.I
)
_LABELS = re.compile(r"labels|^y[_-](train|val|test)|(train|val|test)[_-]y\.", re.I)


def read_paths(paths: Sequence[Path], reading: Reading, records: Records) -> Dataset:
    """Among several paths, as in a folder, each file is one item."""
    if len(paths) == 1:
        path = paths[0]
        return (
            _read_directory(path, reading) if path.is_dir() else _read_lone(path, reading, records)
        )
    whole = [path for path in paths if path.is_dir() or records == "separate"]
    parts = {str(path): read_paths([path], reading, records) for path in whole}
    parts = {name: part.prefixed(name) for name, part in parts.items()}
    if loose := [Listing(path, str(path)) for path in paths if str(path) not in parts]:
        parts = {", ".join(each.name for each in loose[:5]): read_named(loose, reading)} | parts
    return _of_one_kind(parts)


def _of_one_kind(parts: dict[str, Dataset]) -> Dataset:
    kind = leading_kind(part.kind for part in parts.values() for _ in part.items)
    kinds = STRINGS if kind in STRINGS else (kind,)
    strays = [name for name, part in parts.items() if part.kind not in kinds]
    data = Dataset.concatenate([part for name, part in parts.items() if name not in strays])
    return replace(data, item_kind=kind, notices=stray_notice(strays) + data.notices)


def _read_lone(path: Path, reading: Reading, records: Records = "separate") -> Dataset:
    """A dataset of its own, unless it is to meet items that were whole files of its format."""
    as_item = [Listing(path, str(path))]
    if records == "joined" or reading.read_as == "bytes":
        return read_named(as_item, reading)
    like = reading.like if reading.like and records == "auto" else None
    meets_files = bool(like and like.origin.whole_files)
    if is_table_file(path) and not reading.formats.reader(path).suffixes:
        if like and reading.preprocess.rules == 1 and path.suffix.lower() == ".txt":
            return read_named(as_item, reading)
        suffixes = {PurePosixPath(name).suffix.lower() for name in like.names} if like else ()
        if meets_files and path.suffix.lower() in suffixes and not lists_files(path):
            return read_named(as_item, reading)
        try:
            return read_table_file(path, reading)
        except NotATable as reason:
            data = read_named(as_item, reading)
            expected = like or path.suffix.lower() == ".txt"
            return (
                data if expected else replace(data, notices=[f"{reason}; it is read as one item"])
            )
    if meets_files and not _holds_several_series(path, reading):
        return read_named(as_item, reading)
    return read_records(path, reading) or read_named(as_item, reading)


def _holds_several_series(path: Path, reading: Reading) -> bool:
    """Whether it has rows, and is to meet series of one channel."""
    like, reader = reading.like, reading.formats.reader(path)
    if not like or like.kind != "series" or like.items[0].ndim > 1 or reader.gives != "series":
        return False
    with reading_file(path):
        return reader.read(path).squeeze().ndim > 1


def is_one_assembly(data: Dataset) -> bool:
    """Whether a file's records are named as the parts of one genome are."""
    parts = sum(bool(_PARTS_OF_A_GENOME.search(name)) for name in data.names)
    return data.kind == "dna" and not data.origin.whole_files and 2 * parts > len(data)


def _read_directory(folder: Path, reading: Reading) -> Dataset:
    entries = visible(folder)
    if manifest := _manifest(entries):
        return read_table_file(manifest, reading)
    folders = [path for path in entries if path.is_dir()]
    if _are_splits(folders) and all(_manifest(visible(each)) for each in folders):
        return _by_split(folders, reading)
    holders = [path for path in entries if not _describes_others(path, reading)]
    if len(holders) == 1 and _is_collection(holders[0], reading):
        return _read_lone(holders[0], reading)
    if (
        reading.read_as != "bytes"
        and _are_splits(holders)
        and 1 < len(holders) == len({split_named_in(path.name) for path in holders})
        and all(is_table_file(path) or _is_collection(path, reading) for path in holders)
    ):
        return _by_split(holders, reading)
    return read_folder(folder, reading)


def _are_splits(paths: Sequence[Path]) -> bool:
    return bool(paths) and all(split_named_in(path.name) for path in paths)


def _manifest(entries: Sequence[Path]) -> Path | None:
    return next(filter(is_manifest, entries), None)


def _describes_others(path: Path, reading: Reading) -> bool:
    """A readme, a licence, or the labels of a stack, such as train-labels-idx1-ubyte."""
    if re.match(r"readme|licen[cs]e", path.name, re.IGNORECASE):
        return True
    is_labels = bool(_LABELS.search(path.name)) and path.suffix.lower() != ".npz"
    return (
        is_labels
        and reading.formats.named_by(path) is not None
        and not reading.formats.is_image(path)
    )


def _is_collection(path: Path, reading: Reading) -> bool:
    """Whether it is of a format that holds a dataset when it stands alone."""
    reader = reading.formats.named_by(path)
    return path.is_file() and reader is not None and reader.gives not in ("image", "dna")


def _by_split(paths: Sequence[Path], reading: Reading) -> Dataset:
    """The later splits are read as the first was, so that all are on its scale."""
    parts: list[Dataset] = []
    for split in ("train", "validation", "test"):
        for path in (each for each in paths if split_named_in(each.name) == split):
            like = replace(reading, like=parts[0]) if parts else reading
            part = read_paths([path], like, "separate")
            named = part.prefixed(path.name if path.is_dir() else split)
            parts.append(replace(named, splits=[split] * len(part)))
    labelled = [part for part in parts if part.labels]
    if reading.like or len(labelled) in (0, len(parts)):
        return Dataset.concatenate(parts)
    data = Dataset.concatenate(labelled)
    strays = [
        f"the unlabelled {part.splits[0]} items"
        for part in parts
        if not part.labels and part.splits
    ]
    return replace(data, notices=stray_notice(strays) + data.notices)
