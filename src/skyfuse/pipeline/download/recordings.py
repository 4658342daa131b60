"""Put the public recordings in data/raw, from a local mirror or from where they are published."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import requests
from tqdm.contrib.concurrent import thread_map

from skyfuse.files import atomic
from skyfuse.pipeline.corpus.outside import TRAIN, Excerpt, read_outside
from skyfuse.pipeline.download.excerpts import cut
from skyfuse.pipeline.download.fetch import DownloadError, fetch
from skyfuse.pipeline.params import IngestSettings

CONNECTIONS = 4
ADVICE = "Run the command again to resume the download."


def provide_data(root: Path, origin: Path, mirror: Path, settings: IngestSettings) -> None:
    """`root` is the workspace at `origin`, or an experiment's copy without what git ignores."""
    if settings.public:
        get_recordings(origin, mirror, settings.leave_out)
    else:
        # DVC wants every dependency to exist, read or not.
        (origin / "data" / "raw").mkdir(exist_ok=True)
    if not root.samefile(origin):
        _link(origin / "data" / "raw", root / "data" / "raw")
        # File by file, since DVC does not look into a linked folder that lies inside a dependency.
        own = Path("data", "own")
        shutil.copytree(origin / own, root / own, copy_function=_link, dirs_exist_ok=True)


def _link(source: str | Path, link: str | Path) -> None:
    if not Path(link).exists():
        Path(link).symlink_to(source)


def get_recordings(root: Path, mirror: Path, leave_out: Sequence[str] = ()) -> None:
    raw, downloads = root / "data" / "raw", root / ".cache" / "download"
    if not any(raw.glob("*")):
        if any(mirror.glob("*")):
            _vacate(raw)
            raw.symlink_to(mirror.resolve(), target_is_directory=True)
            print(f"Linked {raw} to the mirror {mirror}")
        else:
            print(f"No recordings in {raw}, and no mirror at {mirror}. Downloading.", flush=True)
            # data/raw appears only once the catalogue is whole, so a part is never trained on.
            download(root / "data" / "downloads.csv", downloads)
            _vacate(raw)
            downloads.rename(raw)

    listed = [
        each for each in read_outside(root / "data") if not each.path.startswith(tuple(leave_out))
    ]
    missing = [each for each in listed if not (raw / each.path).exists()]
    if raw.is_symlink():
        # A mirror is never written to. One that lacks what training needs is copied first.
        if not any(each.use == TRAIN for each in missing):
            return
        shutil.copytree(raw, downloads, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for folder in (downloads, *downloads.glob("**/")):
            folder.chmod(0o755)
        raw.unlink()
        downloads.rename(raw)
    _complete(missing, mirror, raw, root / ".cache" / "originals")


def download(listing: Path, folder: Path) -> None:
    """Fetch each listed file that is not yet there with its checksum."""
    with listing.open(newline="") as file:
        rows = list(csv.DictReader(file))
    _each(
        lambda session, row: fetch(session, row["url"], row["sha256"], folder / row["path"]), rows
    )


def _complete(missing: list[Excerpt], mirror: Path, raw: Path, originals: Path) -> None:
    """Only a recording that is trained on must be had. Other sources may have vanished."""
    by_original = defaultdict(list)
    for each in missing:
        if (mirror / each.path).exists():
            with atomic(raw / each.path) as copy:
                shutil.copyfile(mirror / each.path, copy)
        else:
            by_original[each.url, each.sha256].append(each)

    def make(session: requests.Session, excerpts: list[Excerpt]) -> None:
        first = excerpts[0]
        original = originals / f"{first.sha256}{Path(first.url).suffix}"
        try:
            fetch(session, first.url, first.sha256, original)
            for each in excerpts:
                cut(original, each, raw / each.path)
            original.unlink()
        except DownloadError as error:
            names = ", ".join(each.path for each in excerpts)
            if any(each.use == TRAIN for each in excerpts):
                raise DownloadError(f"{names}: {error}") from error
            print(f"Going on without {names}: {error}")

    _each(make, list(by_original.values()))


def _each(work: Callable[..., None], items: list) -> None:
    if not items:
        return
    with requests.Session() as session:
        try:
            options = {"max_workers": CONNECTIONS, "desc": "Downloading", "unit": "file"}
            thread_map(partial(work, session), items, **options, disable=None)
        except DownloadError as error:
            raise DownloadError(f"{error}\n{ADVICE}") from error


def _vacate(raw: Path) -> None:
    """Remove a link that leads to nothing, or an empty folder."""
    if raw.is_symlink():
        raw.unlink()
    elif raw.exists():
        raw.rmdir()
