"""`skyfuse predict`.

NumPy and OpenCV size their thread pools as they load, so whatever imports them is imported late.
"""

import math
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skyfuse.machine import ONE_THREAD, keep_memory, limit_cores
from skyfuse.output.terminal import Terminal, warn
from skyfuse.output.text import printable
from skyfuse.vocabulary import SENSORS, Sensor, SkyfuseError

if TYPE_CHECKING:
    from skyfuse.engine.batch import Event

# What a shell reports for a program ended by SIGINT and by SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141
# Recordings in hand at once. Each costs memory, and more would queue for the interpreter's lock.
MAX_WORKERS = 6


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--sensor", type=click.Choice(SENSORS), help="Override the recognised sensor.")
@click.option(
    "--rate",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    metavar="HZ",
    help="Time steps a second in radar files. Default: what the file states, or else 1000.",
)
@click.option("--together", is_flag=True, help="Treat the files as one event with one start.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each result.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Report segments at least this confident. Default: the model's threshold.",
)
@click.option(
    "--model",
    "model_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use your own model file.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write an HTML report, a CSV of segments, Audacity labels and MOTChallenge tracks here.",
)
@click.option("--annotate", is_flag=True, help="Add videos with boxes and labels. Needs --out.")
@click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most this many cores, ffmpeg's included. Default: all.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def predict(
    paths: tuple[str, ...],
    sensor: Sensor | None,
    rate: float | None,
    together: bool,
    as_json: bool,
    min_confidence: float | None,
    model_path: Path | None,
    out: Path | None,
    annotate: bool,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Say what flew by, and when, in recordings and folders of recordings.

    The exit status is 0, 1 if any recording failed, and 2 for wrong usage.
    """
    if annotate and out is None:
        raise click.UsageError("--annotate needs --out")
    for option, value in (("--min-confidence", min_confidence), ("--rate", rate)):
        if value is not None and math.isnan(value):
            raise click.BadParameter("nan is not a number", param_hint=option)
    cores = limit_cores(threads)
    os.environ.update(ONE_THREAD)
    keep_memory()
    events = _gather(paths, together)
    workers = min(cores, len(events), MAX_WORKERS)
    threads_each = 1 if scheduler else cores // workers
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(threads_each)

    from skyfuse.engine.batch import Job, Stop, run_batch
    from skyfuse.engine.model import Model

    with _blame("--model"):
        model = Model(model_path, threads=1 if workers > 1 else threads_each)

    stop = Stop()
    status = 0
    try:
        with ExitStack() as stack:
            stack.enter_context(_on_interrupt(_abort))
            writer = export = None
            if out:
                from skyfuse.output.export import export_event
                from skyfuse.output.writer import Writer

                with _blame("--out"):
                    writer = stack.enter_context(Writer(out, events))
                export = partial(export_event, writer.staging, sensor, annotate, threads_each)
            job = Job(model, sensor, min_confidence, threads_each, export, rate)
            terminal = stack.enter_context(closing(Terminal(len(events), as_json)))
            batch = run_batch(job, events, workers, scheduler, stop, terminal.advance)
            outcomes = stack.enter_context(batch)
            # From here on an exception could tear a file.
            stack.enter_context(_on_interrupt(stop.set))
            stack.callback(stop.set)
            for outcome in outcomes:
                if writer:
                    writer.add(outcome)
                terminal.show(outcome)
                if outcome.error:
                    status = 1
            if stop.is_set:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        warn("Interrupted. The results so far are kept.")
        # A normal exit would wait for a thread whose decoder has stalled.
        os._exit(INTERRUPTED)
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except (SkyfuseError, OSError) as error:
        raise click.ClickException(printable(str(error))) from error
    if writer:
        warn(f"Report: {writer.report_path}")
    sys.exit(status)


def _gather(paths: tuple[str, ...], together: bool) -> list["Event"]:
    """Turn files and folders into events, in the order given."""
    from skyfuse.engine.batch import Event
    from skyfuse.output.folder import without_outputs
    from skyfuse.read import find_recordings

    def event(name: str | Path, error: str | None = None) -> Event:
        return Event([str(name)], [Path(name).absolute()], error)

    events = []
    for name in paths:
        # Path.is_dir raises for a name that is too long or out of reach: that is the reader's job.
        if not os.path.isdir(name):  # noqa: PTH112
            events.append(event(name))
            continue
        try:
            recordings, skipped = find_recordings(Path(name))
            found = [event(path) for path in without_outputs(recordings)]
        except OSError as error:
            found = [event(name, str(error))]
        else:
            # Litter is passed over in silence, but a closed folder may hold recordings.
            found += [event(path, why) for path, why in skipped if why.startswith("cannot be read")]
        events += found or [event(name, "the folder holds no recordings")]
    if not together:
        return events
    errors = "; ".join(f"{e.inputs[0]}: {e.error}" for e in events if e.error)
    return [Event([e.inputs[0] for e in events], [e.paths[0] for e in events], errors or None)]


@contextmanager
def _blame(option: str) -> Iterator[None]:
    try:
        yield
    except (SkyfuseError, OSError) as error:
        raise click.BadParameter(printable(str(error)), param_hint=option) from error


def _abort() -> None:
    raise KeyboardInterrupt


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """What Ctrl-C and SIGTERM do. A second one kills at once."""

    def interrupt(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        action()

    before = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
