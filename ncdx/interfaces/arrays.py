"""Names for the arrays that pass between components."""

from typing import Any, Literal, get_args

from numpy.typing import NDArray

type Array = NDArray[Any]
type Signal = NDArray[Any]
"""uint8 or uint16 symbols: a string (1-D) or an image (2-D, or 3-D with RGB last)."""
type State = dict[str, NDArray[Any]]
"""What was fitted to data, as plain arrays that a saved model can hold."""
ItemKind = Literal["image", "text", "dna", "series", "bytes"]
"""What an item is. That picks its default compressor, and the steps that apply to it."""
ITEM_KINDS: tuple[ItemKind, ...] = get_args(ItemKind)


def as_bytes(signal: Signal) -> bytes:
    """A signal for a byte compressor: 16-bit symbols are big-endian on every machine."""
    return signal.tobytes() if signal.itemsize == 1 else signal.astype(">u2").tobytes()


def alphabet(signal: Signal) -> int:
    """How many symbols a signal's type has: 256 or 65,536."""
    return 1 << 8 * signal.itemsize
