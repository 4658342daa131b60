"""Runs `skyfuse watch` against real servers, all on loopback, and reads what it says."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest
from click.testing import CliRunner
from imageio_ffmpeg import get_ffmpeg_exe
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from skyfuse.cli import main
from skyfuse.site.store.database import Database

HOST = "127.0.0.1"
PATIENCE_S = 300
"""Only a failing test waits this long."""
LONGER_S = 2 * PATIENCE_S
"""For a deadline of skyfuse's own that must not pass: a test that needs it to pass fails first."""
DEADLINES = {
    "skyfuse.cli.use": ["WAIT_S"],
    "skyfuse.site.alerts.mqtt": ["WAIT_S"],
    "skyfuse.site.running.printer": ["SAVING_S"],
    "skyfuse.site.running.service": ["LAST_DELIVERY_S", "LAST_WRITE_S", "GOODBYE_S"],
    "skyfuse.site.sources.source": ["LATE_S"],
}
"""After these skyfuse stops waiting for work that is under way, as it would on a busy machine."""
_PRELUDE = """
import os
from skyfuse.machine import ONE_THREAD
os.environ.update(ONE_THREAD)  # The command does this before NumPy is imported.
from importlib import import_module
from skyfuse.cli import main
from skyfuse.site.sources import folder, live, liveness, opening
"""
_RESERVED = []


def patched(*lines, patient=True):
    """A program for `Watch`: skyfuse after these lines. If `patient`, no `DEADLINES` pass."""
    waits = [
        f"import_module({module!r}).{name} = {LONGER_S}"
        for module, names in DEADLINES.items()
        for name in names
    ]
    return "-c", "\n".join([_PRELUDE, *waits * patient, *lines, "main()"])


PATIENT, AS_SHIPPED = patched(), ("-m", "skyfuse")
RECORDING = f"live.LISTENING_S = {LONGER_S}"
"""What is piped in counts as a recording, however slowly its first seconds are read."""
AT_ONCE = "folder.SETTLED_S = folder.NEWEST_SETTLED_S = 0"
"""For a folder in which each file appears whole."""


def until(find, what=None):
    """Returns what `find` gives once that is true. `what` describes a failure."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, what() if what else "it never came"
        time.sleep(0.05)
    return found


def free_port():
    """It refuses connections until a server takes it, and the system gives it to no other test."""
    _RESERVED.append(holder := socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder.getsockname()[1]


def skyfuse(*arguments, **options):
    command = [sys.executable, "-m", "skyfuse", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)


def stored(store):
    result = CliRunner().invoke(main, ["events", "--store", str(store), "--json"])
    assert result.exit_code == 0, (result.output, result.exception)
    return list(map(json.loads, result.stdout.splitlines()))


def judged(store):
    """How many of its folders' files a watch has finished."""
    query = "SELECT 1 FROM files WHERE done"
    return len(Database(store, create=False, wait_s=PATIENCE_S).rows(query))


def played(clip):
    """The seconds that each codec in a clip plays for."""
    with av.open(clip) as file:
        frames = [(p.stream.codec_context.name, f.time) for p in file.demux() for f in p.decode()]
    return dict(frames)


class Watch:
    def __init__(self, *arguments, program=PATIENT, before=(), **options):
        command = [*before, sys.executable, *program, "watch", "--json", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, **pipes, **options)
        self.lines, self.log, self._next = [], [], 0
        self._readers = [
            threading.Thread(
                target=lambda: self.lines.extend(map(json.loads, self.process.stdout))
            ),
            threading.Thread(
                target=lambda: self.log.extend(map(bytes.decode, self.process.stderr))
            ),
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()

    def wait(self):
        status = self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join()
        return status

    def stop(self):
        """After this, it has printed and stored all that it was going to."""
        self.process.terminate()
        assert self.wait() == 0, self.story()

    def next(self, kind, label=None, **fields):
        """The first such line after the one that was last asked for."""
        wanted = {"type": kind, **({"label": label} if label else {}), **fields}

        def find():
            running = any(reader.is_alive() for reader in self._readers)
            found = [
                n
                for n in range(self._next, len(self.lines))
                if wanted.items() <= self.lines[n].items()
            ]
            assert found or running, self.story()
            return found

        self._next = until(find, self.story)[0] + 1
        return self.lines[self._next - 1]

    def of(self, kind):
        return [line for line in self.lines if line["type"] == kind]

    def story(self):
        return [(each["type"], each["label"], each.get("detail")) for each in self.lines], self.log


class Server:
    """A program that can be killed and started again."""

    def __init__(self, command, port=None):
        self.command, self.port, self._process = list(map(str, command)), port, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        if self.port:
            until(self._listens)

    def signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


def program(name):
    places = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    if path := shutil.which(name, path=places):
        return path
    (pytest.fail if os.environ.get("SKYFUSE_SERVERS") else pytest.skip)(f"{name} is not installed")


def mosquitto(folder, *settings):
    port, name = free_port(), program("mosquitto")
    lines = [f"listener {port} {HOST}", "allow_anonymous true", "user root", *settings]
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return Server([name, "-c", folder / "mosquitto.conf"], port)


def mediamtx(folder, user, password):
    port, name = free_port(), program("mediamtx")
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": user, "pass": password, "permissions": [{"action": "read"}]},
    ]
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"], False)
    settings |= {"rtspAddress": f"{HOST}:{port}", "rtspTransports": ["tcp"]}
    settings |= {"authInternalUsers": users, "paths": {"all_others": {}}}
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    return Server([name, folder / "mediamtx.yml"], port)


def camera(clip, port):
    """Sends a clip round and round, at its own pace."""
    options = "-c copy -f rtsp -rtsp_transport tcp".split()  # noqa: SIM905
    source = "-nostdin", "-re", "-stream_loop", "-1", "-i", clip
    return Server([get_ffmpeg_exe(), *source, *options, f"rtsp://{HOST}:{port}/sky"])


class Web:
    """Keeps what is posted to it, and lets `serve` answer anything that is asked for.

    `answer` sees each post and its body first. It may give a status and headers to refuse it with.
    """

    def __init__(self, serve=None, answer=lambda request, body: None):
        self.port, self.posts, self.answering, self._server = (
            free_port(),
            [],
            threading.Event(),
            None,
        )
        self.answering.set()
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                serve(self)

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                web.answering.wait()
                status, headers = answer(self, body) or (200, {})
                web.posts += [body] * (status == 200)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._handler = Handler

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, secure=None):
        self._server = ThreadingHTTPServer((HOST, self.port), self._handler)
        self._server.handle_error = lambda *_: None
        if secure:
            self._server.socket = secure.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def kill(self):
        self.answering.set()
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()

    def alerts(self, kind):
        return [post["alert"] for post in self.posts if post["alert"]["kind"] == kind]


class Subscriber:
    def __init__(self, port):
        self.messages, self.client = [], Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#", 1)
        self.client.on_message = lambda *given: self.messages.append(
            (given[2].topic, given[2].payload)
        )
        self.client.connect(HOST, port)
        self.client.loop_start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def latest(self, topic, wanted=None):
        def find():
            payload = dict(self.messages).get(topic)
            return payload if wanted in (None, payload) else None

        return until(find, lambda: (topic, [(t, p[:40]) for t, p in self.messages]))
