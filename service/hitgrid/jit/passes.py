"""Parallel passes: kernels that work on a range of rows, a chunk at a time, on the `team`.

A pass is written for one `Chunk`, and is called with the number of rows in its place, from Python
or from a kernel. Chunks depend on that number alone, so the results are the same on any team.
"""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hitgrid.arrays import Array, Doubles, Integers
from hitgrid.jit.decorators import cached_as, inline, routine, unsigned
from hitgrid.jit.memory import move_rows, scratch
from hitgrid.jit.primitives import call_address, raise_if_failed, try_call
from hitgrid.jit.team import run_chunks

MOST_CHUNKS = 256
_new_counts, _new_sizes = scratch(np.int64, MOST_CHUNKS), scratch(np.float64, MOST_CHUNKS)


class Chunk(NamedTuple):
    """One thread's part of a pass."""

    number: int
    start: int
    stop: int


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Body = Callable[Concatenate[Chunk, Arguments], Result]
Pass = Callable[Concatenate[int, Arguments], Result]


def parallel(
    grain: int, *, inner: bool = False
) -> Callable[[Body[Arguments, int]], Pass[Arguments, int]]:
    """A pass that returns the sum of its chunks' results.

    `grain` is the rows that take some ten microseconds. Each chunk starts at a multiple of it.
    An `inner` pass is for compiled callers only.
    """
    return lambda body: _pass_of(body, grain, _new_counts, _add_up, inner)


def parallel_max(grain: int) -> Callable[[Body[Arguments, float]], Pass[Arguments, float]]:
    """A pass that returns the largest of its chunks' results, and at least zero."""
    return lambda body: _pass_of(body, grain, _new_sizes, _largest, False)


def parallel_listing(
    grain: int, *, inner: bool = False
) -> Callable[[Body[Arguments, int]], Pass[Arguments, int]]:
    """A pass that fills the start of its last argument, and returns how much of it.

    That array has the same room for each row. A chunk lists what it finds from the start of its
    own room, and returns the count. The lists are then moved together, in order.
    """
    return lambda body: _pass_of(body, grain, _new_counts, _close_gaps, inner)


@inline
def _chunk_size(rows: int, grain: int) -> int:
    return grain * (max(rows - 1, 0) // (grain * MOST_CHUNKS) + 1)


@inline
def chunk_count(rows: int, grain: int) -> int:
    """For kernels that keep something for each chunk."""
    size = _chunk_size(rows, grain)
    return (rows + size - 1) // size


@inline
def _add_up(results: Integers, _rows: int, _size: int, _last: object) -> int:
    total = 0
    for result in results:
        total += result
    return total


@inline
def _largest(results: Doubles, _rows: int, _size: int, _last: object) -> float:
    largest = 0.0
    for result in results:
        largest = max(largest, result)
    return largest


@routine
def _close_gaps(counts: Integers, rows: int, size: int, listed: Array) -> int:
    total = 0
    for number, count in enumerate(counts):
        move_rows(listed, number * size * (len(listed) // rows), listed, total, count)
        total += count
    return total


def _pass_of(
    body: Any, grain: int, new_results: Callable[[], Array], combine: Any, inner: bool
) -> Any:
    compiled_body = routine(body)

    def run_chunk(job: Any, number: int) -> int:
        rows, size, results, arguments = job
        chunk = Chunk(number, number * size, min((number + 1) * size, rows))
        results[unsigned(number)] = compiled_body(chunk, *arguments)
        return 0

    def run(rows: int, arguments: Any) -> Any:
        size, results = _chunk_size(rows, grain), new_results()[: chunk_count(rows, grain)]
        for_each((rows, size, results, arguments), len(results))
        return combine(results, rows, size, arguments[-1])

    # Cached code is linked by name, which must therefore tell the passes apart.
    for function in run_chunk, run:
        function.__qualname__ = f"{body.__module__}.{body.__name__}.{function.__name__}"
    for_each = _for_each(routine(run_chunk))
    # With `*arguments`, Numba would work out their types in Python, at every call.
    names = ", ".join(list(inspect.signature(body).parameters)[1:])
    scope = {"__name__": body.__module__, "run": inline(run)}
    exec(f"def {body.__name__}(rows_, {names}): return run(rows_, ({names},))", scope)  # noqa: S102
    return routine(scope[body.__name__]) if inner else cached_as(body, scope[body.__name__])


@inline
def _run_all(run: int, job: int, chunks: int) -> int:
    return (
        call_address(run, job, 0) if chunks == 1 else run_chunks(run, job, chunks) if chunks else 0
    )


def _for_each(run_chunk: Any) -> Callable[[Any, int], object]:
    """A function that has the team call `run_chunk` with a job and each number below a count."""
    if numba.config.DISABLE_JIT:
        return lambda job, chunks: any(run_chunk(job, number) for number in range(chunks))
    words = [numba.int64] * 3

    def by_address(context: Any, module: Any, job_type: Any) -> Any:
        """The team knows no types, so this takes the job's address."""
        convention = context.call_conv
        kind = convention.get_function_type(numba.int64, words[:2])
        function = ir.Function(module, kind, module.get_unique_name("run_chunk"))
        function.linkage = "internal"
        builder = ir.IRBuilder(function.append_basic_block())
        address, number = convention.decode_arguments(builder, words[:2], function)
        job = builder.load(builder.inttoptr(address, context.get_value_type(job_type).as_pointer()))
        status, result = try_call(context, builder, run_chunk, [job_type, words[0]], [job, number])
        raise_if_failed(context, builder, status)
        convention.return_value(builder, result)
        return function

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = by_address(context, builder.module, signature.args[0])
        job = cgutils.alloca_once_value(builder, args[0])
        values = [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (run, job)]
        status, _ = try_call(context, builder, _run_all, words, [*values, args[1]])
        raise_if_failed(context, builder, status)
        return context.get_dummy_value()

    declared = intrinsic(lambda _, job, _chunks: (numba.void(job, numba.int64), build))
    return cast("Callable[[Any, int], None]", declared)
