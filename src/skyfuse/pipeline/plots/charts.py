"""Pictures of the results, for those without the internet that `dvc plots show` needs."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve

from skyfuse.pipeline.evaluation.figures import Figures, confusion, reliability
from skyfuse.vocabulary import DRONE

# Names of files and classes are the user's, and may hold dollar signs.
rcParams["text.parse_math"] = False


def panels(
    count: int, columns: int = 4, size: tuple[float, float] = (3.6, 3.2)
) -> tuple[Figure, list[Axes]]:
    columns = max(min(count, columns), 1)
    rows = max(-(-count // columns), 1)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def draw_training(history: pd.DataFrame, path: Path) -> None:
    figure, axes = panels(2 * history.network.nunique(), max(history.network.nunique(), 2))
    places = iter(axes)
    models = list(history.model.unique())
    for measure in ("loss", "accuracy"):
        for network, rows in history.groupby("network", sort=False):
            ax = next(places)
            for (model, part), curve in rows.groupby(["model", "part"]):
                style = f"C{models.index(model)}{'-' if part == 'train' else '--'}"
                ax.plot(curve.step, curve[measure], style, label=f"{model} {part}")
            ax.set(title=network, xlabel="epoch" if network == "paper" else "step", ylabel=measure)
    for ax in axes[:1]:
        ax.legend(fontsize="x-small")
    figure.savefig(path)


def draw_confusion(table: pd.DataFrame, classes: list[str], path: Path) -> None:
    groups = [("all sensors", table), *table.groupby("sensor")]
    figure, axes = panels(len(groups), 3, (4, 3.7))
    for ax, (title, rows) in zip(axes, groups, strict=True):
        counts = confusion(rows, classes)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (y, x), count in np.ndenumerate(counts):
            colour = "white" if shares[y, x] > 0.5 else "black"
            ax.text(x, y, str(count or ""), ha="center", va="center", color=colour)
        ax.set_xticks(range(len(classes)), classes, rotation=35, ha="right")
        ax.set_yticks(range(len(classes)), classes)
        ax.set(title=title, xlabel="answer", ylabel="label")
    figure.savefig(path)


def draw_drone_curves(table: pd.DataFrame, path: Path) -> None:
    figure, (ax,) = panels(1, size=(5, 4))
    for name, rows in [("all sensors", table), *table.groupby("sensor")]:
        if (rows.label == DRONE).any():
            precision, recall, _ = precision_recall_curve(rows.label == DRONE, rows.p_drone)
            ax.step(recall, precision, where="post", label=name)
            ax.legend()
    ax.set(title="Finding drones", xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    figure.savefig(path)


def draw_reliability(table: pd.DataFrame, path: Path) -> None:
    figure, (ax,) = panels(1, size=(5, 4))
    bins = reliability(table)
    ax.plot([0, 1], [0, 1], ":", color="grey")
    ax.plot(bins.confidence, bins.accuracy, "o-")
    for x, y, size in bins.itertuples(index=False):
        ax.annotate(str(size), (x, y), (4, -12), textcoords="offset points", fontsize="small")
    ax.set(title="Reliability, with each bin's count", xlabel="confidence", ylabel="accuracy")
    figure.savefig(path)


def draw_histograms(comparisons: list[tuple[str, float, pd.DataFrame]], path: Path) -> None:
    figure, axes = panels(len(comparisons))
    for ax, (sensor, divergence, table) in zip(axes, comparisons, strict=True):
        for column in table.columns[1:]:
            ax.fill_between(table.value, table[column], step="mid", alpha=0.5, label=column)
        ax.set(title=f"{sensor}: KL {divergence:.4f}", xlabel="value", ylabel="share")
        ax.legend()
    figure.savefig(path)


def draw_robustness(figures: Figures, path: Path) -> None:
    figure, axes = panels(len(figures), size=(4.4, 3.2))
    for ax, (sensor, own) in zip(axes, figures.items(), strict=True):
        scores = {name: each["macro_f1"] for name, each in own["conditions"].items()}
        ax.bar_label(ax.barh(list(scores), list(scores.values())), fmt="%.2f", padding=2)
        ax.set(title=f"{sensor}, simulated conditions", xlabel="macro F1", xlim=(0, 1.12))
        ax.invert_yaxis()
    figure.savefig(path)
