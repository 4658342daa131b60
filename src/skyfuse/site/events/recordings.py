"""Feeds what `predict` has found to the event writer, as a watch would."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.results import Prediction
from skyfuse.engine.updates import Sighting
from skyfuse.output.text import printable
from skyfuse.read import UNMOVED, Block, Radar, Video, open_recording
from skyfuse.site.events.dispatcher import Dispatcher
from skyfuse.site.events.recent import HEARD_S, Recent
from skyfuse.site.events.writer import EventWriter
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.file_times import start_of
from skyfuse.site.sources.inbox import Channel, Take
from skyfuse.site.store.sources import Areas, masks_for
from skyfuse.site.store.store import open_store
from skyfuse.vocabulary import Sensor, SkyfuseError


class RecordingEvents:
    """A recording that is judged again adds only what is new."""

    def __init__(
        self, folder: Path, model: str, info: ModelInfo, warn: Callable[[str], None]
    ) -> None:
        self._store, self._model, self._info, self._warn = open_store(folder), model, info, warn

    def masks(self, paths: list[Path]) -> list[Areas]:
        """Those that a watch would apply to each of these recordings."""
        return [masks_for(self._store.database, _sky_of(path), path) for path in paths]

    def add(self, prediction: Prediction, paths: list[Path], sensor: Sensor | None) -> None:
        """`sensor` is what the recordings were predicted as, if that was given."""
        if not prediction.duration_s:
            raise SkyfuseError("a still picture has no clip to be reviewed")
        if not prediction.changes:
            return
        paths = [Path(os.path.normpath(path)) for path in paths]
        zero, sky = start_of(paths[0], prediction.duration_s, None), _sky_of(paths[0])
        names = [printable(path.name) for path in paths] if len(paths) > 1 else [sky]
        names = [
            each if names.count(each) == 1 else f"{each}-{n}" for n, each in enumerate(names, 1)
        ]
        rates, settings = {rate.input: rate.hertz for rate in prediction.rates}, {}
        sources: list[Recent] = []
        for number, (name, path) in enumerate(zip(names, paths, strict=True)):
            settings[name] = SourceSettings.model_construct(rate=rates.get(number))
            take = Take(name, 0, recorded=zero, file=path, repeated=True, is_watched=False)
            for source in open_recording(path, sensor, rates.get(number)):
                placement, channel = (
                    UNMOVED if isinstance(source, Video) else None,
                    Channel(take, 0, bool),
                )
                sources.append(
                    Recent(channel, source, settings[name], getattr(source, "rate", 0), placement)
                )
        dispatcher = Dispatcher(self._store, settings, self._warn)
        writer = EventWriter(sky, self._model, self._info, dispatcher)
        writer.sources = dict(enumerate(sources))
        writer.verifier = lambda: prediction.verifier
        # A file's pictures come first among its sources.
        firsts = [[each.take.source for each in sources].index(name) for name in names]
        for change in prediction.changes:
            for radar in sources:
                if isinstance(trace := radar.source, Radar):
                    first = round((start_s := change.segment.start_s) * trace.rate)
                    radar.add(Block(start_s, trace.phase[first:][: round(HEARD_S * trace.rate)]))
            # Only a file's first picture track is in its clip.
            for track in (prediction.tracks[number - 1] for number in change.segment.tracks):
                said = track.id, track.label, track.confidence, np.array(track.boxes), None
                writer.add([] if track.picture else [Sighting(firsts[track.input], *said)])
            writer.add([change])


def _sky_of(recording: Path) -> str:
    return printable(Path(os.path.normpath(recording)).parent.name) or "recordings"
