"""Files as items, one each."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ncdx import pixels
from ncdx.digests import digest
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import Array, Dataset, ItemKind, Origin, Reader, Signal

from .arrays import file_item, from_arrays
from .formats import Formats, Plain, reading_file
from .kinds import STRINGS, ReadAs, belongs, kind_asked, leading_kind
from .names import printable, some
from .preprocess import Preprocess
from .writing import OutputIsInput, check_not_output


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

    preprocess: Preprocess = field(default_factory=Preprocess)
    """Applied as each item is read, so that full-size photos are never all in memory."""
    read_as: ReadAs = "auto"
    skip_bad: bool = False
    masks: Path | None = None
    like: Dataset | None = None
    """What these items will be compared with, and so are read as."""

    @cached_property
    def formats(self) -> Formats:
        return Formats(self.preprocess.rules)


class ReadItem(NamedTuple):
    item: Signal
    """After preprocessing."""
    shape: tuple[int, ...]
    """Before it."""
    digest: str
    """Of the item as decoded, and so the same under any preprocessing."""
    preview: Signal | None = None


def read_item(path: Path, kind: ItemKind, reading: Reading) -> ReadItem:
    """A large JPEG is decoded at no more than the size that is needed."""
    reader, preprocess = _reader(path, kind, reading), reading.preprocess
    with reading_file(path):
        reduced = reader.read_reduced(path, preprocess.side_needed) if kind == "image" else None
        decoded = reduced[0] if reduced else reader.read(path)
        if isinstance(reader, Plain) and kind == "dna":
            decoded = decoded[decoded != ord("\n")]  # its lines are one record
        item = file_item(decoded, kind, preprocess.rules)
        if kind != "image":
            return ReadItem(item, item.shape, digest(item))
        shape = reduced[1] if reduced else item.shape
        content = digest(path.read_bytes() if reduced else item)
        preview = preprocess.preview(item) if preprocess.needs_previews else None
        return ReadItem(preprocess.apply(item, shape), shape, content, preview)


def _reader(path: Path, kind: ItemKind, reading: Reading) -> Reader:
    if kind == "image":
        return reading.formats.image_reader(path)
    reader = reading.formats.reader(path)
    is_raw = reading.read_as == "bytes" or (kind in STRINGS and reader.gives in ("image", "series"))
    return Plain() if is_raw else reader


def read_records(path: Path, reading: Reading) -> Dataset | None:
    """The items within a file, if its format holds several."""
    reader = reading.formats.reader(path)
    for companion in reader.companions(path):
        check_not_output(companion)
    with reading_file(path):
        records = reader.records(path)
        if records is None or _are_rows_of_an_image(records, reading.like):
            return None
        return from_arrays(records, reading.preprocess, reading.read_as, reading.like)


def _are_rows_of_an_image(records: Dataset, like: Dataset | None) -> bool:
    """As those of a 2-D array, or of one that is height by width by RGB, are among images."""
    if not like or like.kind != "image" or records.item_kind or records.labels:
        return False
    return records.items[0].shape[1:] in ((), (3,), (4,)) and like.items[0].shape[1] > 4


def choose_kind(paths: Sequence[Path], reading: Reading) -> tuple[ItemKind, list[bool]]:
    """The kind of these files, and which of them are of it. The rest are strays."""
    asked = kind_asked(reading.read_as)
    if asked == "bytes":
        return asked, [True] * len(paths)
    kinds = [reading.formats.kind(path) for path in paths]
    kind = asked or (reading.like.kind if reading.like else leading_kind(kinds))
    kept = [belongs(each, kind) for each in kinds]
    if kind in STRINGS and (reading.like or asked):  # here, letters of any kind are just a string
        kept = [each in (*STRINGS, "dna") or reading.preprocess.rules == 1 for each in kinds]
    if damaged := reading.formats.damaged:  # among others of its format, one is not a stray
        readers = [reading.formats.reader(path).name for path in paths]
        in_use = set(compress(readers, kept))
        kept = [
            keep or (path in damaged and reader in in_use)
            for keep, path, reader in zip(kept, paths, readers, strict=True)
        ]
    return kind, [True] * len(paths) if asked and not any(kept) else kept


def stray_notice(strays: Sequence[object], place: Path | None = None) -> list[str]:
    where = f" of {place}" if place else ""
    return [printable(f"left out{where}: {some(strays, 20)}")] if strays else []


def read_named(listings: Sequence[Listing], reading: Reading, place: Path | None = None) -> Dataset:
    """Files that the user listed, without those of a stray kind."""
    kind, kept = choose_kind([listing.path for listing in listings], reading)
    # A missing file is an error, whatever its kind would be.
    kept = [keep or not each.path.exists() for each, keep in zip(listings, kept, strict=True)]
    strays = [each.name for each, keep in zip(listings, kept, strict=True) if not keep]
    if not any(kept):
        raise NcdxError(f"{some(strays)}: not of the kind of the other items, which is {kind}")
    data = read_listings([*compress(listings, kept)], kind, reading)
    return replace(data, notices=stray_notice(strays, place) + data.notices)


def map_files[Input, Result](
    function: Callable[[Input], Result], inputs: Iterable[Input], threads: bool = True
) -> list[Result]:
    """On all cores, and without Pillow's warnings about metadata that it then passes over."""
    with warnings.catch_warnings(), ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        warnings.filterwarnings("ignore", module="PIL")
        return list((pool.map if threads else map)(function, inputs))


def read_listings(listings: Sequence[Listing], kind: ItemKind, reading: Reading) -> Dataset:
    """Read every file, and name all the bad ones at once."""

    def read(listing: Listing) -> Dataset | str:
        try:
            return _read_listing(listing, kind, reading)
        except OutputIsInput:
            raise
        except (NcdxError, OSError) as error:
            return describe(error)

    # Threads only fight over the GIL unless there is real decoding to do.
    heavy = kind == "image" and any(_size(listing.path) > 8000 for listing in listings[:20])
    outcomes = map_files(read, listings, heavy)
    problems = [outcome for outcome in outcomes if isinstance(outcome, str)]
    good = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if problems and not (reading.skip_bad and good):
        advice = " (dataset.skip_bad=true leaves such files out)" if good else ""
        raise NcdxError("; ".join(problems) + advice)
    data = Dataset.concatenate(good)
    notices = [*data.notices, *(f"skipped {each}" for each in problems)]
    if kind == "series" and reading.read_as == "auto" and data.items[0].ndim == 2:
        notices.append(
            f"the arrays were read as series of {data.items[0].shape[1]} channels; "
            "if they are images, set dataset.read_as=images"
        )
    return replace(data, notices=notices)


def _read_listing(listing: Listing, kind: ItemKind, reading: Reading) -> Dataset:
    path, name = listing.path, printable(listing.name)
    about = listing.label, listing.group, listing.split
    labels, groups, splits = (None if each is None else [printable(each)] for each in about)
    if _is_collection(path, kind, reading) and (data := read_records(path, reading)):
        return replace(
            data.prefixed(name),
            labels=data.labels or (labels and labels * len(data)),
            groups=data.groups or (groups and groups * len(data)),
            splits=data.splits or (splits and splits * len(data)),
        )
    item, shape, content, preview = read_item(path, kind, reading)
    mask = listing.mask or (reading.masks and _find_mask(reading.masks, listing, reading.formats))
    shrunk = kind == "image" and reading.preprocess.shrinks(shape)
    return Dataset(
        [item],
        [name],
        labels,
        groups,
        splits,
        masks=[pixels.fit_mask(_read_mask(mask, shape, reading), item)] if mask else None,
        digests=[content],
        item_kind=kind,
        origin=Origin(reading.read_as, whole_files=True, shrunk=int(shrunk)),
        previews=None if preview is None else [preview],
    )


def _is_collection(path: Path, kind: ItemKind, reading: Reading) -> bool:
    try:
        return _reader(path, kind, reading).is_collection(path)
    except Exception:  # reading it says what is wrong
        return False


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _find_mask(folder: Path, listing: Listing, formats: Formats) -> Path:
    """The image in `folder` with the item's relative path, or its file name, in any format."""
    for candidate in (folder / listing.name, folder / listing.path.name):
        for suffix in (candidate.suffix, ".png", *formats.image_reader(Path()).suffixes):
            if candidate.with_suffix(suffix).is_file():
                return candidate.with_suffix(suffix)
    raise NcdxError(f"{listing.path}: no mask of that name in {folder}")


def _read_mask(path: Path, shape: tuple[int, ...], reading: Reading) -> Array:
    with reading_file(path):
        decoded = reading.formats.image_reader(path).read(path)
        mask = pixels.to_grey(file_item(decoded, "image", reading.preprocess.rules))
    if mask.shape != shape[:2]:
        sizes = ["x".join(map(str, each[1::-1])) for each in (mask.shape, shape)]
        raise NcdxError(f"{path}: the mask is {sizes[0]} but its image is {sizes[1]}")
    if not mask.any():
        raise NcdxError(f"{path}: the mask is empty")
    foreground: Array = mask > mask.max() // 2
    return foreground
