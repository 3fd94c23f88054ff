"""Where a model keeps what, in one array of 32-bit words.

The contexts form a suffix automaton: a state stands for all the contexts that end at the same
places in the text, since they predict alike. Contexts that have ended at just one place have no
state. An edge to them holds that place, negated.

A state is known by the place of its first word. Its edges are in a block: their 16-bit symbols;
the 16-bit slot that each symbol has in the next shorter state; their counts; their targets.
"""

SHORTER, LENGTH, DISTINCT, TOTAL, TOP, BLOCK, ROOM, LATEST = range(8)
"""A state: the next shorter one, its longest context's length, how many symbols have followed it,
the sum and the greatest of their counts, its block and that's slots, and the latest symbol."""
STATE_WORDS = 8

NONE = 0
"""A state of zeros, which is shorter than the root."""
FREE, LONGEST, CODED, HISTORY, OPTIONS, ALPHABET, SCALINGS = range(8, 15)
"""The model: its first unused word, the longest state that matches now, the symbols so far, a bit
for each recent one that needed an escape, and how often PROBABILITY has been scaled up."""
PROBABILITY = 16
"""Of the text so far, as a float64."""
ROOT = 20
WEIGHTS, TABLES, TABLE_WORDS = 32, 8, 1536
"""Secondary escape estimation's float32 weights."""
ROOT_SLOTS = WEIGHTS + TABLES * TABLE_WORDS
"""For each symbol, its 16-bit slot in the root, or anything if it has none. States follow."""

LOCAL_ORDER, SECONDARY_ESCAPES, UPDATE_EXCLUSION = 1, 2, 4

CARD_BITS = 6
"""Changes are noted by cards of 64 words, so that undoing them need not copy the whole model."""


def most_words(symbols: int) -> int:
    """A symbol adds at most a state with one edge, and on average one more edge.

    With the blocks that it has outgrown, a state takes under 12 words for each further edge.
    """
    return ROOT_SLOTS + (1 << 15) + (STATE_WORDS + 3 + 12) * symbols + (4 << CARD_BITS)
