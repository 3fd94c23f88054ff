"""Support vector machines on a given kernel, one for each class against the rest."""

import warnings

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.svm import SVC

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Fold, State

# The first of equally good values wins, so they run from the safest guess outward.
PENALTIES = (16.0, 4.0, 64.0, 1.0, 256.0, 0.25)


def fit_machines(kernel: Array, fold: Fold, penalty: float | str) -> State:
    """With `penalty="auto"`, C is chosen by five-fold cross-validation on the training items."""
    labels, candidates = fold.labels, PENALTIES if isinstance(penalty, str) else (penalty,)
    classes = np.unique(labels)
    held_out = {each: np.full(len(labels), -1) for each in candidates}
    held_scores = {each: np.zeros((len(labels), len(classes))) for each in candidates}
    for known, held in fold.inner_splits(5) if len(candidates) > 1 else ():
        inner, across = kernel[np.ix_(known, known)], kernel[np.ix_(held, known)]
        for each, state in _machines(inner, labels[known], sorted(candidates)).items():
            scores = margins(across, state)
            held_out[each][held] = state["classes"][scores.argmax(axis=1)]
            # A class that this split did not train on comes last.
            held_scores[each][held] = scores.min(axis=1, keepdims=True) - 1
            held_scores[each][np.ix_(held, np.searchsorted(classes, state["classes"]))] = scores
    for each in sorted(candidates, key=lambda each: np.sum(held_out[each] != labels)):
        if state := _machines(kernel, labels, [each]).get(each, {}):
            support = np.sum(state["weights"].any(axis=1))
            state |= {"C": np.array(each), "support_vectors": np.array(support)}
            if len(candidates) > 1:
                state |= {"held_out": held_out[each], "held_out_scores": held_scores[each]}
            return state
    raise NcdxError("the SVM did not converge: lower classifier.C")


def margins(kernel: Array, state: State) -> Array:
    """Each class's score. `kernel` has a row for each query and a column for each training item."""
    # Not through BLAS, whose sums depend on how many rows there are.
    sums = np.einsum("ij,kj->ik", kernel, np.ascontiguousarray(state["weights"].T))
    scores: Array = sums + state["intercepts"]
    return scores


def decide(kernel: Array, state: State) -> Array:
    labels: Array = state["classes"][margins(kernel, state).argmax(axis=1)]
    return labels


def _machines(kernel: Array, labels: Array, penalties: list[float]) -> dict[float, State]:
    """For each of the ascending penalties at which every machine converged."""
    classes = np.unique(labels)
    states = {
        each: {
            "classes": classes,
            "weights": np.zeros((len(labels), len(classes))),
            "intercepts": np.zeros(len(classes)),
        }
        for each in penalties
    }
    # Of two classes, the second's machine is enough: the first scores 0.
    for number in range(int(len(classes) <= 2), len(classes)):
        weights, intercept, bound = np.empty(0), 0.0, 0.0
        for penalty in list(states):
            # Once no weight is at its bound, a higher bound changes nothing.
            if not weights.size or abs(weights).max() >= bound:
                solution = _solve(kernel, labels == classes[number], penalty)
                if solution is None:
                    del states[penalty]
                    continue
                (weights, intercept), bound = solution, penalty
            states[penalty]["weights"][:, number] = weights
            states[penalty]["intercepts"][number] = intercept
    return states


def _solve(kernel: Array, inside: Array, penalty: float) -> tuple[Array, float] | None:
    # Set rather than scoped, since folds run in threads; `fit_status_` is checked below.
    warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(
            kernel="precomputed", C=penalty, max_iter=100_000 + 100 * len(inside), random_state=0
        ).fit(kernel, inside)
    if machine.fit_status_:
        return None
    weights = np.zeros(len(inside))
    weights[machine.support_] = machine.dual_coef_[0]
    return weights, float(machine.intercept_[0])
