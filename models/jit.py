"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numba.extending

_P = ParamSpec("_P")
_R = TypeVar("_R")


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    compile_ = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
    return cast(Callable[_P, _R], compile_(function))


def intrinsic(generate: Callable[..., Any]) -> Callable[..., Any]:
    """Make an operation for kernels from a function that gives its types and its LLVM code."""
    return cast(Callable[..., Any], numba.extending.intrinsic(generate))
