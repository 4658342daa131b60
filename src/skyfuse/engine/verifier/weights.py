"""Gets the verifier's weights from their hub or from a folder, checks them, and prepares them."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from skyfuse.engine.verifier.pin import Pin
from skyfuse.files import file_digest
from skyfuse.vocabulary import SkyfuseError

PUBLISHED, GRAPH, SUMS = "model.safetensors", "verifier.onnx", "SHA256SUMS"
PREPARED = GRAPH, "verifier.data"
Tell = Callable[[str], None]


def at_hand(pin: Pin, folder: Path | None) -> Path | None:
    """The folder of prepared weights, if there is a whole one."""
    places = [folder / pin.folder_name] if folder else []
    return next(filter(_is_whole, [*places, pin.cached()]), None)


def fetch(pin: Pin, folder: Path | None, may_download: bool, tell: Tell) -> Path:
    """The folder of prepared weights. A user's `folder` has those, or the published file."""
    if found := at_hand(pin, folder):
        return found
    if folder and not (folder / PUBLISHED).is_file():
        raise SkyfuseError(f"{folder} has neither a whole {pin.folder_name} nor a {PUBLISHED}")
    from filelock import FileLock

    from skyfuse.engine.verifier.siglip import write_picture_half

    (cached := pin.cached()).parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{cached}.lock"):
        # Another process may have been quicker.
        if _is_whole(cached):
            return cached
        source = _checked(pin, folder / PUBLISHED) if folder else published(pin, may_download, tell)
        with TemporaryDirectory(dir=cached.parent) as scratch:
            (unfinished := Path(scratch) / "prepared").mkdir()
            write_picture_half(source, unfinished / GRAPH)
            (unfinished / SUMS).write_text(_sums(unfinished), "utf-8")
            shutil.rmtree(cached, ignore_errors=True)
            unfinished.rename(cached)
    return cached


def published(pin: Pin, may_download: bool, tell: Tell) -> Path:
    """The file with both halves, in the hub's own cache."""
    from huggingface_hub.constants import HF_HUB_OFFLINE
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        path = pin.download(PUBLISHED, cached_only=True)
    except LocalEntryNotFoundError:
        if HF_HUB_OFFLINE or not may_download:
            raise SkyfuseError("it has not been fetched, and downloads are forbidden") from None
        try:
            pin.reach(PUBLISHED)
            tell(f"Downloading the verifier, {pin.repository} ({pin.megabytes} MB), once.")
            path = pin.download(PUBLISHED)
        # The hub's errors and those of its transports have no common base.
        except Exception as error:
            why = str(error.__cause__ or error).strip().partition("\n")[0]
            raise SkyfuseError(f"it cannot be downloaded: {why}") from error
    try:
        return _checked(pin, path)
    except SkyfuseError:
        # Or it would be taken from the cache for ever.
        path.resolve().unlink()
        raise


def _checked(pin: Pin, path: Path) -> Path:
    if file_digest(path) != pin.sha256:
        raise SkyfuseError(f"{path} is damaged, or is not {pin.repository}: its checksum is wrong")
    return path


def _sums(folder: Path) -> str:
    return "".join(f"{file_digest(folder / name)}  {name}\n" for name in PREPARED)


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / SUMS).read_bytes() == _sums(folder).encode()
    except OSError:
        return False
