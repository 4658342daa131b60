"""Results on standard output; progress and failures on standard error."""

import json
import os
import sys
import threading
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from skyfuse.files import writing
from skyfuse.output.text import clock, lasting, owner, printable, remarks, title

if TYPE_CHECKING:
    from skyfuse.engine.batch import Event, Outcome

# The name comes last, so that rows line up without waiting to see the longest.
_ROW = "{:<14} {:>10}  {:<21} {:<15} {}"


def encodable(text: str) -> str:
    """The terminal's encoding may lack a name's letters."""
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def echo(text: str) -> None:
    with writing("standard output"):
        try:
            click.echo(encodable(text))
        except OSError:
            # Or Python would fail again, with another exit status, as it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def warn(message: str) -> None:
    click.echo(printable(message), err=True)


def table_rows(outcome: "Outcome") -> list[str]:
    """A row for the recording, and under it one for each segment, track and remark."""
    name, prediction = title(outcome.event.inputs), outcome.prediction
    if prediction is None:
        return [_ROW.format("failed", "", "", "", name)]
    confidence = prediction.probabilities[prediction.label]
    sensors = "+".join(prediction.sensors)
    rows = [(prediction.label, confidence, lasting(prediction.duration_s), sensors, name)]
    for segment in prediction.segments if prediction.duration_s else ():
        span = f"{clock(segment.start_s)} - {clock(segment.end_s)}"
        name = "  segment" + f" of {segment.count} targets" * (segment.count > 1)
        rows.append((f"  {segment.label}", segment.confidence, span, "", name))
    for number, track in enumerate(prediction.tracks, 1):
        span = f"{clock(track.boxes[0].time_s)} - {clock(track.boxes[-1].time_s)}"
        if not prediction.duration_s:
            span = "{3:.0f}x{4:.0f} at {1:.0f},{2:.0f}".format(*track.boxes[0])
        name = f"  track {number}{owner(prediction, track.input)}"
        rows.append((f"  {track.label}", track.confidence, span, "", name))
    lines = [_ROW.format(printable(label), f"{p:.0%}", *rest) for label, p, *rest in rows]
    return lines + [_ROW.format("", "", "", "", f"  {remark}") for remark in remarks(prediction)]


def json_line(outcome: "Outcome") -> str:
    if outcome.prediction is None:
        return json.dumps({"inputs": outcome.event.inputs, "error": outcome.error})
    return json.dumps(outcome.prediction.to_dict())


class Terminal:
    """Prints outcomes as they come, above a progress bar that any thread may advance."""

    def __init__(self, total: int, as_json: bool) -> None:
        self._as_json = as_json
        self._shown = 0
        self._shares: dict[int, float] = {}
        self._lock = threading.RLock()
        tqdm.set_lock(self._lock)
        self._bar = tqdm(
            total=total,
            leave=False,
            miniters=0,
            disable=None,
            bar_format="{percentage:3.0f}% |{bar:24}| {elapsed}<{remaining}{postfix}",
        )

    def advance(self, event: "Event", done_s: float, total_s: float | None) -> None:
        with self._lock:
            # Exporting reads a recording again from its start; the bar does not go back for that.
            share = min(done_s / total_s, 1.0) if total_s else 0.0
            self._shares[id(event)] = max(share, self._shares.get(id(event), 0.0))
            name = title([event.paths[0].name])
            self._bar.set_postfix_str(f"{name} at {clock(done_s)}", refresh=False)
            self._update()

    def show(self, outcome: "Outcome") -> None:
        lines = [json_line(outcome)] if self._as_json else table_rows(outcome)
        if not self._as_json and not self._shown:
            lines.insert(0, _ROW.format("LABEL", "CONFIDENCE", "TIME", "SENSORS", "RECORDING"))
        with self._lock:
            self._bar.clear()
            echo("\n".join(lines))
            if outcome.error:
                warn(f"{title(outcome.event.inputs)}: {outcome.error}")
            self._shown += 1
            self._shares.pop(id(outcome.event), None)
            self._update()

    def warn(self, message: str) -> None:
        with self._lock:
            self._bar.clear()
            warn(message)

    def close(self) -> None:
        self._bar.close()

    def _update(self) -> None:
        self._bar.update(self._shown + sum(self._shares.values()) - self._bar.n)
