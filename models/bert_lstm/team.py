"""Several threads on one batch, for a post that comes alone.

Each runs the whole network on its own stretch of the tokens. They meet once a layer, where
attention needs every token. That is too often to sleep, so a thread that is early spins.
"""

import os
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from elek.models.bert_lstm.products import ROWS
from elek.models.jit import address, call, intrinsic, kernel
from elek.models.labels import Floats

_GONE = 1 << 60


class Member(NamedTuple):
    """One thread's place in a team."""

    number: int
    first: int
    last: int
    """Its stretch of the tokens."""
    met: NDArray[np.int64]
    """How many meetings each member has come to."""
    board: Floats
    """Two tables of every token's row: one is filled while the other may still be read."""

    def leave(self) -> None:
        """So that nobody waits for a member that has failed."""
        self.met[self.number] = _GONE


def team(tokens: int, threads: int, widest: int) -> list[Member]:
    """At most `threads` members, with whole tiles of tokens."""
    tiles = -(-tokens // ROWS)
    size = min(threads, tiles)
    met = np.zeros(size, np.int64)
    board = np.empty((2, tokens * widest * (size > 1)), np.float32)
    edges = [min(tiles * at // size * ROWS, tokens) for at in range(size + 1)]
    return [Member(at, *own, met, board) for at, own in enumerate(pairwise(edges))]


@intrinsic
def _announce(_typing: Any, array: Any, at: Any, value: Any) -> tuple[Any, Any]:
    """Whoever sees the value also sees all that was written before it."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store_atomic(values[2], address(context, builder, signature, values), "release", 8)

    return types.none(array, types.intp, types.int64), code


@intrinsic
def _heard(_typing: Any, array: Any, at: Any) -> tuple[Any, Any]:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, values), "acquire", 8)

    return types.int64(array, types.intp), code


@intrinsic
def _give_way(_typing: Any) -> tuple[Any, Any]:
    """On a busy machine, the member that is late may be waiting for this very core."""

    def code(_context: Any, builder: Any, *_: Any) -> None:
        if hasattr(os, "sched_yield"):
            call(builder, "sched_yield", ir.IntType(32), [])

    return types.none(), code


@kernel
def gathered(own: Floats, member: Member, tokens: int) -> Floats:
    """From this member's rows to everyone's. They hold until it comes to the next meeting."""
    if len(member.met) == 1:
        return own
    meeting, width = member.met[member.number] + 1, own.shape[1]
    table = member.board[meeting % 2, : tokens * width].reshape(tokens, width)
    for row in range(len(own)):
        for at in range(width):
            table[member.first + row, at] = own[row, at]
    _announce(member.met, member.number, meeting)
    for other in range(len(member.met)):
        while _heard(member.met, other) < meeting:
            _give_way()
    return table
