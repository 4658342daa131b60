"""Feeds recordings to a monitor. A file is a stream that ends."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skyfuse.engine.monitor import Monitor
from skyfuse.engine.updates import Update

CHUNK_BYTES = 2**22
CHUNK_S = 10.0
"""Sound goes in several windows at a time, so that they share a run of the network."""


def feed(monitor: Monitor, streams: Sequence[tuple[Iterator[np.ndarray], int]]) -> Iterator[Update]:
    """Each stream is blocks of samples, with their rate. The one that is behind goes next."""
    chunks = [_read_ahead(_chunks(*stream)) for stream in streams]
    counts = dict.fromkeys(range(len(streams)), 0)
    while counts:
        time_s, source = min((count / streams[n][1], n) for n, count in counts.items())
        if (chunk := next(chunks[source], None)) is None:
            del counts[source]
            yield from monitor.end(source)
        else:
            counts[source] += len(chunk)
            yield from monitor.push(source, time_s, chunk)


def _chunks(blocks: Iterator[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    held, count, size = [], 0, 0
    for block in blocks:
        held.append(block)
        count, size = count + len(block), size + block.nbytes
        if count >= CHUNK_S * rate or size >= CHUNK_BYTES:
            yield np.concatenate(held) if len(held) > 1 else block
            held, count, size = [], 0, 0
    if held:
        yield np.concatenate(held)


def _read_ahead(chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """The next chunks are decoded while this one is judged."""
    with ThreadPoolExecutor(1) as reader:
        coming = [reader.submit(lambda: next(chunks, None)) for _ in range(3)]
        while (chunk := coming.pop(0).result()) is not None:
            coming.append(reader.submit(lambda: next(chunks, None)))
            yield chunk
