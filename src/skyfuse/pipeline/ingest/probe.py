"""Check that each recording can be read to its end, and remember what was learnt."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from skyfuse import read
from skyfuse.files import atomic, code_digest, digest, file_digest
from skyfuse.labels.faults import raise_if_any
from skyfuse.pipeline.ingest import boxes, signature
from skyfuse.pipeline.libraries import versions
from skyfuse.read.decoding import limit_threads
from skyfuse.read.still import SHOWN_S
from skyfuse.vocabulary import RecordingError, Sensor

PROBE_FPS = 5.0
PROBE_SHORT_SIDE = 64
CODE = ("read/*.py", "pipeline/ingest/probe.py", "pipeline/ingest/signature.py")


@dataclass(frozen=True)
class Probe:
    sensor: str
    duration_s: float
    # A hash of the decoded samples, which a change of container or of tags leaves alone.
    content: str
    signature: list[list[float]]
    sha256: str
    width: int = 0
    height: int = 0
    notes: Sequence[str] = ()
    still: bool = False


def probe_all(
    files: Sequence[tuple[Path, str]], cache: Path, trusted: Container[str] = ()
) -> list[Probe]:
    """Probe each (path, declared sensor or ""). All unreadable files are named in one error.

    A video or a box file whose checksum is `trusted` is known to be whole, and is not decoded.
    """
    results = try_probes(files, cache, trusted)
    faults = [result for result in results if isinstance(result, str)]
    raise_if_any(f"{len(faults)} of {len(files)} recordings cannot be read:", faults)
    return [result for result in results if isinstance(result, Probe)]


def try_probes(
    files: Sequence[tuple[Path, str]], cache: Path, trusted: Container[str] = ()
) -> list[Probe | str]:
    """A probe or a fault for each. Faults are not cached: a locked file may read well next time."""
    reader = digest(code_digest(*CODE), versions())

    def attempt(path: Path, sensor: str) -> Probe | str:
        at_fault = path
        try:
            sha256 = file_digest(path)
            verdict = cache / "ingest" / f"{digest(reader, sha256, sensor, sha256 in trusted)}.json"
            if not verdict.exists():
                with atomic(verdict) as partial:
                    probe = _probe(path, sensor, sha256, sha256 in trusted)
                    partial.write_text(json.dumps(asdict(probe)))
            if boxes_path := boxes.boxes_beside(path):
                at_fault = boxes_path
                if file_digest(boxes_path) not in trusted:
                    boxes.cached_boxes(cache, boxes_path)
            return Probe(**json.loads(verdict.read_text()))
        except RecordingError as error:
            return f"{at_fault}: {error}"
        except OSError as error:
            return f"{at_fault}: {error.strerror}"

    # Threads suffice, since the decoders work outside the interpreter's lock.
    run = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    jobs = run(delayed(attempt)(*file) for file in files)
    return list(tqdm(jobs, "Checking recordings", len(files), unit="file", disable=None))


def _probe(path: Path, sensor: str, sha256: str, trusted: bool) -> Probe:
    limit_threads(1)
    source = read.open_as_one(path, cast(Sensor, sensor) or None)
    width, height = (source.width, source.height) if isinstance(source, read.Video) else (0, 0)
    if isinstance(source, read.Video) and trusted and source.duration_s:
        return Probe(source.sensor, round(source.duration_s, 3), sha256, [], sha256, width, height)
    duration_s, content, marks = _decode(source)
    if isinstance(source, read.Still):
        return Probe(source.sensor, SHOWN_S, content, marks, sha256, width, height, still=True)
    notes = list(source.notes)
    if isinstance(source, read.Video) and source.rate_origin == "assumed":
        notes.append(f"it states no rate, so {source.fps:g} frames a second are assumed")
    return Probe(source.sensor, duration_s, content, marks, sha256, width, height, notes)


def _decode(source: read.Source) -> tuple[float, str, list[list[float]]]:
    """The duration in seconds, a hash of the content, and the signature."""
    content = hashlib.sha256()
    lengths = []

    def hashed(arrays: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for array in arrays:
            content.update(array.tobytes())
            lengths.append(len(array))
            yield array

    if isinstance(source, read.Video):
        marks = signature.backdrops(hashed(source.frames(PROBE_FPS, PROBE_SHORT_SIDE)))
        # Less any gaps. Counting these frames is coarser than a header that is right.
        duration_s = len(lengths) / PROBE_FPS
        if source.duration_s and abs(source.duration_s - duration_s) < 2 / PROBE_FPS:
            duration_s = source.duration_s
    elif isinstance(source, read.Sound):
        marks = signature.spectra_db(hashed(source.blocks(signature.SOUND_RATE)))
        duration_s = sum(lengths) / signature.SOUND_RATE
    else:
        content.update(source.phase.tobytes())
        marks = np.empty(0)
        duration_s = len(source.phase) / source.rate
    return round(duration_s, 3), content.hexdigest(), marks.round(2).tolist()
