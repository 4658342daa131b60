"""Maps a function over items, in order, on this machine's cores or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from joblib.externals.loky import ProcessPoolExecutor, cpu_count
from tqdm import tqdm

from skyfuse.cluster import on_cluster
from skyfuse.machine import ONE_THREAD, keep_memory

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_all(
    title: str,
    function: Callable[[Item], Result],
    items: Collection[Item],
    scheduler: str | None = None,
) -> list[Result]:
    """A cluster's workers need absolute paths on a shared file system."""
    if scheduler and items:
        with on_cluster(function, scheduler) as pool:
            futures = [pool.submit(item) for item in items]
            return [future.result() for future in tqdm(futures, title, disable=None)]
    return list(each_result(title, function, items))


def each_result(
    title: str, function: Callable[[Item], Result], items: Collection[Item]
) -> Iterator[Result]:
    """For results that are too large to hold all at once."""
    if not items:
        return
    # The pool replaces a worker whose memory has grown, between two jobs, and nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # Unlike the standard pool, this one takes the same functions as Dask, closures included.
    workers = min(cpu_count(), len(items))
    executor = ProcessPoolExecutor(workers, initializer=keep_memory, env=ONE_THREAD)
    try:
        # Its own `map` cancels jobs when one fails, and the pool then never shuts down.
        futures = deque(executor.submit(function, item) for item in items)
        for _ in tqdm(items, title, disable=None):
            yield futures.popleft().result()
    finally:
        executor.shutdown(kill_workers=True)
