"""A copy in memory, for a reader of a database that needs a write first and cannot have one."""

import shutil
import sqlite3
import sys
import uuid
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from skyfuse.site.store.schema import FILE, migrate

ENDINGS = ("", "-wal", "-journal")
"""Of the files that may hold a part of a database."""
_LOCKLESS = "win32-none" if sys.platform == "win32" else "unix-none"


def open_copy(folder: Path) -> sqlite3.Connection:
    """Migrated, and without any unfinished transaction."""
    files = [path for each in ENDINGS if (path := folder / (FILE + each)).exists()]
    versions = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in files)
    return sqlite3.connect(_copied(folder, versions)[0], uri=True)


@lru_cache(1)
def _copied(folder: Path, versions: object) -> tuple[str, sqlite3.Connection]:
    """The copy lasts as long as this connection."""
    address = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    copy = sqlite3.connect(address, uri=True, check_same_thread=False)
    with ExitStack() as stack:
        if (folder / f"{FILE}-journal").exists():
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="skyfuse-")))
            for name in (FILE, f"{FILE}-journal"):
                shutil.copyfile(folder / name, scratch / name)
            source = (scratch / FILE).as_uri()
        else:
            how = f"vfs={_LOCKLESS}" if (folder / f"{FILE}-wal").exists() else "immutable=1"
            source = f"{(folder / FILE).as_uri()}?mode=ro&{how}"
        db = stack.enter_context(closing(sqlite3.connect(source, uri=True)))
        # So a WAL file is read without its index, which would have to be written.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.backup(copy)
    migrate(copy)
    return address, copy
