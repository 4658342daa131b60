"""Runs a model file's graph: its encoders on rows, and its Transformer on their tokens."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from skyfuse.engine.graph import Graph
from skyfuse.engine.lesson import LESSON_KEY, Head, Lesson, pooled, unpacked, widened
from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.odds import softmax
from skyfuse.engine.traits import AXES, traits_of
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.front_ends import KINDS
from skyfuse.sensors.video.records import PicturedTracks
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor, SkyfuseError

CLEAR_DRONE, CLEARLY_FLIES = 0.9, 0.75
"""Of being a drone if it flies, and of flying at all."""
Tokens = tuple[Sensor, np.ndarray]
"""What one recording gave in one window: [tokens, width]."""


class Runtime:
    """The graph says which inputs each encoder takes. Whatever else is offered is not fed."""

    def __init__(self, graph: bytes, info: ModelInfo, threads: int = 1) -> None:
        self._graph, self.info = Graph(graph, threads), info
        self._width = self._graph.shapes["tokens"][2]
        self.flying = len(info.classes) - info.added - 1
        """How many flying classes the network itself knows."""
        self.lesson: Lesson = unpacked(self.metadata(LESSON_KEY), Head)
        self._inputs: dict[str, list[str]] = {}
        for name, (axis, *_) in self._graph.shapes.items():
            self._inputs.setdefault(axis.removesuffix("_rows"), []).append(name)

    def metadata(self, key: str) -> str | None:
        return self._graph.metadata(key)

    def under(self, lesson: Lesson, added: Sequence[str]) -> Self:
        """The same network with another lesson, and the classes that this adds."""
        other, classes = copy(self), [*self.info.classes[: self.flying + 1], *added]
        other.info = self.info.model_copy(update={"classes": classes, "added": len(added)})
        other.lesson = lesson
        return other

    @property
    def width(self) -> int:
        """Under a lesson, a token starts with its row's point."""
        return self._width + AXES * bool(self.lesson)

    def encode(self, sensor: Sensor, rows: Rows) -> np.ndarray:
        """A token for each row."""
        if not len(rows):
            return np.zeros((0, self.width), np.float32)
        if isinstance(rows, PicturedTracks):
            rows = self._graph.see(rows)
        kind, offered = KINDS[sensor], rows.arrays()
        if unknown := [name for name in self._inputs[kind] if name not in offered]:
            raise SkyfuseError(
                f"the model takes {', '.join(unknown)} from {sensor}, which this skyfuse does not "
                "measure. Upgrade skyfuse."
            )
        feed = {name: np.asarray(offered[name], np.float32) for name in self._inputs[kind]}
        (tokens,) = self._graph.run([f"{kind}_tokens"], feed)
        if kind in self.lesson:
            return np.hstack([self.lesson[kind].lens.points(traits_of(rows, tokens)), tokens])
        return np.pad(tokens, [(0, 0), (self.width - self._width, 0)])

    def fuse(self, windows: Sequence[Sequence[Tokens]]) -> tuple[np.ndarray, np.ndarray]:
        """Logits of each window [windows, classes] and of its tokens [windows, tokens, classes]."""
        tokens, sensors = pad_tokens(windows, self.width)
        of_windows, of_tokens = self._attend(tokens, sensors)
        if DRONE in self.info.classes:
            # Birds beside a clear drone must not outvote it, so their camera is asked again.
            shares, index = softmax(of_tokens), self.info.classes.index
            flies = 1 - shares[..., index(BACKGROUND)]
            is_drone = (shares[..., index(DRONE)] > CLEAR_DRONE * flies) & (flies > CLEARLY_FLIES)
            same_sensor = sensors[:, :, None] == sensors[:, None]
            rivals = (same_sensor & is_drone[:, None]).any(axis=2) & ~is_drone & (sensors >= 0)
            if rivals.any():
                of_windows, _ = self._attend(tokens, np.where(rivals, -1, sensors))
        return of_windows, of_tokens

    def _attend(self, tokens: np.ndarray, sensors: np.ndarray) -> list[np.ndarray]:
        feed = {"tokens": tokens[..., -self._width :], "sensors": sensors}
        background = self.info.classes.index(BACKGROUND)
        of_windows, of_tokens = (
            np.insert(each, background, 0, axis=-1)
            for each in self._graph.run(["log_odds", "token_log_odds"], feed)
        )
        if not self.lesson:
            return [of_windows, of_tokens]
        of_windows, of_tokens = (widened(each, self.info.added) for each in (of_windows, of_tokens))
        taught = np.zeros(len(tokens), bool)
        for head in self.lesson.values():
            own = np.isin(sensors, [SENSORS.index(sensor) for sensor in head.sensors])
            if own.any():
                shifted = head.shift(tokens[own][:, :AXES], of_tokens[own])
                of_tokens[own] = shifted - shifted[:, [background]]
                taught |= own.any(axis=1)
        again = pooled(np.delete(of_tokens[taught], background, axis=2), sensors[taught])
        of_windows[taught] = np.insert(again, background, 0, axis=1)
        return [of_windows, of_tokens]


def pad_tokens(windows: Sequence[Sequence[Tokens]], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Tokens [windows, longest, width], and the index of each one's sensor: -1 for padding."""
    longest = max(1, *(sum(len(rows) for _, rows in window) for window in windows))
    tokens = np.zeros((len(windows), longest, width), np.float32)
    sensors = np.full((len(windows), longest), -1, np.int64)
    for index, window in enumerate(windows):
        start = 0
        for sensor, rows in window:
            tokens[index, start : start + len(rows)] = rows
            sensors[index, start : start + len(rows)] = SENSORS.index(sensor)
            start += len(rows)
    return tokens, sensors
