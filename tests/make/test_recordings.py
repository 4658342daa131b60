import hashlib
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
import tenacity

from making import scene, tone, write_sound, write_video
from skyfuse.pipeline.download.fetch import DownloadError
from skyfuse.pipeline.download.recordings import get_recordings
from skyfuse.read import open_recording

FILES = {
    f"set/clip{number}.wav": np.random.default_rng(number).bytes(300_000) for number in range(3)
}
LAST = "set/clip2.wav"


class Handler(BaseHTTPRequestHandler):
    """Serves `files`, with ranges. Each request for the last clip meets the next of `faults`."""

    def do_GET(self):
        name, start = self.path[1:], int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((name, start) if start else name)
        fault = self.server.faults.pop(0) if name == LAST and self.server.faults else None
        status, headers = fault if isinstance(fault, tuple) else (206 if start else 200, {})
        if fault == "no ranges":
            status, start = 200, 0
        body = self.server.files.get(name, b"")[start:]
        self.send_response(status if name in self.server.files else 404)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        sent = {"cut": body[: 2**16 + 9], "nothing": b"", "changed": body[::-1]}
        self.wfile.write(body[:0] if status >= 400 else sent.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.faults, server.files, server.pauses = [], [], dict(FILES), []
        monkeypatch.setattr(
            tenacity.nap, "time", type("Clock", (), {"sleep": server.pauses.append})
        )
        rows = [f"{name},{address(server, name)}" for name in FILES]
        (tmp_path / "data").mkdir()
        (tmp_path / "data/downloads.csv").write_text("\n".join(["path,url,sha256", *rows]))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def address(server, name):
    digest = hashlib.sha256(server.files.get(name, name.encode())).hexdigest()
    return f"http://127.0.0.1:{server.server_port}/{name},{digest}"


def downloaded(root):
    get_recordings(root, root / "no mirror")
    return {name: (root / "data/raw" / name).read_bytes() for name in FILES}


def list_outside(root, *rows):
    headings = "path,use,sensor,label,scene,fold,start_s,seconds,url,sha256"
    (root / "data/outside.csv").write_text("\n".join([headings, *rows]))


@pytest.mark.parametrize(
    ("faults", "message"),
    [([(404, {})], "404"), (["nothing"] * 3, "clip2.wav could"), (["changed"], "checksum")],
)
def test_a_failed_download_says_why_and_then_resumes(tmp_path, server, faults, message):
    server.faults = faults
    with pytest.raises(DownloadError, match=message):
        downloaded(tmp_path)
    assert not (tmp_path / "data/raw").exists()

    (tmp_path / ".cache/download/set/clip0.wav").write_bytes(b"\0")
    server.asked = []
    assert downloaded(tmp_path) == FILES
    assert sorted(server.asked) == ["set/clip0.wav", LAST]


def test_a_transfer_goes_on_from_where_it_broke_off(tmp_path, server):
    server.faults = ["cut"] * 4
    assert downloaded(tmp_path) == FILES
    assert [each[1] for each in server.asked if each[0] == LAST] == [2**16 * n for n in range(1, 5)]


def test_a_server_without_ranges_sends_it_all_again(tmp_path, server):
    server.faults = ["cut", "no ranges"]
    assert downloaded(tmp_path) == FILES


def test_retry_after_is_honoured_in_seconds_and_as_a_date(tmp_path, server):
    later = formatdate(time.time() + 1000, usegmt=True)
    asked = [(429, "90"), (503, later), (403, "60"), (429, "soon")]
    server.faults = [(status, {"Retry-After": value}) for status, value in asked]
    assert downloaded(tmp_path) == FILES
    assert server.pauses == [90, pytest.approx(1000, abs=100), 60, 8]


def test_half_an_hour_of_throttling_is_outlasted_but_not_an_endless_one(tmp_path, server):
    server.faults = [(429, {})] * 100
    with pytest.raises(DownloadError, match="429"):
        downloaded(tmp_path)
    assert server.pauses == sorted(server.pauses)
    assert 1800 < sum(server.pauses) <= 3600 and max(server.pauses) == 300


def test_excerpts_are_cut_from_their_originals_and_only_training_needs_all(
    tmp_path, server, capsys
):
    sound = np.concatenate([0 * tone(seconds=2), tone(seconds=2)])
    server.files |= {
        "a.wav": write_sound(tmp_path / "a.wav", np.column_stack([sound, sound])).read_bytes(),
        "b.mkv": write_video(tmp_path / "b.mkv", scene().repeat(10, axis=2)).read_bytes(),
        "c.png": cv2.imencode(".png", np.zeros((1000, 2000), np.uint8))[1].tobytes(),
    }
    rows = [
        f"outside/train/quiet.opus,train,audio,background,a,0,0,1,{address(server, 'a.wav')}",
        f"outside/train/tone.opus,train,audio,drone,a,0,2.5,1,{address(server, 'a.wav')}",
        f"outside/field/b.mp4,field,visible,bird,b,,0.5,1,{address(server, 'b.mkv')}",
        f"outside/backdrop/c.jpg,backdrop,visible,background,c,1,,,{address(server, 'c.png')}",
        f"outside/field/gone.mp4,field,visible,bird,d,,0,1,{address(server, 'gone.mp4')}",
    ]
    list_outside(tmp_path, *rows)
    downloaded(tmp_path)
    outside = tmp_path / "data/raw/outside"
    (quiet,), (loud,) = (open_recording(outside / f"train/{n}.opus") for n in ("quiet", "tone"))
    heard = [np.concatenate(list(each.blocks(8000))) for each in (quiet, loud)]
    assert [each.shape for each in heard] == [(8000, 1)] * 2
    assert heard[0].std() < 0.001 and heard[1].std() > 0.3
    (video,) = open_recording(outside / "field/b.mp4")
    assert (video.width, video.duration_s) == (1280, pytest.approx(1, abs=0.05))
    assert cv2.imread(outside / "backdrop/c.jpg").shape[:2] == (480, 960)
    assert server.asked.count("a.wav") == 1
    assert "Going on without outside/field/gone.mp4" in capsys.readouterr().out

    list_outside(tmp_path, f"outside/train/x.opus,train,audio,drone,x,0,0,1,{address(server, 'x')}")
    with pytest.raises(DownloadError, match=r"outside/train/x\.opus: .*404"):
        downloaded(tmp_path)
    get_recordings(tmp_path, tmp_path / "no mirror", leave_out=["outside"])


def test_a_mirror_that_lacks_the_outside_recordings_is_copied_and_never_written(tmp_path, server):
    server.files["a.wav"] = write_sound(tmp_path / "a.wav", tone()).read_bytes()
    list_outside(
        tmp_path, f"outside/train/a.opus,train,audio,drone,a,0,0,1,{address(server, 'a.wav')}"
    )
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/clip.wav").write_text("mirrored")
    get_recordings(tmp_path, tmp_path / "mirror")
    assert [path.name for path in (tmp_path / "mirror").iterdir()] == ["clip.wav"]
    assert {path.name for path in tmp_path.glob("data/raw/**/*.*")} == {"clip.wav", "a.opus"}


@pytest.mark.parametrize(
    ("raw", "expected"),
    [("absent", "mirrored"), ("empty", "mirrored"), ("dangling", "mirrored"), ("filled", "mine")],
)
def test_data_raw_comes_before_the_mirror_and_that_before_the_network(
    tmp_path, server, raw, expected
):
    (tmp_path / "mirror/outside/train").mkdir(parents=True)
    for name in ("clip.wav", "outside/train/a.opus"):
        (tmp_path / "mirror" / name).write_text("mirrored")
    list_outside(tmp_path, f"outside/train/a.opus,train,audio,drone,a,0,0,1,{address(server, 'a')}")
    if raw == "dangling":
        (tmp_path / "data/raw").symlink_to(tmp_path / "gone")
    elif raw != "absent":
        (tmp_path / "data/raw").mkdir()
    if raw == "filled":
        (tmp_path / "data/raw/clip.wav").write_text("mine")
    get_recordings(tmp_path, tmp_path / "mirror")
    assert (tmp_path / "data/raw/clip.wav").read_text() == expected
    assert (tmp_path / "data/raw/outside/train/a.opus").read_text() == "mirrored"
    assert not server.asked
