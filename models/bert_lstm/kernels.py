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
# What one rounding leaves over is rounded again, in steps this many times finer.
_FINER = 254


@kernel
def round_inputs(x: Floats, inputs: Floats, passes: int) -> tuple[NDArray[np.int8], Floats]:
    """Even out the channels by `inputs` (centres, gains), then round each token over its range.

    Gives the integers, and for each token the step and the middle that undo the rounding.
    With two passes, the tokens' rows are followed by rows of what the first rounding left over.
    """
    integers = np.empty((passes * len(x), x.shape[1]), np.int8)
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
        if passes == 2:
            finer = integers[len(x) + token]
            for at in range(len(row)):
                left = (even[at] - middle) * per_step - _F(rounded[at])
                finer[at] = np.int32(np.rint(left * _F(_FINER)))
        ranges[token, 0], ranges[token, 1] = step, middle
    return integers, ranges


@kernel
def _restore_row(sums: Sums, ranges: Floats, outputs: Floats, token: int, row: Floats) -> None:
    scales, totals, biases = outputs[0], outputs[1], outputs[2]
    step, middle = ranges[token, 0], ranges[token, 1]
    coarse, finer = sums[token], sums[token - len(ranges)]
    finer_step = step / _F(_FINER) if len(sums) > len(ranges) else _F(0)
    for at in range(len(row)):
        product = _F(coarse[at]) * step + _F(finer[at]) * finer_step
        row[at] = product * scales[at] + middle * totals[at] + biases[at]


@kernel
def restore(sums: Sums, ranges: Floats, outputs: Floats) -> Floats:
    """Integer sums back to floats, by `outputs` (scales, weight totals, biases)."""
    result = np.empty((len(ranges), sums.shape[1]), np.float32)
    for token in range(len(ranges)):
        _restore_row(sums, ranges, outputs, token, result[token])
    return result


@kernel
def restore_gelu(sums: Sums, ranges: Floats, outputs: Floats) -> Floats:
    """`restore`, then GELU with erf by Abramowitz and Stegun's 7.1.28."""
    result = np.empty((len(ranges), sums.shape[1]), np.float32)
    for token in range(len(ranges)):
        row = result[token]
        _restore_row(sums, ranges, outputs, token, row)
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
    result = np.empty((len(ranges), sums.shape[1]), np.float32)
    for token in range(len(ranges)):
        row, added = result[token], residual[token]
        _restore_row(sums, ranges, outputs, token, row)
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
