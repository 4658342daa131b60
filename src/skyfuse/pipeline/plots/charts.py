"""Pictures of the figures, for those without the internet that `dvc plots show` needs."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from skyfuse.pipeline.evaluation.figures import Figures, confusion, reliability
from skyfuse.pipeline.plots.panels import panels, save
from skyfuse.vocabulary import DRONE


def draw_confusion(table: pd.DataFrame, classes: list[str], path: Path) -> None:
    groups = [("all sensors", table), *table.groupby("sensor")]
    figure, axes = panels(
        "Held-out answers. Shading is the share of a row", len(groups), 3, (4, 3.7)
    )
    for ax, (title, rows) in zip(axes, groups, strict=True):
        counts = confusion(rows, classes)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (y, x), count in np.ndenumerate(counts):
            colour = "white" if shares[y, x] > 0.5 else "black"
            ax.text(x, y, str(count or ""), ha="center", va="center", color=colour)
        ax.set_xticks(range(len(classes)), classes, rotation=35, ha="right")
        ax.set_yticks(range(len(classes)), classes)
        ax.set(title=title, xlabel="answer", ylabel="true label")
    save(figure, path)


def draw_drone_curves(table: pd.DataFrame, path: Path) -> None:
    figure, (ax,) = panels(
        "Held-out recordings, ranked by the probability of drone", 1, size=(6, 4)
    )
    for name, rows in [("all sensors", table), *table.groupby("sensor")]:
        if (rows.label == DRONE).any():
            precision, recall, _ = precision_recall_curve(rows.label == DRONE, rows.p_drone)
            ax.step(recall, precision, where="post", label=name)
    ax.set(xlabel="recall: drones found", ylabel="precision: alarms that are drones")
    ax.set_ylim(0, 1.02)
    save(figure, path)


def draw_reliability(table: pd.DataFrame, path: Path) -> None:
    figure, (ax,) = panels("Is a held-out answer right as often as it says?", 1, size=(6, 4))
    bins = reliability(table)
    ax.plot([0, 1], [0, 1], ":", color="grey", label="calibrated")
    ax.plot(bins.confidence, bins.accuracy, "o-", label="bins, with counts")
    for x, y, size in bins.itertuples(index=False):
        ax.annotate(str(size), (x, y), (4, -12), textcoords="offset points", fontsize="small")
    ax.set(xlabel="confidence", ylabel="share of answers that are right")
    save(figure, path)


def draw_robustness(figures: Figures, path: Path) -> None:
    figure, axes = panels("Simulated bad conditions", len(figures), size=(4.4, 3.2))
    for ax, (sensor, own) in zip(axes, figures.items(), strict=True):
        scores = {n.replace("_", " "): each["macro_f1"] for n, each in own["conditions"].items()}
        ax.bar_label(ax.barh(list(scores), list(scores.values())), fmt="%.2f", padding=2)
        ax.set(title=f"{sensor}, {own['count']} recordings", xlabel="macro F1", xlim=(0, 1.12))
        ax.invert_yaxis()
    save(figure, path)
