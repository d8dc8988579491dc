"""Self-attention over packed sequences on a CPU, with no padding and no mask.

Sixteen queries go through at once, one to a lane, so that the softmax needs no work across lanes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import (
    LANES,
    exp,
    higher,
    item,
    lined_up,
    load,
    over,
    spread,
    store,
    times,
    times_plus,
    transpose,
)
from elek.models.jit import kernel
from elek.models.labels import Floats


@kernel
def attend(
    qkv: Floats, lengths: NDArray[np.int64], heads: int, own: tuple[int, int], mixed: Floats
) -> None:
    """Fills `mixed` for a stretch of the heads. A token's row has its query, key and value."""
    stride = qkv.shape[1]
    width = stride // 3
    size = width // heads
    scale = np.float32(1 / np.sqrt(size))
    block = lined_up(size + LANES, LANES)
    weights = lined_up(lengths.max(), LANES)
    end = 0
    for length in lengths:
        begin, end = end, end + length
        for head in range(own[0] * size, own[1] * size, size):
            keys = begin * stride + width + head
            for start in range(begin, end, LANES):
                queries = min(LANES, end - start)
                for at in range(0, size, LANES):
                    source, channels = start * stride + head + at, min(LANES, size - at)
                    transpose(qkv, source, stride, queries, channels, block, at * LANES, LANES)
                _product(weights, length, block, size, qkv, keys, stride, 1)
                share = _softmax(weights, length, scale)
                _product(block, size, weights, length, qkv, keys + width, 1, stride)
                for at in range(0, size * LANES, LANES):
                    store(block, at, times(load(block, at), share))
                for at in range(0, size, LANES):
                    target, channels = start * width + head + at, min(LANES, size - at)
                    transpose(block, at * LANES, LANES, channels, queries, mixed, target, width)


@kernel
def _product(
    out: Floats,
    rows: int,
    lanes: Floats,
    terms: int,
    numbers: Floats,
    at: int,
    down: int,
    along: int,
) -> None:
    """`out[row] = sum(numbers.flat[at + row * down + term * along] * lanes[term])`."""
    row = 0
    # Eight sums at a time keep the multipliers busy while each waits for its last result.
    while rows >= 8 and row < rows:
        row = min(row, rows - 8)
        a = b = c = d = e = f = g = h = spread(0)
        for term in range(terms):
            x, place = load(lanes, term * LANES), at + row * down + term * along
            a = times_plus(x, item(numbers, place), a)
            b = times_plus(x, item(numbers, place + down), b)
            c = times_plus(x, item(numbers, place + 2 * down), c)
            d = times_plus(x, item(numbers, place + 3 * down), d)
            e = times_plus(x, item(numbers, place + 4 * down), e)
            f = times_plus(x, item(numbers, place + 5 * down), f)
            g = times_plus(x, item(numbers, place + 6 * down), g)
            h = times_plus(x, item(numbers, place + 7 * down), h)
        for offset, total in enumerate((a, b, c, d, e, f, g, h)):
            store(out, (row + offset) * LANES, total)
        row += 8
    for rest in range(row, rows):
        a = spread(0)
        for term in range(terms):
            number = item(numbers, at + rest * down + term * along)
            a = times_plus(load(lanes, term * LANES), number, a)
        store(out, rest * LANES, a)


@kernel
def _softmax(weights: Floats, length: int, scale: Any) -> Any:
    """Gives what the weights have yet to be multiplied by."""
    peak = load(weights, 0)
    for at in range(0, length * LANES, LANES):
        peak = higher(peak, load(weights, at))
    peak, total = times(peak, -scale), spread(0)
    for at in range(0, length * LANES, LANES):
        weight = exp(times_plus(load(weights, at), scale, peak))
        store(weights, at, weight)
        total = times_plus(weight, 1, total)
    return over(1, total)
