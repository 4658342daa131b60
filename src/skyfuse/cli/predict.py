"""`skyfuse predict`.

NumPy and OpenCV size their thread pools as they load, so whatever imports them is imported late.
"""

import os
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skyfuse.cli.common import (
    INTERRUPTED,
    PIPE_CLOSED,
    abort,
    blame,
    choose_verifier,
    model_option,
    not_nan,
    on_interrupt,
    rate_option,
    sensor_option,
    verifier_option,
)
from skyfuse.files import WriteError, file_digest
from skyfuse.machine import MAX_WORKERS, ONE_THREAD, keep_memory, limit_cores
from skyfuse.output.terminal import Terminal, warn
from skyfuse.output.text import printable, title
from skyfuse.vocabulary import CAMERAS, Sensor, SkyfuseError

if TYPE_CHECKING:
    from skyfuse.engine.batch import Event
    from skyfuse.output.writer import Writer
    from skyfuse.site.events.recordings import RecordingEvents


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@sensor_option
@rate_option
@click.option("--together", is_flag=True, help="Treat the files as one event with one start.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each result.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    callback=not_nan,
    help="Report segments at least this confident. Default: the model's threshold.",
)
@model_option
@verifier_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write an HTML report, a CSV of segments, Audacity labels and MOTChallenge tracks here.",
)
@click.option("--annotate", is_flag=True, help="Add copies with boxes and labels. Needs --out.")
@click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    help="Add each segment to this store, with its clip, to be reviewed. Its masks hold.",
)
@click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most this many cores. Default: all.",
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
    verifier: str | None,
    out: Path | None,
    annotate: bool,
    store: Path | None,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Say what flew by, and when, in recordings, still pictures and folders of them.

    The exit status is 0, 1 if any recording failed, and 2 for wrong usage.
    """
    if annotate and out is None:
        raise click.UsageError("--annotate needs --out")
    cores = limit_cores(threads)
    os.environ.update(ONE_THREAD)
    keep_memory()
    events = _gather(paths, together, store, stills=not store and sensor in (None, *CAMERAS))
    workers = min(cores, len(events), MAX_WORKERS)
    threads_each = 1 if scheduler else cores // workers
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(threads_each)

    from skyfuse.engine.batch import Job, Stop, run_batch
    from skyfuse.engine.model import Model

    choose_verifier(verifier)
    with blame("--model"):
        model = Model(model_path, threads=1 if workers > 1 else threads_each)

    stop = Stop()
    try:
        with ExitStack() as stack:
            stack.enter_context(on_interrupt(abort))
            writer = _writer(out, events) if out else None
            export, status = None, int(bool(out and not writer))
            if writer:
                from skyfuse.output.export import export_event

                stack.enter_context(writer)
                export = partial(export_event, writer.staging, sensor, annotate, threads_each)
            job = Job(model, sensor, min_confidence, threads_each, export, rate)
            terminal = stack.enter_context(closing(Terminal(len(events), as_json)))
            if network := model.runtime.network:
                network.tell = terminal.warn
            stored = store and _stored_events(store, model_path, terminal)
            if stored:
                events = [replace(each, masks=stored.masks(each.paths)) for each in events]
            batch = run_batch(job, events, workers, scheduler, stop, terminal.advance)
            outcomes = stack.enter_context(batch)
            # From here on an exception could tear a file.
            stack.enter_context(on_interrupt(stop.set))
            stack.callback(stop.set)
            for outcome in outcomes:
                status |= bool(outcome.error)
                try:
                    if writer:
                        writer.add(outcome)
                except WriteError as error:
                    terminal.warn(str(error))
                    status = 1
                try:
                    if stored and outcome.prediction:
                        stored.add(outcome.prediction, outcome.event.paths, sensor)
                except (SkyfuseError, OSError) as error:
                    terminal.warn(f"{title(outcome.event.inputs)} is not in the store: {error}")
                    status = 1
                terminal.show(outcome)
                said = outcome.prediction
                if network and said and not said.verifier and {*said.sensors} & {*CAMERAS}:
                    network.tell_absence("a worker of the cluster could not get it")
            if stop.is_set:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        warn("Interrupted. The results so far are kept.")
        # A normal exit would wait for a thread that waits for a stalled disk.
        os._exit(INTERRUPTED)
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except (SkyfuseError, OSError) as error:
        raise click.ClickException(printable(str(error))) from error
    if writer and writer.report_path:
        warn(f"Report: {writer.report_path}")
    sys.exit(status)


def _writer(out: Path, events: list["Event"]) -> "Writer | None":
    """A full disk is no wrong usage, and the results are still printed."""
    from skyfuse.output.writer import Writer

    with blame("--out"):
        try:
            return Writer(out, events)
        except WriteError as error:
            if not error.disk_is_full:
                raise
            warn(str(error))
    return None


def _stored_events(store: Path, model: Path | None, terminal: Terminal) -> "RecordingEvents":
    from skyfuse.engine.loading import load_info
    from skyfuse.engine.model_file import SHIPPED
    from skyfuse.site.events.recordings import RecordingEvents

    with blame("--store"):
        return RecordingEvents(
            store, file_digest(path := model or SHIPPED), load_info(path), terminal.warn
        )


def _gather(
    paths: tuple[str, ...], together: bool, store: Path | None, stills: bool
) -> list["Event"]:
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
            recordings, skipped = find_recordings(Path(name), store and store.resolve(), stills)
            found = [event(path) for path in without_outputs(recordings)]
        except OSError as error:
            found = [event(name, str(error))]
        else:
            found += [event(each.path, each.reason) for each in skipped if each.concern == "closed"]
            for each in skipped:
                if each.concern == "format":
                    warn(f"Skipped {each.path}: {each.reason}")
        events += found or [event(name, "the folder holds no recordings")]
    if not together:
        return events
    errors = "; ".join(f"{e.inputs[0]}: {e.error}" for e in events if e.error)
    return [Event([e.inputs[0] for e in events], [e.paths[0] for e in events], errors or None)]
