"""ncdx search"""

import argparse
import json
import os
from collections.abc import Sequence
from pathlib import Path

from ncdx.data.files import Reading
from ncdx.data.sources import Files, existing
from ncdx.data.writing import write_text
from ncdx.distance.copies.catalogue import IMAGE, OPAQUE, Catalogue, of_dataset
from ncdx.distance.copies.groups import copy_groups
from ncdx.distance.copies.judging import COMPRESSORS, Judge
from ncdx.distance.copies.queries import Hit, Query
from ncdx.distance.copies.tree import File, files_below
from ncdx.errors import NcdxError
from ncdx.registry import create
from ncdx.reporting.findings import Findings, of_groups, of_hits
lazy from ncdx.distance.copies.ranking import Ranking
lazy from ncdx.reporting.canvas import check_picture_path

from .arguments import Parser, output_path, positive
from .copy_context import CopyContext

_MOST_HOLDERS = 8
"""A dataset that is kept in tables or arrays has no more files than this."""


def main(arguments: Sequence[str]) -> None:
    parsed = _parsed(arguments)
    out, sheet = (
        output_path(path, parsed.paths) if path else None for path in (parsed.out, parsed.sheet)
    )
    if out and out.suffix.lower() != ".csv":
        raise NcdxError(f"{out}: --out writes .csv; for a picture, use --sheet")
    *queries, path = (str(existing(each)) for each in parsed.paths)
    place = os.path.realpath(path)
    with CopyContext(parsed) as context:
        if sheet:
            check_picture_path(sheet)
        asked, known = _catalogues(context, queries, path, [each for each in (out, sheet) if each])
        if sheet and not (known.facts["form"] == IMAGE).any():
            raise NcdxError("--sheet needs images")
        judge = Judge(create("compressor", COMPRESSORS["strings"]), parsed.threshold)
        findings = (
            _hits(context, judge, asked, known, parsed.k)
            if asked
            else _groups(context, judge, known, place)
        )
        print(json.dumps(findings.records, indent=1) if parsed.json else findings.text())
        if out:
            write_text(out, findings.csv())
        if sheet:
            findings.draw(sheet)


def _parsed(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("search", "[QUERY...] PATH [key=value ...]", "It deletes nothing.")
    parser.add_argument(
        "-k", type=positive, default=10, help="how many to list for each query (10)"
    )
    parser.add_argument(
        "--threshold",
        type=_share,
        help="the most that a copy may score, which is the share of its bits that are not saved "
        "(0.75 for images, 0.25 for DNA, 0.5 for the rest)",
    )
    parser.add_argument("--sheet", metavar="FILE.png", help="draw a contact sheet")
    parser.add_argument("--out", metavar="FILE.csv", help="write the list to a file too")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    return parser.parse_with_keys(arguments, least=1)


def _share(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 up")


def _catalogues(
    context: CopyContext, queries: list[str], path: str, outputs: list[Path]
) -> tuple[Catalogue | None, Catalogue]:
    """Of the queries, if any, and of what is searched: a tree's files, or a dataset's items."""
    cataloguer = context.cataloguer
    files = files_below(path, outputs) if os.path.isdir(path) else None
    if files == []:
        raise NcdxError(f"{path}: the folder has no files")
    if files and not _is_dataset(context, queries, path, files):
        named = [file for query in queries for file in _query_files(query, len(queries) > 1)]
        asked = cataloguer.catalogue(named, must_read=True) if named else None
        return asked, cataloguer.catalogue(files, os.path.realpath(path))
    if not queries:
        return None, of_dataset(context.full.load([path]), cataloguer.summaries)
    asked, known = (
        of_dataset(side, cataloguer.summaries) for side in context.full.load_sides(queries, [path])
    )
    return asked, known


def _is_dataset(context: CopyContext, queries: list[str], path: str, files: list[File]) -> bool:
    """Whether the items are not simply the files, by the keys or by what the files hold."""
    if any(key.startswith("dataset.") for key in context.keys - {"dataset.skip_bad"}):
        return True
    formats = context.cataloguer.reading.formats
    lone_files = [Path(query) for query in queries if os.path.isfile(query)]
    if any(formats.reader(file).is_collection(file) for file in lone_files):
        return True
    if len(files) > _MOST_HOLDERS or any(formats.is_image(Path(file.path)) for file in files):
        return False
    try:
        return len(Files(path=(path,)).load()) > len(files)
    except NcdxError:
        return False


def _query_files(path: str, among_several: bool) -> list[File]:
    if not os.path.isdir(path):
        return [File(path, path, os.stat(path))]
    if not (files := files_below(path)):
        raise NcdxError(f"{path}: the folder has no files")
    return [file._replace(name=f"{path}/{file.name}") for file in files] if among_several else files


def _groups(context: CopyContext, judge: Judge, known: Catalogue, place: str) -> Findings:
    if len(known) < 2 and known.data is not None:
        raise NcdxError("there is only one item: give a query and a folder, or a folder of several")
    groups = copy_groups(known, judge, place)
    return of_groups(
        known, _ranking(context).remeasured(known, groups) if context.ranks else groups
    )


def _hits(
    context: CopyContext, judge: Judge, asked: Catalogue, known: Catalogue, k: int
) -> Findings:
    hits: dict[int, list[Hit]] = {}
    queries = [Query(asked, at, known, judge) for at in range(len(asked))]
    for form in sorted({query.form for query in queries}):
        alike = [query for query in queries if query.form == form]
        if not (known.facts["form"] == form).any():
            found: list[list[Hit]] = [[] for _ in alike]
        elif form == OPAQUE or (form == IMAGE and known.data is None and not context.ranks):
            found = [query.best(k) for query in alike]
        else:
            found = _ranking(context).nearest(alike, k, copies_first=not context.ranks)
        hits |= zip((query.at for query in alike), found, strict=True)
    if not any(hits.values()):
        raise NcdxError(f"{asked.names[0]}: there is no item of its kind to compare it with")
    limit = 1 if judge.threshold is None else judge.threshold
    listed = [[hit for hit in hits[at] if hit.score <= limit] for at in range(len(asked))]
    return of_hits(asked, known, listed)


def _ranking(context: CopyContext) -> Ranking:
    return Ranking(context.full.prepared, Reading(context.full.job.preprocess))
