"""pandas DataFrames as items. Their columns mean what those of a table's file would."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .arrays import from_arrays
from .delimited import DelimitedFile, column_roles
from .files import Reading
from .manifests import read_rows, table_columns

_NAME = Path("the DataFrame")
"""It stands for a table's file in messages, and makes paths relative to the working directory."""


def frame_objects(frame: Any) -> Iterable[Any]:
    """The rows of a frame of numbers, or else the cells of its one column of items."""
    if is_numeric(frame):
        return list(frame.to_numpy())
    roles = column_roles(_NAME, list(map(str, frame.columns)))
    contents = [roles.index(role) for role in ("text", "path") if role in roles]
    if not contents and len(roles) > 1:
        raise NcdxError(
            "a DataFrame of items needs one column, a column named 'text' or 'path', "
            f"or only numbers; this has {', '.join(map(str, frame.columns))}"
        )
    return list(frame.iloc[:, contents[0] if contents else 0])


def read_frame(frame: Any, reading: Reading) -> Dataset:
    """A manifest, a table of texts, or series in rows."""
    if not len(frame):
        raise NcdxError(f"{_NAME} has no rows")
    roles = column_roles(_NAME, list(map(str, frame.columns)))
    named = frame.iloc[:, [at for at, role in enumerate(roles) if role]]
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
    data = Dataset(list(values.to_numpy()), list(map(str, frame.index)), *about)  # type: ignore[arg-type]
    return from_arrays(data, reading.preprocess, reading.read_as)


def is_numeric(frame: Any) -> bool:
    return len(frame.columns) > 0 and all(dtype.kind in "biuf" for dtype in frame.dtypes)
