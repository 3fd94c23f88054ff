"""ncdx diff"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ncdx.data.files import read_item
from ncdx.data.names import printable
from ncdx.data.sources import existing
from ncdx.distance.copies.catalogue import IMAGE
from ncdx.distance.copies.judging import SAME, THRESHOLDS, image_verdict
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Explanation, Signal
from ncdx.tables import one_line
lazy from ncdx.reporting.canvas import check_picture_path
lazy from ncdx.reporting.difference import draw_difference

from .arguments import Parser, output_path
from .copy_context import CopyContext


def main(arguments: Sequence[str]) -> None:
    parser = Parser("diff", "A B [--out FILE.png] [key=value ...]")
    parser.add_argument(
        "--out", metavar="FILE.png", help="the picture (diff.png, or diff-2.png if that exists)"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parsed = parser.parse_with_keys(arguments, least=2, most=2)
    out = output_path(parsed.out or _free_name(), parsed.paths)
    check_picture_path(out)
    with CopyContext(parsed) as context:
        if context.ranks:
            raise NcdxError("diff takes only the keys of a compressor that aligns images")
        paths = [existing(path) for path in parsed.paths]
        images, shapes = zip(*(_image(context, path) for path in paths), strict=True)
        sketches = [context.aligner.sketch(image) for image in images]
        comparison = context.aligner.compare(*sketches)
    same = paths[0].read_bytes() == paths[1].read_bytes()
    names, verdict = list(map(printable, parsed.paths)), SAME if same else image_verdict(comparison)
    report = {
        "a": _side(names[0], shapes[0], comparison.first),
        "b": _side(names[1], shapes[1], comparison.second),
        **verdict._asdict(),
        "copy": verdict.score <= THRESHOLDS[IMAGE],
        "alignment": _alignment(comparison.first.transform, comparison.second.transform, shapes),
        "picture": printable(str(out)),
    }
    draw_difference(out, names, images, sketches, comparison)
    print(json.dumps(report, indent=1) if parsed.json else _text(report))


def _free_name() -> str:
    """A file that the user did not name is never replaced."""
    name, number = "diff.png", 1
    while Path(name).exists() or Path(name).is_symlink():
        number += 1
        name = f"diff-{number}.png"
    return name


def _image(context: CopyContext, path: Path) -> tuple[Signal, tuple[int, ...]]:
    reading = context.cataloguer.reading
    if path.is_dir() or reading.formats.kind(path) != "image":
        raise NcdxError(
            f"{path}: diff takes two images; for other files, use "
            "ncdx matrix compressor=zstd distance.formula=conditional"
        )
    return read_item(path, "image", reading)[:2]


def _side(name: str, shape: Sequence[int], explanation: Explanation) -> dict[str, Any]:
    return {
        "name": name,
        "width": shape[1],
        "height": shape[0],
        "bits": explanation.alone,
        "bits_given_other": explanation.given,
        "explained": 1 - explanation.unsaved,
    }


def _alignment(
    a_to_b: Array | None, b_to_a: Array | None, shapes: Sequence[Sequence[int]]
) -> dict[str, Any] | None:
    """What makes B of A: a mirroring from left to right, then a clockwise turn, and a scaling."""
    if a_to_b is None:
        if b_to_a is None:
            return None
        a_to_b = np.linalg.inv(b_to_a)
    from_a, to_b = (np.array(shape[1::-1], float) for shape in shapes)
    linear = to_b[:, None] * a_to_b[:2, :2] / from_a
    area = float(np.linalg.det(linear))
    (a, b), (c, d) = linear * [np.sign(area), 1]
    degrees = float(np.degrees(np.arctan2(c - b, a + d)))
    return {"mirrored": area < 0, "degrees": round(degrees, 2) + 0, "scale": abs(area) ** 0.5}


def _text(report: dict[str, Any]) -> str:
    a, b, alignment = report["a"], report["b"], report["alignment"]
    lines = [
        f"{other['name']} explains {own['explained']:.0%} of {own['name']}: "
        f"{own['bits']:,.0f} bits alone, {own['bits_given_other']:,.0f} given it"
        for own, other in ((b, a), (a, b))
    ]
    if alignment:
        degrees = round(alignment["degrees"], 1)
        way = "clockwise" if degrees > 0 else "anticlockwise"
        steps = ["mirrored"] * alignment["mirrored"]
        steps += [f"turned {abs(degrees):g} degrees {way}"] * (abs(degrees) >= 0.2)
        steps.append(f"at {alignment['scale']:.0%} of the scale")
        lines.append(f"the second is {', '.join(steps)}")
    verdict = "copies" if report["copy"] else "not copies"
    lines.append(f"{verdict}, with a score of {report['score']:.2f}; drawn in {report['picture']}")
    return "\n".join(map(one_line, lines))
