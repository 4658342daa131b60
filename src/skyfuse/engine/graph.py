"""An ONNX graph of independent parts. Those that a call does not need are given no rows."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from skyfuse.sensors.video.records import SEEN, Appearance, PicturedTracks, TrackInputs

TRACKS_A_RUN = 16
"""More would only take more memory."""


def open_session(graph: bytes | Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Graph:
    def __init__(self, content: bytes, threads: int = 1) -> None:
        self.content, self._threads = content, threads
        self._session = open_session(content, threads)
        self._options = onnxruntime.RunOptions()
        self._options.only_execute_path_to_fetches = True
        self.shapes = {each.name: each.shape for each in self._session.get_inputs()}
        parts = {shape[0] for shape in self.shapes.values() if shape[0].endswith("_rows")}
        # Before 1.32, ONNX Runtime fails on some layers that get no rows. Those are given one.
        if not self._runs_without(parts):
            parts = {part for part in parts if self._runs_without({part})}
        self._idle = self._zeros(parts)

    def __reduce__(self) -> tuple[type["Graph"], tuple[bytes, int]]:
        return Graph, (self.content, self._threads)

    def metadata(self, key: str) -> str | None:
        return self._session.get_modelmeta().custom_metadata_map.get(key)

    def run(self, outputs: list[str], feed: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        return self._session.run(outputs, {**self._idle, **feed}, self._options)

    def see(self, tracks: PicturedTracks) -> TrackInputs:
        """With the backbone's description in place of the pictures."""
        measures, names = tracks.arrays(), [SEEN + name for name in Appearance.shapes()]
        pictures = np.asarray(measures.pop("pictures"), np.float32)
        parts = [
            Appearance(*self.run(names, {"pictures": pictures[start : start + TRACKS_A_RUN]}))
            for start in range(0, len(pictures), TRACKS_A_RUN)
        ]
        return TrackInputs(**measures, **Appearance.joined(parts).arrays())

    def _zeros(self, empty: set[str]) -> dict[str, np.ndarray]:
        return {
            each.name: np.zeros(
                [size if isinstance(size, int) else int(size not in empty) for size in each.shape],
                np.int64 if "int64" in each.type else np.float32,
            )
            for each in self._session.get_inputs()
        }

    def _runs_without(self, parts: set[str]) -> bool:
        try:
            self._session.run(None, self._zeros(parts))
        # Its errors have no base class of their own.
        except Exception:
            return False
        return True
