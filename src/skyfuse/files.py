"""Hashes files, and writes them so that a killed run leaves nothing that looks finished."""

import errno
import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skyfuse.vocabulary import SkyfuseError

PACKAGE = Path(__file__).parent


class WriteError(SkyfuseError):
    def __init__(self, name: object, number: int | None, cause: str | None) -> None:
        super().__init__(name, number, cause)
        self.disk_is_full = number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

    def __str__(self) -> str:
        return f"cannot write {self.args[0]}: {self.args[2]}"


@contextmanager
def writing(name: object) -> Iterator[None]:
    """A full disk's own error names no file, or a temporary one."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WriteError(name, error.errno, error.strerror) from error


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
        partial.write_text(json.dumps(rounded, indent=2, allow_nan=False) + "\n", newline="\n")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def code_digest(*patterns: str) -> str:
    """A hash of the package's source files that match, for the key of a cache."""
    matches = [sorted(PACKAGE.glob(pattern)) for pattern in patterns]
    assert all(matches), f"a file that has moved would drop out of the key: {patterns}"
    return digest(*(file_digest(path) for paths in matches for path in paths))
