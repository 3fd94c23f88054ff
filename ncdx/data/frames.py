"""pandas DataFrames as items. Their columns mean what those of a table's file would."""

import os
from collections.abc import Iterable
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset

from .arrays import from_arrays
from .delimited import DelimitedFile, column_roles
from .files import Reading
from .manifests import names_files, read_rows, table_columns

_NAME = Path("the DataFrame")
"""It stands for a table's file in messages, and makes paths relative to the working directory."""


def frame_objects(frame: Any) -> Iterable[Any]:
    """The rows of a frame of numbers, or else the cells of its one column of items."""
    frame = without_labels(frame)
    if is_numeric(frame):
        return _rows_of(frame)
    roles = column_roles(_NAME, list(map(str, frame.columns)))
    contents = [roles.index(role) for role in ("text", "path") if role in roles]
    if len(contents) == 2:  # captions of files, or texts with a note of their source
        sources = list(map(str, frame.iloc[:20, contents[1]]))
        contents = contents[1:] if names_files(_NAME, sources, must_exist=True) else contents
    if not contents and len(roles) != 1:
        raise NcdxError(
            "a DataFrame of items needs one column, a column named 'text' or 'path', "
            f"or only numbers; this has {', '.join(map(str, frame.columns))}"
        )
    return list(frame.iloc[:, contents[0] if contents else 0])


def without_labels(frame: Any) -> Any:
    """An item that held its own label would give it away."""
    roles = column_roles(_NAME, list(map(str, frame.columns)))
    about = ("label", "group", "split")
    return frame.iloc[:, [at for at, role in enumerate(roles) if role not in about]]


def _rows_of(frame: Any) -> list[Array]:
    values = frame.to_numpy()
    if values.dtype == object:  # pandas' nullable types, or booleans among numbers
        values = frame.to_numpy(float, na_value=np.nan)
    return list(values)


def read_frame(frame: Any, reading: Reading) -> Dataset:
    """A manifest, a table of texts, or series in rows."""
    if not len(frame):
        raise NcdxError(f"{_NAME} has no rows")
    roles = column_roles(_NAME, list(map(str, frame.columns)))
    named = frame.iloc[:, [at for at, role in enumerate(roles) if role]]
    for at in (roles.index(role) for role in ("path", "text") if role in roles):
        _check_cells(frame.iloc[:, at])
    cells = named.astype(object).where(named.notna(), "").to_numpy()
    rows = [(number, list(map(str, row))) for number, row in enumerate(cells, 1)]
    table = DelimitedFile(tuple(filter(None, roles)), rows, [])
    if {"path", "text"} & set(roles):
        return read_rows(_NAME, table, reading)
    values = frame.iloc[:, [at for at, role in enumerate(roles) if not role]]
    if not is_numeric(values):
        raise NcdxError(f"{_NAME} needs a 'path' or 'text' column, or numbers beside its 'label'")
    columns = table_columns(_NAME, table) if table.roles else {}
    about = (columns.get(role) for role in ("label", "group", "split"))
    data = Dataset(_rows_of(values), list(map(str, frame.index)), *about)  # type: ignore[arg-type]
    return from_arrays(data, reading.preprocess, reading.read_as)


def _check_cells(column: Any) -> None:
    for cell in column.dropna():
        if not isinstance(cell, str | os.PathLike | Number):
            raise NcdxError(
                f"{_NAME}: the column '{column.name}' holds {type(cell).__name__} objects, not "
                "paths or texts; such a column needs no loading, so pass it as X"
            )


def is_numeric(frame: Any) -> bool:
    return len(frame.columns) > 0 and all(dtype.kind in "biuf" for dtype in frame.dtypes)
