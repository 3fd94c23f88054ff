"""ncdx doctor"""

import json
from collections.abc import Sequence

import numpy as np

from ncdx.data.duplicates import content_order
from ncdx.distance.doctor import examine
from ncdx.distance.space import MetricSpace
from ncdx.tables import Table

from .arguments import Parser, positive
from .context import CommandContext


def main(arguments: Sequence[str]) -> None:
    parser = Parser("doctor", "PATH... [key=value ...]")
    parser.add_argument(
        "--sample", type=positive, default=12, help="how many items to measure (12; at most 200)"
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parsed = parser.parse_with_keys(arguments, least=1)
    context = CommandContext(parsed.overrides, config_dir=parsed.config_dir)
    data = context.load(parsed.paths)
    # The longest item is always in the sample, since it decides whether the window is enough.
    longest = int(np.argmax([item.nbytes for item in data.items]))
    sample = list(dict.fromkeys([longest, *content_order(data).tolist()]))[
        : min(200, parsed.sample)
    ]
    space = MetricSpace(context.prepared(data.take(sample)))
    findings = examine(space)
    if parsed.json:
        print(
            json.dumps(
                {
                    "compressor": space.compressor.name,
                    "findings": [each._asdict() for each in findings],
                },
                indent=1,
            )
        )
        return
    rows = [[each.check, "poor" if each.advice else "ok", each.measured] for each in findings]
    print(
        Table(
            "doctor",
            f"{space.compressor.name} on {len(sample)} of {len(data)} items",
            ["check", "", "measured"],
            rows,
        ).text()
    )
    advice = list(dict.fromkeys(each.advice for each in findings if each.advice))
    print(
        "\n".join(f"Advice: {each}" for each in advice)
        or f"{space.compressor.name} suits this data."
    )
