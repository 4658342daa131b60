"""The training curves, as a picture and as a table for `dvc plots`."""

from pathlib import Path

import pandas as pd

from skyfuse.pipeline.corpus.corpus import INNER, TRAIN
from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.pipeline.plots.panels import panels, save

TITLES = {"objectness": "camera: does it fly?", "track": "camera: which class?"}


def draw_training(history: pd.DataFrame, stem: Path, unit: str = "step") -> None:
    history = history[~history.model.str.startswith(INNER)]
    history = history.assign(network=history.network.replace(TITLES))
    curves = history.groupby(["network", "part", "step"])[["loss", "accuracy"]].mean()
    write_table(curves.reset_index(), stem.with_suffix(".csv"), "%.5g")

    networks, models = history.network.nunique(), list(history.model.unique())
    title = "Training, by network and model. Only the training rows are augmented"
    figure, axes = panels(title, 2 * networks, max(networks, 2))
    places = iter(axes)
    for measure in ("loss", "accuracy"):
        for network, rows in history.groupby("network", sort=False):
            ax = next(places)
            for (model, part), curve in rows.groupby(["model", "part"]):
                style = f"C{models.index(model)}{'-' if part == TRAIN else '--'}"
                ax.plot(curve.step, curve[measure], style, label=f"{model} {part}")
            ax.set(title=network, xlabel=unit, ylabel=measure)
    save(figure, stem.with_suffix(".png"))
