"""ncdx run"""

import json
import logging
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from ncdx.config.flags import USAGE, Flags, parse_flags
from ncdx.errors import NcdxError
from ncdx.sweep.tracking.background import Tracker
from ncdx.sweep.tracking.location import is_server
lazy from ncdx.config.composer import as_yaml
lazy from ncdx.sweep.estimate import estimate_table, estimates
lazy from ncdx.sweep.start import Asked
lazy from ncdx.sweep.stored import stored_folder

from .arguments import Parser
lazy from .printing import print_summary

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser("run", USAGE, add_help=False)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--repeat", metavar="RUN")
    parser.add_plugin_flag()
    own, rest = parser.parse_known_args(arguments)
    flags = parse_flags(rest)
    # MLflow starts to load first, on another core, unless it is plain that it will not be used.
    may_track = not (own.dry_run or flags.question or "output.mlflow=false" in flags.overrides)
    with closing(Tracker(own_process=may_track)) as tracker, TemporaryDirectory() as scratch:
        asked = Asked(flags, stored_folder(own.repeat, Path(scratch)) if own.repeat else None)
        if flags.question:
            _answer(asked, flags)
        elif own.dry_run:
            _estimate(asked, own)
        else:
            _run(asked, shlex.join(["ncdx", "run", *arguments]), tracker, own)


def _answer(asked: Asked, flags: Flags) -> None:
    requests = asked.requests()
    if flags.cfg == "job":  # Hydra's own answer would lack what a parameter implies
        configs = (each.config if flags.resolve else each.unresolved for each in requests)
        print("---\n".join(dict.fromkeys(as_yaml(each, flags.package) for each in configs)), end="")
    else:
        asked.composer.inform(requests[0].groups)


def _estimate(asked: Asked, own: Namespace) -> None:
    found = estimates(asked.plan())
    print(json.dumps({"jobs": found}, indent=1) if own.json else estimate_table(found).text())


def _run(asked: Asked, command: str, tracker: Tracker, own: Namespace) -> None:
    # Plugins and libraries may print, and standard output is for the result alone.
    with redirect_stdout(sys.stderr):
        finished = asked.run(command, tracker)
    print_summary(finished.summary, own.json)
    log.info("Results: %s", finished.folder)
    if finished.link:
        after = "" if is_server(tracker.uri) else ", after `ncdx ui`"
        log.info("MLflow%s: %s", after, finished.link)
    if problems := finished.problems():
        raise NcdxError("; ".join(problems))
