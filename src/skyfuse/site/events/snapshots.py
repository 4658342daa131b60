"""Draws an event's snapshot: a picture with its boxes, or else a spectrogram."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

import cv2
import numpy as np

from skyfuse.output.drawing import draw_box, drawn_size
from skyfuse.output.gaps import longest_step_s
from skyfuse.output.spectrogram import spectrogram
from skyfuse.read import Radar, Sound, Video, open_recording
from skyfuse.site.store.events import Event
from skyfuse.site.store.media import save_snapshot
from skyfuse.site.store.store import Store
from skyfuse.vocabulary import RecordingError

Track = dict[str, Any]
"""As an event has it."""


def surest(tracks: Sequence[Track]) -> Track | None:
    return max(tracks, key=lambda each: each["confidence"], default=None)


def apart_s(track: Track, time_s: float) -> np.ndarray:
    return np.abs(np.array(track["boxes"])[:, 0] - time_s).round(2)


def with_boxes(picture: np.ndarray, tracks: Sequence[Track], time_s: float) -> bytes:
    """A JPEG of an RGB picture."""
    picture, best = picture.copy(), surest(tracks)
    for track in tracks:
        if (apart := apart_s(track, time_s)).min() < longest_step_s() / 2:
            scale = picture.shape[1] / track.get("size", picture.shape[1:])[0]
            # More labels would hide what they name.
            text = f"{track['label']} {track['confidence']:.0%}" if track is best else ""
            draw_box(
                picture, np.array(track["boxes"][apart.argmin()][1:]) * scale, track["label"], text
            )
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()


def of_spectra(source: Sound | Radar, duration_s: float) -> bytes:
    levels = spectrogram(source, duration_s, lambda done_s, total_s: None).levels
    picture = cv2.applyColorMap(cv2.resize(levels, (640, 360)), cv2.COLORMAP_MAGMA)
    return cv2.imencode(".jpg", picture)[1].tobytes()


def snapshot_from_clip(store: Store, event: Event) -> None:
    """For an event whose pictures were no longer at hand when it was written."""
    best = surest(event.tracks)
    clip = next((c for c in event.clips if not best or c["source"] == best["source"]), None)
    with suppress(RecordingError):
        source = open_recording(store.folder / clip["path"])[0] if clip else None
        if clip and isinstance(source, Video):
            late_s = event.start - clip["start"]
            wanted_s = late_s + (best["boxes"][min(len(best["boxes"]) // 2, 10)][0] if best else 0)
            frames = source.timed_colour(5, *drawn_size(source.width, source.height))
            if block := next(dropwhile(lambda each: each.time_s < wanted_s - 0.1, frames), None):
                own = [each for each in event.tracks if each["source"] == clip["source"]]
                save_snapshot(
                    store, event, with_boxes(block.samples[0], own, block.time_s - late_s)
                )
        elif isinstance(source, Sound):
            save_snapshot(store, event, of_spectra(source, source.duration_s or 1))
