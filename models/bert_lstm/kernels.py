"""The int8 path's linear layers and LSTM, fused so that rows stay in the processor's cache.

Every scale belongs to one token, so a token's result does not depend on the rest of its batch.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import (
    LANES,
    exp,
    greatest,
    higher,
    lined_up,
    load,
    lower,
    over,
    spread,
    store,
    store_whole,
    times,
    times_plus,
)
from elek.models.bert_lstm.products import PANEL, ROWS, tile
from elek.models.bert_lstm.stored import Affine
from elek.models.bert_lstm.team import Member, meet, own_part, table
from elek.models.jit import kernel
from elek.models.labels import Floats

_F = np.float32
_CHUNK = 12 * ROWS
# The normal distribution's function, less a half and over x, as a polynomial in x² up to the edge.
_EDGE = 4.25
_NORMAL = (
    4.30027854e-11,
    -4.32086011e-09,
    1.92256678e-07,
    -5.0359572e-06,
    8.7357701e-05,
    -0.001072424,
    0.00969731063,
    -0.0661573261,
    0.398802578,
)


class Prepared(NamedTuple):
    """A matrix for inputs of one or of two bytes. Its sides are padded to whole vectors."""

    weights: NDArray[np.int8]
    inputs: Floats
    """A gain and an offset for each, which even out the channels."""
    outputs: Floats
    """For each: its scale, the sum of its weights, and its bias."""
    width: int
    """The number of outputs, without the padding."""
    levels: int
    """An input is rounded to a whole number from 0 to this."""


@kernel
def _round(x: Floats, layer: Prepared, integers: NDArray[Any], ranges: Floats) -> None:
    """Even out the channels, then round each token over its own range."""
    inputs, width = layer.inputs, layer.inputs.shape[1]
    even, whole = lined_up(1, width), x.shape[1] // LANES * LANES
    for token in range(len(x)):
        above = below = spread(0)
        for at in range(0, whole, LANES):
            own = load(x, token * x.shape[1] + at)
            own = times_plus(own, load(inputs, at), load(inputs, width + at))
            above, below = higher(above, own), lower(below, own)
            store(even, at, own)
        if whole < width:
            store(even, whole, spread(0))
            for at in range(whole, x.shape[1]):
                even[0, at] = x[token, at] * inputs[0, at] + inputs[1, at]
            above, below = higher(above, load(even, whole)), lower(below, load(even, whole))
        low = -greatest(times(below, -1))
        step = max(greatest(above) - low, _F(1e-9)) / _F(layer.levels)
        per_step = _F(1) / step
        for at in range(0, width, LANES):
            level = times_plus(load(even, at), per_step, _F(0.5) - low * per_step)
            store_whole(integers, token * width + at, level)
        ranges[token, 0], ranges[token, 1] = step, low


@kernel
def _rounded_product(
    x: Floats, layer: Prepared, panels: tuple[int, int], integers: NDArray[Any], out: Floats
) -> None:
    ranges = np.zeros((len(integers), 2), np.float32)
    _round(x, layer, integers, ranges)
    weights, outputs = layer.weights, layer.outputs
    for panel in range(*panels):
        for row in range(0, len(x), ROWS):
            tile(integers, ranges, row, weights, outputs, panel, out)


@kernel
def _product(x: Floats, layer: Prepared, panels: tuple[int, int], out: Floats) -> None:
    """`out` has room for whole tiles."""
    shape = (len(x) + ROWS, layer.inputs.shape[1])
    if layer.levels < 256:
        _rounded_product(x, layer, panels, np.empty(shape, np.uint8), out)
    else:
        _rounded_product(x, layer, panels, np.empty(shape, np.int16), out)


@kernel
def _gelu(out: Floats, panels: tuple[int, int]) -> None:
    for row in range(0, out.size, out.shape[1]):
        for at in range(row + panels[0] * PANEL, row + panels[1] * PANEL, LANES):
            x = load(out, at)
            near = lower(higher(x, -_EDGE), _EDGE)
            square, share = times(near, near), spread(_NORMAL[0])
            for coefficient in _NORMAL[1:]:
                share = times_plus(share, square, coefficient)
            store(out, at, times(x, times_plus(share, near, 0.5)))


@kernel
def linear(x: Floats, layer: Prepared, gelu: bool | np.bool_, member: Member) -> Floats:
    out = table(member, len(x) + ROWS, len(layer.weights) * PANEL)
    panels = own_part(member, len(layer.weights))
    for start in range(0, len(x), _CHUNK):
        chunk = x[start : start + _CHUNK]
        _product(chunk, layer, panels, out[start:])
        if gelu:
            _gelu(out[start : start + len(chunk)], panels)
    meet(member)
    if out.shape[1] == layer.width:
        return out[: len(x)]
    return out[: len(x), : layer.width].copy()


@kernel
def add_norm(x: Floats, residual: Floats, norm: Affine) -> Floats:
    """Add the residual, then layer normalisation."""
    width, gains, biases = x.shape[1], norm.weight, norm.bias
    out = lined_up(len(x), width)
    for token in range(len(x)):
        total = _F(0)
        for at in range(width):
            out[token, at] = x[token, at] + residual[token, at]
            total += out[token, at]
        mean, squares = total / _F(width), _F(0)
        for at in range(width):
            squares += (out[token, at] - mean) * (out[token, at] - mean)
        scale = _F(1 / np.sqrt(squares / width + norm.epsilon))
        for at in range(width):
            out[token, at] = (out[token, at] - mean) * scale * gains[at] + biases[at]
    return out


@kernel
def _sigmoid(x: Any) -> Any:
    below, above = exp(lower(x, 0)), exp(lower(times(x, -1), 0))
    return over(below, times_plus(below, 1, above))


@kernel
def _tanh(x: Any) -> Any:
    return times_plus(_sigmoid(times(x, 2)), 2, -1)


@kernel
def lstm(gates: Floats, layer: Prepared, lengths: NDArray[np.int64]) -> Floats:
    """`gates` is the input's share of them. All sequences take each step together."""
    size, order = layer.width // 4, np.argsort(-lengths)
    starts = np.cumsum(lengths) - lengths
    states = np.empty((len(gates), size), np.float32)
    latest, cells = np.zeros((2, len(lengths), size), np.float32)
    opened, running = lined_up(len(lengths) + ROWS, len(layer.weights) * PANEL), len(lengths)
    for step in range(lengths.max()):
        while lengths[order[running - 1]] <= step:
            running -= 1
        _product(latest[:running], layer, (0, len(layer.weights)), opened)
        for row in range(running):
            token = starts[order[row]] + step
            for at in range(layer.width):
                opened[row, at] += gates[token, at]
            for unit in range(0, size, LANES):
                at = row * opened.shape[1] + unit
                new = times(_sigmoid(load(opened, at)), _tanh(load(opened, at + 2 * size)))
                cell = times_plus(
                    _sigmoid(load(opened, at + size)), load(cells, row * size + unit), new
                )
                state = times(_sigmoid(load(opened, at + 3 * size)), _tanh(cell))
                store(cells, row * size + unit, cell)
                store(latest, row * size + unit, state)
                store(states, token * size + unit, state)
    return states
