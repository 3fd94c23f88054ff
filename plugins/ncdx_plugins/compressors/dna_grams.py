"""The hot loop of `ppm_dna`."""

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel, uint64

_MIXER = 0x9E3779B97F4A7C15


@borrowing_kernel
def chosen_grams(
    codes: Array, bits: int, context: int, word: int, sampling: int, grams: Array
) -> int:
    """Pack each context that is chosen with the word after it, and return how many there are.

    `codes` are 0 to 3 for a base, of which the lowest `bits` count, and more for a break. As many
    grams as fit are put in `grams`.
    """
    length = context + word
    mask = ~uint64(0) >> uint64(64 - bits * length)
    gram, run, count = uint64(0), 0, 0
    for code in codes:
        gram = (gram << uint64(bits) | uint64(code & (1 << bits) - 1)) & mask
        run = run + 1 if code < 4 else 0
        scrambled = ((gram >> uint64(bits * word)) + uint64(1)) * uint64(_MIXER) >> uint64(32)
        if run >= length and scrambled * uint64(sampling) >> uint64(32) == 0:
            if count < len(grams):
                grams[count] = gram
            count += 1
    return count
