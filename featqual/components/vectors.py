"""Several numbers as one value of a compiled loop, for loops that LLVM will not vectorise by itself.

A vector has a number in each of its lanes, and LLVM maps it onto AVX-512, AVX2, SSE or NEON registers.
`+ - * / & |`, `< <= !=`, `min` and `max` work lane by lane, a plain number standing for a copy in each lane,
and `vector[k]` reads one lane. `access` makes vectors. Importing this module imports numba.
"""

import ctypes
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from featqual.components.arrays import Array
from featqual.components.compiler import Function

Vector = Any
Operation = Callable[..., Any]
CACHE_LINE = 64
_INDEX = ir.IntType(32)
_intrinsic: Callable[[Operation], Operation] = extending.intrinsic


def helper(function: Function, *, inline: bool = True) -> Function:
    """Compile a function that only compiled loops call. It cannot allocate, or return an array."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": inline}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def aligned(shape: tuple[int, ...], dtype: type[np.generic] = np.float32) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two. Call it from Python."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # quicker than `memory.ctypes`
    return np.ndarray(shape, dtype, memory, -address % CACHE_LINE)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


extending.register_model(VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(
        manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes)
    )
)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: VectorType) -> Any:
    if isinstance(kind, VectorType):
        return value
    blank = context.get_value_type(wanted)(None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, wanted.dtype), _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, wanted.lanes)(None))


def _lanewise(name: Operation, arity: int, emit: Operation, dtype: Any = None) -> Operation:
    """Teach numba that `name` on vectors is `emit(builder, *vectors)`, of `dtype` or of their own type."""

    def common(kinds: Any) -> Any:
        return next((kind for kind in reversed(kinds) if isinstance(kind, VectorType)), None)

    def result(*kinds: Any) -> Any:
        kind = common(kinds)
        return VectorType(dtype, kind.lanes) if dtype and kind else kind

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, common(signature.args)) for pair in pairs))

    # numba reads a typer's signature, which must name each argument.
    typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
    extending.type_callable(name)(lambda context: typers[arity - 1])
    for kinds in itertools.product((VectorType, types.Number), repeat=arity):
        if VectorType in kinds:
            extending.lower_builtin(name, *kinds)(lower)
    return name


def _operation(arity: int, dtype: Any = None) -> Callable[[Operation], Operation]:
    return lambda emit: _lanewise(emit, arity, emit, dtype)


def _is_integer(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _arithmetic(on_integers: str, on_floats: str) -> Operation:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if _is_integer(a):
            return getattr(builder, on_integers)(a, b)
        return getattr(builder, on_floats)(a, b, flags=["contract"])

    return emit


def _comparison(sign: str) -> Operation:
    return lambda builder, a, b: (builder.icmp_signed if _is_integer(a) else builder.fcmp_ordered)(sign, a, b)


def _extreme(sign: str) -> Operation:
    return lambda builder, a, b: builder.select(_comparison(sign)(builder, a, b), a, b)


for _name, _emit in {
    operator.add: _arithmetic("add", "fadd"),
    operator.iadd: _arithmetic("add", "fadd"),
    operator.sub: _arithmetic("sub", "fsub"),
    operator.mul: _arithmetic("mul", "fmul"),
    operator.truediv: _arithmetic("sdiv", "fdiv"),
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    min: _extreme("<"),
    max: _extreme(">"),
}.items():
    _lanewise(cast(Operation, _name), 2, _emit)
for _test, _sign in {operator.lt: "<", operator.le: "<=", operator.ne: "!="}.items():
    _lanewise(_test, 2, _comparison(_sign), types.boolean)

extending.type_callable(operator.getitem)(
    lambda _: lambda vector, lane: vector.dtype if isinstance(vector, VectorType) else None
)
extending.lower_builtin(operator.getitem, VectorType, types.Integer)(
    lambda context, builder, signature, values: builder.extract_element(*values)
)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), vectors)


@_operation(3)
def where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(condition, a, b)


@_operation(1)
def sqrt(builder: Any, a: Any) -> Any:
    return _call(builder, "sqrt", a)


@_operation(3)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one step where the CPU has one."""
    return _call(builder, "fmuladd", a, b, c)


@_operation(2)
def pair_sums(builder: Any, a: Any, b: Any) -> Any:
    """a[0] + a[1], a[2] + a[3], and so on; then the same of b. For floats."""
    lanes = a.type.count
    masks = (ir.VectorType(_INDEX, lanes)([*range(first, 2 * lanes, 2)]) for first in (0, 1))
    return builder.fadd(*(builder.shuffle_vector(a, b, mask) for mask in masks))


@_operation(1, types.float64)
def widen(builder: Any, a: Any) -> Any:
    """float32 as float64."""
    return builder.fpext(a, ir.VectorType(ir.DoubleType(), a.type.count))


@_operation(1, types.int64)
def to_bits(builder: Any, a: Any) -> Any:
    """The bits of float64, as int64."""
    return builder.bitcast(a, ir.VectorType(ir.IntType(64), a.type.count))


@_operation(1, types.float64)
def from_bits(builder: Any, a: Any) -> Any:
    return builder.bitcast(a, ir.VectorType(ir.DoubleType(), a.type.count))


@_intrinsic
def true_lanes(typing: Any, condition: Any) -> Any:
    """An integer with one bit for each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.lanes)), ir.IntType(64))

    return types.int64(condition), lower


def _element(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = (
        array if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, array).data
    )
    return builder.gep(first, [index])


@_intrinsic
def pointer(typing: Any, array: Any, index: Any) -> Any:
    """A contiguous array from `index` on, flat and unchecked. It compiles far sooner than a slice does.

    It can be indexed, and stands for an array anywhere in this module. The caller keeps the array alive.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _element(context, builder, array, *values)

    return types.CPointer(array.dtype)(array, types.intp), lower


@_intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the second-level cache. Harmless past the array's end."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.bitcast(_element(context, builder, array, *values), cgutils.voidptr_t)
        operands = [place, *map(_INDEX, (0, 2, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), operands)

    return types.none(array, types.intp), lower


class Access(NamedTuple):
    """Between contiguous arrays and vectors. An index counts numbers, and is not checked."""

    load: Operation
    """`load(array, index)`: the numbers from `index` on."""
    store: Operation
    """`store(array, index, vector)`."""
    spread: Operation
    """`spread(number)`: a copy in each lane."""
    rows_of: Operation
    """`rows_of(array)[i]` is the i-th vector of an `aligned` array, which the caller keeps alive."""
    transposed: Operation
    """`transposed(array, first, hop)[i][lane]` is `array[first + i + lane * hop]`, for i below `lanes`."""


def access(lanes: int) -> Access:
    """The functions that make and store vectors of this many lanes, a power of two."""

    def address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
        vector = context.get_value_type(VectorType(kind.dtype, lanes))
        return builder.bitcast(_element(context, builder, kind, array, index), vector.as_pointer())

    def load(typing: Any, array: Any, index: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(address(context, builder, array, *values), align=1)

        return VectorType(array.dtype, lanes)(array, types.intp), lower

    def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            vector = _as_vector(context, builder, values[2], value, VectorType(array.dtype, lanes))
            builder.store(vector, address(context, builder, array, *values[:2]), align=1)

        return types.none(array, types.intp, value), lower

    def spread(typing: Any, number: Any) -> Any:
        kind = VectorType(types.unliteral(number), lanes)
        return kind(number), lambda context, builder, _, values: _as_vector(
            context, builder, values[0], number, kind
        )

    def rows_of(typing: Any, array: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return address(context, builder, array, values[0], _INDEX(0))

        return types.CPointer(VectorType(array.dtype, lanes))(array), lower

    def transposed(typing: Any, array: Any, first: Any, hop: Any) -> Any:
        block, half = types.UniTuple(VectorType(array.dtype, lanes), lanes), lanes // 2
        order = [lane // 2 + lane % 2 * lanes for lane in range(lanes)]
        zips = [ir.VectorType(_INDEX, lanes)([start + each for each in order]) for start in (0, half)]

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            numbers, start, step = values
            indices = [builder.add(start, builder.mul(step, step.type(lane))) for lane in range(lanes)]
            rows = [builder.load(address(context, builder, array, numbers, at), align=1) for at in indices]
            for _ in range(half.bit_length()):  # each perfect shuffle moves a bit from row to lane index
                rows = [builder.shuffle_vector(*rows[i::half], mask) for i in range(half) for mask in zips]
            return context.make_tuple(builder, block, rows)

        return block(array, types.intp, types.intp), lower

    functions: list[Operation] = [load, store, spread, rows_of, transposed]
    return Access(*map(_intrinsic, functions))
