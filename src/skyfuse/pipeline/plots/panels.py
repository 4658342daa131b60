"""A figure of equal panels, with one title and one legend."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Names of files and classes are the user's, and may hold dollar signs.
rcParams["text.parse_math"] = False


def panels(
    title: str, count: int, columns: int = 4, size: tuple[float, float] = (3.6, 3.2)
) -> tuple[Figure, list[Axes]]:
    columns = max(min(count, columns), 1)
    rows = max(-(-count // columns), 1)
    figure = Figure((max(size[0] * columns, 6), size[1] * rows + 0.6), layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def save(figure: Figure, path: Path) -> None:
    """With the legend below the panels, where it covers nothing."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    if entries := {label: handle for each in pairs for handle, label in each}:
        columns = min(len(entries), int(figure.get_figwidth() / 1.7))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
    figure.savefig(path)
