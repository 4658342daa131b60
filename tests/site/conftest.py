import os
from importlib import import_module

import numpy as np
import pytest
from filelock import FileLock

from making import ffmpeg, write_sound, write_video
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.pipeline.simulate.video import simulate_frames, simulate_sky
from watching import DEADLINES, LONGER_S

H264 = "-r 15 -g 15 -c:v libx264 -preset veryfast -crf 16 -pix_fmt yuv420p"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    for module, names in DEADLINES.items():
        for name in names:
            monkeypatch.setattr(import_module(module), name, LONGER_S)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Simulated. In `pass`, a drone is seen and heard from 6 s to 12 s of 14."""
    # The first of xdist's workers to need them makes them for all.
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "clips"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            _film(tmp_path_factory.mktemp("filming")).rename(folder)
    return folder


def _film(folder):
    rng = np.random.default_rng(0)
    sky = simulate_sky(True, rng)
    drone, empty = (
        np.stack(list(simulate_frames(label, sky, True, 6, rng)))
        for label in ("drone", "background")
    )
    hiss = rng.normal(0, 0.003, 14 * 16000)
    sound = hiss + np.pad(
        simulate_sound("drone", 6, 16000, np.random.default_rng(3)), (96000, 32000)
    )
    write_sound(folder / "pass.wav", sound, rate=16000)
    write_sound(folder / "hiss.wav", hiss, rate=16000)
    write_video(folder / "mute.mp4", np.concatenate([empty, drone, empty[:60]]), H264)
    ffmpeg("-i", folder / "mute.mp4", "-i", folder / "pass.wav", "-c:v copy", folder / "pass.mp4")
    write_video(folder / "drone.mp4", drone, H264)
    # A second drone joins the first after 8 s, in the left half of a wider picture.
    stays = np.concatenate([drone, drone[::-1], drone])
    late = np.concatenate([empty, empty[:60], drone, empty[:120]])
    write_video(folder / "two.mp4", np.concatenate([late, stays], axis=2), H264)
    write_video(folder / "hover.mp4", np.concatenate([drone, drone[::-1]]), f"{H264} -bf 0")
    options = "-c:v copy -c:a pcm_alaw -ar 8000 -t 12"
    ffmpeg("-i", folder / "hover.mp4", "-i", folder / "hiss.wav", options, folder / "hover.mkv")
    ffmpeg("-i", folder / "hover.mp4", "-vf scale=480:384 -r 10 -g 10 -bf 0", folder / "larger.mp4")
    return folder
