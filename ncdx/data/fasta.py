"""FASTA: a sequence means its letters, whatever their case and line breaks."""

import gzip
import re
from pathlib import Path

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

from .limits import MAX_BYTES


def is_fasta_file(path: Path) -> bool:
    return bool(re.search(r"\.(fasta|fas|fa|fna|faa|ffn)(\.gz)?$", path.name, re.IGNORECASE))


def read_unzipped(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except Exception as error:
        raise NcdxError(f"{path}: cannot unzip it ({error})") from error
    if len(content) > MAX_BYTES:
        raise NcdxError(f"{path}: unzipped, it is past the limit of {MAX_BYTES:,} bytes a file")
    return content


def read_fasta(path: Path) -> Dataset:
    """An item for each record, named by the first word of its header."""
    content = read_unzipped(path).removeprefix(b"\xef\xbb\xbf")
    records: list[tuple[str, list[bytes]]] = []
    for number, line in enumerate(map(bytes.strip, content.splitlines()), 1):
        if line.startswith(b">"):
            words = line[1:].decode(errors="backslashreplace").split()
            records.append((words[0] if words else f"line {number}", []))
        elif line and not line.startswith((b";", b"#")):
            if not records:
                raise NcdxError(f"{path}: line {number} comes before any '>' header")
            records[-1][1].extend(line.upper().split())
    empty = [name for name, parts in records if not parts]
    if empty or not records:
        raise NcdxError(f"{path}: no sequence" + (f" for {', '.join(empty)}" if empty else ""))
    items = [np.frombuffer(b"".join(parts), np.uint8) for _, parts in records]
    return Dataset(items, [name for name, _ in records])
