"""ncdx matrix"""

import os
import sys
from collections.abc import Sequence

import numpy as np

from ncdx.distance.space import MetricSpace
from ncdx.errors import NcdxError
from ncdx.reporting.matrix_files import check_format, csv_lines, write_matrix

from .arguments import Parser, output_path
from .context import CommandContext


def main(arguments: Sequence[str]) -> None:
    parser = Parser(
        "matrix",
        "PATH... [key=value ...] [--against PATH] [--out FILE]",
        "For two files, it prints their distance.",
    )
    parser.add_argument(
        "--against",
        metavar="PATH",
        action="append",
        default=[],
        help="the columns, if they are not the rows",
    )
    parser.add_argument(
        "--out", metavar="FILE", help=".csv, .npy, .phy or .nex; by default, CSV on standard output"
    )
    parsed = parser.parse_with_keys(arguments, least=1)
    out = output_path(parsed.out, parsed.paths + parsed.against) if parsed.out else None
    if out:
        check_format(out, square=not parsed.against)
    context = CommandContext(parsed.overrides, config_dir=parsed.config_dir)
    if parsed.against:
        rows, columns = context.load_sides(parsed.paths, parsed.against)
        space = MetricSpace(context.prepared(columns).extended(rows))
        matrix = space.distances(len(columns) + np.arange(len(rows)), np.arange(len(columns)))
    else:
        rows = columns = context.load(parsed.paths)
        space = MetricSpace(context.prepared(rows))
        if len(parsed.paths) == 2 and not any(map(os.path.isdir, parsed.paths)):
            if len(rows) == 1:
                raise NcdxError(f"{' and '.join(parsed.paths)} are not of one kind")
            if len(rows) == 2 and not out:
                print(f"{space.distances(np.array([0]), np.array([1])).item():.9f}")
                return
        matrix = space.matrix()
    if out:
        write_matrix(out, matrix, rows.names, columns.names)
    else:
        sys.stdout.writelines(csv_lines(matrix, rows.names, columns.names))
