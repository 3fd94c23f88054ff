"""Least squares on each item's nearness to a few of them, in time and memory linear in the rest."""

from collections.abc import Callable

import numpy as np
lazy from scipy.linalg import cho_factor, cho_solve

from ncdx.interfaces import Array, Fold, State

from .least_squares import targets

PENALTIES = tuple(4.0**power for power in range(-2, 7))
STRIP_PAIRS = 30_000_000
_CHECKED = 2000


def split_off(fold: Fold, count: int) -> tuple[Array, Array]:
    """Positions of the landmarks, and of the whole groups on which C is chosen."""
    splits = fold.inner_splits(max(5, len(fold.train) // _CHECKED))
    known, held = splits[0] if splits else (np.arange(len(fold.train)), np.empty(0, int))
    # The order of `train` is that of a digest, so its first items are a random sample.
    in_turn = np.concatenate([np.sort(known), np.sort(held)])
    firsts = np.unique(fold.labels[in_turn], return_index=True)[1]
    others = np.delete(np.arange(len(in_turn)), firsts)[: max(0, count - len(firsts))]
    return np.sort(in_turn[np.concatenate([firsts, others])]), np.sort(held)


def fit_on_landmarks(
    kernel: Callable[[Array], Array], width: int, labels: Array, held: Array, penalty: float | str
) -> State:
    """`kernel` gives the rows of the training items at some positions, with a column a landmark."""
    classes = np.unique(labels)
    sums = _Sums(classes, width)

    def add(positions: Array) -> None:
        for strip in np.array_split(positions, 1 + len(positions) * width // STRIP_PAIRS):
            if len(strip):
                sums.add(kernel(strip), labels[strip])

    add(np.delete(np.arange(len(labels)), held))
    checked, state = held[: 2 * _CHECKED], {}
    best = PENALTIES[len(PENALTIES) // 2] if isinstance(penalty, str) else penalty
    if len(checked):
        rows, scores = kernel(checked), {}
        for each in PENALTIES if isinstance(penalty, str) else (penalty,):
            weights, intercepts = sums.solve(each)
            scores[each] = rows @ weights + intercepts
        wanted = targets(labels[checked], classes)
        best = min(scores, key=lambda each: float(np.sum((scores[each] - wanted) ** 2)))
        state = {"held_out_scores": scores[best], "held_out_labels": labels[checked]}
        sums.add(rows, labels[checked])
    add(held[len(checked) :])
    weights, intercepts = sums.solve(best)
    return state | {
        "classes": classes,
        "weights": weights,
        "intercepts": intercepts,
        "C": np.array(best),
        "support_vectors": np.array(width),
    }


class _Sums:
    """All that ridge regression needs of the rows that it has seen."""

    def __init__(self, classes: Array, width: int) -> None:
        self.classes, self.count = classes, 0
        self.rows, self.wanted = np.zeros(width), np.zeros(len(classes))
        self.squares, self.products = np.zeros((width, width)), np.zeros((width, len(classes)))

    def add(self, rows: Array, labels: Array) -> None:
        wanted = targets(labels, self.classes)
        self.count += len(rows)
        self.rows += rows.sum(axis=0)
        self.wanted += wanted.sum(axis=0)
        self.squares += rows.T @ rows
        self.products += rows.T @ wanted

    def solve(self, penalty: float) -> tuple[Array, Array]:
        """The weights and the intercepts."""
        means = self.rows / self.count
        squares = self.squares - np.outer(means, self.rows)
        squares[np.diag_indices_from(squares)] += 1 / penalty
        factor = cho_factor(squares, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, self.products - np.outer(means, self.wanted))
        return weights, self.wanted / self.count - means @ weights
