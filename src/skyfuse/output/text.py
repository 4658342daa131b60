"""Names and times as people read them."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skyfuse.engine.results import Prediction

# Control codes, line separators, overrides of the writing direction, and undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal or that UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def title(inputs: Iterable[str]) -> str:
    """The name of a recording, or of an event made of several."""
    return printable(" + ".join(inputs))


def _rate_note(hertz: float, origin: str, sensor: str) -> str:
    why = {"given": "as given", "stated": "as its file states", "assumed": "assumed: see --rate"}
    unit = "Hz" if sensor == "radar" else "frames a second"
    return f"{'radar' if sensor == 'radar' else 'video'} at {hertz:g} {unit}, {why[origin]}"


def remarks(prediction: "Prediction") -> list[str]:
    """Its rates and its notes. In an event of several recordings, each names its own."""
    said = [(r.input, _rate_note(r.hertz, r.origin, r.sensor)) for r in prediction.rates]
    said += [(note.input, note.text) for note in prediction.notes]
    return [printable(text + owner(prediction, position)) for position, text in said]


def owner(prediction: "Prediction", position: int) -> str:
    return f" ({printable(prediction.inputs[position])})" if len(prediction.inputs) > 1 else ""


def lasting(duration_s: float) -> str:
    return clock(duration_s) if duration_s else "still"


def clock(time_s: float) -> str:
    """A time such as 0:07.5 or 1:02:07.5."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"
