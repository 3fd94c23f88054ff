"""What the kernel needs of the processor, and numba has no words for. They are portable LLVM."""

from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32


def _pointer(typing_context: Any, memory: Any, element: Any) -> Any:
    result = types.CPointer(element.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = arguments[0]
        if isinstance(memory, types.Array):
            data = context.make_array(memory)(context, builder, data).data
        return builder.bitcast(data, context.get_value_type(result))

    return result(memory, element), generate


def _matches(typing_context: Any, symbols: Any, at: Any, symbol: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(16), LANES)
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), vector.as_pointer())
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        wanted = builder.trunc(arguments[2], vector.element)
        first = builder.insert_element(ir.Constant(vector, None), wanted, ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(first, first, zeros)
        equal = builder.icmp_unsigned("==", builder.load(address, align=2), everywhere)
        return builder.zext(builder.bitcast(equal, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(symbols, types.int64, types.int64), generate


def _float_bits(typing_context: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(32)), ir.IntType(64))

    return types.int64(types.float32), generate


pointer = cast(Any, intrinsic(_pointer))
"""An array or a pointer, as elements of the given type. Its indices are not checked for sign."""
matches = cast(Any, intrinsic(_matches))
"""A bit for each of the LANES 16-bit symbols from a place on: whether it is the given one."""
float_bits = cast(Any, intrinsic(_float_bits))
"""A number's bits as a float32, which rise nearly as its logarithm does."""
