"""Times what a researcher waits for after each kind of change, into metrics/loop.json."""

import os
import time
from pathlib import Path

import click

from skyfuse.files import write_json
from tools.pipeline import dvc, shared_cache

STAGES = {
    "sound": ["--single-item", "pretrain_sound", "train@audio"],
    "fusion": ["--single-item", "train_fusion"],
    "decision_rule": ["--downstream", "calibrate"],
}
"""A change reruns its own stages and those of the changes below it."""


@click.command(help=__doc__)
def main() -> None:
    root, minutes = Path(), dict[str, float]()
    dvc(root, "repro", cache=shared_cache(root))
    for change, stages in STAGES.items():
        began = time.perf_counter()
        # Forced, since an edit that changes no output would stop the run early.
        dvc(root, "repro", "--force", *stages, cache=shared_cache(root))
        took = (time.perf_counter() - began) / 60
        minutes = {name: before + took for name, before in (minutes | {change: 0.0}).items()}
    write_json(out := root / "metrics" / "loop.json", {"cores": os.cpu_count(), "minutes": minutes})
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
