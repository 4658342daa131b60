"""The paper's recipe, run as DVC experiments that leave the default results alone."""

from pathlib import Path

from skyfuse.files import write_json
from tools.pipeline import experiment
from tools.recipe import Values, read_recipe, read_values
from tools.results import read_figures

SPLITS = ("sample", "recording", "scene")


def reproduce(root: Path, pool: int | None) -> Values:
    """Write metrics/paper.json."""
    figures = _experiment(root, "paper", _recipe(root, pool))
    write_json(root / "metrics" / "paper.json", figures)
    return figures


def compare_splits(root: Path, pool: int | None) -> Values:
    """Write metrics/paper_splits.json: the same features and network under each kind of split."""
    # The first ten drone videos lie in one fold, which would leave a split by scene no test.
    values = _recipe(root, pool) | {"ingest.across_scenes": True}
    results = {by: _experiment(root, f"paper-by-{by}", values | {"split.by": by}) for by in SPLITS}
    write_json(root / "metrics" / "paper_splits.json", results)
    return results


def _recipe(root: Path, pool: int | None) -> Values:
    return read_recipe(root, "paper") | ({"paper.pool": pool} if pool else {})


def _experiment(root: Path, title: str, values: Values) -> Values:
    name = experiment(root, title, values)
    test, kl, model = (read_figures(root, name, file) for file in ("test", "kl", "model"))
    pooling = (read_values(root / "params.yaml") | values)["paper.pool"]
    return test | {"pooling": pooling, "kl": kl, "model": model}
