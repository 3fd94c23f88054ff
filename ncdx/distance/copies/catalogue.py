"""What is known of each item of a search, and what is kept so that it need not be read again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncdx.data.splits import split_named_in
from ncdx.digests import digest
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import AligningCompressor, Array, Dataset, Signal, Sketch, as_bytes

from .image_keys import KEY, image_key
from .shingles import shingles

IMAGE, STRING, DNA, OPAQUE = range(4)
"""An opaque item was too long, or could not be read. It is a copy only of the very same bytes."""
STRINGS = (STRING, DNA)
MAX_STRING_BYTES = 64 << 20
FACTS = np.dtype(
    [("digest", "S32"), ("form", "u1"), ("bytes", "i8"), ("width", "i4"), ("height", "i4")]
)
Summary = Sequence[Array]
"""An item's facts and key, and then an image's sketch or a string's shingles."""


def string_of(item: Signal) -> bytes:
    return as_bytes(item) if item.dtype.kind == "u" else item.tobytes()


class Summaries:
    """Summaries by the digest of what they were made from: in the cache, or else in memory."""

    def __init__(self, aligner: AligningCompressor, runtime: Runtime, readers: str = "") -> None:
        self.aligner, self.runtime = aligner, runtime
        self.family = digest("copies", aligner.fingerprint(), readers)
        self._held: dict[str, Summary] = {}

    def find(self, content: str) -> Summary | None:
        cache = self.runtime.cache
        return cache.get(self.family, content) if cache else self._held.get(content)

    def keep(self, content: str, summary: Summary) -> None:
        if self.runtime.cache:
            self.runtime.cache.put(self.family, content, summary)
        else:
            self._held[content] = summary

    def made(
        self,
        content: str,
        size: int,
        item: Signal | None = None,
        shape: Sequence[int] = (0, 0),
        is_dna: bool = False,
    ) -> Summary:
        """`size` is the bytes that the item came from, and `shape` an image's full one."""
        key, parts, form = np.zeros(0, KEY), list[Array](), OPAQUE
        if item is not None and item.ndim > 1:
            sketch = self.aligner.sketch(item)
            key, parts, form = image_key(sketch)[None], list(sketch), IMAGE
        elif item is not None and item.nbytes <= MAX_STRING_BYTES:
            parts, form = [shingles(string_of(item))], DNA if is_dna else STRING
        facts = np.array([(content, form, size, shape[1], shape[0])], FACTS)
        return [facts.view(np.uint8), key.view(np.uint8), *parts]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The items of a search, in the order in which they are listed."""

    names: list[str]
    facts: Array
    keys: Array
    """One for each item, and blank unless it is an image."""
    read: Callable[[int], Signal]
    """An item by its number. An image may come shrunk."""
    summaries: Summaries
    paths: list[str] | None = None
    """If each item is a file."""
    data: Dataset | None = None
    """If not."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def labels(self) -> list[str] | None:
        """A file's is its top folder, or the one below a split's, if every file has one."""
        if self.data is not None:
            return self.data.labels
        parents = [name.rpartition("/")[0] for name in self.names]
        parts = {parent: parent.split("/") for parent in set(parents)}
        depth = int(all(split_named_in(each[0]) for each in parts.values()))
        if "" in parts or min(map(len, parts.values())) <= depth:
            return None
        return [parts[parent][depth] for parent in parents]

    @cached_property
    def _contents(self) -> tuple[Array, Array]:
        return np.unique(self.facts["digest"], return_index=True, return_inverse=True)[1:]

    def distinct(self, form: int) -> Array:
        """One item for each content of this form, in an order that does not depend on names."""
        firsts = self._contents[0]
        chosen: Array = firsts[self.facts["form"][firsts] == form]
        return chosen

    def firsts(self) -> Array:
        """For each item, the first that has the same content."""
        firsts, numbers = self._contents
        same: Array = firsts[numbers]
        return same

    def sketch(self, at: int) -> Sketch:
        return Sketch(*self._parts(at))

    def shingles(self, at: int) -> Array:
        return self._parts(at)[0]

    def _parts(self, at: int) -> Summary:
        content = self.facts["digest"][at].decode()
        # The cache may have dropped it to make room.
        summary = self.summaries.find(content) or self.summaries.made(content, 0, self.read(at))
        return summary[2:]


def filled(facts: Array, keys: Array, at: int, summary: Summary) -> None:
    facts[at] = summary[0].view(FACTS)[0]
    keys[at] = summary[1].view(KEY)[0] if len(summary[1]) else np.zeros((), KEY)


def of_dataset(data: Dataset, summaries: Summaries) -> Catalogue:
    """Of items that are not each a file, such as the records of a table."""
    facts, keys = np.zeros(len(data), FACTS), np.zeros(len(data), KEY)
    with summaries.runtime.bar(len(data), "reading", "items") as bar:
        for at, item in enumerate(data.items):
            content = digest(data.kind, item)
            summary = summaries.find(content)
            if summary is None:
                shape = item.shape if item.ndim > 1 else (0, 0)
                summary = summaries.made(content, item.nbytes, item, shape, data.kind == "dna")
                summaries.keep(content, summary)
            filled(facts, keys, at, summary)
            bar.update(1)
    return Catalogue(data.names, facts, keys, data.items.__getitem__, summaries, data=data)
