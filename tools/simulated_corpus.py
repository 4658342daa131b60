"""A small simulated corpus for all four sensors, laid out and catalogued as the real one is."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain, product
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pandas as pd
import soundfile

from skyfuse.pipeline.corpus.manifest import SIMULATED_MARK
from skyfuse.pipeline.simulate import video
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.sensors.radar.features import RADAR_RATE
from skyfuse.vocabulary import BACKGROUND, DRONE, SENSORS, Sensor

SOUND_RATE = 16000
FOLDS = 3
LABELS: dict[Sensor, tuple[str, ...]] = {
    "audio": (BACKGROUND, DRONE, "helicopter"),
    "thermal": video.LABELS,
    "visible": video.LABELS,
    "radar": ("bird", DRONE),
}


def simulate_corpus(
    data: Path,
    clips: int = 3,
    seconds: float = 4.0,
    sensors: Sequence[Sensor] = SENSORS,
    labels: Sequence[str] | None = None,
) -> None:
    """Fill an empty data/raw and write data/catalogue.csv.

    Each sensor has a scene in each of three folds, with `clips` recordings of each of its labels.
    """
    raw = data / "raw"
    if any(raw.glob("*")):
        raise FileExistsError(f"{raw} already holds recordings")
    raw.mkdir(parents=True, exist_ok=True)
    (raw / SIMULATED_MARK).write_text("Every recording in this folder is simulated.\n")
    rows = []
    for sensor, fold in product(sensors, range(FOLDS)):
        rng = np.random.default_rng([SENSORS.index(sensor), fold])
        sky = video.simulate_sky(sensor == "thermal", rng)
        (raw / sensor).mkdir(exist_ok=True)
        wanted = [label for label in LABELS[sensor] if labels is None or label in labels]
        for label, clip in product(wanted, range(clips)):
            recording = f"{sensor}/simulated_{label}_{fold}_{clip}"
            _simulate(raw / recording, sensor, label, sky, seconds, rng)
            rows.append((recording, sensor, label, f"simulated-{sensor}-{fold}", fold))
    catalogue = pd.DataFrame(rows, columns=["recording", "sensor", "label", "scene", "fold"])
    catalogue.to_csv(data / "catalogue.csv", index=False)


def simulate_outside(data: Path, seconds: float = 4.0) -> None:
    """Add outside recordings, each under a sky of its own, and write data/outside.csv."""
    wanted = [("train", "visible", BACKGROUND, str(fold)) for fold in range(FOLDS)]
    wanted += product(["field"], ["visible", "audio"], [DRONE, BACKGROUND], [""])
    rows = []
    for number, (use, sensor, label, fold) in enumerate(wanted):
        rng, name = np.random.default_rng([len(SENSORS), number]), f"simulated-{label}-{number}"
        stem = data / "raw" / "outside" / use / name
        stem.parent.mkdir(parents=True, exist_ok=True)
        _simulate(stem, sensor, label, video.simulate_sky(False, rng), seconds, rng)
        (path,) = stem.parent.glob(f"{name}.*")
        rows.append((path.relative_to(data / "raw").as_posix(), use, sensor, label, name, fold))
    listing = pd.DataFrame(rows, columns=["path", "use", "sensor", "label", "scene", "fold"])
    listing.to_csv(data / "outside.csv", index=False)


def write_video(path: Path, frames: Iterable[np.ndarray]) -> None:
    frames = iter(frames)
    size = (first := next(frames)).shape[1::-1]
    options = ["-preset", "ultrafast", "-crf", "23", "-threads", "1"]
    writer = imageio_ffmpeg.write_frames(
        str(path), size, fps=video.FPS, quality=None, macro_block_size=2, output_params=options
    )
    with closing(writer):
        writer.send(None)
        for frame in chain([first], frames):
            writer.send(frame)


def _simulate(
    stem: Path,
    sensor: str,
    label: str,
    sky: np.ndarray,
    seconds: float,
    rng: np.random.Generator,
) -> None:
    if sensor == "audio":
        sound = simulate_sound(label, seconds, SOUND_RATE, rng)
        soundfile.write(stem.with_suffix(".wav"), sound, SOUND_RATE)
    elif sensor == "radar":
        phase = simulate_phase(label, round(RADAR_RATE), rng)
        np.savetxt(stem.with_suffix(".txt"), np.degrees(phase), "%.4f")
    else:
        frames = video.simulate_frames(label, sky, sensor == "thermal", seconds, rng)
        write_video(stem.with_suffix(".mp4"), frames)
