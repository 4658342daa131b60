"""An output folder in which only our own, untouched files are ever replaced.

A hidden ledger holds the hash of each file written, which survives copying the folder. So a later
run can tell these from the user's files of the same name, and does not take them for recordings.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from skyfuse.files import file_digest

LEDGER = ".skyfuse-outputs"
# File systems allow 255, and a number and an ending are still to be added.
MAX_NAME_BYTES = 200


class OutputFolder:
    def __init__(self, path: Path, inputs: Sequence[Path]) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._ledger = _read_ledger(path)
        self._protected = set(_identities(inputs))
        levels = zip(*(_parts(file)[:-1] for file in inputs), strict=False)
        self._shared_depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))

    def stem(self, recording: Path) -> str:
        """A recording's name, led by the folders that tell it from the other inputs."""
        name = re.sub(r"[^\w.-]", "_", "_".join(_parts(recording)[self._shared_depth :]))
        return name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".-")

    def publish(self, finished: Path, stem: str, ending: str) -> Path:
        """Move a file in, under a numbered name if its own is taken."""
        names = (f"{stem}{ending}" if n == 1 else f"{stem}-{n}{ending}" for n in count(1))
        target = next(self.path / name for name in names if self._is_free(self.path / name))
        stamp = file_digest(finished)
        if self._ledger.get(target.name) != stamp:
            with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
                ledger.write(f"{stamp} {target.name}\n")
        finished.replace(target)
        self._protected.update(_identities([target]))
        return target

    def _is_free(self, target: Path) -> bool:
        if not os.path.lexists(target):
            return True
        return _is_output(target, self._ledger) and self._protected.isdisjoint(
            _identities([target])
        )


def without_outputs(files: Iterable[Path]) -> list[Path]:
    """Leave out what an earlier `--out` wrote."""
    ledger = cache(_read_ledger)
    return [file for file in files if not _is_output(file, ledger(file.parent))]


def is_untouched(file: Path) -> bool | None:
    """Whether it is as `--out` wrote it. None if `--out` never wrote it in that folder."""
    ledger = _read_ledger(file.parent)
    return _is_output(file, ledger) if file.name in ledger else None


def _is_output(file: Path, ledger: dict[str, str]) -> bool:
    return file.name in ledger and file.is_file() and ledger[file.name] == file_digest(file)


def _read_ledger(folder: Path) -> dict[str, str]:
    if not (folder / LEDGER).is_file():
        return {}
    lines = (folder / LEDGER).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: stamp for stamp, _, name in (line.partition(" ") for line in lines)}


def _identities(files: Iterable[Path]) -> Iterable[tuple[int, int]]:
    """Unlike paths, these see through links and through file systems that ignore case."""
    for file in files:
        with suppress(OSError):
            status = file.stat()
            yield status.st_dev, status.st_ino


def _parts(file: Path) -> tuple[str, ...]:
    return Path(os.path.normpath(file)).parts
