"""The regression check: do the real recordings still give the committed figures?"""

from pathlib import Path
from tempfile import TemporaryDirectory

from skyfuse.pipeline.evaluation.field_figures import field_figures
from skyfuse.vocabulary import SkyfuseError
from tools.pipeline import dvc, keep_results, lend_recordings, scratch_copy
from tools.recipe import Values, flatten, read_recipe
from tools.results import figures_of, on_both, read_answers

LOWER_IS_BETTER = ("false_", "_error", "_alarming", "_called_")
COUNTS = (".count", ".segments")
RESULTS = "build/check"


def check(root: Path) -> None:
    committed, tolerances = figures_of(root, "HEAD"), read_recipe(root, "tolerances")
    _require_comparable(committed, tolerances)
    with TemporaryDirectory(prefix="skyfuse-check-") as folder:
        scratch = scratch_copy(root, Path(folder))
        lend_recordings(root, scratch, "raw")
        dvc(scratch, "repro", "--force")
        keep_results(scratch, root / RESULTS)
    fresh = figures_of(root, RESULTS)
    # A field recording's source may vanish, so both runs are counted on those that both have.
    answers = on_both(*(read_answers(root, run, "field") for run in ("HEAD", RESULTS)))
    for figures, table in zip((committed, fresh), answers, strict=True):
        figures |= flatten({"field": field_figures(table)})
    print(f"\n{'':<52}{'HEAD':>10}{'now':>10}{'tolerance':>10}")
    for key, tolerance in tolerances.items():
        was, now = (
            "missing" if f.get(key) is None else f"{f[key]:.4g}" for f in (committed, fresh)
        )
        print(f"{key:<52}{was:>10}{now:>10}{tolerance:>10.4g}")
    if fresh.get("data") != "real":
        raise SkyfuseError("data/raw holds simulated recordings; the check needs the real ones.")
    if worse := regressions(committed, fresh, tolerances):
        raise SkyfuseError(f"Worse than at HEAD: {', '.join(worse)}. The run is in {RESULTS}.")
    print("No figure is worse than at HEAD by more than its tolerance.")


def regressions(committed: Values, fresh: Values, tolerances: Values) -> list[str]:
    """The figures that are missing, not a number, or worse by more than their tolerance."""

    def holds(key: str) -> bool:
        if fresh.get(key) is None:
            return False
        sign = 1 if any(word in key for word in LOWER_IS_BETTER) else -1
        return round(sign * (fresh[key] - committed[key]), 9) <= tolerances[key]

    return [key for key in tolerances if not holds(key)]


def _require_comparable(committed: Values, tolerances: Values) -> None:
    """Faults of the comparison itself are told before the long run."""
    if committed.get("data") != "real":
        raise SkyfuseError("HEAD's metrics/test.json does not come from real recordings.")
    if not tolerances:
        raise SkyfuseError("recipes/tolerances.yaml names no figure, so nothing would be checked.")
    for key, tolerance in tolerances.items():
        if not isinstance(committed.get(key), int | float):
            raise SkyfuseError(f"recipes/tolerances.yaml: HEAD has no figure named {key}")
        limit = 10 if key.endswith(COUNTS) else 1
        if not (isinstance(tolerance, int | float) and 0 <= tolerance < limit):
            raise SkyfuseError(
                f"recipes/tolerances.yaml: {key} must be a number from 0 to below {limit}"
            )
