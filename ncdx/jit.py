"""The one way in which ncdx compiles a hot loop. Import kernels lazily: numba is slow to load."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

int64 = cast(Callable[[Any], int], np.int64)
uint64 = cast(Callable[[Any], int], np.uint64)
"""Casts for use inside kernels. An unsigned index is spared the check for being negative."""


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile `function` without the GIL, so that a thread pool scales.

    numba's disk cache misses a change to a callee in another file, so a kernel may call only
    kernels of its own file.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install folder nor HOME is writable
        return cast(Function, numba.njit(**options)(function))


def borrowing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays."""
    return kernel(function, _nrt=False)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A borrowing kernel that only other kernels call, and into which it is inlined."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def slicing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Inlined by numba itself: without reference counts, a real call cannot return a slice."""
    return cast(Function, numba.njit(inline="always")(function))


def _bit_instruction(emit: Callable[[Any, Any, Any], Any]) -> Callable[[Any], int]:
    """A processor instruction on one 64-bit word, for use inside kernels."""

    def typed(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, arguments[0], context.get_constant(types.boolean, False))

        return types.int64(types.uint64), generate

    return cast(Callable[[Any], int], intrinsic(typed))


popcount = _bit_instruction(lambda builder, word, _: builder.ctpop(word))
lowest_bit = _bit_instruction(lambda builder, word, flag: builder.cttz(word, flag))
leading_zeros = _bit_instruction(lambda builder, word, flag: builder.ctlz(word, flag))


def _typed_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # a read, of data, to be kept
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return types.void(array, types.int64), generate


prefetch = cast(Callable[[Any, int], None], intrinsic(_typed_prefetch))
"""Start fetching an array's flat element from memory. An index out of range does no harm."""
