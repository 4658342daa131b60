"""A picture sheet of the mistakes on field recordings. Its pictures are not ours to publish."""

from pathlib import Path

import pandas as pd

from skyfuse.engine.results import Prediction
from skyfuse.pipeline.plots.mistakes import caption, draw_frame, draw_spectrogram
from skyfuse.pipeline.plots.panels import panels, save
from skyfuse.read import Video, open_recording


def draw_field_mistakes(table: pd.DataFrame, predictions: list[Prediction], path: Path) -> None:
    wrong = table[table.label != table.answer].sort_values(["sensor", "label"], ascending=False)
    figure, axes = panels("Mistakes on the field recordings", len(wrong), 4, (3.3, 2.3))
    for ax, mistake in zip(axes, wrong.itertuples(), strict=True):
        prediction = predictions[mistake.Index]
        source = open_recording(Path(prediction.inputs[0]))[0]
        if isinstance(source, Video):
            draw_frame(ax, source, *_moment(prediction))
        else:
            draw_spectrogram(ax, source, prediction.duration_s)
        caption(ax, mistake)
    save(figure, path)


def _moment(prediction: Prediction) -> tuple[float, tuple[float, ...]]:
    """The middle of the track that best explains the answer, and its box then."""
    if not prediction.tracks:
        return prediction.duration_s / 2, ()
    track = max(prediction.tracks, key=lambda t: (t.label == prediction.label, t.confidence))
    middle = track.boxes[len(track.boxes) // 2]
    return middle[0], middle[1:]
