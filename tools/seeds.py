"""Runs a change and its baseline over several seeds, and reports their spread and difference."""

import io
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from skyfuse.files import digest, file_digest, write_json
from tools.compare import report
from tools.pipeline import dvc, git, keep_results, lend_recordings, scratch_copy, shared_cache
from tools.recipe import Values, read_recipe
from tools.results import WORKSPACE, figures_of, read_run
from tools.run_figures import named_figures

RESULTS = Path("build", "seeds")
STAGES = "report", "field"


def compare_seeds(root: Path, baseline: str, values: Values, count: int) -> Iterator[str]:
    """The workspace with `values` set, against a revision."""
    sides = {"before": (baseline, {}), "after": (WORKSPACE, values)}
    runs = {
        side: [run_seed(root, source, own | {"seed": seed}) for seed in range(count)]
        for side, (source, own) in sides.items()
    }
    answers = {side: [read_run(root, run) for run in own] for side, own in runs.items()}
    before, after = (pd.DataFrame(map(named_figures, own)) for own in answers.values())
    yield f"\n{f'Mean ± sd of {count} seeds':<28}{'before':>17}{'after':>17}{'paired change':>17}"
    for name in before.columns.intersection(after.columns):
        old, new = before[name], after[name]
        cells = (f"{each.mean():.3f} ± {each.std():.3f}" for each in (old, new, new - old))
        yield f"{name:<28}" + "".join(f"{cell:>17}" for cell in cells)
    yield ""
    yield from report(*answers.values())
    for side, own in runs.items():
        yield f"\nThe runs {side}:\n  " + "\n  ".join(own)


def record_spread(root: Path, count: int) -> None:
    """Write the workspace's metrics/seeds.json, for each figure that `make check` guards."""
    runs = [run_seed(root, WORKSPACE, {"seed": seed}) for seed in range(count)]
    table = pd.DataFrame(figures_of(root, run) for run in runs)
    spread = {
        name: {"mean": own.mean(), "sd": own.std(), "by_seed": own.tolist()}
        for name, own in table[list(read_recipe(root, "tolerances"))].astype(float).items()
    }
    write_json(root / "metrics" / "seeds.json", {"data": table.data[0], "figures": spread})


def run_seed(root: Path, source: str, values: Values) -> str:
    """The folder of a run's results. The same code, parameters and data are run only once.

    DVC's cache is the workspace's, so a stage that some run has already made is only looked up.
    """
    (root / RESULTS).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root / RESULTS, prefix=".") as folder:
        scratch = scratch_copy(_tree(root, source, Path(folder)), Path(folder, "run"), values)
        files = [*_files(scratch), *_files(root / "data" / "own")]
        results = RESULTS / f"{digest(files)[:8]}-seed{values['seed']}"
        if not (root / results).exists():
            for name in ("raw", "own"):
                lend_recordings(root, scratch, name)
            dvc(scratch, "cache", "dir", "--local", str((root / ".dvc" / "cache").resolve()))
            dvc(scratch, "repro", *STAGES, cache=shared_cache(root))
            keep_results(scratch, Path(folder, "results"))
            Path(folder, "results").rename(root / results)
    return str(results)


def _tree(root: Path, source: str, folder: Path) -> Path:
    if source == WORKSPACE:
        return root
    with tarfile.open(fileobj=io.BytesIO(git(root, "archive", "--end-of-options", source))) as tar:
        tar.extractall(folder / "tree", filter="data")
    return folder / "tree"


def _files(folder: Path) -> list[tuple[str, str]]:
    paths = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if name != "config.local"  # It holds the copy's own path.
    )
    return sorted((str(path.relative_to(folder)), file_digest(path)) for path in paths)
