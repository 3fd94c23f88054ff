"""Tables as text. Whatever a cell holds, it stays text in every format."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def csv_cell(value: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula and not _NUMBER.fullmatch(value) else value


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()


def one_line(text: str) -> str:
    """Control characters spelt out, so that a name cannot break a table or drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def quoted(name: str) -> str:
    """A name for Newick or Nexus, where even a bare underscore means something else."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*", name):
        return name
    return "'" + re.sub(r"[\r\n\t]", " ", name).replace("'", "''") + "'"


@dataclass(frozen=True)
class Table:
    name: str
    """For its file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        return (f"{self.title}\n" if self.title else "") + self._laid_out("simple", one_line)

    def csv(self) -> str:
        return csv_text([self.header, *self.rows])

    def markdown(self) -> str:
        return self._laid_out(
            "pipe", lambda cell: re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(cell))
        )

    def latex(self) -> str:
        return self._laid_out(
            "latex_raw", lambda cell: one_line(cell).translate(str.maketrans(_LATEX))
        )

    def _laid_out(self, style: str, escape: Any) -> str:
        from tabulate import tabulate

        header, *rows = ([escape(cell) for cell in row] for row in [self.header, *self.rows])
        return tabulate(rows, header, style, disable_numparse=True) + "\n"


EXPORTS = {".csv": Table.csv, ".md": Table.markdown, ".tex": Table.latex}
