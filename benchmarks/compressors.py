"""Whole matrices, against plain loops and other packages."""

import json
import sys
from pathlib import Path

import numpy as np

import ncdx
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.engines.runtime import Runtime

from . import loops
from .common import CORES, NCDX, UV, measure, sample, save, seconds, show


def _both_ways(xs, ys, compressor, **options):
    """Seconds through Python; then seconds and gigabytes through the command line."""
    ncdx.pairwise_distances(xs[:2], compressor=compressor)  # loads the kernels
    python = seconds(ncdx.pairwise_distances, xs, ys, compressor, **options)
    if xs[0].itemsize > 1:
        return python, None, None
    return python, *_by_command(xs, ys, compressor, **options)


def _by_command(xs, ys, compressor, **options):
    keys = [
        f"compressor.{key}={value}" for key, value in compressor.params().items() if key == "order"
    ]
    keys += [f"distance.{key}={value}" for key, value in options.items()]
    against = ["--against", save(ys, "y")] if ys else []
    arguments = (
        save(xs, "x"),
        *against,
        f"compressor={compressor.name}",
        *keys,
        "cache.enabled=false",
    )
    return measure(NCDX, "matrix", *arguments, "--out", "matrix.npy")[:2]


def _ratio_rows(cases, name):
    for title, xs, ys, order in cases:
        ppm = ncdx.create("compressor", "ppm", order=order).settle(
            [each.ravel() for each in ys or xs]
        )
        pairs = len(xs) * len(ys) if ys else len(xs) * (len(xs) - 1) // 2
        peer = loops.loop_seconds(loops.ppmd(ppm.order), xs, ys or xs, pairs)
        python, command, gigabytes = _both_ways(
            xs, ys, ppm if name == "ppm" else ncdx.create("compressor", name)
        )
        by_command = (
            [f"{peer / command:.0f}x" if peer > command else "under 1x", f"{gigabytes:.2f}"]
            if command
            else ["", ""]
        )
        yield (
            title,
            ppm.order,
            f"{pairs:,}",
            f"{peer:,.1f}",
            f"{python:.2f}",
            f"{peer / python:.0f}x",
            *by_command,
        )


_HEADER = ["data", "order", "pairs", "pyppmd loop, s", "Python, s", "Python", "command", "GB"]


def ppm(data):
    eth80 = sample(data.eth80.items, 1492)
    trees = (
        PreparedItems(
            Pipeline(tree=ncdx.create("tree", "sieve")).resolved("image"),
            ncdx.Dataset(eth80[:600], [""] * 600),
            Runtime(),
        )
        .signals()
        .items
    )
    genomes = ncdx.load(data.folder / "mammals34").items
    cases = [
        ("400 ETH-80 photos", eth80[:400], None, "auto"),
        ("1,492 ETH-80 photos", eth80, None, "auto"),
        ("1,492 ETH-80 photos", eth80, None, 3),
        ("1,000 BSDS crops, 128x128", data.crops(1000), None, "auto"),
        ("1,000 BSDS crops, 128x128", data.crops(1000), None, 3),
        ("R8, test by train", *data.r8, "auto"),
        ("5,000 MNIST digits", data.mnist.items, None, "auto"),
        ("600 sieve strings, 16-bit", trees, None, "auto"),
        ("34 genomes", genomes, None, "auto"),
        (
            "1,088 pieces of them",
            [piece for each in genomes for piece in np.array_split(each, 32)],
            None,
            11,
        ),
    ]
    show("ppm", _HEADER, _ratio_rows(cases, "ppm"))
    rows = []
    for title, stored in (("1,492 ETH-80 photos", eth80), ("5,485 R8 texts", data.r8[1])):
        model = ncdx.NCDClassifier("ppm").fit(stored, np.arange(len(stored)) % 2)
        first, later = (seconds(model.predict, [query[1:]]) for query in stored[:2])
        peer = loops.loop_seconds(
            loops.ppmd(model.model_.pipeline.compressor.order), stored, stored, len(stored)
        )
        rows.append([title, f"{peer:.2f}", f"{peer / first:.1f}x", f"{peer / later:.0f}x"])
    show(
        "One query to a fitted NCDClassifier, with ppm",
        ["stored", "pyppmd loop, s", "first query", "later queries"],
        rows,
    )


def ppm2d(data):
    cases = [
        ("400 ORL faces", ncdx.load(data.folder / "orl").items, None, 2),
        ("666 KTH-TIPS textures", ncdx.load(data.folder / "kth-tips").items, None, 2),
        ("1,680 ETH-80 photos", data.eth80.items, None, 2),
        ("5,000 MNIST digits", data.mnist.items, None, 2),
    ]
    show("ppm2d", _HEADER, _ratio_rows(cases, "ppm2d"))


def libraries(data):
    """Each block is sized to take about four seconds, and the median of three rounds counts."""
    rows = []
    for name, compress in (loops.STRINGS | loops.IMAGES).items():
        images, compressor = name in loops.IMAGES, ncdx.create("compressor", name)
        small = ("digits", data.mnist.items) if images else ("R8 texts", data.r8[1])
        large = "photos", data.crops(500, 96) if name == "zlib" else data.eth80.items
        for title, items in (small, large):
            side = int((4 / loops.loop_seconds(compress, items, items, 1, images)) ** 0.5)
            chosen = sample(items, 2 * side)
            xs, ys, rounds = chosen[:side], chosen[side:], []
            for _ in range(3):
                python = seconds(ncdx.pairwise_distances, xs, ys, compressor, order="forward")
                rounds.append((loops.block_seconds(compress, xs, ys, images), python))
            peer, python = sorted(rounds, key=lambda each: each[0] / each[1])[1]
            command = _by_command(xs, ys, compressor, order="forward")[0]
            ratios = f"{peer / python:.2f}x", f"{peer / command:.2f}x"
            rows.append([name, f"{side} by {side} {title}", f"{peer:.1f}", *ratios])
    header = ["compressor", "data", "parallel loop, s", "Python", "command"]
    show("Library compressors", header, rows)


def peers(data):
    """Ours is timed on all the test texts against the peers' 1,000 training texts."""
    queries, texts = data.r8[0], sample(data.r8[1], 1000)
    packages = "damicore-distance", "damicore-normalizer", "npc-gzip", "textdistance"
    measure(*UV, "venv", "--python", sys.executable, "peers")
    measure(*UV, "pip", "install", "--python", "peers", *packages)
    script = Path(__file__).with_name("peers.py")
    found = json.loads(measure("peers/bin/python", script, save(texts, "texts"))[2])
    zlib = _both_ways(queries, texts, ncdx.create("compressor", "zlib"), order="forward")[:2]
    ours = np.array([*zlib, seconds(ncdx.pairwise_distances, queries, texts)])
    ours /= len(queries) * len(texts)
    rows = [
        [name, f"{each * 1e6:.1f}", *(f"{ratio:.1f}x" for ratio in each / ours)]
        for name, each in found.items()
    ]
    header = ["package", "µs a pair", "zlib, Python", "zlib, command", "ppm, Python"]
    show(f"Other packages, on R8 texts and {CORES} cores", header, rows)
