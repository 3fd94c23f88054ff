"""DNA as its bases alone. A line break parts the records of one item."""

import numpy as np

from ncdx.interfaces import Signal

_UPPER_CASE = bytes.maketrans(b"acgtuU", b"ACGTTT")
_NOT_BASES = bytes(set(range(256)) - set(b"ACGTUacgtu\n"))
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def bases(letters: Signal) -> Signal:
    """In upper case, with T for U, and without gaps, N or any other unsure base."""
    records = letters.tobytes().translate(_UPPER_CASE, _NOT_BASES).split()
    return np.frombuffer(b"\n".join(records), np.uint8)


def both_strands(item: Signal) -> Signal:
    """Each record and its reverse complement, sorted: the same whichever strand was given."""
    forward = item.tobytes()
    records = forward.split() + forward.translate(_COMPLEMENT)[::-1].split()
    return np.frombuffer(b"\n".join(sorted(records)), np.uint8)
