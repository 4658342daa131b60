"""Which of a folder's files have been judged, across restarts, renamings and growth."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from skyfuse.site.store.store import Store

_TAIL_BYTES = 4096


class Version(NamedTuple):
    size: int
    changed_ns: int
    inode: str

    @classmethod
    def of(cls, path: Path) -> "Version":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, str(status.st_ino))


class _Entry(NamedTuple):
    version: Version
    tail: str
    start: float
    done: bool


class Ledger:
    """Files go by their paths within the folder, so the folder may move."""

    def __init__(self, store: Store, source: str, folder: Path) -> None:
        self._store, self._source, self._folder = store, source, folder
        self._entries: dict[Path, _Entry] = {}
        self._is_loaded = False
        self._load()

    def is_done(self, path: Path, version: Version) -> bool:
        entry = self._entries.get(path)
        return bool(entry and entry.done and entry.version[:2] == version[:2])

    def latest_written(self) -> float | None:
        """Of the files that it knows, in UTC."""
        return max((each.version.changed_ns / 1e9 for each in self._entries.values()), default=None)

    def begun_at(self, path: Path) -> float | None:
        """The file's start, if some of it has been judged. Another of the same name has not."""
        entry = self._entries.get(path)
        return entry.start if entry and _tail(path, entry.version.size) == entry.tail else None

    def note(self, path: Path, version: Version, start: float, done: bool) -> None:
        self._put(path, _Entry(version, _tail(path, version.size), start, done))

    def follow(self, present: dict[Path, Version]) -> None:
        """Carry entries over to their files' new names, and forget those that are deleted."""
        self._load()
        gone: Collection[Path] = self._entries.keys() - present.keys()
        # A disk that is not mounted looks like an empty folder.
        if not (gone and present):
            return
        new = {version: path for path, version in present.items() if path not in self._entries}
        for path in gone:
            entry = self._entries.pop(path)
            if entry.version in new:
                self._put(new[entry.version], entry)
        forgetting = "DELETE FROM files WHERE source = ? AND path = ?"
        for key in map(self._key, gone):
            self._store.write((forgetting, key), key=key)

    def _load(self) -> None:
        """Until the store can be read, a file may be judged again: none may go unjudged."""
        query = "SELECT * FROM files WHERE source = ?", self._source
        rows = None if self._is_loaded else self._store.read(lambda database: database.rows(*query))
        for row in rows or ():
            entry = _Entry(Version(*row[2:5]), *row[5:])
            self._entries.setdefault(self._folder / os.fsdecode(row[1]), entry)
        self._is_loaded |= rows is not None

    def _put(self, path: Path, entry: _Entry) -> None:
        self._entries[path] = entry
        row = *self._key(path), *entry.version, *entry[1:]
        self._store.write(
            ("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row), key=self._key(path)
        )

    def _key(self, path: Path) -> tuple[str, bytes]:
        return self._source, bytes(path.relative_to(self._folder))


def _tail(path: Path, size: int) -> str:
    """A recorder that goes on writing leaves these bytes alone, though it may mend the header."""
    try:
        with path.open("rb") as file:
            file.seek(start := max(size - _TAIL_BYTES, size // 2))
            return hashlib.sha256(file.read(size - start)).hexdigest()
    except OSError:
        return ""
