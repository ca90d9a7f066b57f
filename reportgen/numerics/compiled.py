"""The one way that loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, free of the GIL, and keep the machine code between runs."""
    try:
        return cast(Function, njit(nogil=True, error_model="numpy", cache=True)(function))
    except RuntimeError:
        # numba found no writable folder: neither the install, the user's cache nor NUMBA_CACHE_DIR.
        return cast(Function, njit(nogil=True, error_model="numpy")(function))
