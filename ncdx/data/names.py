"""Names of files and items: their order, and their form in messages."""

import re
from collections import Counter
from collections.abc import Sequence


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key under which img2 comes before img10."""
    runs = re.findall(r"([0-9]{1,18})|([^0-9]+)", text)
    return [(int(digits) if digits else 10**18, letters) for digits, letters in runs]


def printable(name: str) -> str:
    """A file name with any bytes that are not UTF-8 spelt out, so that it can be written."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def some(names: Sequence[object], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def unique_names(names: Sequence[str], form: str = "{} ({})") -> list[str]:
    """The names, with a number after each repeat."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else form.format(name, seen[name]))
    return unique
