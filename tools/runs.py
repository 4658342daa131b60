"""The pipeline, on the real recordings or on simulated ones."""

import shutil
from pathlib import Path

from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.download.fetch import DownloadError
from skyfuse.pipeline.download.recordings import get_recordings
from tools.headline import headline
from tools.pipeline import commit_all, dvc, scratch_copy, shared_cache, start_repository
from tools.recipe import read_recipe, read_values, set_params
from tools.simulated_corpus import simulate_corpus, simulate_outside

TRY_IT = """
{0} is a project of its own, until the next `make demo` replaces it. To try a change there:
  source .venv/bin/activate && cd {0}
  dvc exp run -S train.encoders.radar=mlp
  dvc metrics diff"""


def provide_recordings(root: Path, mirror: Path) -> None:
    get_recordings(root, mirror, read_values(root / "params.yaml").get("ingest.leave_out") or ())


def reproduce(root: Path, mirror: Path) -> None:
    try:
        if read_values(root / "params.yaml").get("ingest.public") is not False:
            provide_recordings(root, mirror)
    except DownloadError as error:
        print(f"\nThe real recordings cannot be had. {error}\nRunning the demo instead.\n")
        demo(root)
        print("This was the demo, since the real recordings could not be had.")
        return
    dvc(root, "repro", cache=shared_cache(root))
    print(headline(root))


def demo(root: Path) -> None:
    shutil.rmtree(project := root / "build" / "demo", ignore_errors=True)
    start_repository(root, scratch_copy(root, project, read_recipe(root, "demo")))
    print("Simulating recordings for all four sensors", flush=True)
    simulate_corpus(project / "data")
    simulate_outside(project / "data")
    dvc(project, "repro")
    copy_files((project / "artifacts" / "release").iterdir(), project / "model")
    commit_all(project, "Run the demo")
    print(headline(project), TRY_IT.format(project), sep="\n")


def paper(root: Path, stage: str, values: dict[str, int | None]) -> None:
    """Values that are given stay in paper/params.yaml, so that it matches the figures."""
    set_params(root / "paper", {name: value for name, value in values.items() if value})
    dvc(root, "repro", f"paper/dvc.yaml:{stage}", cache=shared_cache(root))
