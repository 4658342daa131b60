import json
import subprocess

import pytest

PIPELINE = """\
stages:
  report:
    cmd: PYTHONPATH=src python stages/evaluate.py
    deps: [stages/evaluate.py, data/raw, data/own]
    params: [seed, toy, ingest]
    outs: [artifacts/release]
    metrics:
      - metrics/test.json: {cache: false}
      - metrics/field.json: {cache: false}
      - metrics/kl.json: {cache: false}
      - metrics/model.json: {cache: false}
    plots:
      - plots/field.csv: {cache: false}
      - plots/predictions.csv: {cache: false}
  field:
    cmd: "true"
"""
PARAMS = """\
ingest: {public: true, leave_out: []}
seed: 0
toy: {accuracy: 0.9, rate: 0.001, limit: 5}
"""
# Its metrics report what the stage saw: parameters, recordings, cache and source.
STAGE = """\
import json, os
from pathlib import Path
from ruamel.yaml import YAML
import skyfuse

params = YAML(typ="safe").load(Path("params.yaml"))
test = {
    "data": "simulated" if Path("data/raw/SIMULATED.txt").exists() else "real",
    "accuracy": params["toy"]["accuracy"] + params["seed"] / 100,
    "macro_f1": params["toy"]["accuracy"],
    "params": params,
    "raw": sorted(os.listdir("data/raw")),
    "own": sorted(os.listdir("data/own")),
    "cache": os.environ["SKYFUSE_CACHE"],
    "own_source": Path(skyfuse.__file__).is_relative_to(Path.cwd()),
}
for name, text in {
    "metrics/test.json": json.dumps(test),
    "metrics/kl.json": '{"audio": {"replicated": 0.5}}',
    "metrics/model.json": '{"parameters": 7}',
    "metrics/field.json": '{"data": "real"}',
    "plots/field.csv": Path("recipes/field.csv").read_text(),
    "plots/predictions.csv": "name,sensor,scene,fold,label,answer\\n"
    + "".join(
        f"{n},audio,{n},0,drone,{'drone' if n < round(100 * test['accuracy']) else 'bird'}\\n"
        for n in range(100)
    ),
    "artifacts/release/model.onnx": "weights",
}.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
"""
FIELD = """\
name,sensor,scene,label,answer,drone_segments,duration_s,confidence
a,audio,a,drone,drone,1,10,0.9
b,audio,b,drone,drone,1,10,0.9
c,audio,c,background,background,0,10,0.9
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git repository with a toy pipeline in the project's layout, and a committed result."""
    for name in ("SKYFUSE_CACHE", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    root = tmp_path / "my project"
    for name, text in {
        ".gitignore": "/data/raw\n/artifacts/\n/build/\n__pycache__/\n",
        ".dvcignore": "__pycache__/\n",
        ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        "dvc.yaml": PIPELINE,
        "params.yaml": PARAMS,
        "stages/evaluate.py": STAGE,
        "src/skyfuse/__init__.py": "",
        "plots/templates/curves.json": "{}",
        "paper/params.yaml": "",
        "teaching/README.md": "",
        "ablation/README.md": "",
        "recipes/demo.yaml": "toy: {accuracy: 0.5}",
        "recipes/tolerances.yaml": "accuracy: 0.02",
        "metrics/test.json": json.dumps({"data": "real", "accuracy": 0.9}),
        "metrics/field.json": json.dumps(
            {"sound": {"drones_found": {"count": 2}, "empty_alarming": {"count": 0}}}
        ),
        "plots/field.csv": FIELD,
        "recipes/field.csv": FIELD,
        "requirements/data/pins.txt": "",
        "data/outside.csv": "path,use\n",
        "data/catalogue.csv": "recording,sensor\n",
        "data/downloads.csv": "path,url,sha256\n",
        "data/raw/clip.wav": "sound",
        "data/own/README.md": "",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    return root
