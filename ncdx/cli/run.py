"""ncdx run"""

import json
import logging
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from ncdx.config.composer import Composer, as_yaml
from ncdx.config.expand import Expansion
from ncdx.config.flags import parse_flags
from ncdx.errors import NcdxError
from ncdx.sweep.estimate import estimate_table, estimates
from ncdx.sweep.plan import plan
from ncdx.sweep.runner import Sweep, in_turn
from ncdx.sweep.tracking import Tracker

from .arguments import Parser
from .printing import print_summary

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser("run", "[key=value ...] [--json] [--dry-run]", add_help=False)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_plugin_flag()
    flags, rest = parser.parse_known_args(arguments)
    composer = Composer(parse_flags(rest))
    requests = Expansion(composer, composer.flags.overrides).requests()
    if composer.flags.cfg == "job":
        configs = (each.config if composer.flags.resolve else each.unresolved for each in requests)
        texts = dict.fromkeys(as_yaml(each, composer.flags.package) for each in configs)
        print("---\n".join(texts), end="")
        return
    if composer.flags.question:
        composer.inform(requests[0].groups)
        return
    launcher = requests[0].launching.launcher
    jobs = plan(requests)
    if flags.dry_run:
        found = estimates(jobs)
        print(json.dumps({"jobs": found}, indent=1) if flags.json else estimate_table(found).text())
        return
    if all(job.skipped for job in jobs):
        raise NcdxError("; ".join(dict.fromkeys(str(job.skipped) for job in jobs)))
    # Plugins and libraries may print, and standard output is for the result alone.
    with redirect_stdout(sys.stderr):
        tracker = Tracker() if jobs[0].settings.output.mlflow else None
        name = " ".join(composer.flags.overrides) or "sweep"
        sweep = Sweep(name, shlex.join(["ncdx", "run", *arguments]), jobs, tracker)
        summary = sweep.run(
            (lambda count, folder, run: composer.launch(launcher, folder, range(count), run))
            if launcher
            else in_turn
        )
    print_summary(summary, flags.json)
    log.info("Results: %s", sweep.folder)
    if sweep.link:
        log.info(
            "MLflow%s: %s",
            "" if tracker and tracker.uri.startswith("http") else ", after `ncdx ui`",
            sweep.link,
        )
    problems = [result for result in sweep.results if result.status == "failed"]
    if not any(result.status == "ok" for result in sweep.results):
        problems = sweep.results
    if problems or sweep.tracking_error:
        causes = [f"{each.name} {each.status}: {each.reason}" for each in problems]
        raise NcdxError("; ".join(filter(None, [*causes, sweep.tracking_error])))
