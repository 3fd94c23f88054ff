"""ncdx cluster"""

import logging
from collections.abc import Sequence

from ncdx.data.indexed import IndexedDataset
from ncdx.data.writing import write_text
from ncdx.distance.space import MetricSpace
from ncdx.errors import NcdxError
from ncdx.reporting.figures import Colours
from ncdx.studies.clustering.dendrogram import METHODS, cluster
from ncdx.studies.clustering.figures import branching, draw_heat_map
from ncdx.studies.clustering.flat import item_clusters
from ncdx.studies.clustering.study import class_count
from ncdx.tables import csv_text
lazy from ncdx.reporting.drawing import draw

from .arguments import Parser, output_path, positive
from .context import CommandContext

log = logging.getLogger(__name__)
_NEWICK = (".nwk", ".newick", ".nw", ".tre", ".tree", ".txt")


def main(arguments: Sequence[str]) -> None:
    parser = Parser("cluster", "PATH... [key=value ...] [--out FILE.nwk] [--labels FILE.csv]")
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
    parser.add_argument("--labels", metavar="FILE.csv", help="write each item's flat cluster")
    parser.add_argument(
        "--clusters",
        metavar="N",
        type=positive,
        help="how many; by default, as many as classes, or the number with the best silhouette",
    )
    parsed = parser.parse_with_keys(arguments, least=1)
    if parsed.clusters and not parsed.labels:
        parser.error("--clusters needs --labels")
    out = output_path(parsed.out, parsed.paths, _NEWICK) if parsed.out else None
    labels = output_path(parsed.labels, parsed.paths, [".csv"]) if parsed.labels else None
    pictures = [
        output_path(str(out.with_suffix(ending)), parsed.paths)
        for ending in (".dendrogram.png", ".heatmap.png")
        if out and out.suffix.lower() in _NEWICK  # and is no device
    ]
    context = CommandContext(parsed.overrides, config_dir=parsed.config_dir)
    data = context.load(parsed.paths)
    if len(data) < 2:
        raise NcdxError(f"{parsed.paths[0]}: a tree needs at least two items")
    if (parsed.clusters or 0) > len(data):
        raise NcdxError(f"--clusters is {parsed.clusters}, but there are {len(data)} items")
    matrix = MetricSpace(context.prepared(data)).matrix()
    indexed = IndexedDataset(data)
    tree = cluster(matrix, indexed.order, parsed.method)
    if labels:
        count = parsed.clusters or class_count(data.labels)
        flat = item_clusters(indexed, tree, matrix, parsed.method, count).tolist()
        write_text(labels, csv_text([("item", "cluster"), *zip(data.names, flat, strict=True)]))
        log.info("Wrote %s, with %d clusters", labels, max(flat))
    if out:
        write_text(out, tree.newick(data.names))
    else:
        print(tree.newick(data.names), end="")
    if pictures:
        draw(branching(tree, data.names), pictures[0], Colours())
        draw_heat_map(pictures[1], tree, matrix, data.names)
        log.info("Wrote %s, %s and %s", out, *pictures)
