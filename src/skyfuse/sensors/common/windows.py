"""Cuts a stream into windows as it arrives, holding little more than one."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from skyfuse.read.blocks import Block, Colours

WINDOW_S = 2.0
HOP_S = WINDOW_S / 2
SHORTEST_TAIL_S = 0.46
"""A shorter last piece gets no window. Half a second of video may hold only seven frames."""
SLIP_S = 0.5
"""How far a time stamp may be from where the samples before it ended, without being a gap."""


class Span(NamedTuple):
    """The time that a window answers for."""

    start_s: float
    end_s: float
    first_s: float
    """When the window's first sample was taken: the last window reaches back to be full."""
    bridging: bool = False
    """The main windows tile a stream. A bridging one covers half of each of two of them."""
    still: bool = False


class Window(NamedTuple):
    span: Span
    pieces: list[np.ndarray]
    colours: "Colours" = ()

    def frames(self) -> list[np.ndarray]:
        """Not joined into one array, which at 4K would take another 250 MB."""
        return [frame for piece in self.pieces for frame in piece]

    def signal(self) -> np.ndarray:
        return self.pieces[0] if len(self.pieces) == 1 else np.concatenate(self.pieces)


class Windower:
    """For one unbroken stream. Windows start at whole seconds, so all sources share them."""

    def __init__(self, rate: float, start_s: float = 0.0) -> None:
        self.now_s = self._answered_s = start_s
        self._rate, self._size = rate, round(WINDOW_S * rate)
        self._hop = math.ceil(start_s / HOP_S)
        self._blocks: deque[np.ndarray] = deque()
        self._held = 0
        self._colours: list = []
        """Those of the frames that are held."""
        self._lead_s = start_s if -start_s % WINDOW_S >= SHORTEST_TAIL_S else None
        """A stream that starts between two main windows gets one more, which reaches forward."""
        if self._lead_s is not None and self._hop * HOP_S - start_s < SHORTEST_TAIL_S:
            self._hop += 1

    def continues(self, time_s: float, samples: np.ndarray) -> bool:
        alike = not self._blocks or self._blocks[-1].shape[1:] == samples.shape[1:]
        return alike and abs(time_s - self.now_s) <= SLIP_S

    def push(
        self, time_s: float, samples: np.ndarray, colours: "Colours" = (), is_still: bool = False
    ) -> list[Window]:
        """The latest stamp dates all that is held, so a clock's drift never adds up."""
        if is_still:
            self.now_s = self._answered_s = time_s + WINDOW_S
            return [Window(Span(time_s, self.now_s, time_s, still=True), [samples], colours)]
        self._colours += colours
        self._blocks.append(samples)
        self._held += len(samples)
        self.now_s = time_s + len(samples) / self._rate
        found = []
        if (lead_s := self._lead_s) is not None and self._held >= self._size:
            span = Span(lead_s, lead_s + -lead_s % WINDOW_S, lead_s)
            found, self._lead_s = [self._window(span, self._size)], None
        while (later := round((self.now_s - self._hop * HOP_S - WINDOW_S) * self._rate)) >= 0:
            first_s = self._hop * HOP_S
            span = Span(first_s, first_s + WINDOW_S, first_s, bridging=self._hop % 2 == 1)
            found.append(self._window(span, self._held - later))
            self._hop += 1
        while self._held - len(self._blocks[0]) >= self._size:
            self._held -= len(self._blocks.popleft())
        del self._colours[: -self._held]
        return found

    def finish(self) -> list[Window]:
        """Only a stream shorter than a window gets a short one."""
        if self.now_s - self._answered_s < SHORTEST_TAIL_S:
            return []
        first_s = round(self.now_s - min(self._held, self._size) / self._rate, 9)
        span = Span(max(self._answered_s, first_s), round(self.now_s, 9), first_s)
        return [self._window(span, self._held)]

    def _window(self, span: Span, end: int) -> Window:
        if not span.bridging:
            self._answered_s = span.end_s
        start, pieces = max(end - self._size, 0), []
        end = start + self._size
        colours = self._colours[start:end] if len(self._colours) == self._held else []
        for block in self._blocks:
            if start < len(block) and end > 0:
                pieces.append(block[max(start, 0) : end])
            start, end = start - len(block), end - len(block)
        return Window(span, pieces, colours)


def windows(blocks: Iterable["Block"], rate: float) -> Iterator[Window]:
    """All the windows of a recording."""
    windower = None
    for block in blocks:
        if windower and not windower.continues(block.time_s, block.samples):
            yield from windower.finish()
            windower = None
        windower = windower or Windower(rate, block.time_s)
        yield from windower.push(*block)
    yield from windower.finish() if windower else ()
