"""Tables as datasets: manifests of files, and tables of label and text."""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .arrays import from_arrays
from .delimited import DelimitedFile, NotATable, read_table
from .files import Listing, Reading, read_named
from .formats import Formats, check_file, head_of
from .splits import is_usual_name, split_named_in
from .writing import check_not_output


def is_table_file(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt")


def is_manifest(path: Path) -> bool:
    """Whether this file, found in a folder, says what the folder's items are."""
    name = path.name.lower()
    if name not in ("metadata.csv", "metadata.tsv"):
        return name in ("manifest.csv", "manifest.tsv")
    check_not_output(path)
    if b"label" in head_of(path).replace(b"\0", b"").lower():
        with suppress(NotATable):
            read_table(path)  # labels that cannot be read are an error, and not a stray file
    # Metadata without labels, such as captions, must not hide the classes of folders.
    has_folders = any(each.is_dir() for each in path.parent.iterdir())
    return lists_files(path) and (not has_folders or "label" in (read_table(path).roles or ()))


def lists_files(path: Path) -> bool:
    """Whether it is a table with a column headed as paths are, of files that exist."""
    try:
        table = read_table(path)
    except NcdxError:
        return False
    if not table.roles or "path" not in table.roles:
        return False
    return names_files(path, _cells(table, table.roles.index("path")))


def read_table_file(path: Path, reading: Reading) -> Dataset:
    check_file(path)
    return read_rows(path, read_table(path), reading)


def read_rows(path: Path, table: DelimitedFile, reading: Reading) -> Dataset:
    if not table.rows:
        raise NcdxError(f"{path}: the table has no rows")
    columns = table_columns(path, table)
    labels, groups, splits = columns.get("label"), columns.get("group"), columns.get("split")
    if "text" in columns:
        items = [np.frombuffer(text.encode(), np.uint8) for text in columns["text"]]
        names = [str(number) for number in range(1, len(items) + 1)]
        texts = Dataset(items, names, labels, groups, splits, notices=table.notices)
        return from_arrays(texts, reading.preprocess, reading.read_as, reading.like)
    if not splits and path.stem.lower() == "metadata":
        splits = _splits_of_folders(columns["path"])
    listings = [
        Listing(
            _locate(path, cell),
            cell.replace("\\", "/"),
            label=labels[row] if labels else None,
            group=groups[row] if groups else None,
            split=splits[row] if splits else None,
            mask=_locate(path, columns["mask"][row]) if "mask" in columns else None,
        )
        for row, cell in enumerate(columns["path"])
    ]
    data = read_named(listings, reading, path)
    return replace(data, notices=table.notices + data.notices)


def _splits_of_folders(cells: list[str]) -> list[str] | None:
    """If every path starts with the folder of a split."""
    folders = [cell.replace("\\", "/").removeprefix("./").rpartition("/")[0] for cell in cells]
    tops = [folder.partition("/")[0] for folder in folders]
    splits = [split for top in tops if is_usual_name(top) and (split := split_named_in(top))]
    return splits if len(splits) == len(cells) and len(set(splits)) > 1 else None


def table_columns(path: Path, table: DelimitedFile) -> dict[str, list[str]]:
    """The cells of each column that has a meaning. Only one of `path` and `text` is kept."""
    roles = table.roles or _guess_roles(path, table)
    if {"path", "text"} <= set(roles):  # captions of files, or texts with a note of their source
        has_files = names_files(path, _cells(table, roles.index("path")), must_exist=True)
        roles = tuple("" if role == ("text" if has_files else "path") else role for role in roles)
    columns = {}
    for at, role in enumerate(roles):
        cells = _cells(table, at)
        if not role or (role not in ("path", "text") and not any(cells)):
            continue
        if "" in cells:
            raise NcdxError(f"{path}: line {table.rows[cells.index('')][0]} has no {role}")
        if role == "split":
            cells = _splits(path, table, cells)
        elif role not in ("path", "mask"):
            cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        columns[role] = cells
    return columns


def _cells(table: DelimitedFile, column: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for _, cells in table.rows]


def _splits(path: Path, table: DelimitedFile, cells: list[str]) -> list[str]:
    splits = {}
    for cell in dict.fromkeys(cells):
        if not (split := split_named_in(cell)):
            line = table.rows[cells.index(cell)][0]
            raise NcdxError(f"{path}: line {line}: split is '{cell}', not train, val or test")
        splits[cell] = split
    return [splits[cell] for cell in cells]


def _guess_roles(path: Path, table: DelimitedFile) -> tuple[str, ...]:
    """Of two unnamed columns, the label is the one with fewer distinct values."""
    first, second = ([cells[at] for _, cells in table.rows] for at in (0, 1))
    label_first = len(set(first)) <= len(set(second)) and not names_files(path, first)
    labels, contents = (first, second) if label_first else (second, first)
    counts = Counter(labels)
    if counts[labels[0]] == 1 < max(counts.values()) and _could_be_header(path, contents):
        raise NcdxError(
            f"{path}: line {table.rows[0][0]} ({labels[0]}, {contents[0]}) may be a header or an "
            "item; put a header of 'label' and 'text' (or 'path') above the items"
        )
    content = "path" if names_files(path, contents) else "text"
    return ("label", content) if label_first else (content, "label")


def _could_be_header(path: Path, contents: list[str]) -> bool:
    return len(contents[0].split()) <= 4 and not names_files(path, contents[:1])


def names_files(table: Path, cells: list[str], must_exist: bool = False) -> bool:
    sample, formats = (
        [cell for cell in cells[:20] if len(cell) < 250 and "\n" not in cell],
        Formats(),
    )
    found = sum(
        _is_file(_locate(table, cell)) or (not must_exist and formats.is_image(Path(cell)))
        for cell in sample
    )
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
