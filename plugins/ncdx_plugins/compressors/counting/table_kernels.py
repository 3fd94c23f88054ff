"""The hot loops of counting a batch."""

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel, int64, lowest_bit, uint64

from .layers import Costs, Layer


@borrowing_kernel
def group_samples(
    samples: Array, item_bits: int, key: Array, start: Array, item: Array, count: Array
) -> tuple[int, int]:
    """Run-length code sorted `gram << item_bits | item` samples. Returns nodes and entries."""
    nodes = entries = 0
    previous = -1
    for at in range(len(samples)):
        sample = samples[at]
        # Written without branches: whether a sample is new is all but random.
        key[nodes] = sample >> item_bits
        start[nodes] = entries
        nodes += (sample >> item_bits) != (previous >> item_bits)
        entries += sample != previous
        item[entries - 1] = sample & ((1 << item_bits) - 1)
        count[entries - 1] += 1
        previous = sample
    start[nodes] = entries
    return nodes, entries


@borrowing_kernel
def sum_parts(source: Layer, out: Layer, totals: Array, seen: Array) -> int:
    """Fill `out`'s entries: for each item, the summed counts and the number of its parts."""
    entries = 0
    one = uint64(1)
    for node in range(len(out.key)):
        out.start[node] = entries
        for part in out.parts[out.part_start[node] : out.part_start[node + 1]]:
            for entry in range(source.start[part], source.start[part + one]):
                item = source.item[entry]
                totals[item] += (int64(source.total[entry]) << 32) + 1
                seen[item >> 6] |= one << uint64(item & 63)
        for word in range(len(seen)):
            bits = seen[word]
            seen[word] = 0
            while bits:
                item = uint64(word * 64 + lowest_bit(bits))
                bits &= bits - one
                out.item[entries] = item
                out.total[entries] = totals[item] >> 32
                out.distinct[entries] = totals[item] & 0xFFFFFFFF
                totals[item] = 0
                entries += 1
    out.start[len(out.key)] = entries
    return entries


@borrowing_kernel
def add_alone(contexts: Layer, grams: Layer, costs: Costs, lengths: Array) -> None:
    """Add what one level costs each item on its own."""
    for at in range(len(contexts.item)):
        cost = costs.context[contexts.total[at]] - costs.escapes[contexts.distinct[at]]
        lengths[contexts.item[at]] += cost
    for at in range(len(grams.item)):
        lengths[grams.item[at]] -= costs.symbol[grams.total[at]]
