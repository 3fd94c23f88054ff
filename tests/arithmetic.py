"""A PPM that codes symbol by symbol with a real arithmetic coder: the oracle for ppm and ppm2d.

It shares nothing with the counting code.
"""

import math

BITS = 48
HALF, QUARTER = 1 << (BITS - 1), 1 << (BITS - 2)
ESCAPE = "escape"


class Interval:
    """Witten, Neal and Cleary's integer coder. Subclasses say what a shift does."""

    def __init__(self):
        self.low, self.high = 0, (1 << BITS) - 1

    def narrow(self, start, weight, total):
        span = self.high - self.low + 1
        self.high = self.low + span * (start + weight) // total - 1
        self.low += span * start // total
        while True:
            if self.high < HALF:
                cut = 0
            elif self.low >= HALF:
                cut = HALF
            elif self.low >= QUARTER and self.high < 3 * QUARTER:
                cut = QUARTER
            else:
                return
            self.low, self.high = 2 * (self.low - cut), 2 * (self.high - cut) + 1
            self.shift(cut)


class Encoder(Interval):
    def __init__(self):
        super().__init__()
        self.bits, self.pending, self.ideal_bits = [], 0, 0.0

    def shift(self, cut):
        if cut == QUARTER:
            self.pending += 1
        else:
            self.bits += [int(cut > 0)] + [int(cut == 0)] * self.pending
            self.pending = 0

    def choose(self, weights, symbol):
        symbol = symbol if symbol in weights else ESCAPE
        before = list(weights)[: list(weights).index(symbol)]
        self._code(sum(weights[each] for each in before), weights[symbol], sum(weights.values()))
        return symbol

    def uniform(self, alphabet, symbol):
        self._code(symbol, 1, alphabet)
        return symbol

    def _code(self, start, weight, total):
        self.ideal_bits -= math.log2(weight / total)
        self.narrow(start, weight, total)

    def finish(self):
        self.pending += 1
        self.shift(0 if self.low < QUARTER else HALF)
        return self.bits


class Decoder(Interval):
    def __init__(self, bits):
        super().__init__()
        self.bits, self.value = iter(bits), 0
        for _ in range(BITS):
            self.shift(0)

    def shift(self, cut):
        self.value = 2 * (self.value - cut) + next(self.bits, 0)

    def _point(self, total):
        return ((self.value - self.low + 1) * total - 1) // (self.high - self.low + 1)

    def choose(self, weights, _):
        total, start = sum(weights.values()), 0
        point = self._point(total)
        for symbol, weight in weights.items():
            if point < start + weight:
                self.narrow(start, weight, total)
                return symbol
            start += weight

    def uniform(self, alphabet, _):
        symbol = self._point(alphabet)
        self.narrow(symbol, 1, alphabet)
        return symbol


class Ppm:
    """Escape method D (a discount of 1/2), update exclusion, and no symbol exclusion."""

    def __init__(self, coder, alphabet, discount=(1, 2)):
        self.coder, self.alphabet, self.discount, self.counts = coder, alphabet, discount, {}

    def code(self, context, symbol=None):
        """Encode `symbol`, or decode one. Escapes drop the context's elements from the last."""
        given, whole = self.discount
        tried, coded = [], ESCAPE
        for length in range(len(context), -1, -1):
            counts = self.counts.setdefault(tuple(context[:length]), {})
            tried.append(counts)
            if counts:
                weights = {each: whole * count - given for each, count in counts.items()}
                coded = self.coder.choose(weights | {ESCAPE: given * len(counts)}, symbol)
                if coded != ESCAPE:
                    break
        if coded == ESCAPE:
            coded = self.coder.uniform(self.alphabet, symbol)
        for counts in tried:
            counts[coded] = counts.get(coded, 0) + 1
        return coded


def measure(run, expected):
    """Encode, decode and compare. Gives the ideal length and the coder's, in bytes.

    `run(coder, source)` codes `source`, or decodes if that is None, and returns the symbols.
    """
    encoder = Encoder()
    run(encoder, expected)
    bits = encoder.finish()
    assert run(Decoder(bits), None) == expected
    return encoder.ideal_bits / 8, math.ceil(len(bits) / 8)
