"""A picture sheet of the mistakes that the model was surest of."""

from collections import deque
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from skyfuse.output.spectrogram import spectrogram
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.labels import BOX
from skyfuse.pipeline.plots.panels import panels, save
from skyfuse.read import Radar, Sound, Video, open_as_one

SHOWN, FPS = 24, 5
AROUND_BOX = 1.5


def draw_mistakes(table: pd.DataFrame, corpus: Corpus, data: Path, path: Path) -> None:
    """The sheet is committed, so it leaves out radar: the public traces have no licence."""
    wrong = table[(table.label != table.answer) & (table.sensor != "radar")]
    wrong = wrong.drop_duplicates("recording").nlargest(SHOWN, "confidence")
    title = "The surest held-out mistakes: the first labelled box, or the spectrogram up to 8 kHz"
    figure, axes = panels(title, len(wrong), 6, (2.5, 2))
    boxes = corpus.labels.dropna(subset="x").drop_duplicates("recording").set_index("recording")
    for ax, mistake in zip(axes, wrong.itertuples(), strict=True):
        source = open_as_one(data / corpus.manifest.path[mistake.recording], mistake.sensor)
        if not isinstance(source, Video):
            draw_spectrogram(ax, source, mistake.duration_s)
        elif mistake.recording in boxes.index:
            time_s, x, y, w, h = boxes.loc[mistake.recording, ["start_s", *BOX]]
            draw_frame(ax, source, time_s, (x, y, w, h))
            reach = AROUND_BOX * max(w, h)
            ax.set_xlim(x + w / 2 - 1.5 * reach, x + w / 2 + 1.5 * reach)
            ax.set_ylim(y + h / 2 + reach, y + h / 2 - reach)
        else:
            draw_frame(ax, source, 0)
        caption(ax, mistake)
    save(figure, path)


def caption(ax: Axes, mistake: Any) -> None:
    verdict = f"{mistake.label} called {mistake.answer} ({mistake.confidence:.2f})"
    ax.set_title(f"{PurePosixPath(mistake.name).name[-32:]}\n{verdict}", fontsize="small")
    ax.set_axis_off()


def draw_spectrogram(ax: Axes, source: Sound | Radar, seconds: float) -> None:
    levels = spectrogram(source, seconds, lambda done_s, total_s: None).levels
    ax.imshow(levels, cmap="magma", aspect="auto")


def draw_frame(ax: Axes, video: Video, time_s: float, box: tuple[float, ...] = ()) -> None:
    with closing(video.colour_frames(FPS, video.width, video.height)) as frames:  # type: ignore[type-var]
        (frame,) = deque(islice(frames, round(time_s * FPS) + 1), maxlen=1)
    ax.imshow(frame, extent=(0, video.width, video.height, 0))
    if box:
        (x, y, w, h), edge = box, video.width / 100
        ax.add_patch(Rectangle((x - edge, y - edge), w + 2 * edge, h + 2 * edge, fc="none", ec="r"))
