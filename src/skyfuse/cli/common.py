"""What the commands share."""

import math
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from skyfuse.output.text import printable
from skyfuse.vocabulary import SENSORS, VERIFIER_VARIABLE, SkyfuseError

# What a shell reports for a program ended by SIGINT and by SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141
_ECHO_S = 0.5


def not_nan(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a number")
    return value


sensor_option = click.option(
    "--sensor", type=click.Choice(SENSORS), help="Override the recognised sensor."
)
rate_option = click.option(
    "--rate",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    metavar="HZ",
    callback=not_nan,
    help="Time steps a second in radar files, or frames in bare video streams. "
    "Default: what the file states, or else 1000 and 25.",
)
store_option = click.option(
    "--store", type=click.Path(path_type=Path), default="skyfuse-store", show_default=True
)
listen_option = click.option(
    "--listen",
    metavar="[HOST:]PORT",
    help="Serve the review page here, or `off`. Default: 127.0.0.1:8470. Any address but "
    "loopback needs SKYFUSE_PASSWORD.",
)
verifier_option = click.option(
    "--verifier",
    metavar="download|cached|off|FOLDER",
    help="Where the verifier's weights may come from. Only `download` opens an address, once. "
    "Default: SKYFUSE_VERIFIER, or else download.",
)
model_option = click.option(
    "--model",
    "model_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use your own model file.",
)


@contextmanager
def blame(option: str) -> Iterator[None]:
    try:
        yield
    except (SkyfuseError, OSError) as error:
        raise click.BadParameter(lines_of(error), param_hint=option) from error


def choose_verifier(source: str | None, option: str = "--verifier") -> None:
    """For this process and those that it starts."""
    from skyfuse.engine.verifier.network import checked_source

    with blame(option if source else VERIFIER_VARIABLE):
        os.environ[VERIFIER_VARIABLE] = checked_source(source)


def lines_of(error: Exception) -> str:
    return "\n".join(map(printable, str(error).split("\n")))


def abort() -> None:
    raise KeyboardInterrupt


@contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """What Ctrl-C and SIGTERM do. Another kills at once, unless it is an echo of the first."""
    first: list[float] = []

    def interrupt(number: int, frame: object) -> None:
        if not first:
            first.append(time.monotonic())
            action()
        elif time.monotonic() - first[0] > _ECHO_S:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
