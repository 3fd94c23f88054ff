"""FASTA and FASTQ. A sequence is its letters: names, line breaks and qualities play no part."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy from Bio.SeqIO.FastaIO import SimpleFastaParser
lazy from Bio.SeqIO.QualityIO import FastqGeneralIterator

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, ItemKind, Reader
from ncdx.limits import ZIPPED, open_unzipped, read_unzipped

_HEAD_BYTES = 16384
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def _zipped_or_not(suffixes: str, zipped: tuple[str, ...] = ZIPPED) -> tuple[str, ...]:
    return tuple(f".{each}{ending}" for each in suffixes.split() for ending in ("", *zipped))


def _text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(read_unzipped(path)), "utf-8-sig", "backslashreplace")


def _letters(text: str) -> Array:
    return np.frombuffer(text.upper().encode(), np.uint8)


@dataclass(frozen=True)
class Fasta(Reader):
    """DNA, RNA or proteins. Alone, a file is its records; among others, one item."""

    name = "fasta"
    suffixes = _zipped_or_not("fasta fas fa fna fsa fst ffn frn faa fsa_nt fsa_aa mfa mpfa afa")
    gives = "dna"

    @classmethod
    def for_rules(cls, rules: int) -> Fasta:
        return cls() if rules > 1 else _FirstFasta()

    def recognises(self, head: bytes) -> bool:
        start = head.removeprefix(_BYTE_ORDER_MARK).lstrip()
        return bool(re.match(rb">[^\r\n]*[\r\n]+[ACGTUNacgtun-]{20}", start))

    def item_kind(self, path: Path) -> ItemKind:
        """Proteins are text."""
        with open_unzipped(path) as file:
            lines = file.read(_HEAD_BYTES).removeprefix(_BYTE_ORDER_MARK).upper().splitlines()
        sequence = b"".join(
            line for line in lines if not line.lstrip().startswith((b">", b";", b"#"))
        )
        letters = re.sub(rb"[^A-Z]|X", b"", sequence)
        return "dna" if len(letters.translate(None, b"ACGTUN")) <= len(letters) / 3 else "text"

    def read(self, path: Path) -> Array:
        return _letters("\n".join(letters for _, letters in _fasta_records(path)))

    def records(self, path: Path) -> Dataset:
        names, sequences = zip(*_fasta_records(path), strict=True)
        return Dataset(list(map(_letters, sequences)), list(names), item_kind=self.item_kind(path))

    def example(self, folder: Path) -> Path:
        (folder / "two.fasta").write_text(">one\nACGT\n>two\nGGA\n")
        return folder / "two.fasta"


@dataclass(frozen=True)
class _FirstFasta(Fasta):
    """What models of format 1 were fitted on: fewer suffixes, and records run together."""

    suffixes = _zipped_or_not("fasta fas fa fna faa ffn", zipped=(".gz",))

    def recognises(self, head: bytes) -> bool:
        return False

    def read(self, path: Path) -> Array:
        return _letters("".join(letters for _, letters in _fasta_records(path)))


def _fasta_records(path: Path) -> list[tuple[str, str]]:
    """Each is named by the first word of its header."""
    records = [
        ((title.split() or [f"record {number}"])[0], "".join(letters.split()))
        for number, (title, letters) in enumerate(SimpleFastaParser(_content_lines(path)), 1)
    ]
    empty = [name for name, letters in records if not letters]
    if empty or not records:
        raise NcdxError("no sequence" + (f" for {', '.join(empty[:5])}" if empty else ""))
    return records


def _content_lines(path: Path) -> Iterator[str]:
    """Without comments. The parser would pass over letters before the first header in silence."""
    started = False
    for number, line in enumerate(map(str.strip, _text(path)), 1):
        if line and not line.startswith((";", "#")):
            if not (started := started or line.startswith(">")):
                raise NcdxError(f"line {number} comes before any '>' header")
            yield line


@dataclass(frozen=True)
class Fastq(Reader):
    """The reads of one sample, as one item."""

    name = "fastq"
    suffixes = _zipped_or_not("fastq fq")
    gives = "dna"

    def recognises(self, head: bytes) -> bool:
        return bool(re.match(rb"@[^\r\n]*\r?\n[ACGTUNacgtun.]{20,}\r?\n\+", head))

    def read(self, path: Path) -> Array:
        return _letters("\n".join(read for _, read, _ in FastqGeneralIterator(_text(path))))
