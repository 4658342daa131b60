"""From labelled recordings to a model file and its verdict."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from skyfuse.labels.faults import raise_if_any
from skyfuse.machine import MAX_WORKERS
from skyfuse.read.decoding import limit_threads
from skyfuse.teach.examples import Example, study
from skyfuse.teach.fitter import Fitter
from skyfuse.teach.material import Item, Material, Warn
from skyfuse.teach.verdict import Verdict
from skyfuse.vocabulary import RecordingError


def teach(fitter: Fitter, material: Material, out: Path, cores: int, tell: Warn) -> Verdict:
    """Writes the model whatever the verdict is."""

    def studied(item: Item) -> list[Example] | str:
        limit_threads(1)
        try:
            return study(fitter.untaught, *item)
        except RecordingError as error:
            return f"{item.recording.path}: {error}"

    pool = ThreadPoolExecutor(min(cores, MAX_WORKERS))
    try:
        jobs = pool.map(studied, material.items)
        results = list(tqdm(jobs, "Reading", len(material.items), leave=False, disable=None))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    raise_if_any("These recordings cannot be read:", [e for e in results if isinstance(e, str)])
    examples = [each for own in results if not isinstance(own, str) for each in own]
    counts = Counter((each.label, "+".join(each.sensors)) for each in examples)
    for (label, sensor), count in sorted(counts.items()):
        is_new = label not in fitter.start.info.classes
        tell(f"{count:>5} of {label}, {sensor}{', a new class' * is_new}")
    return fitter.learn(examples, material.withdrawn, out)
