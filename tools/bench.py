"""Measures speed and memory as ratios to yardsticks in the same run: `python -m tools.bench`."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from imageio_ffmpeg import get_ffmpeg_exe
from tqdm import tqdm

from skyfuse.machine import limit_cores

CORES = 2
FEW_CLIPS = 2
# Each large video repeats one encoded piece.
PIECE_S = 9
STREET = "outside/field/crossing.mp4"
STREET_PIECES = 20
HOUR_S = 3600
VERIFIER_MB = 250

Command = list[str | Path]


class Row(NamedTuple):
    """The ratio of one measurement to another, and the bound that it should keep."""

    title: str
    measured: str
    against: str
    bound: float
    at_least: bool = False


ROWS = {
    "folder": Row("Visible clips / decoding them", "clips_s", "decode_clips_s", 3),
    "full_hd": Row("3 minutes of 1080p / decoding it", "video_s", "decode_video_s", 2.5),
    "street": Row("A busy street in 1080p / decoding it", "street_s", "decode_street_s", 2.5),
    "ultra_hd": Row("4K / decoding it", "ultra_hd_s", "decode_ultra_hd_s", 2.5),
    "verifier_cores": Row(
        "The verifier on that street: cores", "added_cpu_s", "street_for_s", 0.05
    ),
    "verifier_memory": Row(f"Its memory / {VERIFIER_MB} MB", "added_mb", "allowed_mb", 1),
    "network": Row("The paper's network / ours", "paper_network_s", "our_network_s", 5, True),
    "hour_of_sound": Row("An hour / predicting its sound", "hour_s", "sound_s", 300, True),
    "cold_start": Row("One sound, cold / importing torch", "one_sound_s", "import_torch_s", 1),
    "ten_times_clips_time": Row("10x the clips: time", "clips_s", "few_clips_s", 11),
    "ten_times_video_time": Row("10x the video: time", "video_s", "short_video_s", 11),
    "ten_times_sound_time": Row("10x the sound: time", "sound_s", "short_sound_s", 11),
    # Memory counts as flat when it grows by less than a quarter.
    "ten_times_clips_memory": Row("10x the clips: memory", "clips_mb", "few_clips_mb", 1.25),
    "ten_times_video_memory": Row("10x the video: memory", "video_mb", "short_video_mb", 1.25),
    "ten_times_sound_memory": Row("10x the sound: memory", "sound_mb", "short_sound_mb", 1.25),
}


class Cost(NamedTuple):
    s: float
    cpu_s: float
    mb: float
    """The peak of the largest process."""


def measure(commands: list[Command]) -> Cost:
    """Run commands in turn."""
    start, cpu_s, peak = time.perf_counter(), 0.0, 0
    for command in commands:
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{log.read()}")
        cpu_s, peak = cpu_s + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss)
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, cpu_s, megabytes)


def summarise(row: Row, repeats: list[dict[str, float]]) -> dict[str, Any]:
    """Ratios are taken within each repeat, so that a slow spell of the machine cancels."""
    ratios = [repeat[row.measured] / repeat[row.against] for repeat in repeats]
    median = statistics.median(ratios)
    return {
        "ratio": round(median, 3),
        "min": round(min(ratios), 3),
        "max": round(max(ratios), 3),
        "at_least" if row.at_least else "at_most": row.bound,
        "met": median >= row.bound if row.at_least else median <= row.bound,
    } | {
        name: round(statistics.median(repeat[name] for repeat in repeats), 4)
        for name in (row.measured, row.against)
    }


def _ffmpeg(before: str, source: Path, after: str, target: Path | str) -> Command:
    options = f"-nostdin -v error {before} -i".split()
    return [get_ffmpeg_exe(), *options, source.absolute(), *after.split(), target]


def prepare(raw: Path, scratch: Path, model: Path | None) -> dict[str, list[Command]]:
    """Make the inputs in `scratch`, and return the commands to measure, by name."""
    videos = sorted(raw.glob("svanstrom/Video_V/*.mp4"))
    sounds = sorted(raw.glob("svanstrom/Audio/DRONE_*"))
    many = 10 * FEW_CLIPS
    if len(videos) < many or not sounds or not (raw / STREET).exists():
        raise click.ClickException(f"{raw} lacks the public visible clips and sounds")
    clips = videos[:: len(videos) // many][:many]
    for folder, members in {"clips": clips, "few_clips": clips[::10]}.items():
        (scratch / folder).mkdir()
        for clip in members:
            (scratch / folder / clip.name).symlink_to(clip.resolve())

    def enlarged(source: Path, size: str, megabits: int, **copies: int) -> list[Command]:
        piece = scratch / f"piece_{next(iter(copies))}.mp4"
        codec = f"-c:v libx264 -preset veryfast -b:v {megabits}M"
        return [
            _ffmpeg("", source, f"-t {PIECE_S} -an -r 30 -vf scale={size} {codec}", piece),
            *(
                _ffmpeg(f"-stream_loop {count - 1}", piece, "-c copy", scratch / f"{name}.mp4")
                for name, count in copies.items()
            ),
        ]

    flac = "-c:a flac -compression_level 0 -t"
    measure(
        [
            *enlarged(clips[many // 2], "1920:1080", 8, short=2, long=20),
            *enlarged(raw / STREET, "1920:1080", 8, street=STREET_PIECES),
            *enlarged(clips[many // 2], "3840:2160", 30, ultra_hd=5),
            _ffmpeg("-stream_loop -1", sounds[0], f"{flac} {HOUR_S / 10}", scratch / "short.flac"),
            _ffmpeg("-stream_loop -1", sounds[0], f"{flac} {HOUR_S}", scratch / "long.flac"),
        ]
    )

    def skyfuse(command: str, *arguments: str | Path) -> list[Command]:
        options: Command = ["--model", model] if model else []
        return [[sys.executable, "-m", "skyfuse", command, *options, *arguments]]

    # Or a verifier that cannot be had would pass for a quick one.
    measure(skyfuse("fetch"))
    predict = partial(skyfuse, "predict", "--json")

    return {
        "import_torch": [[sys.executable, "-c", "import torch"]],
        "one_sound": predict(sounds[0]),
        "decode_clips": [_ffmpeg("", clip, "-f null", "-") for clip in clips],
        "clips": predict(scratch / "clips"),
        "few_clips": predict(scratch / "few_clips"),
        "decode_video": [_ffmpeg("", scratch / "long.mp4", "-f null", "-")],
        "video": predict(scratch / "long.mp4"),
        "short_video": predict(scratch / "short.mp4"),
        "decode_street": [_ffmpeg("", scratch / "street.mp4", "-f null", "-")],
        "street": predict(scratch / "street.mp4"),
        "unverified": predict("--verifier", "off", scratch / "street.mp4"),
        "decode_ultra_hd": [_ffmpeg("", scratch / "ultra_hd.mp4", "-f null", "-")],
        "ultra_hd": predict(scratch / "ultra_hd.mp4"),
        "sound": predict(scratch / "long.flac"),
        "short_sound": predict(scratch / "short.flac"),
    }


@click.command(context_settings={"show_default": True})
@click.option("--raw", type=click.Path(path_type=Path), default="data/raw", help="The recordings.")
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="Another model.onnx.")
@click.option("--out", type=click.Path(path_type=Path), default="metrics/bench.json")
@click.option("--repeats", "count", type=click.IntRange(min=1), default=3)
def main(raw: Path, model: Path | None, out: Path, count: int) -> None:
    """Measure prediction on two cores, against ffmpeg, torch and the paper's network."""
    cores = limit_cores(CORES)
    given = {"hour_s": HOUR_S, "street_for_s": STREET_PIECES * PIECE_S, "allowed_mb": VERIFIER_MB}
    repeats = [dict[str, float](given) for _ in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        work = prepare(raw, Path(scratch), model)
        for repeat, name in tqdm(
            [(repeat, name) for repeat in repeats for name in work], disable=None
        ):
            repeat |= {f"{name}_{unit}": v for unit, v in measure(work[name])._asdict().items()}

    # Torch loads last: a child's peak memory starts from its parent's.
    from skyfuse.engine.model_file import SHIPPED
    from skyfuse.pipeline.paper.evaluation import paper_seconds
    from skyfuse.pipeline.scoring.speed import default_seconds

    for repeat in repeats:
        for unit in ("cpu_s", "mb"):
            repeat[f"added_{unit}"] = repeat[f"street_{unit}"] - repeat[f"unverified_{unit}"]
        repeat["our_network_s"] = default_seconds(model or SHIPPED)
        repeat["paper_network_s"] = paper_seconds(classes=5, pool=1)

    results = {key: summarise(row, repeats) for key, row in ROWS.items()}
    setting = {"machine": platform.machine(), "cores": cores, "repeats": count}
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(setting | results, indent=2) + "\n")
    click.echo(f"{'':<36}{'median':>8}  {'spread':<18}goal")
    for row, result in zip(ROWS.values(), results.values(), strict=True):
        spread = f"{result['min']:.2f} - {result['max']:.2f}"
        goal = f"{'at least' if row.at_least else 'at most'} {row.bound:g}"
        verdict = "met" if result["met"] else "MISSED"
        click.echo(f"{row.title:<36}{result['ratio']:>8.2f}  {spread:<18}{goal:<14}{verdict}")


if __name__ == "__main__":
    main()
