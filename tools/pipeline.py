"""Run DVC, in the checkout or in a scratch copy of it."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from skyfuse.pipeline.pins import note_installed
from skyfuse.vocabulary import SkyfuseError
from tools.recipe import Values, set_params

FOLDERS = ("src", "stages", "recipes", "requirements", "plots/templates")
FILES = ("dvc.yaml", ".dvcignore", ".dvc/config", "params.yaml")
LISTINGS = ("data/catalogue.csv", "data/downloads.csv", "data/outside.csv")
RESULTS = {"metrics": "metrics", "plots": "plots", "artifacts/release": "model"}


def shared_cache(root: Path) -> Path:
    return (root / (os.environ.get("SKYFUSE_CACHE") or ".cache")).resolve()


def environment(cache: Path) -> dict[str, str]:
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # Relative, so that each copy of the project, DVC's own too, imports its own source.
        "PYTHONPATH": "src",
        "SKYFUSE_CACHE": str(cache),
    }


def dvc(root: Path, *arguments: str, cache: Path | None = None) -> None:
    """Run dvc in `root`. Recordings' features and checkpoints go to `cache`, or to its .cache."""
    note_installed(root / "requirements")
    sys.stdout.flush()
    command = [sys.executable, "-m", "dvc", *arguments]
    if subprocess.call(command, cwd=root, env=environment(cache or root.resolve() / ".cache")):
        raise SkyfuseError(f"`dvc {arguments[0]}` failed; the cause is printed above.")


def experiment(root: Path, title: str, values: Values) -> str:
    """Run a DVC experiment that leaves the workspace alone, and return its name."""
    name = f"{title}-{uuid.uuid4().hex[:6]}"
    dvc(
        root,
        *("exp", "run", "--temp", "--name", name, "--copy-paths", "data/raw"),
        *(f"--set-param={key}={json.dumps(value)}" for key, value in values.items()),
        # The experiment's own folder is deleted, so checkpoints must lie outside it to resume.
        cache=shared_cache(root),
    )
    return name


def scratch_copy(root: Path, scratch: Path, values: Values | None = None) -> Path:
    """The pipeline of `root` with `values` set, and with no recordings, results or caches."""
    for folder in (".dvc", "data/raw", "data/own"):
        (scratch / folder).mkdir(parents=True)
    for folder in FOLDERS:
        litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(root / folder, scratch / folder, ignore=litter)
    for file in FILES + LISTINGS:
        shutil.copyfile(root / file, scratch / file)
    settings = "[core]\n    no_scm = true\n    site_cache_dir = site\n"
    (scratch / ".dvc" / "config.local").write_text(settings)
    set_params(scratch, values or {})
    return scratch


def lend_recordings(root: Path, scratch: Path, folder: str) -> None:
    """Let the scratch copy read data/raw or data/own of `root`."""
    link = scratch / "data" / folder
    link.rmdir()
    link.symlink_to((root / "data" / folder).resolve(), target_is_directory=True)


def keep_results(scratch: Path, destination: Path) -> None:
    """Replace `destination` by a finished run's metrics, plots and model."""
    shutil.rmtree(destination, ignore_errors=True)
    for source, name in RESULTS.items():
        shutil.copytree(scratch / source, destination / name)
