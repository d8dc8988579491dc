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
    load,
    over,
    spread,
    store,
    times,
    times_plus,
)
from elek.models.jit import kernel
from elek.models.labels import Floats

# An unsigned index needs no check for being negative.
_U = np.uint64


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
                    for channel in range(size):
                        block[_U(channel), _U(lane)] = (
                            qkv[_U(start + lane), _U(head + channel)] * scale
                        )
                _product(weights, length, block, size, qkv, keys, stride, 1)
                share = _softmax(weights, length)
                _product(block, size, weights, length, qkv, keys + width, 1, stride)
                for at in range(0, size * LANES, LANES):
                    store(block, at, times(load(block, at), share))
                for lane in range(queries):
                    for channel in range(size):
                        mixed[_U(start + lane), _U(head + channel)] = block[_U(channel), _U(lane)]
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
def _softmax(weights: Floats, length: int) -> Any:
    """Gives what the weights have yet to be multiplied by."""
    peak = load(weights, 0)
    for at in range(0, length * LANES, LANES):
        peak = higher(peak, load(weights, at))
    total = spread(0)
    for at in range(0, length * LANES, LANES):
        weight = exp(times_plus(peak, -1, load(weights, at)))
        store(weights, at, weight)
        total = times_plus(weight, 1, total)
    return over(1, total)
