"""The commands behind the Makefile's targets. They run in the project's top folder."""

import sys
from pathlib import Path

import click

from skyfuse.vocabulary import SkyfuseError
from tools import check, compare, lowest, runs, score, seeds
from tools import finetune as own
from tools.pipeline import dvc, shared_cache
from tools.recipe import parse_values
from tools.results import WORKSPACE, read_figures

ROOT = Path()
mirror_option = click.option("--mirror", type=click.Path(path_type=Path), required=True)
pool_option = click.option("--pool", type=click.IntRange(min=1), help="Time steps to pool.")
count_option = click.option("--seeds", "count", type=click.IntRange(2, 100), default=3)


@click.group(help=__doc__)
def commands() -> None:
    pass


@commands.command()
@mirror_option
def recordings(mirror: Path) -> None:
    """Put the public recordings in data/raw."""
    runs.provide_recordings(ROOT, mirror)


@commands.command()
@mirror_option
def reproduce(mirror: Path) -> None:
    """Get the recordings and run the pipeline; without them, run the demo."""
    runs.reproduce(ROOT, mirror)


@commands.command()
def demo() -> None:
    """Run the pipeline on simulated recordings, in build/demo."""
    runs.demo(ROOT)


@commands.command()
@click.option("--start", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def finetune(start: Path | None) -> None:
    """Teach the shipped model, or another, what is in data/own."""
    own.finetune(ROOT, start)


@commands.command("check")
def regression_check() -> None:
    """Run everything afresh, and fail if a figure is worse than at HEAD."""
    check.check(ROOT)


@commands.command("lowest")
def lowest_versions() -> None:
    """Predict with the wheel and the oldest libraries that it allows."""
    lowest.check_lowest(ROOT)


@commands.command("compare")
@click.argument("before", default="HEAD")
@click.argument("after", default=WORKSPACE)
def compare_runs(before: str, after: str) -> None:
    """Compare two runs: revisions, experiments, folders, CSVs of answers, or the workspace."""
    print(*compare.compare(ROOT, before, after), sep="\n")


@commands.command()
def to_answer() -> None:
    """Print the recordings of the folds and the field, as a CSV for another detector's answers."""
    print(score.to_answer(ROOT), end="")


@commands.command("score")
@click.argument("answers", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="For `compare`.")
@click.option(
    "--missing",
    type=click.Choice(list(score.MISSING)),
    default=score.WRONG,
    show_default=True,
    help="How a recording without an answer counts.",
)
@click.option("--skip-unknown", is_flag=True, help="Pass over recordings that we do not score.")
def score_answers(answers: Path, out: Path | None, missing: str, skip_unknown: bool) -> None:
    """Score another detector's answers, from a CSV with the columns name and answer."""
    print(*score.score(ROOT, answers, out, missing, skip_unknown), sep="\n")


@commands.command("seeds")
@click.argument("before", default="HEAD")
@click.option("--set", "-S", "values", multiple=True, metavar="NAME=VALUE", help="A parameter.")
@count_option
def compare_seeds(before: str, values: tuple[str, ...], count: int) -> None:
    """Run the workspace and a revision over several seeds, and compare them."""
    print(*seeds.compare_seeds(ROOT, before, parse_values(values), count), sep="\n")


@commands.command()
@count_option
def spread(count: int) -> None:
    """Run the workspace over several seeds, into metrics/seeds.json."""
    seeds.record_spread(ROOT, count)


@commands.command()
def teaching() -> None:
    """Measure what teaching gains and loses."""
    dvc(ROOT, "repro", "teaching/dvc.yaml", cache=shared_cache(ROOT))
    print("The figures are in metrics/teaching.json.")


@commands.command()
def ablation() -> None:
    """Measure what each kind of attention is worth."""
    dvc(ROOT, "repro", "ablation/dvc.yaml", cache=shared_cache(ROOT))
    print("The figures are in metrics/ablation.json.")


@commands.command("paper")
@pool_option
def paper_recipe(pool: int | None) -> None:
    """Run the paper's recipe."""
    runs.paper(ROOT, "kl_report", {"train.pool": pool})
    figures = read_figures(ROOT, WORKSPACE, "paper")
    print(f"Accuracy {figures['accuracy']:.3f}. All figures are in metrics/paper.json.")


@commands.command()
@pool_option
def paper_splits(pool: int | None) -> None:
    """Run the paper's recipe under three kinds of split."""
    runs.paper(ROOT, "splits", {"pool_for_splits": pool})
    for by, figures in read_figures(ROOT, WORKSPACE, "paper_splits").items():
        print(f"Split by {by}: accuracy {figures['accuracy']:.3f}")
    print("All figures are in metrics/paper_splits.json.")


if __name__ == "__main__":
    try:
        commands()
    except SkyfuseError as error:
        sys.exit(f"Error: {error}")
