"""The work around the int8 matrix products, fused so that each row is read from memory once.

Every scale belongs to one token, so a token's result does not depend on the rest of its batch.
"""

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import LANES, higher, load, spread, store, times
from elek.models.jit import kernel
from elek.models.labels import Floats

Sums = NDArray[np.int32]
_F = np.float32


@kernel
def round_inputs(x: Floats, inputs: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Even out the channels by `inputs` (centres, gains), then round each token over its range.

    Gives the integers, and for each token the step and the middle that undo the rounding.
    """
    integers = np.empty(x.shape, np.int8)
    ranges = np.empty((len(x), 2), np.float32)
    centres, gains = inputs[0], inputs[1]
    even = np.zeros((x.shape[1] + LANES - 1) // LANES * LANES, np.float32)
    peaks = np.empty((2, LANES), np.float32)
    for token in range(len(x)):
        row, rounded = x[token], integers[token]
        for at in range(len(row)):
            even[at] = (row[at] - centres[at]) * gains[at]
        above = below = spread(0)
        for at in range(0, len(even), LANES):
            above, below = higher(above, load(even, at)), higher(below, times(load(even, at), -1))
        store(peaks, 0, above)
        store(peaks, LANES, below)
        low = high = _F(0)
        for lane in range(LANES):
            high, low = max(high, peaks[0, lane]), min(low, -peaks[1, lane])
        step, middle = max(high - low, _F(1e-9)) / _F(254), (high + low) / _F(2)
        per_step = _F(1) / step
        for at in range(len(row)):
            rounded[at] = np.int32(np.rint((even[at] - middle) * per_step))
        ranges[token, 0], ranges[token, 1] = step, middle
    return integers, ranges


@kernel
def _restore_row(sums: Sums, step: float, middle: float, outputs: Floats, row: Floats) -> None:
    scales, totals, biases = outputs[0], outputs[1], outputs[2]
    for at in range(len(row)):
        row[at] = _F(sums[at]) * step * scales[at] + middle * totals[at] + biases[at]


@kernel
def restore(sums: Sums, ranges: Floats, outputs: Floats) -> Floats:
    """Integer sums back to floats, by `outputs` (scales, weight totals, biases)."""
    result = np.empty(sums.shape, np.float32)
    for token in range(len(sums)):
        _restore_row(sums[token], ranges[token, 0], ranges[token, 1], outputs, result[token])
    return result


@kernel
def restore_gelu(sums: Sums, ranges: Floats, outputs: Floats) -> Floats:
    """`restore`, then GELU with erf by Abramowitz and Stegun's 7.1.28."""
    result = np.empty(sums.shape, np.float32)
    for token in range(len(sums)):
        row = result[token]
        _restore_row(sums[token], ranges[token, 0], ranges[token, 1], outputs, row)
        for at in range(len(row)):
            size = abs(row[at])
            z = min(size * _F(0.70710678), _F(5))
            p = ((_F(0.0000430638) * z + _F(0.0002765672)) * z + _F(0.0001520143)) * z
            p = (((p + _F(0.0092705272)) * z + _F(0.0422820123)) * z + _F(0.0705230784)) * z + _F(1)
            for _ in range(4):
                p *= p
            row[at] = _F(0.5) * (row[at] + size - size / p)
    return result


@kernel
def restore_add_norm(
    sums: Sums,
    ranges: Floats,
    outputs: Floats,
    residual: Floats,
    gains: Floats,
    biases: Floats,
    epsilon: float,
) -> Floats:
    """`restore`, add the residual, then layer normalisation."""
    result = np.empty(sums.shape, np.float32)
    for token in range(len(sums)):
        row, added = result[token], residual[token]
        _restore_row(sums[token], ranges[token, 0], ranges[token, 1], outputs, row)
        total = _F(0)
        for at in range(len(row)):
            row[at] += added[at]
            total += row[at]
        mean, squares = total / _F(len(row)), _F(0)
        for at in range(len(row)):
            squares += (row[at] - mean) * (row[at] - mean)
        scale = _F(1 / np.sqrt(squares / len(row) + epsilon))
        for at in range(len(row)):
            row[at] = (row[at] - mean) * scale * gains[at] + biases[at]
    return result
