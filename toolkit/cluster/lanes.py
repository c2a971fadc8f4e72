"""Sixteen floats handled as one value inside numba kernels.

LLVM maps them onto whatever vector registers the processor has. Written out this way, a kernel keeps its sums in
registers and adds them in one fixed order; left to the auto-vectoriser, it does neither and calls a scalar exp.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

intrinsic: Any = extending.intrinsic  # its own annotations do not know that callers leave out the first argument

WIDTH = 16
TILE = 2 * WIDTH  # rows that a kernel takes at once
_CACHE_LINE = 64
_MANTISSA = {32: 23, 64: 52}
_BIAS = {32: 127, 64: 1023}

# For a function that only other kernels call: it is cached within them, and needs no slow-to-compile Python wrapper.
inner = register_jitable(error_model="numpy")


def aligned_zeros(rows: int, columns: int, dtype: type) -> np.ndarray:
    """An array that starts on a cache line, so that no load straddles two."""
    size = np.dtype(dtype).itemsize
    spare: np.ndarray = np.zeros(rows * columns + _CACHE_LINE // size, dtype)
    first = -spare.ctypes.data % _CACHE_LINE // size
    return spare[first : first + rows * columns].reshape(rows, columns)


def padded_table(terms: np.ndarray, weights: np.ndarray, dtype: type) -> np.ndarray:
    """`terms` (terms, rows) as kernels read them: padded with zeros, and with the weights as the last line."""
    count, rows = terms.shape
    # The spare lanes keep the lines from lying a power of two apart, where they would evict each other from cache.
    table = aligned_zeros(rounded_up(count, 2) + 1, rounded_up(rows, TILE) + WIDTH, dtype)
    table[:count, :rows] = terms
    table[-1, :rows] = weights
    return table


def rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """``array[row, column : column + WIDTH]``, with no check of bounds."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Lanes(array.dtype)(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """``array[row, column : column + WIDTH] = lanes``, with no check of bounds."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, array, *values[:3]), align=1)

    return types.void(array, types.intp, types.intp, Lanes(array.dtype)), build


@intrinsic
def spread(_: Any, value: Any, like: Any) -> Any:
    """`value` in every lane, at the precision of the array `like`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        return _shuffled(builder, builder.insert_element(empty, values[0], ir.IntType(32)(0)), [0] * WIDTH)

    return Lanes(like.dtype)(like.dtype, like), build


@intrinsic
def add_product(_: Any, start: Any, first: Any, second: Any) -> Any:
    """``start + first * second``, fused where the processor can."""
    return start(start, start, start), lambda context, builder, signature, values: _add_product(builder, *values)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, taken by halves."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while (half := sums.type.count // 2) > 0:
            sums = builder.fadd(_shuffled(builder, sums, range(half)), _shuffled(builder, sums, range(half, 2 * half)))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return lanes.dtype(lanes), build


@intrinsic
def below(_: Any, first: Any, second: Any) -> Any:
    """A whole number whose bit i is set if lane i of `first` is less than that of `second`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(first, first), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The first lane that `below` found."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


@intrinsic
def if_below(_: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """``numpy.where(first < second, then, otherwise)``."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return first(first, first, first, first), build


@intrinsic
def exp2(_: Any, lanes: Any) -> Any:
    """2 ** x for x between -126 and 126, to the precision of the lanes."""
    bits = lanes.dtype.bitwidth

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x, integers = values[0], ir.VectorType(ir.IntType(bits), WIDTH)
        # Adding this rounds x to a whole number and leaves that number in the lowest bits.
        rounder = _constant(x.type, 1.5 * 2.0 ** _MANTISSA[bits])
        rounded = builder.fadd(x, rounder)
        fraction = builder.fsub(x, builder.fsub(rounded, rounder))
        power = _interpolated(builder, fraction, np.exp2, (-0.5, 0.5), degree=5 if bits == 32 else 11)
        exponent = builder.shl(builder.bitcast(rounded, integers), _constant(integers, _MANTISSA[bits]))
        return builder.bitcast(builder.add(builder.bitcast(power, integers), exponent), x.type)

    return lanes(lanes), build


@intrinsic
def log2(_: Any, lanes: Any) -> Any:
    """The logarithm to base 2 of positive numbers, to the precision of the lanes."""
    bits = lanes.dtype.bitwidth

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x, integers = values[0], ir.VectorType(ir.IntType(bits), WIDTH)
        pattern, shift, one = builder.bitcast(x, integers), _constant(integers, _MANTISSA[bits]), _constant(x.type, 1.0)
        exponent = builder.sub(builder.lshr(pattern, shift), _constant(integers, _BIAS[bits]))
        mantissa = builder.bitcast(builder.sub(pattern, builder.shl(exponent, shift)), x.type)
        # log(m) = 2 artanh(z) for z = (m - 1) / (m + 1), and artanh(z) / z is nearly linear in z squared.
        z = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
        ratio = _interpolated(builder, builder.fmul(z, z), _log_ratio, (0, 1 / 9), degree=4 if bits == 32 else 9)
        return _add_product(builder, builder.sitofp(exponent, x.type), z, ratio)

    return lanes(lanes), build


def _log_ratio(square: np.ndarray) -> np.ndarray:
    return 2 * np.arctanh(np.sqrt(square)) / np.sqrt(square) / np.log(2)


def _interpolated(builder: Any, x: Any, function: Callable[..., Any], domain: tuple[float, float], degree: int) -> Any:
    """The polynomial that meets `function` at Chebyshev's points, by Horner's rule."""
    highest, *others = Chebyshev.interpolate(function, degree, domain).convert(kind=Polynomial).coef[::-1].tolist()
    value = _constant(x.type, highest)
    for coefficient in others:
        value = _add_product(builder, _constant(x.type, coefficient), value, x)
    return value


def _add_product(builder: Any, start: Any, first: Any, second: Any) -> Any:
    return builder.fadd(start, builder.fmul(first, second, flags=["contract"]), flags=["contract"])


def _constant(vector: Any, value: float) -> Any:
    return ir.Constant(vector, [value] * vector.count)


def _shuffled(builder: Any, vector: Any, order: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order)))


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    first = cgutils.get_item_pointer(context, builder, kind, view, [row, column])
    return builder.bitcast(first, context.get_value_type(Lanes(kind.dtype)).as_pointer())


def _define(operation: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Make `operation` work lane by lane."""

    def typer(first: Any, second: Any) -> Lanes | None:
        return first if isinstance(first, Lanes) and first == second else None

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, Lanes, Lanes)(lambda context, builder, signature, values: instruction(builder, *values))


def larger(first: Any, second: Any) -> Any:
    return np.maximum(first, second)


def smaller(first: Any, second: Any) -> Any:
    return np.minimum(first, second)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
