"""A hidden folder for unfinished files. One that a killed run left is cleared by the next."""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_NAME = re.compile(r"\.skyfuse-[0-9a-f]{32}")
_LOCK = ".lock"


def is_locked(lock: Path) -> bool:
    try:
        FileLock(lock, blocking=False).acquire().lock.release()
    except Timeout:
        return True
    return False


@contextmanager
def staging_folder(out: Path) -> Iterator[Path]:
    """Its lock ends with the process, which is how another run knows that it is abandoned."""
    for other in out.iterdir():
        if _NAME.fullmatch(other.name) and not other.is_symlink() and (other / _LOCK).exists():
            # It may be another user's.
            with suppress(OSError):
                if not is_locked(other / _LOCK):
                    shutil.rmtree(other)
    folder = out.absolute() / f".skyfuse-{uuid.uuid4().hex}"
    try:
        with FileLock(folder / _LOCK):
            # A cluster's workers may be another user: whoever may write to `out` may write here.
            shutil.copymode(out, folder)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
