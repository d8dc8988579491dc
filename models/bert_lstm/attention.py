"""Self-attention over packed sequences on a CPU, with no padding and no mask.

Sixteen queries go through at once, one to a lane, so that the softmax needs no work across lanes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import (
    LANES,
    higher,
    item,
    load,
    over,
    spread,
    store,
    times,
    times_plus,
)
from elek.models.jit import kernel
from elek.models.labels import Floats


@kernel
def attend(qkv: Floats, lengths: NDArray[np.int64], heads: int) -> Floats:
    """`qkv` has a row a token: its queries, keys and values side by side."""
    stride = qkv.shape[1]
    width = stride // 3
    size = width // heads
    scale = np.float32(1 / np.sqrt(size))
    mixed = np.empty((len(qkv), width), np.float32)
    block = np.zeros((size, LANES), np.float32)
    weights = np.empty((lengths.max(), LANES), np.float32)
    first = 0
    for length in lengths:
        for head in range(0, width, size):
            keys = first * stride + width + head
            for start in range(first, first + length, LANES):
                queries = min(LANES, first + length - start)
                for lane in range(queries):
                    query = qkv[start + lane, head : head + size]
                    for channel in range(size):
                        block[channel, lane] = query[channel] * scale
                _product(weights, length, block, size, qkv, keys, stride, 1)
                _softmax(weights, length)
                _product(block, size, weights, length, qkv, keys + width, 1, stride)
                for lane in range(queries):
                    result = mixed[start + lane, head : head + size]
                    for channel in range(size):
                        result[channel] = block[channel, lane]
        first += length
    return mixed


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
    while row + 8 <= rows:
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
def _softmax(weights: Floats, length: int) -> None:
    peak = load(weights, 0)
    for at in range(0, length * LANES, LANES):
        peak = higher(peak, load(weights, at))
    total = spread(0)
    for at in range(0, length * LANES, LANES):
        weight = _exp(times_plus(peak, -1, load(weights, at)))
        store(weights, at, weight)
        total = times_plus(weight, 1, total)
    share = over(1, total)
    for at in range(0, length * LANES, LANES):
        store(weights, at, times(load(weights, at), share))


@kernel
def _exp(x: Any) -> Any:
    """For x up to 0, within 1e-5: a Taylor series at x / 32, squared five times."""
    x = times(higher(x, -20), 1 / 32)
    y = times_plus(times_plus(times_plus(times_plus(x, 1 / 24, 1 / 6), x, 1 / 2), x, 1), x, 1)
    for _ in range(5):
        y = times(y, y)
    return y
