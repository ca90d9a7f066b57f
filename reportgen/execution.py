"""Where independent pieces of work run, and how their progress is told."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from reportgen import aside

Progress = Callable[[str, int, int], None]  # stage, pieces done, pieces in all

_thread = threading.local()


def _silent(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def spare_threads() -> int:
    """The threads that the caller may start. It is 1 inside parallel work, so that levels never multiply."""
    from joblib import cpu_count

    return getattr(_thread, "budget", None) or int(cpu_count())


@contextmanager
def _budget(threads: int | None) -> Iterator[None]:
    before = getattr(_thread, "budget", None)
    _thread.budget = threads or before
    try:
        yield
    finally:
        _thread.budget = before


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # More threads would add up sums in another order, and compete with our own workers.
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded before it can be limited
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def _in_thread[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    with _budget(1):
        return function(item)


def _in_process[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    from threadpoolctl import threadpool_limits

    # Never restored: the worker's other threads may be in the middle of a piece.
    threadpool_limits(1)
    return _in_thread(function, item)


@dataclass(frozen=True)
class Execution:
    """Results never depend on any of these."""

    jobs: int | None = None  # every core by default
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: Progress = _silent

    @contextmanager
    def limits(self) -> Iterator[None]:
        """Hold the numerical libraries to `jobs` cores."""
        with _one_blas_thread(), _budget(self.jobs):
            yield

    def map[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        stage: str,
        prefer: Literal["threads", "processes", "sharing"] = "threads",
    ) -> Iterator[Result]:
        """Yield `function(item)` for each item, in order. `sharing` is threads, and any second process."""
        self.progress(stage, 0, len(items))
        results = self._on_cluster(function, items) if self.scheduler else self._here(function, items, prefer)
        for done, result in enumerate(results, 1):
            self.progress(stage, done, len(items))
            yield result

    def _here[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], prefer: str
    ) -> Any:
        from joblib import Parallel, delayed

        jobs = self.jobs or spare_threads()
        if prefer == "sharing" and aside.is_open():
            calls = aside.shared(partial(_in_thread, function), items)
            return Parallel(max(1, jobs - 1), prefer="threads", return_as="generator")(
                delayed(call)() for call in calls
            )
        run = _in_process if prefer == "processes" and jobs > 1 else _in_thread
        return Parallel(
            jobs, prefer="processes" if prefer == "processes" else "threads", return_as="generator"
        )(delayed(run)(function, item) for item in items)

    def _on_cluster[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        from reportgen.cluster import map_on_cluster

        return map_on_cluster(str(self.scheduler), _in_process, function, items)
