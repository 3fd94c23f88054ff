"""The hot loops of finding words."""

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel

_WORD_BITS = 11
_NOTHING = -(2**31)


@borrowing_kernel
def best_words(responses: Array, leaders: Array, first: int, best: Array, match: Array) -> None:
    """For each place from `first` on, the filters that respond most, each in its best turn.

    A response and its word are packed into one number, so that a plain maximum finds both.
    """
    filters = len(leaders)
    for row in range(len(responses)):
        for at in range(filters):
            leaders[at] = _NOTHING
        for turn in range(8):
            turned = responses[row, turn * filters :]
            for at in range(filters):
                packed = np.int32(np.int32(turned[at]) << _WORD_BITS | at * 8 + turn)
                leaders[at] = max(leaders[at], packed)
        for rank in range(len(best)):
            top = np.int32(_NOTHING)
            for at in range(filters):
                top = max(top, leaders[at])
            word = top & ((1 << _WORD_BITS) - 1)
            best[rank, first + row], leaders[word // 8] = word, _NOTHING
            if rank == 0:
                match[first + row] = top >> _WORD_BITS


@borrowing_kernel
def pooled_edges(padded: Array, margin: int, cells: Array) -> None:
    """Split each gradient between its two nearest directions, and add up squares of 2 by 2.

    Directions run clockwise from the east. A step along an axis counts 2 and a diagonal one 3.
    """
    for image in range(len(padded)):
        grey = padded[image]
        for y in range(grey.shape[0] - 2):
            for x in range(grey.shape[1] - 2):
                down = grey[y + 2, x + 1] - grey[y, x + 1]
                right = grey[y + 1, x + 2] - grey[y + 1, x]
                across, upright = 0 if right > 0 else 4, 2 if down > 0 else 6
                axis = across if abs(right) >= abs(down) else upright
                diagonal = (1 if right > 0 else 3) if down > 0 else (7 if right > 0 else 5)
                cell = cells[image, margin + y // 2, margin + x // 2]
                cell[axis] += 2 * abs(abs(right) - abs(down))
                cell[diagonal] += 3 * min(abs(right), abs(down))
