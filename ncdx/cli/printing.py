"""The end of a run or a comparison."""

import json
import logging

from ncdx.data.names import some
from ncdx.reporting.grouping import grouped
from ncdx.reporting.summary import Summary
from ncdx.tables import Table, one_line

log = logging.getLogger(__name__)
_MOST_ROWS = 60


def print_summary(summary: Summary, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary.document(), indent=1, allow_nan=False))
    elif tables := summary.tables:
        texts = [tables[0].text(), *map(_text_if_short, tables[1:])]
        unfinished = (result for result in summary.results if result.status != "ok")
        alike = grouped(unfinished, lambda result: f"{result.status}: {result.reason}")
        lines = [f"{some([job.name for job in jobs], 3)}: {why}" for why, jobs in alike.items()]
        lines += summary.headlines if len(summary.results) > 1 else []
        print("\n".join(["", *texts, *map(one_line, lines)]), flush=True)
    for notice in summary.notices:
        log.warning("%s", notice)


def _text_if_short(table: Table) -> str:
    if len(table.rows) <= _MOST_ROWS:
        return table.text()
    return (
        one_line(f"{table.title}: {len(table.rows):,} rows, in the report and the exports") + "\n"
    )
