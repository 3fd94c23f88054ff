"""ncdx show"""

import logging
from collections.abc import Sequence
from pathlib import Path

from ncdx import pixels
from ncdx.config.commands import all_settings
from ncdx.data.names import unique_names
from ncdx.distance.pipeline import DEFAULTS
from ncdx.errors import NcdxError
from ncdx.registry import create
lazy from ncdx.reporting.canvas import check_picture_path
lazy from ncdx.reporting.scans import draw_scans
lazy from ncdx.reporting.trees import draw_subtree, draw_tree

from .arguments import Parser, output_path
from .context import CommandContext

log = logging.getLogger(__name__)
_AXES = ("dataset", "preprocess", "linearizer", "tree")


def main(arguments: Sequence[str]) -> None:
    parser = Parser("show", "IMAGE [linearizer=row,hilbert | tree=sieve] [--out FILE.png]")
    parser.add_argument(
        "--out",
        metavar="FILE.png",
        help="by default, IMAGE.scans.png or IMAGE.tree.png in this folder",
    )
    parsed = parser.parse_with_keys(arguments, least=1, most=1)
    pipelines = [
        settings.job.pipeline
        for settings in all_settings(parsed.overrides, _AXES, parsed.config_dir)
    ]
    trees = list(dict.fromkeys(pipeline.tree for pipeline in pipelines if pipeline.tree))
    scans = list(dict.fromkeys(scan for pipeline in pipelines for scan in pipeline.linearizers))
    if len(trees) > 1 or (trees and scans):
        raise NcdxError("show draws one tree, or any number of linearizers")
    out = output_path(
        parsed.out or f"{Path(parsed.paths[0]).stem}.{'tree' if trees else 'scans'}.png",
        parsed.paths,
    )
    loading = [key for key in parsed.overrides if key.startswith(("dataset", "preprocess"))]
    data = CommandContext([*loading, "cache.enabled=false"]).load(parsed.paths)
    if len(data) > 1 or data.kind != "image":
        raise NcdxError(f"{parsed.paths[0]}: not a single image")
    check_picture_path(out)
    image = pixels.to_grey(data.items[0])
    if trees and data.masks:
        draw_subtree(out, image, data.masks[0], trees[0].build(image))
    elif trees:
        draw_tree(out, image, trees[0].build(image), trees[0].name)
    else:
        scans = scans or [create("linearizer", DEFAULTS["linearizer"])]
        draw_scans(
            out, image, dict(zip(unique_names([scan.name for scan in scans]), scans, strict=True))
        )
    log.info("Wrote %s", out)
