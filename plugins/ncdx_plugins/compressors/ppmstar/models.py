"""A PPM* model's memory: building one, keeping it, and trying strings after it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ncdx.interfaces import Array, Signal, alphabet

from . import kernel, layout


class Workspace:
    """Room for a model of up to `length` symbols. Pages that are never touched cost nothing."""

    def __init__(self, length: int) -> None:
        self.length = length
        self.words = np.empty(layout.most_words(length), np.int32)
        self.changed = np.zeros((len(self.words) >> layout.CARD_BITS) + 16, np.uint8)
        self.text = np.empty(length, np.uint16)

    def build(self, signal: Signal, options: int) -> float:
        """Model `signal` from nothing, and give its size."""
        words = self.words
        words[: layout.ROOT_SLOTS] = 0
        words[layout.FREE] = layout.ROOT_SLOTS + alphabet(signal) // 2
        words[layout.LONGEST] = layout.ROOT
        words[layout.OPTIONS], words[layout.ALPHABET] = options, alphabet(signal)
        words[layout.PROBABILITY :][:2].view(np.float64)[0] = 1
        self.text[: len(signal)] = signal
        return kernel.extend(words, self.changed, self.text, len(signal))

    def used(self) -> Array:
        """A copy of the model."""
        return self.words[: self.words[layout.FREE]].copy()

    def sizes_after(self, saved: Array, ys: Strings) -> Array:
        """The size with each y. The workspace holds the saved model before, and again after."""
        sizes = np.empty(len(ys.ends))
        kernel.extend_by_each(
            self.words, self.changed, self.text, saved, ys.symbols, ys.ends, sizes
        )
        return sizes


class Strings:
    """Signals end to end, so that one call of the kernel takes them all."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        self.symbols = np.concatenate(signals, dtype=np.uint16)
        self.ends = np.cumsum([len(signal) for signal in signals], dtype=np.int64)
        self.longest = max(map(len, signals))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model as it was after its text. Threads may share it."""

    words: Array
    text: Signal
    _idle: list[Workspace] = field(default_factory=list)
    """Copies to work in, kept since a class's model is far larger than what a query changes."""

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        return Snapshot, (self.words, self.text)

    def sizes_after(self, ys: Strings) -> Array:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = None
        if workspace is None or workspace.length < len(self.text) + ys.longest:
            workspace = Workspace(len(self.text) + 2 * ys.longest)
            workspace.words[: len(self.words)] = self.words
            workspace.text[: len(self.text)] = self.text
        sizes = workspace.sizes_after(self.words, ys)
        self._idle.append(workspace)
        return sizes
