"""How far the guarded figures move with nothing but the seed."""

from pathlib import Path

from skyfuse.files import write_json
from tools.check import figures_of
from tools.pipeline import experiment
from tools.recipe import read_recipe, read_values
from tools.results import WORKSPACE


def measure_seeds(root: Path, others: int) -> None:
    """Write metrics/seeds.json, from the workspace's run and from experiments beside it."""
    first = read_values(root / "params.yaml")["seed"]
    runs = {first: figures_of(root, WORKSPACE)}
    for seed in range(first + 1, first + 1 + others):
        runs[seed] = figures_of(
            root, experiment(root, f"seed-{seed}", {"seed": seed}, "evaluate", "field")
        )
    figures = {key: [run[key] for run in runs.values()] for key in read_recipe(root, "tolerances")}
    write_json(root / "metrics" / "seeds.json", {"seeds": list(runs)} | figures)
