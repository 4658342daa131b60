"""Works with the built wheel and the oldest libraries that it allows, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import requests
import soundfile

from skyfuse.pipeline.simulate.pictures.views import view_of
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.pipeline.simulate.video import simulate_frames, simulate_sky
from skyfuse.vocabulary import DRONE, SkyfuseError
from tools.simulated_corpus import write_video
from tools.watched import Cameras

MODELS = ("tests/formats/model-1/model.onnx", "src/skyfuse/release/model.onnx")
TOLERANCE = 0.02


def build_wheel(root: Path, scratch: Path) -> Path:
    """From a copy, so that nothing is left in the checkout."""
    shutil.copytree(root / "src" / "skyfuse", scratch / "project" / "src" / "skyfuse")
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / file, scratch / "project")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    _run(sys.executable, "-c", build, folder=scratch / "project")
    return next(scratch.glob("*.whl"))


def check_lowest(root: Path) -> None:
    wanted = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = [each.replace(">=", "==") for each in wanted]
    with TemporaryDirectory(prefix="skyfuse-lowest-") as name:
        scratch = Path(name)
        venv.create(scratch / "venv", with_pip=True)
        python = scratch / "venv" / "bin" / "python"
        _run(python, "-m", "pip", "install", build_wheel(root, scratch), *pins, folder=scratch)
        _run(python, "-m", "skyfuse", "fetch", folder=scratch)
        _write_recordings(scratch / "sky")
        for model in (root.absolute() / each for each in MODELS):
            old, new = (_answers(each, model, scratch) for each in (python, Path(sys.executable)))
            if old.shape != new.shape or np.abs(old - new).max() > TOLERANCE:
                raise SkyfuseError(f"{model} answers\n{old}\nwith the oldest libraries, not\n{new}")
        _watch(python, scratch)
        _review_and_teach(python, scratch)
    print(f"The wheel gives the same answers with {', '.join(pins)}")


def _write_recordings(folder: Path) -> None:
    folder.mkdir()
    rng = np.random.default_rng(0)
    write_video(folder / "a.mp4", simulate_frames(DRONE, simulate_sky(True, rng), True, 4, rng))
    cv2.imwrite(str(folder / "b.jpg"), view_of(480, np.random.default_rng(0))[0])
    soundfile.write(folder / "a.flac", simulate_sound(DRONE, 4, 44100, rng), 44100)
    np.savetxt(folder / "a.txt", np.degrees(simulate_phase(DRONE, 2000, rng)), "%.3f")


def _answers(python: Path, model: Path, folder: Path) -> np.ndarray:
    options = "predict", "sky", "--json", "--out", "out", "--annotate", "--model", model
    lines = _run(python, "-m", "skyfuse", *options, folder=folder).splitlines()
    return np.array([list(json.loads(line)["probabilities"].values()) for line in lines])


def _watch(python: Path, folder: Path) -> None:
    with Cameras({}) as server:
        site = {"sources": {"a": "sky/a.mp4"}, "alerts": {"notify": [server.url]}}
        (folder / "site.yaml").write_text(json.dumps(site))
        _run(python, "-m", "skyfuse", "watch", "--config", "site.yaml", folder=folder)
        server.shutdown()
    if len(server.alerts) != 1 or not any(folder.glob("skyfuse-store/clips/*.mp4")):
        raise SkyfuseError("with the oldest libraries, a watched drone gets no alert or no clip")


def _review_and_teach(python: Path, folder: Path) -> None:
    """The watched drone is called a kite."""
    command = python, "-m", "skyfuse", "review", "--listen", "0"
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            address, session = server.stderr.readline().split()[-1], requests.Session()
            session.trust_env = False
            session.get(f"{address}static/main.js").raise_for_status()
            (event,) = session.get(f"{address}api/events").json()["events"]
            session.post(f"{address}api/reviews", json={"labels": {event["id"]: "kite"}})
        finally:
            server.terminate()
    _run(python, "-m", "skyfuse", "teach", "skyfuse-store", "--out", "site.onnx", folder=folder)
    options = "predict", "sky/a.mp4", "--model", "site.onnx", "--json"
    if json.loads(_run(python, "-m", "skyfuse", *options, folder=folder))["label"] != "kite":
        raise SkyfuseError("with the oldest libraries, a reviewed event is not learnt")


def _run(*command: str | Path, folder: Path) -> str:
    # The verifier's download is shared, but the old libraries prepare it themselves.
    own = os.environ | {"HF_ASSETS_CACHE": str(folder / "assets")}
    done = subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True)
    if done.returncode:
        raise SkyfuseError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
