"""A standing control: what the backdrop alone would score."""

import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict

from skyfuse.pipeline.evaluation.figures import Figures, summary
from skyfuse.vocabulary import CAMERAS


def backdrop_control(manifest: pd.DataFrame, backdrops: pd.DataFrame) -> Figures:
    """Macro F1 of trees that see only each clip's median frame at 16 x 8, under two splits."""
    figures: Figures = {}
    for sensor in CAMERAS:
        clips = manifest[manifest.sensor == sensor]
        if clips.fold.nunique() < 2:
            continue
        at_random = KFold(clips.fold.nunique(), shuffle=True, random_state=0)
        for name, folds in (("by_scene", PredefinedSplit(clips.fold)), ("at_random", at_random)):
            trees = ExtraTreesClassifier(random_state=0)
            answers = cross_val_predict(trees, backdrops.loc[clips.index], clips.label, cv=folds)
            figures.setdefault(sensor, {})[name] = summary(clips.assign(answer=answers))["macro_f1"]
    return figures
