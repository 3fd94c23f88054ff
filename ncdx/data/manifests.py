"""Tables as datasets: manifests of files, and tables of label and text."""

import unicodedata
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .delimited import DelimitedFile, read_table
from .files import Listing, Reading, read_listings
from .images import is_image_file

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "t10k": "test"}


def is_table_file(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt")


def read_table_file(path: Path, reading: Reading) -> Dataset:
    table = read_table(path)
    if not table.rows:
        raise NcdxError(f"{path}: the table has no rows")
    columns = _columns(path, table)
    labels, groups, splits = columns.get("label"), columns.get("group"), columns.get("split")
    if "text" in columns:
        items = [np.frombuffer(text.encode(), np.uint8) for text in columns["text"]]
        names = [str(number) for number in range(1, len(items) + 1)]
        return Dataset(items, names, labels, groups, splits, notices=table.notices)
    listings = [
        Listing(
            _locate(path, cell),
            cell.replace("\\", "/"),
            *(column[row] if column else None for column in (labels, groups, splits)),  # type: ignore[arg-type]
            mask=_locate(path, columns["mask"][row]) if "mask" in columns else None,  # type: ignore[misc]
        )
        for row, cell in enumerate(columns["path"])
    ]
    as_images = reading.read_as == "auto" and any(is_image_file(each.path) for each in listings)
    data = read_listings(listings, as_images or reading.read_as == "images", reading)
    return replace(data, notices=table.notices + data.notices)


def _columns(path: Path, table: DelimitedFile) -> dict[str, list[str]]:
    columns = {}
    for at, role in enumerate(table.roles or _guess_roles(path, table)):
        cells = [cells[at] if at < len(cells) else "" for _, cells in table.rows]
        if not role or (role not in ("path", "text") and not any(cells)):
            continue
        if "" in cells:
            raise NcdxError(f"{path}: line {table.rows[cells.index('')][0]} has no {role}")
        if role == "split":
            for (line, _), cell in zip(table.rows, cells, strict=True):
                if cell.lower() not in SPLITS:
                    raise NcdxError(f"{path}: line {line}: split is '{cell}', not train or test")
            cells = [SPLITS[cell.lower()] for cell in cells]
        elif role not in ("path", "mask"):
            cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        columns[role] = cells
    return columns


def _guess_roles(path: Path, table: DelimitedFile) -> tuple[str, ...]:
    """Of two unnamed columns, the label is the one with fewer distinct values."""
    first, second = ([cells[at] for _, cells in table.rows] for at in (0, 1))
    label_first = len(set(first)) <= len(set(second)) and not _names_files(path, first)
    labels, contents = (first, second) if label_first else (second, first)
    counts = Counter(labels)
    if counts[labels[0]] == 1 < max(counts.values()) and _could_be_header(path, contents):
        raise NcdxError(
            f"{path}: line {table.rows[0][0]} ({labels[0]}, {contents[0]}) may be a header or an "
            "item; put a header of 'label' and 'text' (or 'path') above the items"
        )
    content = "path" if _names_files(path, contents) else "text"
    return ("label", content) if label_first else (content, "label")


def _could_be_header(path: Path, contents: list[str]) -> bool:
    return len(contents[0].split()) <= 4 and not _names_files(path, contents[:1])


def _names_files(table: Path, cells: list[str]) -> bool:
    sample = [cell for cell in cells[:20] if len(cell) < 250 and "\n" not in cell]
    found = sum(is_image_file(Path(cell)) or _is_file(_locate(table, cell)) for cell in sample)
    return found > len(cells[:20]) / 2


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False


def _locate(table: Path, cell: str) -> Path:
    """A path relative to the table. macOS and spreadsheets may spell one accent differently."""
    slashed = cell.replace("\\", "/")
    if slashed.startswith("~/"):
        return Path(slashed).expanduser()
    spellings = [slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")), cell]
    paths = [table.parent / spelling for spelling in dict.fromkeys(spellings)]
    return paths[0] if len(paths) == 1 else next(filter(_is_file, paths), paths[0])
