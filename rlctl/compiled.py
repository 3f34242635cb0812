"""What compiled kernels share: the decorator, bit counts, and random numbers with explicit state."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

SPLITMIX = STEP, FIRST_MIX, SECOND_MIX = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk. Bounds are unchecked.

    numba dates a cached kernel by its own file alone. Its date here includes those of the kernels that its file has
    imported by name, so that it is compiled again when one of them changes.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options: Any = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}  # The last saves compiling.
    compiled: Any = numba.njit(**options)(function)
    imported = [
        other._cache._cache_file._source_stamp
        for other in function.__globals__.values()
        if isinstance(other, type(compiled)) and other.__module__ != function.__module__
    ]
    index = compiled._cache._cache_file
    index._source_stamp = (index._source_stamp, *dict.fromkeys(imported))
    # Else a kernel is compiled anew for each constant and each width of integer that another kernel passes to it.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda arguments, named: resolve([_widened(kind) for kind in arguments], named)
    return cast(Function, compiled)


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind != numba.uint64 else kind


@numba.extending.intrinsic
def _population(context: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def count_bits(bits: int) -> int:
    return int(_population(bits))  # type: ignore[call-arg]


@kernel
def lowest(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return count_bits(~bits & (bits - 1))


@kernel
def uniform(states: NDArray[np.uint64], i: int) -> float:
    """The next number in [0, 1) from stream `i` (SplitMix64). Any value is a good seed."""
    states[i] += np.uint64(STEP)
    z = states[i]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(FIRST_MIX)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(SECOND_MIX)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def below(states: NDArray[np.uint64], i: int, limit: int) -> int:
    return int(uniform(states, i) * limit)


@kernel
def any_legal(states: NDArray[np.uint64], i: int, legal: NDArray[np.bool_]) -> int:
    """A uniform draw among the true entries of `legal`."""
    skip = below(states, i, int(legal.sum()))
    for choice in range(len(legal)):
        if legal[choice]:
            if skip == 0:
                return choice
            skip -= 1
    return 0
