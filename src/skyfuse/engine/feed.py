"""Feeds recordings to a monitor. A file is a stream that ends."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skyfuse.engine.monitor import Monitor
from skyfuse.engine.updates import Update
from skyfuse.read import Block

CHUNK_BYTES = 2**22
CHUNK_S = 10.0
"""Sound goes in several windows at a time, so that they share a run of the network."""


def feed(monitor: Monitor, streams: Sequence[tuple[Iterator[Block], int]]) -> Iterator[Update]:
    """Each stream is blocks, with their rate. The one that is behind goes next."""
    chunks = [_read_ahead(_chunks(*stream)) for stream in streams]
    heads: dict[int, Block] = {}
    wanted: Sequence[int] = range(len(streams))
    while True:
        for source in wanted:
            if (head := next(chunks[source], None)) is None:
                yield from monitor.end(source)
            else:
                heads[source] = head
        if not heads:
            return
        _, source = min((head.time_s, number) for number, head in heads.items())
        yield from monitor.push(source, *heads.pop(source))
        wanted = [source]


def _chunks(blocks: Iterator[Block], rate: int) -> Iterator[Block]:
    held: list[Block] = []
    count = size = 0

    def follows(block: Block) -> bool:
        on_time = abs(held[0].time_s + count / rate - block.time_s) < 1e-3
        return on_time and held[0].samples.shape[1:] == block.samples.shape[1:]

    for block in blocks:
        if held and (count >= CHUNK_S * rate or size >= CHUNK_BYTES or not follows(block)):
            yield _joined(held)
            held, count, size = [], 0, 0
        held.append(block)
        count, size = count + len(block.samples), size + block.samples.nbytes
    if held:
        yield _joined(held)


def _joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    samples = np.concatenate([block.samples for block in blocks])
    return Block(blocks[0].time_s, samples, [own for block in blocks for own in block.colours])


def _read_ahead(chunks: Iterator[Block]) -> Iterator[Block]:
    """The next chunks are decoded while this one is judged."""
    with ThreadPoolExecutor(1) as reader:
        coming = [reader.submit(lambda: next(chunks, None)) for _ in range(3)]
        while (chunk := coming.pop(0).result()) is not None:
            coming.append(reader.submit(lambda: next(chunks, None)))
            yield chunk
