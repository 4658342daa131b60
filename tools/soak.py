"""Feeds `skyfuse watch` a simulated day, faster than real time: `python -m tools.soak`."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import soundfile
from tqdm import tqdm

from skyfuse.engine.model import Model
from skyfuse.engine.monitor import Monitor
from skyfuse.engine.updates import Change
from skyfuse.files import write_json
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.pipeline.simulate.video import FPS, simulate_frames, simulate_sky
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.vocabulary import BACKGROUND, DRONE, Sensor
from tools.simulated_corpus import write_video
from tools.watched import ffmpeg, watching

HOUR_S = 3600
PASS_S, LOOP_S = 10, 300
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


def soak(hours: float, scratch: Path) -> dict[str, Any]:
    """Through standard input: a camera of a frame a second, its microphone, and a drone that passes
    every five minutes. Each measure is the highest until then, as the events end."""
    rng = np.random.default_rng(0)
    sound = passing("audio", LOOP_S - PASS_S, LOOP_S, rng)
    soundfile.write(scratch / "a.wav", sound, FRONT_ENDS["audio"].rate)
    frames = passing("thermal", PASS_S, 2 * PASS_S, rng)[:: FRONT_ENDS["thermal"].rate][
        SMALL_PICTURE
    ]
    quiet = np.resize(frames[:PASS_S], (LOOP_S - PASS_S, *frames.shape[1:]))
    write_video(scratch / "a.mp4", np.concatenate([quiet, frames[PASS_S:]])[..., None].repeat(3, 3))
    inputs = "-r 1 -i", scratch / "a.mp4", "-i", scratch / "a.wav"
    subprocess.run(ffmpeg(*inputs, "-g 4 -bf 0 -c:a copy", scratch / "a.mkv"), check=True)
    looped = ffmpeg("-stream_loop -1 -i", scratch / "a.mkv", "-c copy -f matroska -")

    peaks, first, events = np.zeros(3), None, 0
    with (
        subprocess.Popen(looped, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as source,
        watching("-", "--store", scratch / "store", stdin=source.stdout) as (process, lines),
        tqdm(desc="Hours", total=hours, disable=None) as bar,
    ):
        for line in (each for each in lines if each["type"] == "end"):
            now = process.memory_info().rss / 2**20, process.num_threads(), process.num_fds()
            peaks, events = np.maximum(peaks, now), events + 1
            first = peaks if line["start_s"] < HOUR_S else first
            bar.update(line["end_s"] / HOUR_S - bar.n)
            if line["end_s"] >= hours * HOUR_S:
                break
        source.kill()
    assert first is not None
    figures = {"hours": round(line["end_s"] / HOUR_S, 1), "events": events}
    for name, early, late in zip(("mb", "threads", "files"), first, peaks, strict=True):
        figures |= {f"first_hour_{name}": early, f"last_hour_{name}": late}
    return figures | {"ratio": float(max(peaks / first))}


@click.command(context_settings={"show_default": True})
@click.option("--hours", type=click.IntRange(min=2), default=24)
@click.option("--out", type=click.Path(path_type=Path), default="metrics/engine.json")
def main(hours: int, out: Path) -> None:
    """Measure what a day of watching takes, and how soon the monitor announces a target."""
    cv2.setNumThreads(1)
    model = Model()
    with tempfile.TemporaryDirectory() as scratch:
        memory = soak(hours, Path(scratch))
    delays: dict[Sensor, dict[str, float]] = {}
    for sensor in ("audio", "thermal"):
        found = list(delays_s(model, sensor, TRIALS))
        delays[sensor] = {"trials": TRIALS, "clear": len(found)}
        delays[sensor]["within_2.5_s"] = sum(int(each <= 2.5) for each in found)
        delays[sensor] |= {"median": float(np.median(found)), "longest": max(found)}
    write_json(out, {"data": "simulated", "memory": memory, "delay_s": delays})
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
