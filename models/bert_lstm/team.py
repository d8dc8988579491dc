"""Several threads on one batch, for a post that comes alone.

Such a post waits for the weights to come from memory. So each thread takes its own outputs of every
matrix, and its own heads, and they meet after each. That is too often to sleep: one that is early
spins.
"""

import os
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import LANES, lined_up, on_a_line
from elek.models.jit import address, call, intrinsic, kernel
from elek.models.labels import Floats

_GONE = 1 << 60


class Member(NamedTuple):
    """One thread's place in a team."""

    number: int
    met: NDArray[np.int64]
    """How many meetings each member has come to."""
    board: Floats
    """Room for two tables: one is filled while the other is read."""

    def leave(self) -> None:
        """So that nobody waits for a member that has failed."""
        self.met[self.number] = _GONE


def team(size: int, cells: int) -> list[Member]:
    """`cells` is the size of the largest table."""
    met = np.zeros(size, np.int64)
    board = np.empty((2, (cells + LANES) * (size > 1)), np.float32)
    return [Member(number, met, board) for number in range(size)]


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
def own_part(member: Member, count: int) -> tuple[int, int]:
    """Its stretch of so many things."""
    size = len(member.met)
    return count * member.number // size, count * (member.number + 1) // size


@kernel
def table(member: Member, rows: int, columns: int) -> Floats:
    """For all to fill before the next meeting, and to read until the one after it."""
    if len(member.met) == 1:
        return lined_up(rows, columns)
    return on_a_line(member.board[member.met[member.number] % 2], rows, columns)


@kernel
def meet(member: Member) -> None:
    meeting = member.met[member.number] + 1
    _announce(member.met, member.number, meeting)
    for other in range(len(member.met)):
        while _heard(member.met, other) < meeting:
            _give_way()
