"""Several threads on one batch, for a post that comes alone.

Such a post waits for the weights to come from memory. So each thread takes its own outputs of every
matrix, and its own heads, and they meet after each. That is too often to sleep: one that is early
spins. On a busy machine another may have no core, and the team then soon gives up.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from elek.models.bert_lstm.lanes import LANES, lined_up, on_a_line
from elek.models.jit import address, intrinsic, kernel
from elek.models.labels import Floats

_GAVE_UP = -1
# Looks at a member that is late: a millisecond or two.
_PATIENCE = 4_000_000


class Member(NamedTuple):
    """One thread's place in a team."""

    number: int
    patience: int
    met: NDArray[np.int64]
    """How many meetings each member has come to."""
    board: Floats
    """Room for two tables: one is filled while the other is read."""

    @property
    def gave_up(self) -> bool:
        """If so, its result is worthless."""
        return bool(self.met[self.number] == _GAVE_UP)


def team(size: int, cells: int) -> list[Member]:
    """`cells` is the size of the largest table."""
    met = np.zeros(size, np.int64)
    board = np.empty((2, (cells + LANES) * (size > 1)), np.float32)
    return [Member(number, _PATIENCE, met, board) for number in range(size)]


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


@kernel
def own_part(member: Member, count: int) -> tuple[int, int]:
    """Its stretch of so many things."""
    size = len(member.met)
    count *= member.met[member.number] != _GAVE_UP
    return count * member.number // size, count * (member.number + 1) // size


@kernel
def table(member: Member, rows: int, columns: int) -> Floats:
    """For all to fill before the next meeting, and to read until the one after it."""
    if len(member.met) == 1:
        return lined_up(rows, columns)
    return on_a_line(member.board[member.met[member.number] % 2], rows, columns)


@kernel
def meet(member: Member) -> None:
    """Giving up is no exception, as Numba would not free the arrays in hand."""
    if member.met[member.number] == _GAVE_UP:
        return
    meeting = member.met[member.number] + 1
    _announce(member.met, member.number, meeting)
    for other in range(len(member.met)):
        heard = _heard(member.met, other)
        for _ in range(member.patience):
            if heard >= meeting or heard == _GAVE_UP:
                break
            heard = _heard(member.met, other)
        if heard < meeting:
            _announce(member.met, member.number, _GAVE_UP)
            return
