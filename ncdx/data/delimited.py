"""Find the columns of a CSV or TSV file, however a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ncdx.errors import NcdxError

from .limits import MAX_BYTES

_SEPARATORS = "\t,;|"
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
csv.field_size_limit(MAX_BYTES)
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class DelimitedFile:
    roles: tuple[str, ...] | None
    """The meaning of each column ('' for none), or None if there is no header."""
    rows: list[Row]
    """The line number and the cells of each row that is not empty."""
    notices: list[str]


def read_table(path: Path) -> DelimitedFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NcdxError(f"{path}: line {line} is not UTF-8; save the file as CSV UTF-8") from None
    if "\0" in text:
        raise NcdxError(f"{path}: it holds NUL bytes, so is not UTF-8 text; save it as CSV UTF-8")
    for separator in _SEPARATORS:
        for line, cells in islice(_rows(text[:100_000], separator, strict=False), 30):
            roles = _header(path, cells)
            if roles:
                rows = [row for row in _all_rows(path, text, separator) if row[0] > line]
                return _under_header(path, roles, cells, rows)
    return _without_header(path, text)


def _header(path: Path, cells: list[str]) -> tuple[str, ...] | None:
    names = [re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).lower()) for cell in cells]
    roles = [_ROLES.get(name, "") for name in names]
    if not ({"path", "text"} & set(roles)) or (
        len(cells) > 1 and sum(map(bool, roles)) < 2 and not _plain(cells)
    ):
        return None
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
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line} has a misplaced quotation mark") from error
    return rows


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
    if fit(separator) <= 0.5:
        raise NcdxError(
            f"{path}: not a table that ncdx can read: it needs a header that names a 'path' or "
            "'text' column, or just two columns, label and text"
        )
    rows = [(line, list(filter(None, cells))) for line, cells in _all_rows(path, text, separator)]
    first = next(at for at, (_, cells) in enumerate(rows) if len(cells) > 1)
    for line, cells in rows[first:]:
        if len(cells) != 2:
            raise NcdxError(f"{path}: line {line} has {len(cells)} cells, not a label and a text")
    notices = [f"{path}: line {line} was taken as a title" for line, _ in rows[:first]]
    return DelimitedFile(None, rows[first:], notices)
