"""Run DVC, in the checkout or in a scratch copy of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from dvc.config import Config

from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.pins import note_installed
from skyfuse.vocabulary import SkyfuseError
from tools.recipe import Values, set_params

FOLDERS: tuple[str, ...] = ("src", "stages", "recipes", "requirements", "plots/templates")
FOLDERS += ("ablation", "paper", "teaching")
FILES = ("dvc.yaml", ".dvcignore", ".dvc/config", "params.yaml")
LISTINGS = ("data/catalogue.csv", "data/downloads.csv", "data/outside.csv")
RESULTS = {"metrics": "metrics", "plots": "plots", "artifacts/release": "model"}


def shared_cache(root: Path) -> Path:
    return (root / (os.environ.get("SKYFUSE_CACHE") or ".cache")).resolve()


def environment(cache: Path) -> dict[str, str]:
    # A stage's python comes from PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "SKYFUSE_CACHE": str(cache)}


def dvc(root: Path, *arguments: str, cache: Path | None = None) -> None:
    """Run dvc in `root`. Recordings' features and checkpoints go to `cache`, or to its .cache."""
    note_installed(root / "requirements")
    sys.stdout.flush()
    command = [sys.executable, "-m", "dvc", *arguments]
    if subprocess.call(command, cwd=root, env=environment(cache or root.resolve() / ".cache")):
        raise SkyfuseError(f"`dvc {arguments[0]}` failed; the cause is printed above.")


def git(root: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    if done.returncode:
        raise SkyfuseError(f"`git {arguments[0]}` failed: {done.stderr.decode().strip()}")
    return done.stdout


def scratch_copy(root: Path, scratch: Path, values: Values | None = None) -> Path:
    """The pipeline of `root` with `values` set, and with no recordings, results or caches."""
    for folder in (".dvc", "data/raw", "data/own"):
        (scratch / folder).mkdir(parents=True)
    for folder in FOLDERS:
        litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(root / folder, scratch / folder, ignore=litter)
    for file in FILES + LISTINGS:
        shutil.copyfile(root / file, scratch / file)
    _configure(scratch, no_scm=True)
    set_params(scratch, values or {})
    return scratch


def start_repository(root: Path, scratch: Path) -> None:
    """Put a scratch copy under git, which `dvc metrics diff` and experiments need."""
    for file in (".gitignore", ".dvc/.gitignore"):
        shutil.copyfile(root / file, scratch / file)
    _configure(scratch, no_scm=False)
    git(scratch, "init")
    for name, value in (("user.name", "skyfuse"), ("user.email", "demo@example.invalid")):
        git(scratch, "config", name, value)


def _configure(scratch: Path, no_scm: bool) -> None:
    """DVC's databases go with the copy. It would take a relative path from the current folder."""
    databases = (scratch / ".dvc" / "tmp" / "site").resolve()
    with Config(str(scratch / ".dvc")).edit("local") as settings:
        settings["core"] |= {"no_scm": no_scm, "site_cache_dir": str(databases)}


def commit_all(scratch: Path, message: str) -> None:
    git(scratch, "add", ".")
    git(scratch, "commit", "--no-gpg-sign", "--no-verify", "--message", message)


def lend_recordings(root: Path, scratch: Path, folder: str) -> None:
    """Let the scratch copy read data/raw or data/own of `root`."""
    link = scratch / "data" / folder
    link.rmdir()
    link.symlink_to((root / "data" / folder).resolve(), target_is_directory=True)


def keep_results(scratch: Path, destination: Path) -> None:
    """Replace `destination` by a finished run's metrics, plots and model."""
    shutil.rmtree(destination, ignore_errors=True)
    for source, name in RESULTS.items():
        if (scratch / source).exists():
            copy_files((scratch / source).iterdir(), destination / name)
