"""ncdx compare"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ncdx.data.writing import check_not_output, will_write, write_text
from ncdx.errors import NcdxError
from ncdx.reporting.files import file_stem
from ncdx.reporting.results import Result
from ncdx.reporting.summary import Summary
from ncdx.studies.summarise import summarise
from ncdx.sweep.stored import stored_results
from ncdx.sweep.tracking.location import database, store_uri
from ncdx.tables import EXPORTS, records_csv

from .arguments import Parser, output_path
from .printing import print_summary

log = logging.getLogger(__name__)
RUNS_HELP = "an MLflow run's id or name, or an output folder; by default, the newest run or sweep"


def main(arguments: Sequence[str]) -> None:
    parser = Parser("compare", "[RUN...] [--out FILE]", "Some must have the same items and folds.")
    parser.add_argument("runs", metavar="RUN", nargs="*", help=RUNS_HELP)
    parser.add_argument("--out", metavar="FILE", help="export the tables as .csv, .md or .tex")
    parser.add_argument("--json", action="store_true", help="print what `ncdx run --json` would")
    parsed = parser.parse_intermixed_args(arguments)
    out = output_path(parsed.out, suffixes=EXPORTS) if parsed.out else None
    if out and out.suffix.lower() not in EXPORTS:  # a device, which has no room for several tables
        parser.error(f"--out needs a file that ends in {', '.join(EXPORTS)}")
    with TemporaryDirectory() as scratch:
        results = stored_results(parsed.runs, Path(scratch))
        summary = summarise(results)
        _require_common_ground(results, summary)
        exports = _exports(summary, out) if out else {}
        protect_runs(results, exports)
    print_summary(summary, parsed.json)
    for path, text in exports.items():
        write_text(path, text)
        log.info("Wrote %s", path)


def protect_runs(results: Sequence[Result], outputs: Iterable[Path]) -> None:
    """Refuse to write over a job's file, or a sweep's record, by whatever name it is reached."""
    for path in outputs:
        will_write(path)
    folders = {result.folder for result in results if result.status != "stopped"}
    for folder in folders:
        for file in folder.iterdir():
            check_not_output(file)
    for sweep in {folder.absolute().parent for folder in folders}:
        for file in sweep.glob("*.json"):
            check_not_output(file)
    if store := database(store_uri()):
        check_not_output(store)


def _exports(summary: Summary, out: Path) -> dict[Path, str]:
    """The main table goes to `out`, and each of the others beside it."""
    export, (main, *others) = EXPORTS[out.suffix.lower()], summary.tables
    texts = {file_stem(table.name): export(table) for table in others}
    if out.suffix.lower() == ".csv":
        texts["jobs"] = records_csv(summary.jobs())
    beside = {out.with_stem(f"{out.stem}.{name}"): text for name, text in texts.items()}
    return {out: export(main), **beside}


def _require_common_ground(results: Sequence[Result], summary: Summary) -> None:
    """Runs cannot be compared if no two of their jobs have the same items and folds."""
    grounds = [
        (result.study, result.data_digest, result.split_digest)
        for result in results
        if result.status == "ok"
    ]
    first, *others = (result for result in summary.results if result.status == "ok")
    other = next((result for result in others if result.origin != first.origin), None)
    if other and len(set(grounds)) == len(grounds):
        if other.study != first.study:
            what = "studies"
        else:
            what = "items" if other.data_digest != first.data_digest else "folds"
        raise NcdxError(f"cannot compare '{first.name}' with '{other.name}': their {what} differ")
