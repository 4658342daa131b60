"""Keeps MATLAB's boxes once they are parsed."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from skyfuse.files import atomic, digest, file_digest
from skyfuse.labels import matlab


def boxes_beside(video: Path) -> Path | None:
    path = video.with_name(video.stem + matlab.BOXES_SUFFIX)
    return path if path.is_file() else None


def cached_boxes(cache: Path, path: Path) -> np.ndarray:
    """Parsing a box file takes as long as finding its clip's tracks."""
    key = digest(file_digest(path), file_digest(Path(matlab.__file__)), version("mat-io"))
    parsed = cache / "boxes" / f"{key}.npy"
    if not parsed.exists():
        with atomic(parsed) as partial:
            np.save(partial, matlab.read_matlab(path))
    return np.load(parsed)
