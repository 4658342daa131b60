"""Runs `skyfuse watch` for a benchmark, with its cameras and its webhook on loopback."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any

import av
import psutil
from imageio_ffmpeg import get_ffmpeg_exe


def ffmpeg(*arguments: str | Path) -> list[str | Path]:
    """The command. Text is split at spaces, and paths are not."""
    words = [w for each in arguments for w in (each.split() if isinstance(each, str) else [each])]
    return [get_ffmpeg_exe(), "-nostdin", "-v", "error", *words]


@contextmanager
def watching(
    *arguments: str | Path, stdin: IO[bytes] | None = None
) -> Iterator[tuple[psutil.Process, Iterator[dict[str, Any]]]]:
    command = [sys.executable, "-m", "skyfuse", "watch", "--json", *arguments]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield psutil.Process(process.pid), map(json.loads, process.stdout)
        finally:
            process.kill()


class Cameras(ThreadingHTTPServer):
    """Sends MPEG-TS files at their own pace, and notes when alerts come back."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pieces = {f"/{name}": _pieces(path) for name, path in files.items()}
        self.began: dict[str, float] = {}
        self.alerts: list[tuple[float, dict[str, Any]]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Cameras

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        began = self.server.began.setdefault(self.path[1:], time.monotonic())
        with suppress(OSError):
            for time_s, data in self.server.pieces[self.path]:
                time.sleep(max(began + time_s - time.monotonic(), 0))
                self.wfile.write(data)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.alerts.append((time.monotonic(), body["alert"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def _pieces(path: Path) -> list[tuple[float, bytes]]:
    """The file cut before each picture, with that picture's time."""
    with av.open(path) as file:
        packets = [each for each in file.demux(video=0) if each.pos is not None]
        times_s = [float((each.pts or 0) * each.time_base) for each in packets]
        cuts = [0, *(each.pos for each in packets[1:]), None]
    data = path.read_bytes()
    return [(t - times_s[0], data[a:b]) for t, a, b in zip(times_s, cuts, cuts[1:], strict=False)]
