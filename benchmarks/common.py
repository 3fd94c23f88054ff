"""Timing, data and printing for the benchmarks."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

import ncdx
from ncdx.engines.workers import cores
from ncdx.tables import Table, csv_text

NCDX = str(Path(sys.executable).with_name("ncdx"))
UV = sys.executable, "-m", "uv"
CORES = cores()
BY_OBJECT = ("dataset.group=^[^-]+", "cv=group")
QUIET = ("output.mlflow=false", "output.figures=false")


class Data:
    """The data folder that docs/benchmarks.md describes."""

    def __init__(self, folder, fashion):
        self.folder, self.fashion = folder.resolve(), fashion

    @cached_property
    def eth80(self):
        return ncdx.load(self.folder / "eth80")

    @cached_property
    def photos(self):
        return ncdx.load(self.folder / "bsds100", color=False).items

    @cached_property
    def mnist(self):
        return ncdx.load(self.folder / "mnist5k.npz")

    @cached_property
    def r8(self):
        """The test texts, and the training texts."""
        data = ncdx.load(self.folder / "r8")
        return [
            [item for item, its in zip(data.items, data.splits, strict=True) if its == split]
            for split in ("test", "train")
        ]

    def eth80_manifest(self, pattern):
        """A manifest of the ETH-80 photos whose names match, with their masks."""
        photos, masks = self.folder / "eth80", self.folder / "eth80-masks"
        names = [name for name in self.eth80.names if re.search(pattern, name)]
        rows = [(photos / name, name.partition("/")[0], masks / name) for name in names]
        Path("eth80.csv").write_text(csv_text([("path", "label", "mask"), *rows]))
        return "eth80.csv"

    def crops(self, count, side=128):
        corners = np.random.default_rng(0).integers(0, 321 - side, (count, 2))
        return [
            self.photos[at % 100][y : y + side, x : x + side].copy()
            for at, (y, x) in enumerate(corners)
        ]


def sample(items, count):
    return [items[at] for at in np.random.default_rng(0).permutation(len(items))[:count]]


def seconds(function, *arguments, repeat=1, **options):
    """The best of `repeat` calls."""
    best = np.inf
    for _ in range(repeat):
        start = time.perf_counter()
        function(*arguments, **options)
        best = min(best, time.perf_counter() - start)
    return best


# A child starts with its parent's peak memory, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
sys.exit(status)
"""


def measure(*command):
    """A process's wall seconds, peak gigabytes and standard output."""
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    out, _, figures = done.stdout.rstrip().rpartition("\n")
    return *map(float, figures.split()), out


def run(*keys):
    """The document of `ncdx run --json`."""
    return json.loads(measure(NCDX, "run", *QUIET, *keys, "--json")[2])


def save(items, name, labels=None):
    """Items as files in a new folder of the scratch directory."""
    folder = Path(tempfile.mkdtemp(prefix=name, dir="."))
    for at, item in enumerate(items):
        parent = folder / (labels[at] if labels else "")
        parent.mkdir(exist_ok=True)
        if item.ndim == 1:
            (parent / str(at)).write_bytes(item.tobytes())
        else:
            Image.fromarray(item).save(parent / f"{at}.png", compress_level=1)
    return folder


def show(title, header, rows):
    table = Table("", title, header, [list(map(str, row)) for row in rows])
    print(f"### {title}\n\n{table.markdown()}", flush=True)


def main(description, sections):
    """Run the sections that the command line names, in a scratch directory with its own cache."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument(
        "sections", nargs="*", help=f"any of {', '.join(sections)}; by default, all"
    )
    parser.add_argument(
        "--fashion",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        help="its IDX files",
    )
    parsed = parser.parse_args()
    data, home = Data(parsed.data, parsed.fashion.resolve()), Path.cwd()
    root = Path(__file__).parents[1]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, [root, root / "plugins"]))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["NCDX_CACHE_DIR"] = str(Path(scratch, "cache"))
        for name in parsed.sections or sections:
            sections[name](data)
        os.chdir(home)
