"""Fills the `--out` folder one outcome at a time, keeping none of them in memory."""

import csv
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from skyfuse.engine.batch import Event, Outcome
from skyfuse.output.export import StagedFile
from skyfuse.output.folder import OutputFolder
from skyfuse.output.formats import CSV_COLUMNS, csv_rows
from skyfuse.output.report import Report
from skyfuse.output.spectrogram import Spectrogram


class Writer:
    """However its block ends, it publishes the CSV and the report of what was added."""

    def __init__(self, out: Path, events: Sequence[Event]) -> None:
        self._folder = OutputFolder(out, [path for event in events for path in event.paths])
        self.staging = Path(tempfile.mkdtemp(prefix=".skyfuse-", dir=out.absolute()))
        # A cluster's workers may be another user: whoever may write to the folder may write here.
        shutil.copymode(out, self.staging)
        self.report_path: Path | None = None
        self._report = Report(self.staging, len(events))
        # Without the byte order mark, Excel garbles accents.
        self._segments = (self.staging / ".segments").open("w", encoding="utf-8-sig", newline="")
        self._csv = csv.writer(self._segments, quoting=csv.QUOTE_NONNUMERIC)
        self._segments.write(",".join(CSV_COLUMNS) + self._csv.dialect.lineterminator)

    def add(self, outcome: Outcome) -> None:
        spectrograms = [part for part in outcome.exported if isinstance(part, Spectrogram)]
        files = [
            self._folder.publish(file.path, self._folder.stem(file.recording), file.ending).name
            for file in outcome.exported
            if isinstance(file, StagedFile)
        ]
        if outcome.prediction:
            self._csv.writerows(csv_rows(outcome.prediction))
        self._report.add(outcome, spectrograms, files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._segments.close()
            # An earlier run's results are worth more than an empty report.
            if self._report.count:
                table = self._folder.publish(Path(self._segments.name), "segments", ".csv")
                page = self._report.finish(table.name)
                self.report_path = self._folder.publish(page, "report", ".html")
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)
