"""ncdx predict"""

import json
from collections.abc import Sequence

from ncdx.data.sources import existing
from ncdx.data.writing import write_text
from ncdx.models import model_file
from ncdx.tables import csv_text

from .arguments import Parser, output_path
from .context import CommandContext

LOADING_AXES = ("dataset", "engine", "cache")


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "predict",
        "MODEL PATH... [key=value ...] [--out FILE.csv]",
        "It prints CSV: item, predicted.",
    )
    parser.add_argument("--out", metavar="FILE.csv", help="write to a file")
    parser.add_argument("--json", action="store_true", help="JSON in place of CSV")
    parsed = parser.parse_with_keys(arguments, least=2)
    out = (
        output_path(parsed.out, parsed.paths, [".json" if parsed.json else ".csv"])
        if parsed.out
        else None
    )
    context = CommandContext(parsed.overrides, LOADING_AXES)
    model = model_file.load(existing(parsed.paths[0]))
    data = context.load(parsed.paths[1:], like=model.data, preprocess=model.preprocess)
    rows = list(zip(data.names, model.predict(data, context.runtime), strict=True))
    if parsed.json:
        text = (
            json.dumps([{"item": item, "predicted": label} for item, label in rows], indent=1)
            + "\n"
        )
    else:
        text = csv_text([("item", "predicted"), *rows])
    if out:
        write_text(out, text)
    else:
        print(text, end="")
