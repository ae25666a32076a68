"""Several numbers as one value of a compiled loop, for loops that LLVM will not vectorise by itself.

A vector has a number in each of its lanes, and LLVM maps it onto AVX-512, AVX2, SSE or NEON registers.
`+ - * / & |`, `< <= !=`, `min` and `max` work lane by lane, a plain number standing for a copy in each lane,
and `vector[k]` reads one lane. `access` makes vectors. Importing this module imports numba.

Below, a `kind` is a numba type, and a `lower` function writes an operation's LLVM code with `builder`.
An intrinsic is called without its first argument: it is given the kinds of the others, and returns its
signature and its `lower`.
"""

import ctypes
import itertools
import math
import operator
from collections.abc import Callable, Sequence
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
"""In bytes."""
_INT32 = ir.IntType(32)
_intrinsic: Callable[[Operation], Operation] = extending.intrinsic


def helper(function: Function, *, inline: bool = True) -> Function:
    """Compile a function that only compiled loops call."""
    compile_helper = numba.njit(
        error_model="numpy", forceinline=inline, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast(Function, compile_helper(function))


def aligned(shape: tuple[int, ...], dtype: type[np.generic] = np.float32) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two. Call it from Python."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # quicker than `memory.ctypes`
    return np.ndarray(shape, dtype, memory, -address % CACHE_LINE)


class VectorType(types.Type):  # type: ignore[misc]
    """numba's type for a vector of `lanes` numbers, each of the numba type `dtype`."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


def _vector_model(manager: Any, kind: VectorType) -> Any:
    """Tell numba to hold a vector as one of LLVM's."""
    element = manager.lookup(kind.dtype).get_value_type()
    return extending.models.PrimitiveModel(manager, kind, ir.VectorType(element, kind.lanes))


extending.register_model(VectorType)(_vector_model)


def _lane_numbers(numbers: Sequence[int]) -> Any:
    """The mask for `shuffle_vector`, which picks these lanes from two vectors laid end to end."""
    return ir.VectorType(_INT32, len(numbers))(list(numbers))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector_kind: VectorType) -> Any:
    """A vector as it is, or a number copied to each lane."""
    if isinstance(kind, VectorType):
        return value
    blank = context.get_value_type(vector_kind)(None)
    number = context.cast(builder, value, kind, vector_kind.dtype)
    in_first_lane = builder.insert_element(blank, number, _INT32(0))
    return builder.shuffle_vector(in_first_lane, blank, _lane_numbers([0] * vector_kind.lanes))


def _last_vector_kind(kinds: Sequence[Any]) -> Any:
    """The kind that plain numbers are spread to, or None. The last is taken since `where`'s first is bool."""
    return next((kind for kind in reversed(kinds) if isinstance(kind, VectorType)), None)


def _define(function: Operation, arity: int, emit: Operation, dtype: Any = None) -> Operation:
    """Teach numba that `function` on vectors is `emit(builder, *vectors)`, and return `function`.

    The result holds `dtype`, or by default what the operands hold.
    """

    def result_kind(*kinds: Any) -> Any:
        kind = _last_vector_kind(kinds)
        if kind is None or dtype is None:
            return kind
        return VectorType(dtype, kind.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector_kind = _last_vector_kind(signature.args)
        operands = [
            _as_vector(context, builder, value, kind, vector_kind)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    # numba reads a typer's signature, which must name each argument.
    typers = {
        1: lambda a: result_kind(a),
        2: lambda a, b: result_kind(a, b),
        3: lambda a, b, c: result_kind(a, b, c),
    }
    extending.type_callable(function)(lambda context: typers[arity])
    for kinds in itertools.product((VectorType, types.Number), repeat=arity):
        if VectorType in kinds:
            extending.lower_builtin(function, *kinds)(lower)
    return function


def _operation(arity: int, dtype: Any = None) -> Callable[[Operation], Operation]:
    """`_define` for a function of our own, which compiled loops call without its `builder`."""
    return lambda emit: _define(emit, arity, emit, dtype)


def _is_integer(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _arithmetic(on_integers: str, on_floats: str) -> Operation:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if _is_integer(a):
            return getattr(builder, on_integers)(a, b)
        return getattr(builder, on_floats)(a, b, flags=["contract"])  # may fuse a multiply and an add

    return emit


def _comparison(sign: str) -> Operation:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if _is_integer(a):
            return builder.icmp_signed(sign, a, b)
        return builder.fcmp_ordered(sign, a, b)

    return emit


def _extreme(sign: str) -> Operation:
    compare = _comparison(sign)
    return lambda builder, a, b: builder.select(compare(builder, a, b), a, b)


_define(operator.add, 2, _arithmetic("add", "fadd"))
_define(operator.iadd, 2, _arithmetic("add", "fadd"))
_define(operator.sub, 2, _arithmetic("sub", "fsub"))
_define(operator.mul, 2, _arithmetic("mul", "fmul"))
_define(operator.truediv, 2, _arithmetic("sdiv", "fdiv"))
_define(operator.and_, 2, ir.IRBuilder.and_)
_define(operator.or_, 2, ir.IRBuilder.or_)
_define(min, 2, _extreme("<"))
_define(max, 2, _extreme(">"))
_define(operator.lt, 2, _comparison("<"), types.boolean)
_define(operator.le, 2, _comparison("<="), types.boolean)
_define(operator.ne, 2, _comparison("!="), types.boolean)


def _lane_kind(vector: Any, lane: Any) -> Any:
    return vector.dtype if isinstance(vector, VectorType) else None


def _lower_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


extending.type_callable(operator.getitem)(lambda context: _lane_kind)
extending.lower_builtin(operator.getitem, VectorType, types.Integer)(_lower_lane)


def _call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    """Call LLVM's own function of this name, such as `llvm.sqrt.v16f32`."""
    llvm_type = vectors[0].type
    signature = ir.FunctionType(llvm_type, [llvm_type] * len(vectors))
    full_name = f"llvm.{name}.v{llvm_type.count}{llvm_type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), vectors)


@_operation(3)
def where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes where `condition` holds, and `b` in the others."""
    return builder.select(condition, a, b)


@_operation(1)
def sqrt(builder: Any, a: Any) -> Any:
    """The square root of each lane."""
    return _call_llvm(builder, "sqrt", a)


@_operation(3)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one step where the CPU has one."""
    return _call_llvm(builder, "fmuladd", a, b, c)


@_operation(2)
def pair_sums(builder: Any, a: Any, b: Any) -> Any:
    """a[0] + a[1], a[2] + a[3], and so on; then the same of b. For floats."""
    lanes = a.type.count
    evens = builder.shuffle_vector(a, b, _lane_numbers(range(0, 2 * lanes, 2)))
    odds = builder.shuffle_vector(a, b, _lane_numbers(range(1, 2 * lanes, 2)))
    return builder.fadd(evens, odds)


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
    """The float64 that has the bits of an int64."""
    return builder.bitcast(a, ir.VectorType(ir.DoubleType(), a.type.count))


@_intrinsic
def true_lanes(typing: Any, condition: Any) -> Any:
    """An integer whose bit k is set where `condition` holds in lane k."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.lanes)), ir.IntType(64))

    return types.int64(condition), lower


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """The address of `array[index]`, for a contiguous array or a pointer."""
    if isinstance(kind, types.CPointer):
        return builder.gep(array, [index])
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@_intrinsic
def pointer(typing: Any, array: Any, index: Any) -> Any:
    """A contiguous array from `index` on, flat and unchecked. It compiles far sooner than a slice does.

    It can be indexed, and stands for an array anywhere in this module. The caller keeps the array alive.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _address(context, builder, array, *values)

    return types.CPointer(array.dtype)(array, types.intp), lower


@_intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the second-level cache. Harmless past the array's end."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        for_reading, second_level, data_cache = _INT32(0), _INT32(2), _INT32(1)
        operands = [address, for_reading, second_level, data_cache]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type), operands)

    return types.none(array, types.intp), lower


class Access(NamedTuple):
    """Moves numbers between contiguous arrays and vectors. An index counts numbers, and is not checked."""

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

    def vector_address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
        llvm_type = context.get_value_type(VectorType(kind.dtype, lanes))
        return builder.bitcast(_address(context, builder, kind, array, index), llvm_type.as_pointer())

    def load(typing: Any, array: Any, index: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(vector_address(context, builder, array, *values), align=1)

        return VectorType(array.dtype, lanes)(array, types.intp), lower

    def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            numbers, start, stored = values
            vector = _as_vector(context, builder, stored, value, VectorType(array.dtype, lanes))
            builder.store(vector, vector_address(context, builder, array, numbers, start), align=1)

        return types.none(array, types.intp, value), lower

    def spread(typing: Any, number: Any) -> Any:
        kind = VectorType(types.unliteral(number), lanes)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _as_vector(context, builder, values[0], number, kind)

        return kind(number), lower

    def rows_of(typing: Any, array: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return vector_address(context, builder, array, values[0], _INT32(0))

        return types.CPointer(VectorType(array.dtype, lanes))(array), lower

    def transposed(typing: Any, array: Any, first: Any, hop: Any) -> Any:
        block = types.UniTuple(VectorType(array.dtype, lanes), lanes)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            numbers, start, step = values
            rows = []
            for lane in range(lanes):
                index = builder.add(start, builder.mul(step, step.type(lane)))
                rows.append(builder.load(vector_address(context, builder, array, numbers, index), align=1))
            return context.make_tuple(builder, block, _transpose(builder, rows))

        return block(array, types.intp, types.intp), lower

    functions: list[Operation] = [load, store, spread, rows_of, transposed]
    return Access(*map(_intrinsic, functions))


def _transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose n vectors of n lanes, by log2(n) rounds that interleave each row with the one n / 2 below."""
    lanes = len(rows)
    half = lanes // 2
    interleaved = [number for lane in range(lanes) for number in (lane, lanes + lane)]
    front, back = _lane_numbers(interleaved[:lanes]), _lane_numbers(interleaved[lanes:])
    for _ in range(half.bit_length()):
        shuffled = []
        for upper, lower in zip(rows[:half], rows[half:], strict=True):
            shuffled.append(builder.shuffle_vector(upper, lower, front))
            shuffled.append(builder.shuffle_vector(upper, lower, back))
        rows = shuffled
    return rows
