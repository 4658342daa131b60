"""Tells one camera from another across runs, so that drawn masks stay with theirs."""

import hashlib
import re
from pathlib import Path

from skyfuse.site.addresses import host_and_path
from skyfuse.site.settings import SourceSettings

_LOGIN = re.compile(r"(?i)[\w-]*(user|usr|pass|pwd|token|auth|key|sig|secret|expire)[a-z]*=[^&/_]*")
_ROUNDS = 50_000


def camera_of(name: str, source: SourceSettings, is_named: bool) -> str:
    """It stays when a password changes, and for a source that the user has named, when it moves.

    It is a slow hash, since some cameras take their password in the path.
    """
    if source.kind == "stream":
        host, path = host_and_path(source.address)
        parts = name if is_named else host.lower(), _LOGIN.sub("", path).strip("/")
    else:
        parts = (name, "") if is_named else ("", str(path_of(source) or source.address))
    return hashlib.pbkdf2_hmac("sha256", ascii(parts).encode(), b"skyfuse", _ROUNDS).hex()[:24]


def path_of(source: SourceSettings) -> Path | None:
    return Path(source.address).resolve() if source.kind in ("file", "folder") else None
