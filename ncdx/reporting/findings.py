"""What a search found, as records, as a table and as a contact sheet."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ncdx.distance.copies.catalogue import IMAGE, Catalogue
from ncdx.distance.copies.groups import Group
from ncdx.distance.copies.queries import Hit
from ncdx.tables import Table, csv_text

lazy from .sheets import contact_sheet

log = logging.getLogger(__name__)
_SHEET_ROWS, _SHEET_COLUMNS = 30, 11
_SIZES = ("width", "height", "bytes")
_PAIR_FIELDS = ("a", "b", "score", "distance", "group")
_HIT_FIELDS = ("query", "rank", "item", "distance", "score", "copy")
Record = dict[str, Any]


class Shown(NamedTuple):
    """An item on a sheet."""

    catalogue: Catalogue
    at: int
    remark: str

    def size(self) -> str:
        facts = self.catalogue.facts[self.at]
        return f"{facts['width']}x{facts['height']}" if facts["width"] else ""


@dataclass(frozen=True)
class Findings:
    title: str
    records: list[Record]
    fields: Sequence[str]
    """Of a record, for when there is none."""
    lines: list[Record]
    """For people to read."""
    rows: list[list[Shown]]

    def text(self) -> str:
        if not self.lines:
            return "no copies"
        filled = [key for key in self.lines[0] if any(line[key] != "" for line in self.lines)]
        lines = [{key: line[key] for key in filled} for line in self.lines]
        return Table("search", "", filled, _cells(lines, 3)).text().rstrip()

    def csv(self) -> str:
        return csv_text(
            [self.records[0] if self.records else self.fields, *_cells(self.records, 6)]
        )

    def draw(self, path: Path) -> None:
        of_images = [row for row in self.rows if row[0].catalogue.facts["form"][row[0].at] == IMAGE]
        wrapped = [
            row[start : start + _SHEET_COLUMNS]
            for row in of_images
            for start in range(0, len(row), _SHEET_COLUMNS)
        ]
        if len(wrapped) > _SHEET_ROWS:
            log.warning("%s shows the first %d of %d rows", path, _SHEET_ROWS, len(wrapped))
        pictures = [[_captioned(shown) for shown in row] for row in wrapped[:_SHEET_ROWS]]
        contact_sheet(path, pictures, self.title if pictures else "No copies")


def of_groups(catalogue: Catalogue, groups: Sequence[Group]) -> Findings:
    """A record for each pair, and a line for each item, with its best score in its group."""
    records, lines, rows = list[Record](), list[Record](), list[list[Shown]]()
    for number, group in enumerate(groups, 1):
        best: dict[int, float] = {}
        for first, second, (score, distance) in group.pairs:
            values = catalogue.names[first], catalogue.names[second], score, distance, number
            sizes = _sizes(catalogue, first, "a_") | _sizes(catalogue, second, "b_")
            records.append(dict(zip(_PAIR_FIELDS, values, strict=True)) | sizes)
            best |= {at: min(score, best.get(at, score)) for at in (first, second)}
        rows.append(
            [Shown(catalogue, at, f"group {number}, score {best[at]:.2f}") for at in group.items]
        )
        lines += [{"group": number, **_line(shown), "score": best[shown.at]} for shown in rows[-1]]
    records.sort(key=lambda record: record["score"])
    return Findings("Groups of copies", records, _PAIR_FIELDS, lines, rows)


def of_hits(asked: Catalogue, known: Catalogue, hits: Sequence[Sequence[Hit]]) -> Findings:
    records, lines, rows = [], [], []
    for at, (query, found) in enumerate(zip(asked.names, hits, strict=True)):
        rows.append([Shown(asked, at, "query")])
        for rank, hit in enumerate(found, 1):
            label = {"label": known.labels[hit.item]} if known.labels else {}
            placed = {"query": query, "rank": rank, "item": known.names[hit.item], **label}
            measured = {"distance": hit.distance, "score": hit.score, "copy": hit.is_copy}
            records.append(placed | measured | _sizes(known, hit.item, ""))
            remark = f"{'copy, ' * hit.is_copy}score {hit.score:.2f}"
            rows[-1].append(Shown(known, hit.item, remark))
            verdict = {"copy": "yes" if hit.is_copy else "no"}
            lines.append(placed | _line(rows[-1][-1]) | measured | verdict)
    return Findings("Each query and its nearest", records, _HIT_FIELDS, lines, rows)


def _sizes(catalogue: Catalogue, at: int, prefix: str) -> Record:
    """Width and height are None unless it is an image."""
    return {prefix + name: int(catalogue.facts[name][at]) or None for name in _SIZES}


def _line(shown: Shown) -> Record:
    name, size = shown.catalogue.names[shown.at], shown.catalogue.facts["bytes"][shown.at]
    return {"item": name, "pixels": shown.size(), "bytes": f"{size:,}"}


def _captioned(shown: Shown) -> tuple[Any, str, str, str]:
    name, pixels, size = _line(shown).values()
    return shown.catalogue.read(shown.at), name, f"{pixels}, {size} B", shown.remark


def _cells(records: Sequence[Record], digits: int) -> list[list[str]]:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.{digits}f}"
        return "" if value is None else str(value)

    return [[cell(value) for value in record.values()] for record in records]
