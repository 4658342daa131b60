"""Compare each sensor's raw values with the replicated and the processed ones."""

import pandas as pd

from common import FEATURES, MANIFEST, METRICS, PLOTS, SAMPLES, read_table, run, write_table
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.manifest import read_manifest
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.evaluation.divergence import COMPARED, compare
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.charts import draw_histograms


def kl_report(params: Params) -> None:
    found = list(compare(Store(FEATURES), read_manifest(MANIFEST), read_table(SAMPLES), params.kl))
    figures: dict[str, dict[str, float]] = {}
    for sensor, name, divergence, _ in found:
        figures.setdefault(sensor, {})[name] = divergence
    write_json(METRICS / "kl.json", figures)
    for name in COMPARED:
        own = [(sensor, kl, table) for sensor, which, kl, table in found if which == name]
        draw_histograms(own, PLOTS / f"kl_{name}.png")
        table = pd.concat(table.assign(sensor=sensor) for sensor, _, table in own)
        long = table.melt(["sensor", "value"], var_name="of", value_name="share")
        write_table(long, PLOTS / f"kl_{name}.csv")


if __name__ == "__main__":
    run(kl_report)
