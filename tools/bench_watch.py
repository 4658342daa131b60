"""Measures `skyfuse watch` on two cores: `python -m tools.bench_watch`."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

from skyfuse.engine.model import Model
from skyfuse.files import write_json
from skyfuse.machine import limit_cores
from skyfuse.pipeline.simulate.video import simulate_frames, simulate_sky
from skyfuse.vocabulary import BACKGROUND, DRONE
from tools.bench import CORES, STREET
from tools.simulated_corpus import write_video
from tools.watched import Cameras, ffmpeg, watching

QUIET_S, PASS_S, PASSES = 9.0, 6.4, 5
"""Their sum is no multiple of a window, so each pass meets the windows at another phase."""
PIECE_S = QUIET_S + PASS_S
FULL_HD = "-vf scale=1920:1080,setsar=1,fps=15 -c:v libx264 -preset veryfast -b:v 4M -g 30 -bf 0"
COMPARED = ("svanstrom/Video_V/*.mp4", "svanstrom/Video_IR/*.mp4", "svanstrom/Audio/*")
EACH_COMPARED = 6


def prepare(raw: Path, scratch: Path) -> None:
    """A simulated drone that comes and goes, and a real street. Both with a real sound."""
    rng = np.random.default_rng(0)
    sky = simulate_sky(False, rng)
    parts = (BACKGROUND, QUIET_S), (DRONE, PASS_S)
    frames = (each for label, s in parts for each in simulate_frames(label, sky, False, s, rng))
    # The picture is widened, since enlarging it fourfold would leave no clear drone.
    height, width = sky.shape[:2]
    wide = np.pad(sky, [(540 - height, 0), (0, 0), (0, 0)], "edge").astype(np.uint8)
    wide = np.pad(wide, [(0, 0), (width, width), (0, 0)], "symmetric")

    def widened(frame: np.ndarray) -> np.ndarray:
        wide[-height:, width : 2 * width] = frame
        return wide

    write_video(scratch / "sky.mp4", map(widened, frames))
    sound, seconds = min(raw.glob("svanstrom/Audio/BACKGROUND_*")), PASSES * PIECE_S + 4
    for name, source in {"sky": scratch / "sky.mp4", "street": raw / STREET}.items():
        piece, looped = scratch / f"{name}_hd.mp4", "-stream_loop -1 -i"
        subprocess.run(ffmpeg("-i", source, "-an", FULL_HD, piece), check=True)
        options = f"-c:v copy -c:a aac -pes_payload_size 0 -t {seconds}", scratch / f"{name}.ts"
        subprocess.run(ffmpeg(looped, piece, looped, sound, *options), check=True)


def cameras(names: list[str], scratch: Path) -> dict[str, Any]:
    """Each is called sky or street, with a digit."""
    with Cameras({name: scratch / f"{name[:-1]}.ts" for name in names}) as server:
        site = {"sources": {name: f"{server.url}/{name}" for name in names}}
        alerts = {"notify": [server.url], "cool_down_s": 0}
        store = tempfile.mkdtemp(dir=scratch)
        (scratch / "site.yaml").write_text(json.dumps(site | {"alerts": alerts, "store": store}))
        with watching("--config", scratch / "site.yaml") as (process, lines):
            shed = False
            for line in lines:
                shed |= line["label"] == "behind"
                if line["label"] == "down":
                    break
            cores = sum(process.cpu_times()[:2]) / (time.monotonic() - min(server.began.values()))
            memory_mb = process.memory_info().rss / 2**20
        server.shutdown()
    delays_s = [
        (came - server.began[alert["sky"]] - QUIET_S) % PIECE_S
        for came, alert in server.alerts
        if alert["kind"] == "event" and alert["sky"].startswith("sky")
    ]
    return {
        "shed": shed,
        "cores": cores,
        "memory_mb": memory_mb,
        "alert_delay_s": {
            "passes": PASSES * sum(name.startswith("sky") for name in names),
            "alerts": len(delays_s),
            "median": statistics.median(delays_s) if delays_s else None,
            "longest": max(delays_s, default=None),
        },
    }


def watched_and_predicted(raw: Path, scratch: Path) -> dict[str, int]:
    """Real recordings, replayed side by side in threes."""
    found = [sorted(raw.glob(pattern)) for pattern in COMPARED]
    model, same, count = Model(), 0, 0
    for paths in zip(
        *(each[:: len(each) // EACH_COMPARED][:EACH_COMPARED] for each in found), strict=True
    ):
        with watching(*paths, "--store", scratch / "replayed") as (_, lines):
            ends = [line for line in lines if line["type"] == "end"]
        for path in paths:
            own = [line for line in ends if line["sky"] == path.name]
            own.sort(key=lambda line: (line["start_s"], line["label"]))
            segments = model.predict(path).to_dict()["segments"]
            segments.sort(key=lambda each: (each["start_s"], each["label"]))
            count += 1
            same += len(own) == len(segments) and all(map(_agree, own, segments))
    return {"recordings": count, "same": same}


def _agree(event: dict[str, Any], segment: dict[str, Any]) -> bool:
    numbers = "start_s", "end_s", "confidence", "count"
    return (
        event["label"] == segment["label"]
        and sorted(track["id"] for track in event["tracks"]) == list(segment["tracks"])
        and all(abs(event[name] - segment[name]) < 0.002 for name in numbers)
    )


@click.command(context_settings={"show_default": True})
@click.option("--raw", type=click.Path(path_type=Path), default="data/raw", help="The recordings.")
@click.option("--out", type=click.Path(path_type=Path), default="metrics/watch.json")
def main(raw: Path, out: Path) -> None:
    """Four 1080p cameras, the delay of an alert, and whether watching equals predicting."""
    figures: dict[str, Any] = {"cores": limit_cores(CORES), "drones": "simulated"}
    with tempfile.TemporaryDirectory() as scratch:
        prepare(raw.absolute(), Path(scratch))
        figures["one_camera"] = cameras(["sky1"], Path(scratch))
        figures["four_cameras"] = cameras(["sky1", "sky2", "sky3", "sky4"], Path(scratch))
        figures["two_on_a_street"] = cameras(["sky1", "street1", "sky2", "street2"], Path(scratch))
        figures["watched_and_predicted"] = watched_and_predicted(raw.absolute(), Path(scratch))
    write_json(out, figures)
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
