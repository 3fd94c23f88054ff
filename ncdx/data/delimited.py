"""Find the columns of a CSV or TSV file, however a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ncdx.errors import NcdxError

_SEPARATORS = "\t,;|"
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_ROLES = {
    name: role
    for role, names in {
        "path": "path filepath file filename image imagepath",
        "text": "text content document sentence sequence body",
        "label": "label class category target labels",
        "group": "group",
        "split": "split",
        "mask": "mask maskpath",
    }.items()
    for name in names.split()
}
Row = tuple[int, list[str]]


class NotATable(NcdxError):
    """Nothing in the file suggests a table of items."""


@dataclass(frozen=True)
class DelimitedFile:
    roles: tuple[str, ...] | None
    """The meaning of each column ('' for none), or None if there is no header."""
    rows: list[Row]
    """The line number and the cells of each row that is not empty."""
    notices: list[str]


def read_table(path: Path) -> DelimitedFile:
    problem = NotATable if path.suffix.lower() == ".txt" else NcdxError
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise problem(f"{path}: line {line} is not UTF-8; save the file as CSV UTF-8") from None
    if "\0" in text:
        raise problem(f"{path}: it holds NUL bytes, so is not UTF-8 text; save it as CSV UTF-8")
    for separator in _SEPARATORS:
        sample = _rows(text[:100_000], separator, strict=False)[:60]
        for at, (line, cells) in enumerate(sample[:30]):
            roles = _header(path, cells)
            if roles and not (problem is NotATable and _is_prose(sample[at:])):
                rows = [row for row in _all_rows(path, text, separator) if row[0] > line]
                return _under_header(path, roles, cells, rows)
    return _without_header(path, text)


def _is_prose(rows: list[Row]) -> bool:
    """Whether the first row only reads like a header, as "Content" or "image, sound" may."""
    (line, header), *below = rows
    if len(header) == 1:
        return line > 1
    return 2 * sum(len(cells) == len(header) for _, cells in below) <= len(below)


def _header(path: Path, cells: list[str]) -> tuple[str, ...] | None:
    known = [_ROLES[name] for name in map(_column_name, cells) if name in _ROLES]
    is_header = {"path", "text"} & set(known) and (
        len(cells) == 1 or len(known) > 1 or _plain(cells)
    )
    return column_roles(path, cells) if is_header else None


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).lower())


def column_roles(path: Path, header: list[str]) -> tuple[str, ...]:
    """The meaning of each column, or '' for none."""
    names = list(map(_column_name, header))
    roles = [_ROLES.get(name, "") for name in names]
    for role, times in Counter(filter(None, roles)).items():
        # The role's own name beats its synonyms.
        if times > 1 and names.count(role) == 1:
            roles = [
                "" if each == role != name else each
                for each, name in zip(roles, names, strict=True)
            ]
        elif times > 1:
            raise NcdxError(f"{path}: {times} columns could be the {role}; name just one '{role}'")
    return tuple(roles)


def _plain(cells: list[str]) -> bool:
    """Whether cells look like column names, and not like a row whose label is 'text' or 'image'."""
    return all(re.fullmatch(r"\s*([\w#-]+( [\w-]+)?)?\s*", cell) for cell in cells)


def _rows(text: str, separator: str, strict: bool, quoted: bool = True) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows, line = [], 1
    try:
        with _cells_of_up_to(len(text)):
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    rows.append((line, [cell.strip() for cell in cells]))
                line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line} has a misplaced quotation mark") from error
    return rows


@contextmanager
def _cells_of_up_to(length: int) -> Iterator[None]:
    """csv's limit on a cell is global, so it is put back."""
    before = csv.field_size_limit(max(length, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _all_rows(path: Path, text: str, separator: str) -> list[Row]:
    try:
        rows = _rows(text, separator, strict=True)
        if separator != "\t" or not any(
            "\n" in c and "\t" in c for _, cells in rows for c in cells
        ):
            return rows
    except csv.Error as error:
        if separator != "\t":
            raise NcdxError(f"{path}: {error}; double it, and quote the whole cell") from None
    # Tab-separated text is often written without quoting, so that its quotes are just text.
    return _rows(text, separator, strict=False, quoted=False)


def _under_header(
    path: Path, roles: tuple[str, ...], header: list[str], rows: list[Row]
) -> DelimitedFile:
    width = max(at for at, name in enumerate(header) if name) + 1
    for line, cells in rows:
        if any(cells[width:]):
            raise NcdxError(
                f"{path}: line {line} has more cells than the header; "
                "quote any that holds the separator"
            )
    return DelimitedFile(roles, [row for row in rows if row[1] != header], [])


def _without_header(path: Path, text: str) -> DelimitedFile:
    def fit(separator: str) -> float:
        rows = _rows(text[:100_000], separator, strict=False)
        return sum(len(list(filter(None, cells))) == 2 for _, cells in rows) / max(1, len(rows))

    separator = "\t" if fit("\t") > 0.5 else max(_SEPARATORS, key=fit)
    sample = [list(filter(None, cells)) for _, cells in _rows(text[:100_000], separator, False)]
    if fit(separator) <= 0.5 or not _is_labelled(path, separator, sample):
        raise NotATable(
            f"{path}: not a table of items, which needs a header that names a 'path' or 'text' "
            "column, or just two columns, label and text"
        )
    rows = [(line, list(filter(None, cells))) for line, cells in _all_rows(path, text, separator)]
    first = next(at for at, (_, cells) in enumerate(rows) if len(cells) > 1)
    for line, cells in rows[first:]:
        if len(cells) != 2:
            raise NcdxError(f"{path}: line {line} has {len(cells)} cells, not a label and a text")
    notices = [f"{path}: line {line} was taken as a title" for line, _ in rows[:first]]
    return DelimitedFile(None, rows[first:], notices)


def _is_labelled(path: Path, separator: str, rows: list[list[str]]) -> bool:
    """Two columns may also be measurements, or prose with a comma in each line."""
    pairs = [cells for cells in rows if len(cells) == 2]
    if 2 * sum(all(map(_NUMBER.fullmatch, pair)) for pair in pairs) > len(pairs):
        return False
    labels = min(len(set(column)) for column in zip(*pairs, strict=True))
    return path.suffix.lower() != ".txt" or separator == "\t" or 2 * labels <= len(pairs)
