"""ncdx compare"""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.reporting.files import file_stem
from ncdx.reporting.results import Result
from ncdx.studies.summarise import summarise
from ncdx.sweep.stored import stored_results
from ncdx.tables import EXPORTS

from .arguments import Parser, output_path
from .printing import print_summary

log = logging.getLogger(__name__)
RUNS_HELP = "an MLflow run's id or name, or an output folder; by default, the newest run or sweep"


def main(arguments: Sequence[str]) -> None:
    parser = Parser("compare", "[RUN...] [--out FILE]", "They must have the same items and folds.")
    parser.add_argument("runs", metavar="RUN", nargs="*", help=RUNS_HELP)
    parser.add_argument("--out", metavar="FILE", help="export the tables as .csv, .md or .tex")
    parser.add_argument("--json", action="store_true", help="print what `ncdx run --json` would")
    parsed = parser.parse_intermixed_args(arguments)
    out = output_path(parsed.out) if parsed.out else None
    if out and out.suffix.lower() not in EXPORTS:
        raise NcdxError(f"{out}: the extension must be one of {', '.join(EXPORTS)}")
    with TemporaryDirectory() as scratch:
        results = stored_results(parsed.runs, Path(scratch))
        summary = summarise(results)
    _require_common_ground(summary.results)
    print_summary(summary, parsed.json)
    for number, table in enumerate(summary.tables if out else ()):
        assert out
        path = out.with_stem(f"{out.stem}.{file_stem(table.name)}") if number else out
        write_text(path, EXPORTS[out.suffix.lower()](table))
        log.info("Wrote %s", path)


def _require_common_ground(results: Sequence[Result]) -> None:
    """Runs cannot be compared if no two of their jobs have the same items and folds."""
    finished = [result for result in results if result.status == "ok"]
    first, *_ = finished
    other = next((result for result in finished if result.origin != first.origin), None)
    grounds = {(result.study, result.data_digest, result.split_digest) for result in finished}
    if other and len(grounds) == len(finished):
        if other.study != first.study:
            what = "studies"
        else:
            what = "items" if other.data_digest != first.data_digest else "folds"
        raise NcdxError(f"cannot compare '{first.name}' with '{other.name}': their {what} differ")
