"""A support vector machine on the kernel 1 - distance."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, Fold, State, param

from .landmarks import STRIP_PAIRS, fit_on_landmarks, split_off
from .least_squares import fit_least_squares
from .margins import fit_machines, margins
from .part_weights import bent, choose_parts, learn_weights

_MOST_TO_WEIGH = 1000
_MOST_WITHOUT_LANDMARKS = 6000
_LANDMARKS = 3000
_PART_PAIRS = 780_000_000  # past this much work, the lightest parts are dropped
_FEWEST_PARTS = 4
_TILTS = (-12.0, 12.0)
_MOST_TO_TILT = 1000


@dataclass(frozen=True)
class Svm(Classifier):
    """An SVM for each class against the rest, with the kernel 1 - distance.

    If the compressor has parts, it learns a weight for each.
    """

    name = "svm"
    libraries = ("scikit-learn",)
    C: float | Literal["auto"] = param(
        "auto", "the penalty; auto searches inside the training fold", 1e-6
    )
    loss: Literal["auto", "hinge", "squared"] = param(
        "auto", "auto is squared where parts are weighed, and else hinge"
    )
    diagonal: Literal["nearest", "one"] = param(
        "nearest", "an item's similarity to itself: as of close neighbours, or 1"
    )
    spectrum: Literal["clip", "keep", "shift"] = param(
        "clip", "what to do about negative eigenvalues"
    )
    landmarks: int | Literal["auto"] = param(
        "auto", "fit on the distances to this many items; auto is 3,000 of more than 6,000", 1
    )
    tilts: tuple[float, ...] | Literal["auto"] = param(
        "auto",
        "also train on images rotated by these degrees; auto does so for one or two a class",
        -180,
        180,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss == "hinge" and self.landmarks != "auto":
            raise NcdxError(
                "classifier.landmarks needs the squared loss, not classifier.loss=hinge"
            )
        if self.tilts not in ("auto", ()) and self.landmarks != "auto":
            raise NcdxError("classifier.landmarks cannot be combined with classifier.tilts")

    @classmethod
    def upgrade(cls, params: dict[str, Any], stored_format: int) -> dict[str, Any]:
        return {"loss": "hinge", **params} if stored_format == 1 else params

    def measures_all_pairs(self, training_items: int) -> bool:
        return self._columns(training_items) == training_items

    def memory(self, training_items: int) -> float:
        """In copies of the kernel; the eigenvectors and their workspace are the larger part."""
        columns = self._columns(training_items)
        if columns < training_items:
            return 8 * 5 * (columns**2 + min(STRIP_PAIRS, columns * training_items))
        rows = training_items * (1 if self.tilts == "auto" else 1 + len(self.tilts))
        return 8 * rows**2 * (7 if self.spectrum == "clip" else 5)

    def fit(self, fold: Fold) -> State:
        if not self.measures_all_pairs(len(fold.train)):
            return self._fit_landmarks(fold)
        state = {"part_weights": learn_weights(*_sample(fold))} if fold.parts else {}
        squared = self.loss == "squared" or (self.loss == "auto" and fold.parts > 0)
        count, state["tilts"] = len(fold.train), np.array(self._tilts(fold, squared), float)
        fold = fold.with_tilts(state["tilts"].tolist())
        kernel, state["scaling"] = self._own_kernel(fold, fold.train, state)
        if squared:
            state |= fit_least_squares(kernel, fold, self.C, self.spectrum)
        else:
            state |= self._fit_hinge(kernel, fold)
        # The copies are not items of the caller's fold.
        return state | {key: state[key][:count] for key in state if key.startswith("held_out")}

    def _tilts(self, fold: Fold, squared: bool) -> tuple[float, ...]:
        if self.tilts != "auto":
            return self.tilts
        # More examples of a class show such variation themselves.
        few = len(fold.train) <= min(2 * len(np.unique(fold.labels)), _MOST_TO_TILT)
        return _TILTS if few and squared else ()

    def _columns(self, training_items: int) -> int:
        if self.landmarks != "auto":
            return min(self.landmarks, training_items)
        too_many = training_items > _MOST_WITHOUT_LANDMARKS and self.loss != "hinge"
        too_many = too_many and self.tilts in ("auto", ())
        return _LANDMARKS if too_many else training_items

    def _own_kernel(self, fold: Fold, items: Array, state: State) -> tuple[Array, Array]:
        """Among these items; and the scaling that made it."""
        distances = _distances(fold, items, items, state)
        distances = (distances + distances.T) / 2
        # Weighted parts already put an item at a fair distance from itself.
        floor = _floor(distances) if self.diagonal == "nearest" and not fold.parts else 0
        np.fill_diagonal(distances, floor)
        # A shift and a scale only change what C means, and this makes it mean the same everywhere.
        spread = np.maximum(distances, floor).mean() - floor
        scaling = np.array([floor, spread if spread > 1e-12 else 1])
        return _kernel(distances, scaling), scaling

    def _fit_landmarks(self, fold: Fold) -> State:
        positions, held = split_off(fold, self._columns(len(fold.train)))
        state = {"kept_items": positions, "training_items": np.array(len(fold.train))}
        if fold.parts:
            by_part, labels = _sample(fold)
            affordable = _PART_PAIRS // (len(fold.train) * len(positions))
            kept = choose_parts(by_part, labels, max(_FEWEST_PARTS, affordable))
            state |= {"kept_parts": kept, "part_weights": learn_weights(by_part[kept], labels)}
            fold = fold.with_parts(kept.tolist())
        landmarks = fold.train[positions]
        state["scaling"] = self._own_kernel(fold, landmarks[:_MOST_TO_WEIGH], state)[1]

        def kernel(at: Array) -> Array:
            return _kernel(_distances(fold, fold.train[at], landmarks, state), state["scaling"])

        fitted = fit_on_landmarks(kernel, len(landmarks), fold.labels, held, self.C)
        return state | fitted | {"landmarks": np.array(len(landmarks))}

    def _fit_hinge(self, kernel: Array, fold: Fold) -> State:
        clipped = np.empty((len(kernel), 0))
        if self.spectrum == "shift":
            kernel -= min(0, np.linalg.eigvalsh(kernel)[0]) * np.eye(len(kernel))
        elif self.spectrum == "clip":
            values, vectors = np.linalg.eigh(kernel)
            clipped = vectors[:, values < 0]
            kernel -= (clipped * values[values < 0]) @ clipped.T
        state = fit_machines(kernel, fold, self.C)
        # The same as clipping each query's row of the kernel, which keeps queries independent.
        state["weights"] = state["weights"] - clipped @ (clipped.T @ state["weights"])
        return state

    def predict(self, fold: Fold, state: State) -> Array:
        labels: Array = state["classes"][self.scores(fold, state).argmax(axis=1)]
        return labels

    def scores(self, fold: Fold, state: State) -> Array:
        fold = fold.with_tilts(list(state.get("tilts", ())))
        strips = np.array_split(fold.test, 1 + len(fold.test) * len(fold.train) // STRIP_PAIRS)
        kernels = (
            _kernel(_distances(fold, strip, fold.train, state), state["scaling"])
            for strip in strips
            if len(strip)
        )
        return np.concatenate([margins(kernel, state) for kernel in kernels])


def _sample(fold: Fold) -> tuple[Array, Array]:
    """The parts' distances among the items on which they are weighed, and those items' labels."""
    items = fold.train[:_MOST_TO_WEIGH]
    return fold.part_distances(items, items), fold.labels[:_MOST_TO_WEIGH]


def _distances(fold: Fold, rows: Array, columns: Array, state: State) -> Array:
    if "part_weights" in state:
        return bent(fold.weighted_distances(rows, columns, state["part_weights"]))
    return fold.distances(rows, columns)


def _floor(distances: Array) -> float:
    """The distance between close neighbours."""
    nearest = np.where(distances != 0, distances, np.inf).min(axis=1)
    nearest = nearest[np.isfinite(nearest)]
    return float(np.quantile(nearest, 0.05)) if len(nearest) > 2 else 0


def _kernel(distances: Array, scaling: Array) -> Array:
    floor, spread = scaling
    similarity: Array = 1 - np.maximum(distances - floor, 0) / spread
    return similarity
