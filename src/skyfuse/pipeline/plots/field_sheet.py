"""A picture sheet of the mistakes on field recordings. Its pictures are not ours to publish."""

from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from skyfuse.engine.results import Prediction
from skyfuse.output.spectrogram import spectrogram
from skyfuse.pipeline.plots.charts import panels
from skyfuse.read import Video, open_recording

WIDTH_PX = 480
FPS = 5


def draw_field_mistakes(table: pd.DataFrame, predictions: list[Prediction], path: Path) -> None:
    wrong = table[table.label != table.answer].sort_values(["sensor", "label"], ascending=False)
    figure, axes = panels(len(wrong), 6, (3.3, 2.3))
    for ax, mistake in zip(axes, wrong.itertuples(), strict=True):
        prediction = predictions[mistake.Index]
        source = open_recording(Path(prediction.inputs[0]))[0]
        if isinstance(source, Video):
            _draw_frame(ax, source, prediction)
        else:
            levels = spectrogram(source, prediction.duration_s, lambda done_s, total_s: None).levels
            ax.imshow(levels, cmap="magma", aspect="auto")
        verdict = f"{mistake.label} called {mistake.answer} ({mistake.confidence:.2f})"
        ax.set_title(f"{PurePosixPath(mistake.name).name}\n{verdict}", fontsize="small")
        ax.set_axis_off()
    figure.savefig(path)


def _draw_frame(ax: Axes, video: Video, prediction: Prediction) -> None:
    """The moment in the middle of the track that best explains the answer, with its box."""
    time_s = prediction.duration_s / 2
    if prediction.tracks:
        track = max(prediction.tracks, key=lambda t: (t.label == prediction.label, t.confidence))
        time_s, x, y, w, h = track.boxes[len(track.boxes) // 2]
        edge = video.width / 100
        ax.add_patch(Rectangle((x - edge, y - edge), w + 2 * edge, h + 2 * edge, fc="none", ec="r"))
    frames = video.colour_frames(FPS, WIDTH_PX, max(WIDTH_PX * video.height // video.width, 1))
    with closing(frames):  # type: ignore[type-var]
        *_, frame = islice(frames, round(time_s * FPS) + 1)
    ax.imshow(np.asarray(frame), extent=(0, video.width, video.height, 0))
