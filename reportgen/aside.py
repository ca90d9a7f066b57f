"""A second process, which makes the documents, and takes a share of a small trial's folds.

Threads cannot import at once, nor run a small fit's many short steps at once. So the command starts this process first,
and it imports while the first one reads and fits. Without it, the same calls run in the caller, with the same results.
"""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

_pool: ProcessPoolExecutor | None = None


@contextmanager
def second_process(set_up: Callable[[], None]) -> Iterator[None]:
    """It is spawned, which imports the main script again. So only the command opens one, and never a user's script."""
    global _pool
    try:
        with suppress(OSError, NotImplementedError):  # Some containers have no semaphores.
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin, (set_up,))
            pool.submit(load, "reportgen.contracts.results")
            _pool = pool
        yield
    finally:
        _stop()


def aside[**Arguments, Result](
    function: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Result:
    """Call `function` in the second process, if there is one. It, its arguments and its result must pickle."""
    if _pool is None:
        return function(*arguments, **options)
    try:
        return _pool.submit(function, *arguments, **options).result()
    except KeyboardInterrupt:
        _stop()  # before the caller clears away what it is writing
        raise


def ahead(function: Callable[..., object], *arguments: object) -> None:
    """Get the second process ready for a later call, which will meet any fault again, and report it."""
    if _pool is not None:
        _pool.submit(function, *arguments)


def is_open() -> bool:
    return _pool is not None


def shared[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Callable[[], Result]]:
    """A call for each item, to be made from the first on. The second process works from the last, until they meet."""
    assert _pool is not None
    pickled = pickle.dumps(function)  # once, and before the caller's threads fill its caches
    offers = [_pool.submit(_call_pickled, pickled, item) for item in reversed(items)][::-1]

    def take(index: int) -> Any:
        return function(items[index]) if offers[index].cancel() else offers[index].result()

    return [partial(take, index) for index in range(len(items))]


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _call_pickled(function: bytes, item: object) -> Any:
    return _unpickled(function)(item)


def load(*modules: str) -> None:
    for module in modules:
        import_module(module)


def _begin(set_up: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The first process answers Ctrl-C for both.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    set_up()


def _end_with_parent() -> None:
    """A pool's worker would otherwise wait for ever, once its parent was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _stop() -> None:
    global _pool
    pool, _pool = _pool, None
    if pool is not None:
        pool.kill_workers()
