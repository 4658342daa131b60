"""Segments and tracks as spreadsheets, Audacity and MOTChallenge tools read them."""

import math
from pathlib import Path

import numpy as np

from skyfuse.engine.results import Prediction
from skyfuse.output.gaps import on_frames, split_at_gaps
from skyfuse.output.text import printable, spreadsheet_cell, title

CSV_COLUMNS = ("recording", "sensors", "start_s", "end_s", "label", "confidence")


def csv_rows(prediction: Prediction) -> list[tuple[str, str, float, float, str, float]]:
    name, sensors = spreadsheet_cell(title(prediction.inputs)), "+".join(prediction.sensors)
    return [
        (name, sensors, s["start_s"], s["end_s"], spreadsheet_cell(s["label"]), s["confidence"])
        for s in prediction.to_dict()["segments"]
    ]


def write_audacity(path: Path, prediction: Prediction) -> None:
    lines = (
        f"{s.start_s:.6f}\t{s.end_s:.6f}\t{printable(s.label)} {s.confidence:.2f}\n"
        for s in prediction.segments
    )
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


def frame_boxes(prediction: Prediction, video: int, fps: float, picture: int = 0) -> np.ndarray:
    """One input's tracks on each frame outside their gaps, in frame order.

    Rows are (frame, track, x, y, w, h, confidence), with frames and tracks counted from 0.
    """
    last_frame = max(math.ceil(prediction.duration_s * fps) - 1, 0)
    rows = [np.empty((0, 7))]
    for number, track in enumerate(prediction.tracks):
        if (track.input, track.picture) != (video, picture):
            continue
        for run in split_at_gaps(np.array(track.boxes, float)):
            frames, *box = on_frames(run, fps, last_frame).T
            columns = np.broadcast_arrays(frames, number, *box, track.confidence)
            rows.append(np.column_stack(columns))
    table = np.concatenate(rows)
    return table[np.argsort(table[:, 0], kind="stable")]


def write_mot(path: Path, boxes: np.ndarray) -> None:
    """Write `frame_boxes` for MOTChallenge, which counts frames, tracks and pixels from 1."""
    from_one = boxes + np.array([1, 1, 1, 1, 0, 0, 0])
    np.savetxt(path, from_one, fmt="%d,%d,%.2f,%.2f,%.2f,%.2f,%.4f,-1,-1,-1")
