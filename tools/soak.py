"""Feeds the monitor simulated sensors for a day, faster than real time: `python -m tools.soak`."""

import resource
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
from tqdm import trange

from skyfuse.engine.model import Model
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.updates import Change, Sighting
from skyfuse.files import write_json
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.pipeline.simulate.video import FPS, simulate_frames, simulate_sky
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.vocabulary import BACKGROUND, DRONE, Sensor

HOUR_S = 3600
LOOP_S = 20
SMALL_PICTURE = np.s_[:, 40:168, 80:240]
"""A day of whole pictures would take an hour to search, and hold no more state."""
TRIALS = 40
QUIET_S, PUSH_S, CLEAR = 6, 0.2, 0.9


def passing(
    sensor: Sensor, appears_s: float, seconds: float, rng: np.random.Generator
) -> np.ndarray:
    """A stream in which a drone appears and stays."""
    rate = FRONT_ENDS[sensor].rate
    first, count = round(appears_s * rate), round(seconds * rate)
    if sensor == "audio":
        samples = rng.normal(0, 0.003, count)
        samples[first:] += simulate_sound(DRONE, (count - first) / rate, rate, rng)
        return samples[:, None].astype(np.float32)
    sky = simulate_sky(True, rng)
    parts = (BACKGROUND, first), (DRONE, count - first)
    frames = [
        cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        for label, length in parts
        for frame in list(simulate_frames(label, sky, True, length / rate, rng))[:: FPS // rate]
    ]
    return np.stack(frames)


def delays_s(model: Model, sensor: Sensor, trials: int) -> Iterator[float]:
    """From appearing to being announced, for drones that are clear once they are in full view."""
    rate, rng = FRONT_ENDS[sensor].rate, np.random.default_rng(0)
    for _ in range(trials):
        appears_s = QUIET_S + rng.integers(2 * rate) / rate
        samples, step = passing(sensor, appears_s, QUIET_S + 8, rng), round(PUSH_S * rate)
        monitor, starts_s = Monitor(model.runtime, [sensor]), []
        for at in range(0, len(samples), step):
            for update in monitor.push(0, at / rate, samples[at : at + step]):
                if isinstance(update, Change) and monitor.now_s > appears_s:
                    starts_s.append(monitor.now_s)
        whole = model.predict(samples[round(appears_s * rate) :], sensor=sensor, rate=rate)
        if 1 - whole.probabilities[BACKGROUND] >= CLEAR:
            yield min(starts_s, default=monitor.now_s) - appears_s


def soak(model: Model, hours: int) -> dict[str, Any]:
    """Sound comes and goes, and the camera always has a drone in view."""
    rng = np.random.default_rng(0)
    sound, frames = (
        passing("audio", LOOP_S / 2, LOOP_S, rng),
        passing("thermal", 0, LOOP_S / 2, rng),
    )
    loops = sound, np.concatenate([frames, frames[::-1]])[SMALL_PICTURE].copy()
    monitor, peaks_mb = Monitor(model.runtime, ["audio", "thermal"]), []
    counts: Counter[type] = Counter()
    for hour in trange(hours, desc="Hours", disable=None):
        for time_s in range(hour * HOUR_S, (hour + 1) * HOUR_S):
            for source, loop in enumerate(loops):
                rate, at = len(loop) // LOOP_S, time_s % LOOP_S
                second = loop[at * rate : (at + 1) * rate].copy()
                counts.update(map(type, monitor.push(source, time_s, second)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks_mb.append(peak / (2**20 if sys.platform == "darwin" else 2**10))
    return {
        "hours": hours,
        "track_pieces": counts[Sighting],
        "first_hour_mb": peaks_mb[0],
        "last_hour_mb": peaks_mb[-1],
        "ratio": peaks_mb[-1] / peaks_mb[0],
    }


@click.command(context_settings={"show_default": True})
@click.option("--hours", type=click.IntRange(min=2), default=24)
@click.option("--out", type=click.Path(path_type=Path), default="metrics/engine.json")
def main(hours: int, out: Path) -> None:
    """Measure the monitor's memory over a day, and how soon it announces a target."""
    cv2.setNumThreads(1)
    model = Model()
    # First, since the peak of the other measure would hide any growth.
    memory = soak(model, hours)
    delays: dict[Sensor, dict[str, float]] = {}
    for sensor in ("audio", "thermal"):
        found = list(delays_s(model, sensor, TRIALS))
        delays[sensor] = {"trials": TRIALS, "clear": len(found)}
        delays[sensor]["within_4_s"] = sum(int(each <= 4) for each in found)
        delays[sensor] |= {"median": float(np.median(found)), "longest": max(found)}
    write_json(out, {"data": "simulated", "memory": memory, "delay_s": delays})
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
