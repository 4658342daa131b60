"""Runs ffmpeg on one local file, and stops it when it stalls or is no longer needed."""

import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Self

import numpy as np

from skyfuse.read import limits
from skyfuse.vocabulary import RecordingError

# Only formats that hold their own data: playlists would make ffmpeg open other files.
FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,nut,ogg,yuv4mpegpipe,dv,dhav,h264,hevc,m4v,mpegvideo,"
    "wav,w64,aiff,au,caf,flac,mp3,aac,ac3,eac3,amr,wv,ape"
)
_PIPE_BYTES = 2**20
_LOG_END_BYTES = 2**18
_threads = 0


def limit_threads(n: int) -> None:
    """Cap the threads of every ffmpeg that this process starts. 0 lets ffmpeg choose."""
    global _threads
    _threads = n


class Decoder:
    """One run of ffmpeg whose output is read from a pipe. Use it in a `with` block."""

    def __init__(self, path: Path, input_options: list[str], output_options: list[str]) -> None:
        from imageio_ffmpeg import get_ffmpeg_exe

        threads = str(_threads)
        command = [
            *(get_ffmpeg_exe(), "-nostdin", "-hide_banner", "-nostats", "-filter_threads", threads),
            *("-protocol_whitelist", "file", "-format_whitelist", FORMATS),
            *("-threads", threads, "-max_pixels", str(limits.MAX_PIXELS), *input_options),
            *("-i", f"file:{path.absolute()}", "-threads", "1", *output_options, "pipe:1"),
        ]
        # A file, since ffmpeg would block on a second pipe that nobody drains.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._log,
            pipesize=_PIPE_BYTES,
            # Ctrl-C is for us to act on: a decoder ended by it would look like a damaged file.
            start_new_session=True,
        )
        assert self._process.stdout
        self._output = self._process.stdout
        self._waiting = self._stalled = False
        self._reads = 0
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._process.kill()
        self._output.close()
        self._process.wait()
        self._log.close()

    def read(self, size: int) -> bytes:
        """`size` bytes, or fewer at the end."""
        return self.array(size).tobytes()

    def array(self, size: int) -> np.ndarray:
        """As `read`, into a new array."""
        data = np.empty(size, np.uint8)
        self._reads += 1
        self._waiting = True
        count = self._output.readinto(data)  # type: ignore[attr-defined]
        self._waiting = False
        if self._stalled:
            raise RecordingError(f"the decoder stalled: nothing came for {limits.STALL_S:g} s")
        return data[:count]

    def finish(self) -> tuple[int, str]:
        """Once all output is read: the exit status, and the start and the end of the log."""
        status = self._process.wait()
        size = self._log.seek(0, 2)
        self._log.seek(0)
        log = self._log.read(_LOG_END_BYTES)
        self._log.seek(max(len(log), size - _LOG_END_BYTES))
        return status, (log + self._log.read()).decode(errors="replace")

    def _watch(self) -> None:
        # Counting ticks, not clock time, keeps a suspended computer from looking like a stall.
        ticks, reads = 0, 0
        while not self._closed.wait(limits.STALL_S / 10):
            ticks = ticks + 1 if self._waiting and reads == self._reads else 0
            reads = self._reads
            if ticks == 10:
                self._stalled = True
                self._process.kill()
