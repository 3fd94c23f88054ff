"""Refuse a pair that a compressor cannot see across: its distance would be 1 whatever it held."""

from ncdx.errors import Incompatible
from ncdx.interfaces import Compressor
from ncdx.registry import registry


def check_reach(compressor: Compressor, joined_bytes: int) -> None:
    reach = compressor.reach()
    if reach is None or joined_bytes <= reach:
        return
    others = [entry.component() for entry, *_ in registry().entries["compressor"].values()]
    fitting = [
        other.name
        for other in others
        if isinstance(other, Compressor)
        and other.name != compressor.name
        and other.dimensions == compressor.dimensions
        and (other.reach() or 0) >= joined_bytes
    ]
    advice = f"use {' or '.join(fitting[:3])}" if fitting else "make the items smaller"
    raise Incompatible(
        f"{compressor.name} sees across {reach:,} bytes, "
        f"and the longest pair has {joined_bytes:,}: {advice}"
    )
