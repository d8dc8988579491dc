"""How every Numba kernel is compiled, and what their LLVM code has in common."""

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numba.extending
from llvmlite import ir
from numba.core import cgutils

_P = ParamSpec("_P")
_R = TypeVar("_R")


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    compile_ = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
    return cast(Callable[_P, _R], compile_(function))


def intrinsic(generate: Callable[..., Any]) -> Callable[..., Any]:
    """Make an operation for kernels from a function that gives its types and its LLVM code."""
    return cast(Callable[..., Any], numba.extending.intrinsic(generate))


def address(context: Any, builder: Any, signature: Any, values: Any, argument: int = 0) -> Any:
    """In the contiguous array that is this argument, of the flat index that is the next."""
    array = context.make_array(signature.args[argument])(context, builder, values[argument])
    return builder.gep(array.data, [values[argument + 1]])


def call(builder: Any, name: str, result: Any, values: Sequence[Any], **options: Any) -> Any:
    """A function of LLVM's or of the C library."""
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, **options)


def everywhere(builder: Any, value: Any, lanes: int) -> Any:
    """A vector of copies."""
    whole = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, whole(0))
    return builder.shuffle_vector(first, first, ir.VectorType(whole, lanes)(None))
