"""Cuts an outside recording's excerpt from its original."""

import subprocess
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe

from skyfuse.files import atomic
from skyfuse.pipeline.corpus.outside import Excerpt
from skyfuse.pipeline.download.fetch import DownloadError

_SHRINK = "force_original_aspect_ratio=decrease:force_divisible_by=2"
_FIT = "-vf scale='min({0},iw)':'min({0},ih)':" + _SHRINK
_SOUND = "-ac 1 -c:a libopus -b:a 32k"
_VIDEO = "-fpsmax 30 -c:v libx264 -crf 31 -pix_fmt yuv420p -threads 1"
OPTIONS = {
    ".opus": f"-vn {_SOUND}",
    ".mp4": f"{_FIT.format(1280)} {_VIDEO} {_SOUND}",
    ".jpg": f"{_FIT.format(960)} -q:v 5",
}


def cut(original: Path, excerpt: Excerpt, path: Path) -> None:
    command = [get_ffmpeg_exe(), "-nostdin", "-v", "error", "-protocol_whitelist", "file"]
    for option, value in (("-ss", excerpt.start_s), ("-t", excerpt.seconds)):
        command += [] if value is None else [option, str(value)]
    command += ["-i", f"file:{original}", *OPTIONS[path.suffix].split()]
    with atomic(path) as partial:
        command += ["-map_metadata", "-1", "-bitexact", f"file:{partial}"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise DownloadError(f"{path.name} cannot be cut from {excerpt.url}: {done.stderr}")
