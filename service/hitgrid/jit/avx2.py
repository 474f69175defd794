"""Moves flagged lanes to the front on a CPU that has no instruction for it.

LLVM's own way goes through memory a lane at a time, and stalls when it reads them back together.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from hitgrid.jit.primitives import shuffled

_LANES = range(8)
_BYTES, _WORDS = (ir.VectorType(ir.IntType(bits), len(_LANES)) for bits in (8, 32))
_ORDERS = [sorted(_LANES, key=lambda lane: not bits >> lane & 1) for bits in range(256)]
_TABLE = "hitgrid_lane_orders"


def compress_by_table(builder: Any, flags: Any, lanes: Any) -> Any:
    """The code for eight lanes of 64 bits. AVX2 permutes 32, so each half goes by itself."""
    module = builder.module
    table = module.globals.get(_TABLE) or cgutils.global_constant(
        module, _TABLE, ir.ArrayType(_BYTES, len(_ORDERS))(list(map(_BYTES, _ORDERS)))
    )
    row = builder.zext(builder.bitcast(flags, cgutils.int8_t), cgutils.int32_t)
    order = builder.zext(builder.load(builder.gep(table, [cgutils.int32_t(0), row])), _WORDS)
    permute = cgutils.get_or_insert_function(
        module, ir.FunctionType(_WORDS, [_WORDS, _WORDS]), "llvm.x86.avx2.permd"
    )
    words = builder.bitcast(lanes, ir.VectorType(cgutils.int32_t, 2 * len(_LANES)))
    low, high = (
        builder.call(
            permute, [shuffled(builder, words, words, [2 * at + half for at in _LANES]), order]
        )
        for half in (0, 1)
    )
    places = [at + half * len(_LANES) for at in _LANES for half in (0, 1)]
    return builder.bitcast(shuffled(builder, low, high, places), lanes.type)
