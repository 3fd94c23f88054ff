"""How far a tree is from a known one."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

lazy from Bio.Phylo.NewickIO import NewickError, parse

from ncdx.data.names import some
from ncdx.errors import Incompatible, NcdxError

from .dendrogram import Dendrogram

Splits = set[int]
"""Each inner branch of an unrooted tree, as the bits of the items on the side without item 0."""


def reference_splits(path: Path, names: Sequence[str]) -> Splits:
    """Of a Newick tree with a leaf for each item. Its other leaves are ignored."""
    try:
        (tree,) = parse(io.StringIO(path.read_text("utf-8-sig")))
    except NewickError, ValueError:
        raise NcdxError(f"{path}: not one tree in Newick's format") from None
    clades = [tree.root]
    for clade in clades:  # which grows, since Biopython's own walks recurse
        clades += clade.clades
    leaves = [clade for clade in clades if not clade.clades]
    places = _places(path, [leaf.name or "" for leaf in leaves], names)
    bits = {id(leaves[place]): 1 << item for item, place in enumerate(places)}
    for clade in reversed(clades):
        bits.setdefault(id(clade), sum(bits[id(child)] for child in clade.clades))
    return _splits(bits.values(), len(names))


def robinson_foulds(tree: Dendrogram, reference: Splits) -> tuple[int, int]:
    """How many branches only one of the two trees has, and the most that there could be."""
    bits = [0 if item is None else 1 << item for item in tree.item]
    for node in range(len(bits) - 1, 0, -1):
        bits[tree.parent[node]] |= bits[node]
    own = _splits(bits, len(tree.leaves))
    return len(own ^ reference), len(own) + len(reference)


def _splits(clades: Iterable[int], items: int) -> Splits:
    everything = (1 << items) - 1
    sides = (everything ^ clade if clade & 1 else clade for clade in clades)
    return {side for side in sides if 1 < side.bit_count() < items - 1}


def _places(path: Path, leaves: Sequence[str], names: Sequence[str]) -> list[int]:
    """The leaf of each item. To Newick, a space and an underscore are the same."""
    by_name: dict[str, list[int]] = {}
    for place, leaf in enumerate(leaves):
        by_name.setdefault(leaf.replace(" ", "_"), []).append(place)
    found = [
        next((by_name[form] for form in _forms(name) if form in by_name), []) for name in names
    ]
    if missing := [name for name, places in zip(names, found, strict=True) if not places]:
        raise Incompatible(f"{path} has no leaf for {some(missing)}")
    places = [place for each in found for place in each]
    if not len(names) == len(places) == len(set(places)):
        raise NcdxError(f"{path}: its leaves and the items must have distinct names")
    return places


def _forms(name: str) -> list[str]:
    """The name; without its folders, and then each suffix; and a FASTA header's first word."""
    parts = PurePosixPath(name).name.split(".")
    stems = [".".join(parts[:end]) for end in range(len(parts), 0, -1)]
    return [form.replace(" ", "_") for form in (name, *stems, *name.split()[:1])]
