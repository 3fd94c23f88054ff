"""The joint code length of every pair of two batches, from their counts alone."""

import numpy as np

from ncdx.interfaces import Array

from . import kernels
from .costs import cost_tables, first_escapes
from .kernels import Join, Layer, Scratch
from .tables import Counts


def joint_lengths(models_x: list[Counts], models_y: list[Counts]) -> Array:
    """C(xy) in fixed point, summed over the models, for each x (rows) and y (columns)."""
    alone_x, alone_y = (
        np.sum([model.lengths for model in side], axis=0) for side in (models_x, models_y)
    )
    rows, columns, mirror = len(alone_x), len(alone_y), models_x is models_y
    work = Scratch(
        shared=np.empty(rows * columns, np.uint32),
        merged=np.zeros((rows, columns), np.uint32),
        place_x=np.empty(rows, np.uint32),
        place_y=np.empty(columns, np.uint32),
        mask_x=np.zeros(rows, np.uint64),
        mask_y=np.zeros(columns, np.uint64),
        own_y=np.empty(columns, np.int64),
    )
    change = np.zeros((rows, columns), np.int64)
    for xs, ys in zip(models_x, models_y, strict=True):
        if xs.largest and ys.largest:  # else one batch has no samples in this model
            _add_model(xs, ys, mirror, work, change)
    if mirror:
        change = np.tril(change) + np.tril(change, -1).T
    joint: Array = alone_x[:, None] + alone_y + change
    return joint


def _add_model(xs: Counts, ys: Counts, mirror: bool, work: Scratch, change: Array) -> None:
    costs = cost_tables(xs.discount, xs.largest + ys.largest)
    contexts, grams = _join(xs.contexts, ys.contexts), _join(xs.grams, ys.grams)
    for order, (context, gram) in reversed(list(enumerate(zip(contexts, grams, strict=True)))):
        top = order == len(grams) - 1
        longer = gram if top else grams[order + 1]
        kernels.add_level(context, gram, longer, top, mirror, costs, work, change)
    # The empty context came last, so `shared` holds how many symbols both items have.
    with_x, with_y = xs.contexts[0].item, ys.contexts[0].item
    shared = work.shared[: len(with_x) * len(with_y)].reshape(len(with_x), len(with_y))
    saved = first_escapes(shared, xs.alphabet)
    if saved.shape == change.shape:
        change -= saved
    else:  # some items are empty
        change[np.ix_(with_x, with_y)] -= saved


def _join(layers_x: list[Layer], layers_y: list[Layer]) -> list[Join]:
    joins = []
    partner = np.zeros(1, np.int32)
    for x, y in zip(layers_x, layers_y, strict=True):
        shorter, partner = partner, np.empty(len(x.key), np.int32)
        kernels.match(x.key, y.key, shorter, partner)
        joins.append(Join(x, y, partner))
    return joins
