"""Tell what an item is from its own content, and what a set is from the count of its items."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from ncdx.interfaces import ItemKind

ReadAs = Literal["auto", "images", "text", "dna", "series", "bytes"]
HEAD_BYTES = 4096
STRINGS: tuple[ItemKind, ...] = ("text", "bytes")
"""The kinds that are their bytes, and so can be compared with each other."""

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\f\b\x1b"))
_WIDE_TEXT_MARKS = (b"\xff\xfe", b"\xfe\xff")
_BASES, _NO_BASE = b"ACGTU", b"N-. \t\r\n"
_DNA_LETTERS = re.compile(rb"[ACGTURYSWKMBDHVN. \t\r\n-]*", re.IGNORECASE)
_FEWEST_BASES = 20


def kind_asked(read_as: ReadAs) -> ItemKind | None:
    if read_as == "auto":
        return None
    return "image" if read_as == "images" else read_as


def kind_of_content(head: bytes) -> ItemKind:
    """From the first `HEAD_BYTES` of a string."""
    letters = head.removeprefix(b"\xef\xbb\xbf")
    if _DNA_LETTERS.fullmatch(letters) and _is_dna(letters.upper().translate(None, _NO_BASE)):
        return "dna"
    controls = len(head) - len(head.translate(None, _CONTROLS))
    is_text = controls <= len(head) // 200 or head.startswith(_WIDE_TEXT_MARKS)
    return "text" if is_text else "bytes"


def _is_dna(letters: bytes) -> bool:
    if len(letters.translate(None, _BASES)) > len(letters) // 20:
        return False
    return len(letters) >= _FEWEST_BASES and len(set(letters)) > 2


def leading_kind(kinds: Iterable[ItemKind]) -> ItemKind:
    """The kind of a set. A quarter is enough for those that often come with sidecar files."""
    counts = Counter(kinds)
    specials: tuple[ItemKind, ...] = ("image", "dna", "series")
    special = max(specials, key=counts.__getitem__)
    enough = 4 if counts[special] > 1 else 2
    if counts[special] and enough * counts[special] >= counts.total():
        return special
    return "text" if counts["text"] >= 4 * counts["bytes"] else "bytes"


def belongs(kind: ItemKind, among: ItemKind) -> bool:
    """Whether an item of this kind stays in such a set. Any text is also bytes."""
    return kind == among or (kind, among) == ("text", "bytes")
