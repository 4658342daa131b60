"""The model card, written from the run's own manifest and figures."""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from skyfuse.engine.model_file import ModelInfo
from skyfuse.pipeline.evaluation.figures import Figures


def model_card(info: ModelInfo, manifest: pd.DataFrame, test: Figures, field: Figures) -> str:
    counts = manifest.groupby(["origin", "sensor", "label"]).scene.agg(["size", "nunique"])
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["figure"] = lambda value: "none" if value is None else f"{value:.2f}"
    return templates.get_template("card.md").render(
        info=info,
        counts=counts.reset_index().to_numpy(),
        test=test,
        field=field,
    )
