"""SciPy's BLAS and LAPACK, callable from cached kernels on parts of a larger array."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

LEFT = LOWER = ord("L")
RIGHT = ord("R")
PLAIN = ord("N")
TRANSPOSED = ord("T")


def _routine(library: str, name: str) -> Callable[[tuple[Any, ...]], None]:
    """A Fortran routine that takes one tuple: arrays by address, and scalars by reference."""
    # Linked by name, because numba cannot cache a kernel that holds an address.
    symbol = f"nosework_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = []
        arguments = cgutils.unpack_tuple(builder, values[0])
        for kind, value in zip(signature.args[0], arguments, strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                wanted = types.float64 if isinstance(kind, types.Float) else types.int32
                scalar = context.cast(builder, value, kind, wanted)
                pointer = cgutils.alloca_once_value(builder, scalar)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), pointers)

    routine: Any = intrinsic(lambda typing, arguments: (types.void(arguments), generate))
    return routine


gemm = _routine("blas", "dgemm")
gemv = _routine("blas", "dgemv")
symm = _routine("blas", "dsymm")
syrk = _routine("blas", "dsyrk")
trmm = _routine("blas", "dtrmm")
potrf = _routine("lapack", "dpotrf")
trtri = _routine("lapack", "dtrtri")
