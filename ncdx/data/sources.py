"""The loader: from a path, or a named source, to a preprocessed dataset."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset, DataSource, param

from .arrays import from_arrays
from .files import Reading
from .frames import read_frame
from .kinds import STRINGS, ReadAs
from .layouts import Records, is_one_assembly, read_paths
from .preprocess import Preprocess
from .splits import with_a_test_split


@dataclass(frozen=True)
class Files(DataSource):
    """Your own data: folders, a manifest, a table of texts, arrays or sequences."""

    name = "files"
    path: tuple[str, ...] = param((), "a folder or a file")
    masks: str | None = param(None, "a folder of foreground masks, named as the images are")
    group: str | None = param(None, "a regular expression that finds the group in a file's name")
    read_as: ReadAs = param("auto", "the kind of the items")
    records: Records = param("auto", "whether a file's sequences or rows are one item or several")
    skip_bad: bool = param(False, "leave out files that cannot be read")

    def load(self) -> Dataset:
        return self.read(Preprocess(max_side=None))

    def read(
        self, preprocess: Preprocess, like: Dataset | None = None, frame: Any = None
    ) -> Dataset:
        """`like` is what the items will be compared with. A DataFrame may stand in for the path."""
        masks = existing(self.masks) if self.masks else None
        read_as = like.origin.read_as if like and self.read_as == "auto" else self.read_as
        reading = Reading(preprocess, read_as, self.skip_bad, masks, like)
        if frame is not None:
            data = read_frame(frame, reading)
        elif self.path:
            data = read_paths([existing(path) for path in self.path], reading, self.records)
        else:
            raise NcdxError("dataset.path is not set")
        data = replace(data, splits=data.splits and with_a_test_split(data.splits))
        return replace(data, groups=_groups(self.group, data.names)) if self.group else data


def existing(text: str) -> Path:
    path = Path(text)
    if text.partition("/")[0] == "~" and not path.exists():
        path = path.expanduser()
    if not text or not path.exists():
        raise NcdxError(f"{text}: no such file or folder")
    return path


def load(source: DataSource, preprocess: Preprocess, like: Dataset | None = None) -> Dataset:
    """`like` is what the items will be compared with: they are read as its items were."""
    if isinstance(source, Files):
        data = source.read(preprocess, like)
    else:
        data = from_arrays(source.load(), preprocess, like=like)
    return _noted(data, preprocess)


def load_sides(
    queries: Files, references: Files, preprocess: Preprocess
) -> tuple[Dataset, Dataset]:
    """Two sets that are to be compared. If either is of whole files, a lone file is one item."""
    paths = [existing(path) for path in queries.path]
    known = references.read(preprocess)
    if references.records == "auto" and not known.origin.whole_files:
        if len(paths) == 1 and not paths[0].is_dir():
            known = _joined_if_an_assembly(known, references, preprocess)
        elif known.kind != "image":
            asked = queries.read(preprocess)
            is_alike = asked.kind == known.kind or {asked.kind, known.kind} <= {*STRINGS}
            if asked.origin.whole_files and is_alike:
                known = references.read(preprocess, like=asked)
    asked = _joined_if_an_assembly(queries.read(preprocess, known), queries, preprocess, known)
    return _noted(asked, preprocess), _noted(known, preprocess)


def _joined_if_an_assembly(
    data: Dataset, source: Files, preprocess: Preprocess, like: Dataset | None = None
) -> Dataset:
    if source.records != "auto" or not is_one_assembly(data):
        return data
    joined = replace(source, records="joined").read(preprocess, like)
    notice = (
        f"{source.path[0]} is one item, since its records are named as the parts of a genome are "
        "(dataset.records=separate compares each)"
    )
    return replace(joined, notices=[*joined.notices, notice])


def _noted(data: Dataset, preprocess: Preprocess) -> Dataset:
    if not data.origin.shrunk:
        return data
    notice = (
        f"{data.origin.shrunk} of {len(data)} images were brought down to the working size of "
        f"{preprocess.max_side} pixels a side (preprocess.max_side)"
    )
    return replace(data, notices=[*data.notices, notice])


def _groups(pattern: str, names: Sequence[str]) -> list[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise NcdxError(
            f"dataset.group: '{pattern}' is not a regular expression ({error})"
        ) from None
    groups = []
    for name in names:
        found = expression.search(name.rpartition("/")[2])
        if not found:
            raise NcdxError(f"dataset.group: '{pattern}' finds nothing in the file name of {name}")
        groups.append(found[min(1, expression.groups)] or "")
    return groups
