"""Tables as text. Whatever a cell holds, it stays text in every format."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

lazy from tabulate import tabulate

Record = Mapping[str, Any]
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        **{sign: "{" + sign + "}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)
_BEYOND_LATEX = re.compile("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčĚěŁ-ńŘ-śŠšŹ-ž]")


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


def p_text(p_value: float) -> str:
    return "<1e-300" if p_value < 1e-300 else f"{p_value:.3g}"


@dataclass(frozen=True)
class Table:
    name: str
    """For its file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """As they are shown."""
    records: Sequence[Record] | None = None
    """The same for programs: unrounded, with one value a column."""
    marked: Collection[tuple[int, int]] = ()
    """The row and column of each cell to set in bold."""

    @classmethod
    def of(
        cls, name: str, title: str, shown: Sequence[Record], records: Sequence[Record] | None = None
    ) -> Self:
        """From rows of cells by heading. A column with nothing in it is left out."""
        header = [key for key in _keys(shown) if any(row.get(key, "") != "" for row in shown)]
        rows = [[str(row.get(key, "")) for key in header] for row in shown]
        return cls(name, title, header, rows, records)

    def tidy(self) -> list[dict[str, Any]]:
        """Rows that all have the same keys."""
        if self.records is None:
            return [dict(zip(self.header, row, strict=True)) for row in self.rows]
        keys = _keys(self.records)
        return [{key: record.get(key) for key in keys} for record in self.records]

    def text(self) -> str:
        return (f"{self.title}\n" if self.title else "") + self._laid_out("simple", one_line, "{}")

    def csv(self) -> str:
        return records_csv(self.records) if self.records else csv_text([self.header, *self.rows])

    def markdown(self) -> str:
        def escaped(cell: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(cell))

        return self._laid_out("pipe", escaped, "**{}**")

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        header, *rows = (
            " & ".join(cells) + r" \\" for cells in self._cells(_latex, r"\textbf{{{}}}")
        )
        start = [f"% {one_line(self.title)}", rf"\begin{{tabular}}{{{'l' * len(self.header)}}}"]
        rule = r"\hline"
        return "\n".join([*start, rule, header, rule, *rows, rule, r"\end{tabular}", ""])

    def _cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        cells = [[escape(cell) for cell in row] for row in [self.header, *self.rows]]
        for row, column in self.marked:
            cells[row + 1][column] = bold.format(cells[row + 1][column])
        return cells

    def _laid_out(self, style: str, escape: Callable[[str], str], bold: str) -> str:
        header, *rows = self._cells(escape, bold)
        return tabulate(rows, header, style, disable_numparse=True) + "\n"


def records_csv(records: Sequence[Record]) -> str:
    keys = _keys(records)
    return csv_text([keys, *([record.get(key) for key in keys] for record in records)])


def _keys(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _latex(cell: str) -> str:
    """pdfLaTeX stops at a letter that its fonts lack, so such a letter is given by its number."""
    escaped = unicodedata.normalize("NFC", one_line(cell)).translate(_LATEX)
    return _BEYOND_LATEX.sub(lambda found: f"{{[U+{ord(found[0]):04X}]}}", escaped)


EXPORTS = {".csv": Table.csv, ".md": Table.markdown, ".tex": Table.latex}
