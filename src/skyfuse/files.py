"""Hashes files, and writes them so that a killed run leaves nothing that looks finished."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    """Write figures with four decimals, so that a diff shows changes that matter."""
    rounded = json.loads(json.dumps(content), parse_float=lambda text: round(float(text), 4))
    with atomic(path) as partial:
        partial.write_text(json.dumps(rounded, indent=2, allow_nan=False) + "\n")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def code_digest(*patterns: str) -> str:
    """A hash of the package's source files that match, for the key of a cache."""
    paths = (path for pattern in patterns for path in sorted(PACKAGE.glob(pattern)))
    return digest(*(file_digest(path) for path in paths))
