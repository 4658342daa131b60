"""The histograms behind the KL divergences, as a picture and as a table for `dvc plots`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from skyfuse.pipeline.corpus.tables import write_table
from skyfuse.pipeline.evaluation.divergence import Comparison
from skyfuse.pipeline.plots.panels import panels, save
from skyfuse.vocabulary import CAMERAS


def draw_histograms(comparisons: Sequence[Comparison], stem: Path, unit: str = "") -> None:
    """Of one kind of comparison. Unless a `unit` is given, they are in the default pipeline's."""
    figure, axes = panels(f"Raw values against {comparisons[0].name} ones", len(comparisons))
    tables = []
    for ax, (sensor, _, divergence, table) in zip(axes, comparisons, strict=True):
        own = unit or ("grey level, 0 to 1" if sensor in CAMERAS else "spectrum, dB to its peak")
        for column in table.columns[1:]:
            ax.fill_between(table.value, table[column], step="mid", alpha=0.5, label=column)
        ax.set(title=f"{sensor}: KL {divergence:.4f} nats", xlabel=own, ylabel="share of values")
        tables.append(table.assign(sensor=f"{sensor} ({own})"))
    save(figure, stem.with_suffix(".png"))
    long = pd.concat(tables).melt(["sensor", "value"], var_name="values", value_name="share")
    write_table(long, stem.with_suffix(".csv"), "%.5g")
