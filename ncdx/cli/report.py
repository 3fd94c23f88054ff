"""ncdx report"""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.reporting.figures import Figure
from ncdx.reporting.files import FIGURE_FORMATS, figure_files, file_stem, write_figures
from ncdx.reporting.page import page
from ncdx.reporting.summary import Summary
from ncdx.studies.summarise import summarise
from ncdx.sweep.stored import publish, stored_results

from .arguments import Parser, output_path
from .compare import RUNS_HELP, protect_runs

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "report",
        "[RUN...] [--out FILE.html] [--figures FORMAT]",
        "The page is logged to the runs in MLflow too.",
    )
    parser.add_argument("runs", metavar="RUN", nargs="*", help=RUNS_HELP)
    parser.add_argument(
        "--out", metavar="FILE.html", default="report.html", help="by default, report.html"
    )
    parser.add_argument(
        "--figures",
        choices=FIGURE_FORMATS,
        help="also write each figure as a file, in the folder FILE.figures",
    )
    parsed = parser.parse_intermixed_args(arguments)
    out = output_path(parsed.out, suffixes=(".html", ".htm"))
    folder = out.with_suffix(".figures")
    with TemporaryDirectory() as scratch:
        results = stored_results(parsed.runs, Path(scratch))
        summary = summarise(results)
        files = _figure_files(summary, folder, parsed.figures) if parsed.figures else {}
        protect_runs(results, [out, *files])
        write_text(out, page(summary))
        log.info("Wrote %s", out)
        if files:
            log.info("Wrote %d figures in %s", len(write_figures(summary, files)), folder)
    if out.is_file():
        publish(results, out)


def _figure_files(summary: Summary, folder: Path, extension: str) -> dict[Path, Figure]:
    if folder.exists() and not folder.is_dir():
        raise NcdxError(f"{folder}: it is a file, so the figures cannot go in it")
    numbers = {id(result): number for number, result in enumerate(summary.results, 1)}
    return figure_files(
        summary, folder, extension, lambda job: folder / f"{numbers[id(job)]}-{file_stem(job.name)}"
    )
