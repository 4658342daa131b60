"""Measures a stage's time and peak memory, with those of its workers."""

import json
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import psutil

from skyfuse.files import write_json

SAMPLE_S = 2.0
"""A look at gigabytes of pages takes a twentieth of a second."""


@contextmanager
def recording_cost(path: Path, stage: str) -> Iterator[None]:
    """Once the block succeeds, replace that stage's entry in `path`."""
    process, done, peak = psutil.Process(), Event(), 0

    def sample() -> None:
        nonlocal peak
        while not done.wait(SAMPLE_S):
            peak = max(peak, _memory(process))

    Thread(target=sample, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cost = {
        "seconds": round(time.time() - process.create_time()),
        "cpu_seconds": round(sum(each.ru_utime + each.ru_stime for each in used)),
        "peak_mb": round(max(peak, _memory(process)) / 1e6),
    }
    write_json(path, (json.loads(path.read_text()) if path.exists() else {}) | {stage: cost})


def _memory(parent: psutil.Process) -> int:
    """Pages that processes share, as workers do a mapped store, count once. macOS lacks those."""
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            used = process.memory_full_info()
            total += getattr(used, "pss", used.uss)
    return total
