"""Refuse a pair that a compressor cannot see across: its distance would be 1 whatever it held."""

from ncdx.errors import Incompatible
from ncdx.interfaces import Compressor
from ncdx.registry import registry


def check_reach(compressor: Compressor, joined_bytes: int) -> None:
    reach = compressor.reach()
    if reach is None or joined_bytes <= reach:
        return
    fitting = []
    for name, (entry, *_) in registry().entries["compressor"].items():
        other = entry.component()
        if isinstance(other, Compressor) and other.dimensions == compressor.dimensions:
            if name != compressor.name and (other.reach() or 0) >= joined_bytes:
                fitting.append(name)
    advice = f"use {' or '.join(fitting[:3])}" if fitting else "make the items smaller"
    raise Incompatible(
        f"{compressor.name} sees across {reach:,} bytes, and the longest pair has {joined_bytes:,}: {advice}"
    )
