"""Runs a model file's graph: its encoders on rows, and its Transformer on their tokens."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.odds import softmax
from skyfuse.sensors.front_ends import KINDS
from skyfuse.sensors.rows import Rows
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor, SkyfuseError

CLEAR_DRONE = 0.9
Tokens = tuple[Sensor, np.ndarray]
"""What one recording gave in one window: [tokens, width]."""


class Runtime:
    """The graph's parts are independent; those that a call does not need are given no rows.

    The graph says which inputs each encoder takes. Whatever else a front end offers is not fed.
    """

    def __init__(self, graph: bytes, info: ModelInfo, threads: int = 1) -> None:
        self._graph, self.info, self._threads = graph, info, threads
        self._start()

    def _start(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        self._options = onnxruntime.RunOptions()
        self._options.only_execute_path_to_fetches = True
        shapes = {each.name: each.shape for each in self._session.get_inputs()}
        self._width = shapes["tokens"][2]
        self._inputs: dict[str, list[str]] = {}
        self._idle: dict[str, np.ndarray] = {}
        for name, (axis, *shape) in shapes.items():
            if axis.endswith("_rows"):
                self._inputs.setdefault(axis.removesuffix("_rows"), []).append(name)
                self._idle[name] = np.zeros((0, *shape), np.float32)
        self._idle["tokens"] = np.zeros((1, 1, self._width), np.float32)
        self._idle["sensors"] = np.zeros((1, 1), np.int64)

    def __getstate__(self) -> dict[str, object]:
        return {name: vars(self)[name] for name in ("_graph", "info", "_threads")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._start()

    def encode(self, sensor: Sensor, rows: Rows) -> np.ndarray:
        """A token for each row."""
        if not len(rows):
            return np.zeros((0, self._width), np.float32)
        kind, offered = KINDS[sensor], rows.arrays()
        if unknown := [name for name in self._inputs[kind] if name not in offered]:
            raise SkyfuseError(
                f"the model takes {', '.join(unknown)} from {sensor}, which this skyfuse does not "
                "measure. Upgrade skyfuse."
            )
        feed = {name: np.asarray(offered[name], np.float32) for name in self._inputs[kind]}
        return self._session.run([f"{kind}_tokens"], self._idle | feed, self._options)[0]

    def fuse(self, windows: Sequence[Sequence[Tokens]]) -> tuple[np.ndarray, np.ndarray]:
        """Logits of each window [windows, classes] and of its tokens [windows, tokens, classes]."""
        tokens, sensors = pad_tokens(windows, self._width)
        of_windows, of_tokens = self._attend(tokens, sensors)
        if DRONE in self.info.classes:
            # Birds beside a clear drone must not outvote it, so their camera is asked again.
            is_drone = softmax(of_tokens)[..., self.info.classes.index(DRONE)] > CLEAR_DRONE
            same_sensor = sensors[:, :, None] == sensors[:, None]
            rivals = (same_sensor & is_drone[:, None]).any(axis=2) & ~is_drone & (sensors >= 0)
            if rivals.any():
                of_windows, _ = self._attend(tokens, np.where(rivals, -1, sensors))
        return of_windows, of_tokens

    def _attend(self, tokens: np.ndarray, sensors: np.ndarray) -> list[np.ndarray]:
        feed = self._idle | {"tokens": tokens, "sensors": sensors}
        found = self._session.run(["log_odds", "token_log_odds"], feed, self._options)
        return [np.insert(each, self.info.classes.index(BACKGROUND), 0, axis=-1) for each in found]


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
