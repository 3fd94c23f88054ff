"""ncdx predict"""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ncdx.data.sources import existing
from ncdx.data.writing import write_text
from ncdx.models import model_file
from ncdx.models.fitted import Assessment, FittedClassifier
from ncdx.models.novelty import FALSE_ALARMS, check_rate
from ncdx.tables import csv_text

from .arguments import Parser, output_path
from .context import LOADING_AXES, CommandContext

log = logging.getLogger(__name__)
_COLUMNS = ("item", "predicted", "probability", "nearest", "familiarity", "unknown")


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "predict",
        "MODEL PATH... [key=value ...] [--out FILE.csv]",
        f"It prints CSV: {', '.join(_COLUMNS)}.",
    )
    parser.add_argument("--out", metavar="FILE.csv", help="write to a file")
    parser.add_argument("--json", action="store_true", help="JSON, with every class's probability")
    parser.add_argument(
        "--false-alarms",
        metavar="RATE",
        type=float,
        default=FALSE_ALARMS,
        help=f"the share of familiar items that may be called unknown ({FALSE_ALARMS})",
    )
    parsed = parser.parse_with_keys(arguments, least=2)
    rate = check_rate(parsed.false_alarms, "--false-alarms")
    suffixes = [".json" if parsed.json else ".csv"]
    out = output_path(parsed.out, parsed.paths, suffixes) if parsed.out else None
    context = CommandContext(parsed.overrides, LOADING_AXES)
    model = model_file.load(existing(parsed.paths[0]), mapped=True)
    data = context.load(parsed.paths[1:], model.data, model.preprocess)
    found = model.assess(data, replace(context.runtime, stores_batches=True))
    rows = [_row(model, found, at, name, rate) for at, name in enumerate(data.names)]
    if parsed.json:
        text = json.dumps(rows, indent=1) + "\n"
    else:
        text = csv_text([_COLUMNS, *([_cell(row[key]) for key in _COLUMNS] for row in rows)])
    if out:
        write_text(out, text)
    else:
        print(text, end="")
    if unknown := sum(bool(row["unknown"]) for row in rows):
        log.warning(
            "%d of %d items are unlike all that the model was fitted on", unknown, len(rows)
        )


def _row(
    model: FittedClassifier, found: Assessment, at: int, name: str, rate: float
) -> dict[str, Any]:
    classes, label = model.indexed.classes, found.predicted[at]
    row: dict[str, Any] = dict.fromkeys(_COLUMNS) | {"item": name, "predicted": classes[label]}
    if found.probabilities is not None and len(classes) > 1:
        chances = found.probabilities[at].tolist()
        row |= {
            "probability": chances[label],
            "probabilities": dict(zip(classes, chances, strict=True)),
        }
    if found.nearest is not None and found.familiarity is not None:
        familiarity = float(found.familiarity[at])
        nearest = model.data.names[found.nearest[at]]
        row |= {"nearest": nearest, "familiarity": familiarity, "unknown": familiarity < rate}
    return row


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4g}" if isinstance(value, float) else value
