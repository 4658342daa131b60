"""Faults of a lens or a picture, made from a simulated view and sent through H.264."""

import subprocess

import av
import cv2
import numpy as np
import pytest

from making import ffmpeg
from skyfuse.read import Block
from skyfuse.site.health.checks import Checks
from watching import AT_ONCE, RECORDING, Watch, patched

FPS, SHAPE = 2, (240, 320)


def blurred(picture, sigma):
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def texture(sigma, seed=0):
    rough = blurred(np.random.default_rng(seed).standard_normal(SHAPE), sigma)
    return rough / rough.std()


SKY = np.linspace(150, 200, SHAPE[0])[:, None] + np.zeros(SHAPE)
GROUND = np.arange(SHAPE[0])[:, None] > 170 + 14 * texture(6)[0]
VIEW = np.where(GROUND, 60 + 12 * texture(1) + 12 * texture(4), SKY)
CLOTH = 90 + 10 * texture(25, 1)
CLOUDS = SKY - 30 + 25 * texture(7, 2)
SPECK = cv2.circle(SKY.copy(), (150, 70), 2, 60, -1)
AIRCRAFT = cv2.rectangle(SKY.copy(), (50, 90), (270, 120), 40, -1)


def film(path, *parts, noise=1.5, key_s=2):
    """Each part is (seconds, picture), or has a function of the second in place of its picture."""
    rng, frames = np.random.default_rng(0), []
    for seconds, shown in parts:
        for step in range(seconds * FPS):
            picture = shown(step / FPS) if callable(shown) else shown
            frame = (picture + noise * rng.standard_normal(SHAPE, "f4")).clip(0, 255).astype("u1")
            clock = f"2026-12-30 18:11:{len(frames) // FPS % 60:02}"
            for colour, width in ((0, 3), (255, 1)):
                cv2.putText(frame, clock, (6, 16), 0, 0.4, colour, width)
            frames.append(frame)
    source = f"-f rawvideo -pix_fmt gray -s {SHAPE[1]}x{SHAPE[0]} -r {FPS} -i -"
    coding = f"-c:v libx264 -preset veryfast -crf 26 -g {key_s * FPS} -pix_fmt yuv420p"
    ffmpeg(source, coding, path, data=np.stack(frames).tobytes())
    return path


def show(checks, path, zero=0):
    checks.resume(zero)
    with av.open(str(path)) as file:
        for frame in file.decode(video=0):
            if frame.key_frame:
                checks.key_frames_s.append(frame.time)
            checks.add(Block(frame.time, frame.to_ndarray(format="gray")[None]))


def changes(path):
    told = []
    show(Checks(told.append), path)
    return [each and each.detail for each in told[1:]]


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        (CLOTH, "covered"),
        (0 * SKY + 14, "covered"),
        (blurred(VIEW, 2.5), "out of focus"),
        (blurred(VIEW, 8), "out of focus"),
    ],
)
def test_a_lens_is_faulty_until_the_view_is_back(tmp_path, fault, detail):
    faulty, mended = changes(film(tmp_path / "a.mp4", (10, VIEW), (25, fault), (6, VIEW)))
    assert detail in faulty
    assert mended is None


def test_a_lens_that_is_out_of_focus_from_the_start_stays_so_through_the_night(tmp_path):
    soft = blurred(VIEW, 4)
    assert changes(film(tmp_path / "a.mp4", (65, soft), (10, soft / 10 + 5))) == [
        "its picture is out of focus"
    ]


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([(10, VIEW), (25, VIEW / 10 + 6)], id="night"),
        pytest.param([(10, VIEW), (25, VIEW / 8 + 150)], id="fog"),
        pytest.param(
            [(70, lambda s: SKY + (VIEW - SKY) * 0.9 ** max(s - 10, 0))], id="fog that hides all"
        ),
        pytest.param([(70, SKY)], id="clear sky"),
        pytest.param([(70, lambda s: np.roll(CLOUDS, round(s / 4), 1))], id="slow clouds"),
        pytest.param([(10, AIRCRAFT), (25, SKY)], id="a large target leaves"),
        pytest.param([(10, VIEW), (25, VIEW[::-1])], id="the camera is turned"),
        pytest.param([(10, VIEW), (25, SPECK)], id="it follows a target into the sky"),
        pytest.param([(10, VIEW), (8, CLOTH), (15, VIEW)], id="a moment's cover"),
    ],
)
def test_what_is_no_fault(tmp_path, parts):
    assert changes(film(tmp_path / "a.mp4", *parts)) == []


def test_a_still_scene_between_rare_key_frames_is_not_frozen(tmp_path):
    assert changes(film(tmp_path / "a.mp4", (130, VIEW), noise=0.5, key_s=60)) == []


def test_a_fault_outlasts_a_new_connection_and_nothing_is_compared_across_hours(tmp_path):
    view, cloth = film(tmp_path / "a.mp4", (12, VIEW)), film(tmp_path / "b.mp4", (20, CLOTH))
    told = []
    checks = Checks(told.append)
    for path, zero in ((view, 0), (cloth, 9000), (view, 9020), (cloth, 9032), (cloth, 9060)):
        show(checks, path, zero)
    assert [each and each.state for each in told] == [*[None] * 4, "obscured", "obscured"]


@pytest.mark.parametrize(
    ("parts", "noise", "state"),
    [([(10, VIEW), (18, CLOTH)], 1.5, "obscured"), ([(30, VIEW)], 0, "frozen")],
)
def test_a_watch_reports_them(tmp_path, monkeypatch, parts, noise, state):
    monkeypatch.chdir(tmp_path)
    path = film(tmp_path / "a.ts", *parts, noise=noise)
    with Watch("-", stdin=subprocess.PIPE, program=patched(RECORDING)) as piped:
        piped.process.stdin.write(path.read_bytes())
        piped.process.stdin.close()
        piped.wait()
    assert [line["label"] for line in piped.of("health")] == ["ok", state, "ended"]


def test_so_does_a_watch_of_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "recorder").mkdir()
    film(folder / "a.mp4", (30, VIEW), noise=0)
    with Watch(folder, program=patched(AT_ONCE)) as watch:
        assert watch.next("health", "frozen")["detail"] == "its picture does not change"
