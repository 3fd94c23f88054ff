"""A distance matrix in the format that its file's extension names."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ncdx.data.names import unique_names
from ncdx.data.writing import replacing
from ncdx.errors import NcdxError
from ncdx.interfaces import Array
from ncdx.tables import csv_text, quoted

Names = Sequence[str]


def _numbers(row: Array, separator: str) -> str:
    return (separator + "%.9f") * len(row) % tuple(row.tolist())


def csv_lines(matrix: Array, rows: Names, columns: Names) -> Iterator[str]:
    yield csv_text([["", *columns]])
    for name, row in zip(rows, matrix, strict=True):
        yield csv_text([[name]]).removesuffix("\n") + _numbers(row, ",") + "\n"


def _phylip_lines(matrix: Array, rows: Names, columns: Names) -> Iterator[str]:
    """Relaxed PHYLIP: a name may be long, but has no quoting, so Newick's signs become `_`."""
    safe = unique_names([re.sub(r"[\s()\[\]:;,']", "_", name) for name in rows], "{}_{}")
    yield f"{len(rows)}\n"
    for name, row in zip(safe, matrix, strict=True):
        yield f"{name:<10}{_numbers(row, ' ')}\n"


def _nexus_lines(matrix: Array, rows: Names, columns: Names) -> Iterator[str]:
    names = [quoted(name) for name in rows]
    dimensions = f"DIMENSIONS NTAX={len(rows)};"
    yield f"#NEXUS\n\nBEGIN TAXA;\n  {dimensions}\n  TAXLABELS {' '.join(names)};\nEND;\n\n"
    yield f"BEGIN DISTANCES;\n  {dimensions}\n  FORMAT TRIANGLE=BOTH DIAGONAL LABELS;\n  MATRIX\n"
    for name, row in zip(names, matrix, strict=True):
        yield f"    {name}{_numbers(row, ' ')}\n"
    yield "  ;\nEND;\n"


_TEXT_FORMATS: dict[str, Callable[[Array, Names, Names], Iterator[str]]] = {
    ".csv": csv_lines,
    **dict.fromkeys((".phy", ".phylip"), _phylip_lines),
    **dict.fromkeys((".nex", ".nexus"), _nexus_lines),
}


def check_format(path: Path, square: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".npy", *_TEXT_FORMATS):
        raise NcdxError(f"{path}: the extension must be .npy or one of {', '.join(_TEXT_FORMATS)}")
    if not square and suffix not in (".npy", ".csv"):
        raise NcdxError(f"{path}: PHYLIP and Nexus hold square matrices only; use .csv or .npy")


def write_matrix(path: Path, matrix: Array, rows: Names, columns: Names) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, matrix)
        else:
            file.writelines(
                line.encode() for line in _TEXT_FORMATS[path.suffix.lower()](matrix, rows, columns)
            )
