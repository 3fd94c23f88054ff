"""A saved view of the list of runs. MLflow's own shows no metric, and cuts names short."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress

from .location import VIEW

TAG = f"mlflow.sharedViewState.{VIEW}"
_NAME, _DATASET = "attributes.`Run Name`", "attributes.`Dataset`"
_MOST_METRICS = 8


def with_metrics(earlier: str | None, metrics: Sequence[str]) -> str | None:
    """The view's tag with these columns too, or None if it has them all."""
    shown: list[str] = []
    with suppress(TypeError, ValueError, KeyError):
        shown = json.loads(json.loads(earlier or "")["state"])["selectedColumns"]
    wanted = [f"metrics.`{metric}`" for metric in metrics]
    if set(wanted) <= set(shown):
        return None
    others = [column for column in shown if column != _DATASET]
    columns = list(dict.fromkeys([*wanted, *others]))[:_MOST_METRICS]
    state = {
        "selectedColumns": [*columns, _DATASET],
        "columnOrder": [_NAME, *columns, _DATASET],
        "columnWidths": {_NAME: 320} | dict.fromkeys(columns, 135),
    }
    return json.dumps(
        {"name": "ncdx results", "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    )
