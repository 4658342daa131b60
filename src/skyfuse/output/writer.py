"""Fills the `--out` folder one outcome at a time, keeping none of them in memory."""

import csv
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from skyfuse.engine.batch import Event, Outcome
from skyfuse.files import writing
from skyfuse.output.export import StagedFile
from skyfuse.output.folder import OutputFolder
from skyfuse.output.formats import CSV_COLUMNS, csv_rows
from skyfuse.output.report import Report
from skyfuse.output.spectrogram import Spectrogram
from skyfuse.output.staging import staging_folder


class Writer:
    """However its block ends, it publishes the CSV and the report of what was added."""

    def __init__(self, out: Path, events: Sequence[Event]) -> None:
        self.report_path: Path | None = None
        self._table, self._page = out / "segments.csv", out / "report.html"
        with writing(out), ExitStack() as stack:
            self._folder = OutputFolder(out, [path for event in events for path in event.paths])
            self.staging = stack.enter_context(staging_folder(out))
            self._segments = self.staging / ".segments"
            # Without the byte order mark, Excel garbles accents.
            self._segments.write_text(",".join(CSV_COLUMNS) + "\r\n", "utf-8-sig", newline="")
            self._stack = stack.pop_all()
        self._report, self._whole = Report(self.staging, len(events)), True

    def add(self, outcome: Outcome) -> None:
        """After an error, neither the CSV nor the report is published: a line may be torn."""
        whole, self._whole = self._whole, False
        spectrograms = [part for part in outcome.exported if isinstance(part, Spectrogram)]
        files = [self._publish(file) for file in outcome.exported if isinstance(file, StagedFile)]
        if not whole:
            return
        if outcome.prediction:
            with writing(self._table), self._segments.open("a", encoding="utf-8", newline="") as f:
                csv.writer(f, quoting=csv.QUOTE_NONNUMERIC).writerows(csv_rows(outcome.prediction))
        with writing(self._page):
            self._report.add(outcome, spectrograms, files)
        self._whole = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._stack:
            # An earlier run's results are worth more than an empty report.
            if self._whole and self._report.count:
                with writing(self._table):
                    table = self._folder.publish(self._segments, "segments", ".csv")
                with writing(self._page):
                    page = self._report.finish(table.name)
                    self.report_path = self._folder.publish(page, "report", ".html")

    def _publish(self, file: StagedFile) -> str:
        stem = self._folder.stem(file.recording)
        with writing(self._folder.path / f"{stem}{file.ending}"):
            return self._folder.publish(file.path, stem, file.ending).name
