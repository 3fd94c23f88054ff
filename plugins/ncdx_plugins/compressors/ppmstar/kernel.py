"""PPM*, symbol by symbol. `m` points to a model, laid out as layout.py says.

numba compiles that file's constants into this one, and does not notice when they change.
"""

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel, inner_kernel, int64, lowest_bit, prefetch

from . import layout as at
from .instructions import LANES, float_bits, matches, pointer
from .layout import BLOCK, DISTINCT, LATEST, LENGTH, NONE, ROOM, ROOT, SHORTER, TOP, TOTAL

# A run of n equal symbols matches n states. These limits keep the time linear.
_MOST_STATES, _MOST_CANDIDATES = 256, 4
_FEW_SYMBOLS = 8
_SCALE_BITS = 512
_ODDS_STEPS, _MOST_ODDS = 64, 20  # the log odds of an escape are in 64ths of a bit, up to 20 bits
_ODDS = 2 ** (np.arange(-_MOST_ODDS * _ODDS_STEPS, _MOST_ODDS * _ODDS_STEPS + 1) / _ODDS_STEPS)
_ESCAPES = (_ODDS / (1 + _ODDS)).astype(np.float32)


@inner_kernel
def _count_at(m: Array, state: int, slot: int) -> int:
    return int64(m[state + BLOCK] + m[state + ROOM] + slot)


@inner_kernel
def _target_at(m: Array, state: int, slot: int) -> int:
    return int64(m[state + BLOCK] + 2 * m[state + ROOM] + slot)


@inner_kernel
def _shorter_slot(m: Array, state: int, slot: int) -> int:
    return int64(pointer(m, np.uint16)[2 * m[state + BLOCK] + m[state + ROOM] + slot])


@inner_kernel
def _find(m: Array, state: int, symbol: int) -> int:
    """The symbol's slot in the state, or -1."""
    halves, symbols, distinct = pointer(m, np.uint16), 2 * m[state + BLOCK], m[state + DISTINCT]
    if state == ROOT:
        slot = int64(halves[2 * at.ROOT_SLOTS + symbol])
        return slot if slot < distinct and halves[symbols + slot] == symbol else -1
    for first in range(0, distinct, LANES):
        found = matches(halves, symbols + first, symbol)
        if found:
            slot = first + lowest_bit(found)
            return slot if slot < distinct else -1
    return -1


@inner_kernel
def _shared_count(m: Array, state: int) -> int:
    """What this state's symbols count for in the next shorter one."""
    counts, total = _count_at(m, m[state + SHORTER], 0), 0
    for slot in range(m[state + DISTINCT]):
        total += m[counts + _shorter_slot(m, state, slot)]
    return total


@inner_kernel
def _first_state(m: Array, longest: int, local_order: int) -> int:
    """The shortest that has had just one symbol; else the longest, or the most confident."""
    state = chosen = longest
    if m[state + DISTINCT] == 1:
        for _ in range((_MOST_CANDIDATES if local_order else _MOST_STATES) - 1):
            if m[m[state + SHORTER] + DISTINCT] != 1:
                break
            state = m[state + SHORTER]
        return state
    if local_order:
        top, total = 0, 1
        for _ in range(_MOST_CANDIDATES):
            its_total = m[state + TOTAL] + m[state + DISTINCT]
            if m[state + TOP] * total > top * its_total:
                chosen, top, total = state, m[state + TOP], its_total
            state = m[state + SHORTER]
    return chosen


@inner_kernel
def _log_ratio(above: int, below: int) -> int:
    """Roughly, in bits, with 23 binary places."""
    return int64(float_bits(np.float32(above)) - float_bits(np.float32(below)))


@inner_kernel
def _grade(count: int, grades: int) -> int:
    """1, 2, 3, 4, 6, 8, 12 and so on each start a grade."""
    return min(_log_ratio(count, 1) >> 22, grades - 1)


@inner_kernel
def _learnt_escape(
    m: Array, state: int, excluded: int, total: int, shared: int, recent: int, escapes: bool
) -> float:
    """Secondary escape estimation: method C's odds, corrected by how like cases turned out.

    Each table sorts the cases in its own way, and holds a term of the log odds. The terms then
    take a gradient step toward what happened.
    """
    shorter, distinct, longest = m[state + SHORTER], m[state + DISTINCT], m[at.LONGEST]
    left = distinct - excluded
    kind = int64(distinct > 1) + int64(excluded > 0)
    unshared = 31
    if shared:
        odds = _log_ratio(2 * (m[shorter + TOTAL] - shared) + 1, 2 * shared)
        unshared = max(0, min(16 + (odds >> 22), 30))
    unseen = max(m[shorter + DISTINCT] - distinct, 0)
    cases = (
        _grade(left, 16) * 32 + _grade(total, 32),
        unshared * 16 + _grade(total + 1, 16) // 2 + 8 * (left > 1),
        _grade(m[longest + LENGTH] + 1, 32) * 16 + (m[at.HISTORY] & 15),
        _grade(distinct, 16) * 32 + _grade(unseen + 1, 16) + 16 * (state != longest),
        _grade(m[state + LENGTH] + 1, 16) * 16 + _grade(excluded + 1, 16),
        m[state + LATEST] & 511,
        recent & 511,
        recent * 0x9E3779B1 >> 23 & 511,
    )
    weights, correction = pointer(m, np.float32), np.float32(0)
    first = at.WEIGHTS + kind * (at.TABLE_WORDS // 3)
    for table in range(at.TABLES):
        correction += weights[first + table * at.TABLE_WORDS + cases[table]]
    step = int64(correction) + _log_ratio(left, total) // ((1 << 23) // _ODDS_STEPS)
    escape = _ESCAPES[max(0, min(step + len(_ESCAPES) // 2, len(_ESCAPES) - 1))]
    rate = np.float32(_ODDS_STEPS * (0.03 + 100 / (m[at.CODED] + 1000)))
    change = (np.float32(escapes) - escape) * rate
    for table in range(at.TABLES):
        weights[first + table * at.TABLE_WORDS + cases[table]] += change
    return float(escape)


@inner_kernel
def _pay(m: Array, probability: float) -> None:
    doubles = pointer(m, np.float64)
    product = doubles[at.PROBABILITY // 2] * probability
    if product < 2.0**-_SCALE_BITS:
        product *= 2.0**_SCALE_BITS
        m[at.SCALINGS] += 1
    doubles[at.PROBABILITY // 2] = product


@inner_kernel
def _code(m: Array, first: int, coder: int, slot: int, recent: int) -> None:
    """Escape from `first` down to `coder`, excluding the symbols on the way, and pick `slot`."""
    state, excluded, excluded_count = first, 0, 0
    learnt = m[at.OPTIONS] & at.SECONDARY_ESCAPES
    while state != NONE:
        shorter, distinct, shared = m[state + SHORTER], int64(m[state + DISTINCT]), 0
        if distinct > excluded:
            total = m[state + TOTAL] - excluded_count
            if learnt and distinct <= _FEW_SYMBOLS and state != ROOT:
                shared = _shared_count(m, state)
            if distinct == m[at.ALPHABET]:
                escape = 0.0
            elif learnt:
                escape = _learnt_escape(m, state, excluded, total, shared, recent, state != coder)
            else:
                escape = distinct / (total + distinct)
            if state == coder:
                _pay(m, (1 - escape) * m[_count_at(m, state, slot)] / total)
                return
            _pay(m, escape)
        if m[shorter + DISTINCT] > distinct:
            excluded_count = shared if shared else _shared_count(m, state)
        state, excluded = shorter, distinct
    _pay(m, 1 / (m[at.ALPHABET] - excluded))


@inner_kernel
def _count(m: Array, cards: Array, state: int, slot: int, symbol: int) -> None:
    place = _count_at(m, state, slot)
    count = m[place] + 1
    m[place], m[state + TOP], m[state + LATEST] = count, max(m[state + TOP], count), symbol
    m[state + TOTAL] += 1
    cards[place >> at.CARD_BITS] = cards[state >> at.CARD_BITS] = 1


@inner_kernel
def _copy_edges(m: Array, source: int, state: int, room: int) -> None:
    """Give `state` a new block, with the edges of `source`."""
    halves, block = pointer(m, np.uint16), m[at.FREE]
    old, old_room = m[source + BLOCK], m[source + ROOM]
    for slot in range(m[source + DISTINCT]):
        halves[2 * block + slot] = halves[2 * old + slot]
        halves[2 * block + room + slot] = halves[2 * old + old_room + slot]
        m[block + room + slot] = m[old + old_room + slot]
        m[block + 2 * room + slot] = m[old + 2 * old_room + slot]
    m[state + BLOCK], m[state + ROOM], m[at.FREE] = block, room, block + 3 * room


@inner_kernel
def _add_edge(m: Array, state: int, symbol: int, shorter_slot: int, target: int) -> int:
    """Returns its slot. Its count is 0."""
    halves, slot = pointer(m, np.uint16), int64(m[state + DISTINCT])
    if slot == m[state + ROOM]:
        _copy_edges(m, state, state, max(4, 2 * slot))
    block, room = m[state + BLOCK], m[state + ROOM]
    halves[2 * block + slot], halves[2 * block + room + slot] = symbol, shorter_slot
    m[block + room + slot], m[block + 2 * room + slot] = 0, target
    m[state + DISTINCT] = slot + 1
    return slot


@inner_kernel
def _follow(m: Array, cards: Array, text: Array, state: int, slot: int) -> int:
    """The state that an edge leads to, split from any longer contexts that do not match now."""
    target, length = m[_target_at(m, state, slot)], m[state + LENGTH] + 1
    if target > 0 and m[target + LENGTH] == length:
        return int64(target)
    new, shorter = int64(m[at.FREE]), ROOT
    while state != NONE:
        place = _target_at(m, state, slot)
        if m[place] != target:
            shorter = m[place]
            break
        m[place], cards[place >> at.CARD_BITS] = new, 1
        state, slot = m[state + SHORTER], _shorter_slot(m, state, slot)
    halves, block = pointer(m, np.uint16), new + at.STATE_WORDS
    if target < 0:
        symbol = int64(text[-target])
        m[new + DISTINCT] = m[new + TOTAL] = m[new + TOP] = m[new + ROOM] = m[block + 1] = 1
        m[new + BLOCK], m[new + LATEST], m[at.FREE] = block, symbol, block + 3
        halves[2 * block], halves[2 * block + 1] = symbol, _find(m, shorter, symbol)
        m[block + 2] = target - 1
    else:
        for word in range(at.STATE_WORDS):
            m[new + word] = m[target + word]
        m[at.FREE] = block
        _copy_edges(m, target, new, m[target + ROOM])
        slots = 2 * m[target + BLOCK] + m[target + ROOM]
        for each in range(m[target + DISTINCT]):
            halves[slots + each], cards[slots + each >> at.CARD_BITS + 1] = each, 1
        m[target + SHORTER], cards[target >> at.CARD_BITS] = new, 1
    m[new + SHORTER], m[new + LENGTH] = shorter, length
    return new


@inner_kernel
def _step(model: Array, cards: Array, text: Array, symbol: int, recent: int) -> None:
    """Code a symbol, and learn from it."""
    m = pointer(model, np.int32)
    longest = int64(m[at.LONGEST])
    holder, slot = longest, _find(m, longest, symbol)  # the longest state that has the symbol
    while slot < 0 and holder != NONE:
        holder = m[holder + SHORTER]
        slot = _find(m, holder, symbol)
    if holder != NONE:
        prefetch(model, int64(m[_target_at(m, holder, slot)]))
    first = _first_state(m, longest, m[at.OPTIONS] & at.LOCAL_ORDER)
    coder, coder_slot = holder, slot
    while m[coder + LENGTH] > m[first + LENGTH]:
        coder, coder_slot = m[coder + SHORTER], _shorter_slot(m, coder, coder_slot)
    _code(m, first, coder, coder_slot, recent)
    m[at.HISTORY] = m[at.HISTORY] << 1 & 255 | (coder != first)
    m[at.CODED] += 1

    state = longest
    while state != holder:
        shorter = m[state + SHORTER]
        shorter_slot = slot if shorter == holder else m[shorter + DISTINCT]
        added = _add_edge(m, state, symbol, shorter_slot, -m[at.CODED])
        _count(m, cards, state, added, symbol)
        state = shorter
    if holder == NONE:
        pointer(m, np.uint16)[2 * at.ROOT_SLOTS + symbol] = m[ROOT + DISTINCT] - 1
        m[at.LONGEST] = ROOT
        return
    last, its_slot = coder if m[at.OPTIONS] & at.UPDATE_EXCLUSION else ROOT, slot
    for _ in range(_MOST_STATES):
        _count(m, cards, state, its_slot, symbol)
        if state == last:
            break
        state, its_slot = m[state + SHORTER], _shorter_slot(m, state, its_slot)
    m[at.LONGEST] = _follow(m, cards, text, holder, slot)


@borrowing_kernel
def extend(model: Array, changed: Array, symbols: Array, stop: int) -> float:
    """Code `symbols` up to `stop`, from where the model is. Gives the bytes of all so far."""
    m, cards = pointer(model, np.int32), pointer(changed, np.uint8)
    text, recent = pointer(symbols, np.uint16), 0
    for place in range(max(m[at.CODED] - 2, 0), stop):
        symbol = int64(text[place])
        if place == m[at.CODED]:
            _step(model, cards, text, symbol, recent)
        recent = (recent & 0xFFFF) << 16 | symbol
    probability = pointer(m, np.float64)[at.PROBABILITY // 2]
    return float(_SCALE_BITS * m[at.SCALINGS] - np.log2(probability)) / 8


@inner_kernel
def _copy(source: Array, destination: Array, start: int, stop: int) -> None:
    old, new = pointer(source, np.int32), pointer(destination, np.int32)
    for word in range(start, stop):
        new[word] = old[word]


@borrowing_kernel
def extend_by_each(
    model: Array, changed: Array, symbols: Array, saved: Array, ys: Array, ends: Array, sizes: Array
) -> None:
    """Find the size with each y in turn, putting the model back as `saved` has it after each."""
    coded, start, eights = saved[at.CODED], 0, pointer(changed, np.uint64)
    for number, end in enumerate(ends):
        for place in range(end - start):
            symbols[coded + place] = ys[start + place]
        sizes[number], start = extend(model, changed, symbols, coded + end - start), end
        _copy(saved, model, 0, at.ROOT_SLOTS)
        for eight in range((len(saved) >> at.CARD_BITS + 3) + 1):
            while eights[eight]:
                card = 8 * eight + lowest_bit(eights[eight]) // 8
                changed[card], first = 0, card << at.CARD_BITS
                # A state may run over the end of its card.
                stop = first + (1 << at.CARD_BITS) + at.STATE_WORDS
                _copy(saved, model, first, min(stop, len(saved)))
