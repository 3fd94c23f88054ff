"""ncdx cluster"""

import logging
from collections.abc import Sequence

from ncdx.data.duplicates import content_order
from ncdx.data.writing import write_text
from ncdx.distance.space import MetricSpace
from ncdx.errors import NcdxError
from ncdx.studies.clustering.dendrogram import METHODS, cluster

from .arguments import Parser, output_path
from .context import CommandContext

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    parser = Parser("cluster", "PATH... [key=value ...] [--out FILE.nwk]")
    parser.add_argument(
        "--out",
        metavar="FILE.nwk",
        help="a dendrogram and a heat map go beside it; by default, Newick on standard output",
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="nj",
        help="neighbour joining (the default), or a linkage",
    )
    parsed = parser.parse_with_keys(arguments, least=1)
    out = output_path(parsed.out, parsed.paths) if parsed.out else None
    context = CommandContext(parsed.overrides, config_dir=parsed.config_dir)
    data = context.load(parsed.paths)
    if len(data) < 2:
        raise NcdxError(f"{parsed.paths[0]}: a tree needs at least two items")
    matrix = MetricSpace(context.prepared(data)).matrix()
    tree = cluster(matrix, content_order(data), parsed.method)
    if not out:
        print(tree.newick(data.names), end="")
        return
    write_text(out, tree.newick(data.names))
    from ncdx.studies.clustering.figures import draw_dendrogram, draw_heat_map

    dendrogram, heat_map = out.with_suffix(".dendrogram.png"), out.with_suffix(".heatmap.png")
    draw_dendrogram(dendrogram, tree, data.names)
    draw_heat_map(heat_map, tree, matrix, data.names)
    log.info("Wrote %s, %s and %s", out, dendrogram, heat_map)
