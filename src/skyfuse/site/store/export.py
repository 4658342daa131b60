"""Writes a store's reviewed events as label folders."""

import shutil
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from skyfuse.labels.boxes import mot_text
from skyfuse.labels.folders import Labelled
from skyfuse.labels.spans import audacity_text
from skyfuse.output.film import SOUND_RATE
from skyfuse.output.staging import staging_folder
from skyfuse.read import Sound, open_as_one
from skyfuse.site.store.database import Database
from skyfuse.site.store.labelled import reviewed_clips
from skyfuse.vocabulary import SkyfuseError


def export_reviewed(database: Database, out: Path, warn: Callable[[str], None]) -> int:
    """With a folder for each sky and day. Returns how many recordings."""
    out.mkdir(parents=True, exist_ok=True)
    if any(each.name != "README.md" and not each.name.startswith(".") for each in out.iterdir()):
        raise SkyfuseError(f"{out} is not empty, and a label in it might no longer hold")
    recordings = list(reviewed_clips(database, warn))
    with staging_folder(out) as staging:
        for each in recordings:
            _write(each, staging / each.entry.label / each.entry.scene / each.entry.sensor)
        for folder in filter(Path.is_dir, list(staging.iterdir())):
            folder.rename(out / folder.name)
    return len(recordings)


def _write(recording: Labelled, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    path, marks = folder / recording.path.name, recording.marks
    if recording.entry.sensor == "audio":
        sound, path = open_as_one(recording.path, "audio"), path.with_suffix(".wav")
        assert isinstance(sound, Sound)
        samples = np.concatenate(list(sound.blocks(SOUND_RATE)))
        with wave.open(str(path), "wb") as file:
            file.setparams((samples.shape[1], 4, SOUND_RATE, 0, "NONE", ""))
            file.writeframes((samples.astype(float).clip(-1, 1) * (2**31 - 1)).astype("<i4").data)
    else:
        shutil.copyfile(recording.path, path)
    Path(f"{path}.audacity.txt").write_text(audacity_text(marks.spans), "utf-8")
    if marks.frames:
        Path(f"{path}.mot.txt").write_text(mot_text(marks.frames), "utf-8")
