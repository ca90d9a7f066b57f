"""Independent pieces of work on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from reportgen.errors import StudyError

CONNECT_SECONDS = 10
WORKER_SECONDS = 300  # A cluster that scales from nothing needs time to start one.


def map_on_cluster[Item, Result](
    address: str,
    apply: Callable[[Callable[[Item], Result], Item], Result],
    function: Callable[[Item], Result],
    items: Sequence[Item],
) -> Iterator[Result]:
    """Yield `apply(function, item)` for each item, in order. Dask repeats the work of a worker that dies."""
    try:
        from dask import delayed
        from distributed import Client, KilledWorker
    except ImportError:
        raise StudyError("--scheduler needs Dask: install reportgen with its `dask` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(f"No Dask scheduler answers at {address}: {error}") from None
    # The data travel once, as a task of the graph. Scattered data would die with their worker.
    shared = delayed(function, traverse=False)
    tasks = [delayed(apply)(shared, delayed(item, traverse=False)) for item in items]
    try:
        with client:
            _require_workers(client, address)
            for future in client.compute(tasks):
                yield future.result()
    except KilledWorker:
        raise StudyError(
            f"Several workers of {address} died on the same piece of work. They may need more memory."
        ) from None
    except (CancelledError, OSError) as error:
        raise StudyError(f"The work on the Dask cluster at {address} was lost: {error}") from None


def _require_workers(client: Any, address: str) -> None:
    """Another release on a worker would give other numbers, without a word."""
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise StudyError(f"The Dask scheduler at {address} had no worker in {WORKER_SECONDS} s.") from None
    ours = version("reportgen")
    for worker, theirs in client.run(version, "reportgen", on_error="return").items():
        if isinstance(theirs, PackageNotFoundError) or (isinstance(theirs, str) and theirs != ours):
            raise StudyError(f"The Dask worker {worker} does not have reportgen {ours}. Install it there.")
