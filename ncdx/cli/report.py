"""ncdx report"""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ncdx.data.writing import write_text
from ncdx.reporting.page import page
from ncdx.studies.summarise import summarise
from ncdx.sweep.stored import publish, stored_results

from .arguments import Parser, output_path
from .compare import RUNS_HELP

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "report", "[RUN...] [--out FILE.html]", "The page is logged to the runs in MLflow too."
    )
    parser.add_argument("runs", metavar="RUN", nargs="*", help=RUNS_HELP)
    parser.add_argument(
        "--out", metavar="FILE.html", default="report.html", help="by default, report.html"
    )
    parsed = parser.parse_intermixed_args(arguments)
    out = output_path(parsed.out)
    with TemporaryDirectory() as scratch:
        results = stored_results(parsed.runs, Path(scratch))
        write_text(out, page(summarise(results)))
    log.info("Wrote %s", out)
    publish(results, out)
