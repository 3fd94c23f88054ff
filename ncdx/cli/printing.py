"""The end of a run or a comparison."""

import json
import logging
from collections.abc import Sequence

from ncdx.reporting.results import Result
from ncdx.reporting.summary import Summary
from ncdx.tables import one_line

log = logging.getLogger(__name__)


def print_summary(results: Sequence[Result], summary: Summary, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary.document(results), indent=1, allow_nan=False))
    elif summary.tables:
        print("\n" + "\n".join(table.text() for table in summary.tables), flush=True)
        for result in results:
            if result.status != "ok":
                print(one_line(f"{result.name}: {result.status}: {result.reason}"), flush=True)
    for notice in summary.notices:
        log.warning("%s", notice)
