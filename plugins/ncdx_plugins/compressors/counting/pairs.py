"""The joint code length of every pair of two batches, from their counts alone."""

import numpy as np

from ncdx.interfaces import Array

from .costs import level_costs
from .layers import Join, Layer
from .pair_kernels import SLOT_BITS, Scratch, add_level, match
from .tables import Counts, doubled_lengths

_LINE_BYTES = 64


def joint_lengths(models_x: list[Counts], models_y: list[Counts]) -> Array:
    """C(xy) in fixed point, summed over the models, for each x (rows) and y (columns)."""
    alone_x, alone_y = (
        np.sum([model.lengths for model in side], axis=0) for side in (models_x, models_y)
    )
    rows, columns, mirror = len(alone_x), len(alone_y), models_x is models_y
    layers = [layer for model in models_x for layer in model.contexts + model.grams]
    work = _scratch(rows, columns, max(len(layer.parts) for layer in layers))
    for xs, ys in zip(models_x, models_y, strict=True):
        if xs.largest and ys.largest:  # else one batch has no samples in this model
            _add_model(xs, ys, mirror, work)
    change = work.change[:rows, :columns]
    if mirror:
        below = np.tril(change, -1)
        doubled = np.sum([doubled_lengths(model) for model in models_x], axis=0)
        change = below + below.T
        np.fill_diagonal(change, doubled - 2 * alone_x)
    joint: Array = alone_x[:, None] + alone_y + change
    return joint


def _scratch(rows: int, columns: int, most_parts: int) -> Scratch:
    return Scratch(
        change=_aligned_zeros(rows + 1, columns, np.int64),
        shared=np.empty(rows * columns, np.uint32),
        merged=_aligned_zeros(rows + 1, columns, np.uint32),
        place_x=np.empty(rows, np.uint32),
        place_y=np.empty(columns, np.uint32),
        common=np.empty(most_parts, np.uint32),
        mask_x=np.zeros(rows, np.uint64),
        mask_y=np.zeros(columns, np.uint64),
        gathered=np.empty(columns, np.uint64),
        own_y=np.empty(columns, np.int64),
        alike=np.empty(rows, np.uint32),
        earlier=np.zeros(rows, np.uint32),
        last_seen=np.zeros(1 << SLOT_BITS, np.uint32),
    )


def _aligned_zeros(rows: int, columns: int, dtype: type[np.integer]) -> Array:
    """With spare columns, so that each row starts a cache line and suits vector instructions."""
    size = np.dtype(dtype).itemsize
    line = _LINE_BYTES // size
    width = -(-columns // line) * line
    room = np.zeros(rows * width + line, dtype)
    first = -(room.ctypes.data // size) % line
    return room[first : first + rows * width].reshape(rows, width)


def _add_model(xs: Counts, ys: Counts, mirror: bool, work: Scratch) -> None:
    if mirror:
        contexts, grams = _join_itself(xs.contexts), _join_itself(xs.grams)
    else:
        contexts, grams = _join(xs.contexts, ys.contexts), _join(xs.grams, ys.grams)
    for order, (context, gram) in enumerate(zip(contexts, grams, strict=True)):
        costs = level_costs(order, xs.alphabet, xs.discount, xs.largest + ys.largest)
        top = order == len(grams) - 1
        longer = gram if top else grams[order + 1]
        add_level(context, gram, longer, top, mirror, costs, work)


def _join(layers_x: list[Layer], layers_y: list[Layer]) -> list[Join]:
    joins = []
    partner = np.zeros(1, np.int32)
    for x, y in zip(layers_x, layers_y, strict=True):
        shorter, partner = partner, np.empty(len(x.key), np.int32)
        match(x.key, y.key, shorter, partner)
        joins.append(Join(x, y, partner))
    return joins


def _join_itself(layers: list[Layer]) -> list[Join]:
    """Without the many nodes that one item alone has, which would change only the diagonal."""
    joins = []
    for layer in layers:
        numbers = np.arange(len(layer.key), dtype=np.int32)
        joins.append(Join(layer, layer, np.where(np.diff(layer.start) > 1, numbers, np.int32(-1))))
    return joins
