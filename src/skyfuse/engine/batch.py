"""Runs a model over many events at once, so that no event's failure touches another."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from skyfuse.cluster import Pool, in_threads, on_cluster
from skyfuse.engine.masks import Polygons
from skyfuse.engine.results import Prediction, Progress
from skyfuse.read.decoding import limit_threads
from skyfuse.vocabulary import Sensor, SkyfuseError

if TYPE_CHECKING:
    from skyfuse.engine.model import Model

AHEAD_PER_WORKER = 16
"""Enough that one long recording does not leave the other workers idle, few enough to hold."""
GRACE_S = 1.0


@dataclass(frozen=True)
class Event:
    """One recording, or several that start at the same moment."""

    inputs: list[str]
    """As the user named them."""
    paths: list[Path]
    """Absolute, since a cluster's workers run in other folders."""
    error: str | None = None
    """Why it cannot be judged, if that is known beforehand."""
    masks: Sequence[Polygons] = ()
    """For each path, if there are any."""


@dataclass(frozen=True)
class Outcome:
    """A prediction, an error, or both if exporting the prediction failed."""

    event: Event
    prediction: Prediction | None = None
    error: str | None = None
    exported: Sequence[object] = ()
    """What `Job.export` yielded before it ended or failed."""


@dataclass(frozen=True)
class Job:
    """What is done to each event, here or on a cluster's worker."""

    model: "Model"
    sensor: Sensor | None = None
    min_confidence: float | None = None
    decoder_threads: int = 1
    export: Callable[[Prediction, list[Path], Progress], Iterable[object]] | None = None
    rate: float | None = None

    def __call__(self, event: Event, progress: Progress = lambda done_s, total_s: None) -> Outcome:
        if event.error:
            return Outcome(event, error=event.error)
        limit_threads(self.decoder_threads)
        prediction, exported = None, list[object]()
        try:
            progress(0.0, None)
            prediction = self.model.predict(
                *event.paths,
                sensor=self.sensor,
                rate=self.rate,
                min_confidence=self.min_confidence,
                progress=progress,
                masks=event.masks,
            )
            prediction = replace(prediction, inputs=event.inputs)
            if self.export:
                exported.extend(self.export(prediction, event.paths, progress))
        except SkyfuseError as error:
            return Outcome(event, prediction, str(error), exported)
        except Exception as error:
            return Outcome(event, prediction, f"{type(error).__name__}: {error}", exported)
        return Outcome(event, prediction, exported=exported)


class Stop:
    """Ends a batch. A signal handler may set it, which could deadlock on a `threading.Event`."""

    def __init__(self) -> None:
        self.is_set = False
        self._wake: SimpleQueue[object] = SimpleQueue()

    def set(self) -> None:
        self.is_set = True
        self._wake.put(None)

    def wait_for(self, future: Future) -> bool:
        """Whether the future finished before this was set."""
        future.add_done_callback(self._wake.put)
        while not self.is_set and self._wake.get() is not future:
            pass
        return not self.is_set


@contextmanager
def run_batch(
    job: Job,
    events: Iterable[Event],
    workers: int,
    scheduler: str | None,
    stop: Stop,
    progress: Callable[[Event, float, float | None], None],
) -> Iterator[Iterator[Outcome]]:
    """Outcomes in the order of `events`, from `workers` threads or from a Dask cluster.

    Setting `stop` ends local work at its next window; what has finished is still given.
    """

    def report(event: Event, done_s: float, total_s: float | None) -> None:
        if stop.is_set:
            raise SkyfuseError("interrupted")
        progress(event, done_s, total_s)

    def watched(event: Event) -> Outcome:
        return job(event, partial(report, event))

    with on_cluster(job, scheduler) if scheduler else in_threads(watched, workers) as pool:
        yield _in_order(pool, events, stop)


def _in_order(pool: Pool, events: Iterable[Event], stop: Stop) -> Iterator[Outcome]:
    futures = map(pool.submit, events)
    pending = deque(islice(futures, AHEAD_PER_WORKER * pool.workers))
    while pending and stop.wait_for(pending[0]):
        yield pending.popleft().result()
        pending.extend(islice(futures, 1))
    finished, _ = wait(pending, GRACE_S)
    for outcome in (future.result() for future in pending if future in finished):
        # An error after Ctrl-C says nothing about the recording.
        if outcome.prediction:
            yield replace(outcome, error=None)
