"""Classifiers, and the view of a fold that they get."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from .arrays import Array, Signal, State
from .component import Component

Needs = Literal["neighbours", "distances", "models", "symbols", "images", "labels"]


class Fold(Protocol):
    """One split of the items. Nothing is computed until asked for, and no test label is here.

    `train` and `test` are item numbers in an order that depends on content alone, so position is
    a fair way to break ties. During `fit`, `test` is empty.
    """

    @property
    def train(self) -> Array: ...

    @property
    def test(self) -> Array: ...

    @property
    def labels(self) -> Array:
        """The class number of each of `train`."""

    @property
    def groups(self) -> Array:
        """The group number of each of `train`. Inner splits must keep a group together."""

    @property
    def seed(self) -> int: ...

    def distances(self, rows: Array, columns: Array) -> Array: ...

    @property
    def parts(self) -> int:
        """The number of the compressor's parts that may be weighed; 0 for most distances."""

    def part_distances(self, rows: Array, columns: Array) -> Array:
        """By part, row and column: C(xy) less the mean of C(xx) and C(yy), in bytes."""

    def weighted_distances(self, rows: Array, columns: Array, weights: Array) -> Array:
        """The sum of `part_distances` with a weight for each part, which need not hold them all."""

    def with_parts(self, parts: Sequence[int]) -> Fold:
        """This fold under a compressor that has only these parts, and so is faster."""

    def with_tilts(self, degrees: Sequence[float]) -> Fold:
        """With a rotated copy of `train` after it for each angle, under the same labels and groups.

        Items that are not images, or that have masks, get no copies.
        """

    def neighbours(self, rows: Array, k: int, offsets: Array | None = None) -> tuple[Array, Array]:
        """The k nearest training items, as positions in `train` and distances, nearest first.

        `offsets`, one for each of `train`, are subtracted from the distances first. A training
        item is not given its own group; missing neighbours are at infinity.
        """

    def extra_sizes(self, rows: Array, sets: Sequence[Array]) -> Array:
        """The bytes that each of `rows` adds when it is coded after each set of items."""

    def signals(self, rows: Array) -> list[Signal]:
        """The items as a compressor would get them."""

    def images(self, rows: Array) -> list[Signal]:
        """The items after preprocessing, before any scan or tree."""

    def inner_splits(self, count: int) -> list[tuple[Array, Array]]:
        """Up to `count` stratified (fit, validate) splits, as positions in `train`."""


@dataclass(frozen=True)
class Classifier(Component, ABC):
    """Learns from a fold's training items, and names the class of its test items."""

    kind = "classifier"
    needs: ClassVar[Needs] = "distances"
    """The most that it asks of a fold; a job drops the axes that this leaves unused.

    `neighbours` never needs a whole matrix, `models` is `extra_sizes`, and `symbols` is `signals`
    regardless of their order.
    """

    def check(self, training_items: int) -> None:
        """Raise `NcdxError` if the settings cannot work on so few items."""

    def memory(self, training_items: int) -> float:
        """About the most bytes that one fit takes, so that a job too large is refused at once."""
        return 0

    def measures_all_pairs(self, training_items: int) -> bool:
        """Whether a fit needs its whole matrix, which is then measured once for all folds."""
        return self.needs == "distances"

    def fit(self, fold: Fold) -> State:
        """What `predict` needs. Single numbers in it are logged.

        If fitting cross-validates, it may give those predictions as `held_out`, which saves
        doing so again when a compressor is chosen. Its `held_out_scores` serve to calibrate it;
        if they are not those of all of `train`, `held_out_labels` has their classes.

        If it needs only some of `train` from now on, it may give their positions as `kept_items`,
        which must include every class; likewise `kept_parts`. It then gets a fold of those alone,
        and a model stores no more.
        """
        return {}

    @abstractmethod
    def predict(self, fold: Fold, state: State) -> Array:
        """The class number of each of `fold.test`."""

    def scores(self, fold: Fold, state: State) -> Array | None:
        """A row for each of `fold.test` and a column for each training class, in ascending order.

        Higher is likelier, and the highest is the prediction. They need not be probabilities.
        """
        return None

    def predict_by_k(self, fold: Fold, state: State) -> dict[int, Array]:
        """Predictions for each number of neighbours, if that means anything here."""
        return {}
