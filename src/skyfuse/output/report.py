"""One HTML page that needs no other file, no network and no script."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from skyfuse.engine.batch import Outcome
from skyfuse.engine.results import Segment, Track
from skyfuse.output import timeline
from skyfuse.output.palette import colour
from skyfuse.output.spectrogram import Spectrogram
from skyfuse.output.text import clock, lasting, owner, printable, remarks, title
from skyfuse.vocabulary import DRONE

MAX_SEGMENTS = 12
MAX_TRACKS = 8

Found = TypeVar("Found", Segment, Track)


class Report:
    """Renders each outcome as it comes into files under `scratch`, and joins them at the end."""

    def __init__(self, scratch: Path, expected: int) -> None:
        self.count = 0
        self._scratch = scratch
        self._expected = expected
        self._labels: Counter[str] = Counter()
        self._failed = 0
        self._templates = Environment(
            loader=PackageLoader("skyfuse.output", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals.update(timeline=timeline, owner=owner)
        self._templates.filters.update(
            clock=clock,
            lasting=lasting,
            remarks=remarks,
            colour=colour,
            printable=printable,
            named=title,
            percent="{:.0%}".format,
            crop_uri=lambda crop: _data_uri(crop, "png"),
            spectrogram_uri=lambda levels: _data_uri(
                cv2.applyColorMap(levels, cv2.COLORMAP_MAGMA), "jpeg"
            ),
        )
        self._parts: Any = self._templates.get_template("recording.html").module

    def add(self, outcome: Outcome, spectrograms: list[Spectrogram], files: list[str]) -> None:
        self.count += 1
        if outcome.error:
            self._failed += 1
            self._append("failures", self._parts.failure(outcome))
        if prediction := outcome.prediction:
            self._labels[prediction.label] += 1
            segments = _foremost(prediction.segments, MAX_SEGMENTS)
            tracks = _foremost(prediction.tracks, MAX_TRACKS)
            card = self._parts.card(self.count, prediction, segments, tracks, spectrograms, files)
            self._append("rows", self._parts.row(self.count, prediction))
            self._append("cards", card)

    def finish(self, table_name: str) -> Path:
        page = self._scratch / ".report"
        self._templates.get_template("report.html").stream(
            count=self.count,
            expected=self._expected,
            failed=self._failed,
            labels=sorted(self._labels.items(), key=lambda item: (item[0] != DRONE, -item[1])),
            table_name=table_name,
            rendered=self._rendered,
        ).dump(str(page), encoding="utf-8")
        return page

    def _append(self, part: str, html: str) -> None:
        with (self._scratch / f".{part}").open("a", encoding="utf-8") as file:
            file.write(html)

    def _rendered(self, part: str) -> Iterator[str]:
        with (self._scratch / f".{part}").open(encoding="utf-8") as file:
            yield from file


def _foremost(findings: Sequence[Found], limit: int) -> list[tuple[int, Found]]:
    """Drones, then the most confident; in their own order, with their numbers from 1."""
    ranked = sorted(
        enumerate(findings, 1), key=lambda item: (item[1].label != DRONE, -item[1].confidence)
    )
    return sorted(ranked[:limit], key=lambda item: item[0])


def _data_uri(picture: np.ndarray, kind: str) -> str:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 65] if kind == "jpeg" else []
    encoded = cv2.imencode(f".{kind}", picture, quality)[1]
    return f"data:image/{kind};base64,{base64.b64encode(encoded.tobytes()).decode()}"
