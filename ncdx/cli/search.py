"""ncdx search"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ncdx.data.duplicates import content_order
from ncdx.data.writing import write_text
from ncdx.distance.copies.near_duplicates import near_duplicates
from ncdx.distance.space import MetricSpace
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset, Signal
from ncdx.tables import Table, csv_text

from .arguments import Parser, output_path, positive
from .context import CommandContext

_SHEET_ROWS, _SHEET_COLUMNS = 30, 11
Sheet = list[list[tuple[Signal, str, str]]]
Found = list[dict[str, Any]]


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "search", "[QUERY...] PATH [key=value ...]", "Without a query, it lists near-duplicates."
    )
    parser.add_argument(
        "-k", type=positive, default=10, help="how many to list for each query (10)"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        default=0.25,
        help="for near-duplicates: 0 is a copy, 1 unrelated (0.25)",
    )
    parser.add_argument("--sheet", metavar="FILE.png", help="draw a contact sheet")
    parser.add_argument("--out", metavar="FILE.csv", help="write the list to a file too")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    parsed = parser.parse_with_keys(arguments, least=1)
    out, sheet_path = (
        output_path(path, parsed.paths) if path else None for path in (parsed.out, parsed.sheet)
    )
    if out and out.suffix.lower() != ".csv":
        raise NcdxError(f"{out}: --out writes .csv; for a picture, use --sheet")
    context = CommandContext(parsed.overrides, config_dir=parsed.config_dir)
    queries, data = (
        context.load_sides(parsed.paths[:-1], parsed.paths[-1:])
        if parsed.paths[1:]
        else (None, context.load(parsed.paths))
    )
    if sheet_path:
        _check_sheet(sheet_path, data)
    found, sheet = (
        _nearest(context, queries, data, parsed.k)
        if queries
        else _duplicates(context, data, parsed.threshold)
    )
    header = list(found[0]) if found else ["a", "b", "score", "distance"]
    rows = [
        [f"{value:.6f}" if isinstance(value, float) else str(value) for value in each.values()]
        for each in found
    ]
    if parsed.json:
        print(json.dumps(found, indent=1))
    else:
        print(Table("search", "", header, rows).text() if found else "no near-duplicates\n", end="")
    if out:
        write_text(out, csv_text([header, *rows]))
    if sheet_path and sheet:
        from ncdx.reporting.sheets import contact_sheet

        contact_sheet(
            sheet_path, sheet, "Each query and its nearest" if queries else "Near-duplicates"
        )


def _check_sheet(path: Path, data: Dataset) -> None:
    from ncdx.reporting.canvas import check_picture_path

    check_picture_path(path)
    if data.items[0].ndim == 1:
        raise NcdxError("--sheet needs images")


def _nearest(
    context: CommandContext, queries: Dataset, data: Dataset, k: int
) -> tuple[Found, Sheet]:
    space = MetricSpace(context.prepared(data).extended(queries))
    order = content_order(data)
    positions, distances = space.nearest(
        len(data) + np.arange(len(queries)), order, min(k, len(data))
    )
    found, sheet = [], []
    for query, image, items, row in zip(
        queries.names, queries.items, order[positions], distances.tolist(), strict=True
    ):
        pictures = [(image, query, "query")]
        for rank, (item, distance) in enumerate(zip(items, row, strict=True), 1):
            label = {"label": data.labels[item]} if data.labels else {}
            found.append(
                {
                    "query": query,
                    "rank": rank,
                    "item": data.names[item],
                    **label,
                    "distance": distance,
                }
            )
            pictures.append((data.items[item], data.names[item], f"{distance:.4f}"))
        sheet.append(pictures[:_SHEET_COLUMNS])
    return found, sheet[:_SHEET_ROWS]


def _duplicates(context: CommandContext, data: Dataset, threshold: float) -> tuple[Found, Sheet]:
    if len(data) < 2:
        raise NcdxError("there is only one item: give a query and a folder, or a folder of several")
    pairs = near_duplicates(MetricSpace(context.prepared(data)), content_order(data), threshold)
    found = [
        {
            "a": data.names[each.first],
            "b": data.names[each.second],
            "score": each.score,
            "distance": each.distance,
        }
        for each in pairs
    ]
    sheet = [
        [
            (data.items[at], data.names[at], f"score {each.score:.3f}")
            for at in (each.first, each.second)
        ]
        for each in pairs
    ]
    return found, sheet[:_SHEET_ROWS]
