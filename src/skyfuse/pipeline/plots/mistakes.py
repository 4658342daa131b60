"""A picture sheet of the mistakes that the model was surest of."""

from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from skyfuse.pipeline.corpus.store import WHOLE, Store
from skyfuse.pipeline.plots.charts import panels

SHOWN = 24


def draw_mistakes(table: pd.DataFrame, inputs: Store, path: Path) -> None:
    wrong = table[table.label != table.answer].nlargest(SHOWN, "confidence")
    figure, axes = panels(len(wrong), 4, (3.3, 1.35))
    for ax, mistake in zip(axes, wrong.itertuples(), strict=True):
        ax.imshow(_picture(inputs, mistake.recording), cmap="gray", aspect="auto")
        verdict = f"{mistake.label} called {mistake.answer} ({mistake.confidence:.2f})"
        ax.set_title(f"{PurePosixPath(mistake.name).name[-40:]}\n{verdict}", fontsize="small")
        ax.set_axis_off()
    figure.savefig(path)


def _picture(inputs: Store, recording: int) -> np.ndarray:
    """What the network was given in the first windows: the best track's crop, or the spectrum."""
    windows = inputs.windows.iloc[inputs.windows_of(recording, WHOLE)]
    pieces = []
    for window in windows[windows.rows > 0].head(4).itertuples():
        values = next(iter(inputs.fields(window.kind).values()))[window.row].astype(float)
        pieces.append(values[1, 0] if window.kind == "track" else np.atleast_2d(values).T[::-1])
    return np.hstack(pieces) if pieces else np.zeros((1, 1))
