"""The one way that loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from numba import njit


def compiled[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    """Compile on first use, free of the GIL, and keep the machine code between runs."""
    jit = partial(njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:
        # numba found no writable folder: neither the install, the user's cache nor NUMBA_CACHE_DIR.
        return cast(Function, jit()(function))


def vectorised[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled, and free to add up in any order, as BLAS is. Not for loops in which the last bit can turn a choice."""
    return compiled(function, fastmath={"reassoc", "contract"})
