"""Pools that run one function on many items: in threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from skyfuse.vocabulary import SkyfuseError

CONNECT_TIMEOUT_S = 10.0
WORKER_TIMEOUT_S = 60.0


class Pool(NamedTuple):
    submit: Callable[[Any], Future]
    workers: int


@contextmanager
def in_threads(function: Callable[[Any], Any], threads: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(threads)
    try:
        yield Pool(lambda item: executor.submit(function, item), threads)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def on_cluster(function: Callable[[Any], Any], scheduler: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SkyfuseError("a scheduler needs Dask: pip install 'skyfuse[cluster]'") from error
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SkyfuseError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, WORKER_TIMEOUT_S)
        except TimeoutError as error:
            raise SkyfuseError(f"the Dask scheduler at {scheduler} has no workers") from error
        # The function may hold a model: as a task's result it travels once to each worker.
        shared = client.submit(lambda: function, pure=False)
        executor = client.get_executor(pure=False)

        def submit(item: Any) -> Future:
            # In a closure, or Dask would take an item such as a tuple for a part of its graph.
            return executor.submit(lambda function: function(item), shared)

        try:
            yield Pool(submit, sum(client.nthreads().values()) or 1)
        except (KilledWorker, CancelledError) as error:
            raise SkyfuseError(f"the Dask cluster at {scheduler} failed: {error}") from error
