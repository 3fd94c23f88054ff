"""SCPO's loop. The frontier is a stack for each grey level, and a bit for each stack in use."""

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel, inner_kernel, int64, leading_zeros, lowest_bit, uint64

_FAR = 1 << 20


@inner_kernel
def closest_level(in_use: Array, level: int) -> int:
    """The level in use that is nearest to `level`; of two, the darker."""
    home, everything = level >> 6, ~uint64(0)
    word, bits = home, in_use[home] & everything >> uint64(63 - (level & 63))
    while not bits and word > 0:
        word -= 1
        bits = in_use[word]
    below = word * 64 + 63 - leading_zeros(bits) if bits else -_FAR
    word, bits = home, in_use[home] & everything << uint64(level & 63)
    while not bits and word + 1 < len(in_use) and word * 64 - level < level - below:
        word += 1
        bits = in_use[word]
    above = word * 64 + lowest_bit(bits) if bits else _FAR
    return below if level - below <= above - level else above


@borrowing_kernel
def explore(
    unseen: Array, width: int, follow: bool, links: Array, tops: Array, in_use: Array, order: Array
) -> None:
    """Fill `order`. `unseen` is the image inside a border of -1; a written pixel becomes -1."""
    stride = width + 2
    at, pixel, written = stride + 1, 0, 1
    target = int64(unseen[at])
    unseen[at], order[0] = -1, 0
    while True:
        for padded_step, step in ((-stride, -width), (1, 1), (stride, width), (-1, -1)):
            near = uint64(at + padded_step)
            level = int64(unseen[near])
            if level >= 0:
                unseen[near] = -1
                bit = uint64(1) << uint64(level & 63)
                links[written, 0] = near
                links[written, 1] = tops[level] if in_use[level >> 6] & bit else -1
                in_use[level >> 6] |= bit
                tops[level], order[written] = written, pixel + step
                written += 1
        if written == len(order):
            return
        level = closest_level(in_use, target)
        top = uint64(tops[level])
        at, pixel, tops[level] = links[top, 0], order[top], links[top, 1]
        in_use[level >> 6] ^= uint64(links[top, 1] < 0) << uint64(level & 63)
        if follow:
            target = level
