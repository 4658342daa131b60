"""Get the public recordings. An experiment's copy gets the workspace's, and its data/own."""

from pathlib import Path

from common import ARTIFACTS, MIRROR, ORIGIN, run
from skyfuse.pipeline.download.recordings import provide_data
from skyfuse.pipeline.params import Params


def download(params: Params) -> None:
    provide_data(Path(), ORIGIN, MIRROR, params.ingest)
    (ARTIFACTS / "downloaded").write_text("Without this file, `dvc repro` looks for data/raw.\n")


if __name__ == "__main__":
    run(download)
