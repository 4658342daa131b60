"""The pipeline, on the real recordings or on simulated ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tools.download import DownloadError
from tools.headline import headline
from tools.pipeline import dvc, keep_results, scratch_copy, shared_cache
from tools.recipe import read_recipe, read_values
from tools.recordings import get_recordings
from tools.simulated_corpus import simulate_corpus, simulate_outside


def provide_recordings(root: Path, mirror: Path) -> None:
    get_recordings(root, mirror, read_values(root / "params.yaml").get("ingest.leave_out") or ())


def reproduce(root: Path, mirror: Path) -> None:
    try:
        if read_values(root / "params.yaml").get("ingest.public") is False:
            # DVC wants every dependency to exist, read or not.
            (root / "data" / "raw").mkdir(exist_ok=True)
        else:
            provide_recordings(root, mirror)
    except DownloadError as error:
        print(f"\nThe real recordings cannot be had. {error}\nRunning the demo instead.\n")
        demo(root)
        print("This was the demo, since the real recordings could not be had.")
        return
    dvc(root, "repro", cache=shared_cache(root))
    print(headline(root))


def demo(root: Path) -> None:
    results = root / "build" / "demo"
    with TemporaryDirectory(prefix="skyfuse-demo-") as folder:
        scratch = scratch_copy(root, Path(folder), read_recipe(root, "demo"))
        print("Simulating recordings for all four sensors", flush=True)
        simulate_corpus(scratch / "data")
        simulate_outside(scratch / "data")
        dvc(scratch, "repro")
        keep_results(scratch, results)
    print(headline(results))
