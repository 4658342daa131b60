"""Runs stages in this process, without DVC, in a folder of their own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import torch
from ruamel.yaml import YAML

from skyfuse.pipeline import workers
from skyfuse.pipeline.params import Params
from tools.recipe import set_params

ROOT = Path(__file__).parents[1]
TINY = {
    "simulate.sound": 14,
    "simulate.radar": 8,
    "pretrain.backbone": None,
    "pretrain.verifier": None,
    "pretrain.portraits": 100,
    "pretrain.steps.backbone": 2,
    "pretrain.steps.sound": 2,
    "compose.scenes": 8,
    "fuse.long_scenes": 3,
    "fuse.for_scoring": 1,
    "train.batch": 8,
    **{f"train.steps.{part}": 4 for part in ("objectness", "track", "sound", "radar", "fusion")},
    "evaluate.resamples": 10,
    "robustness.clips_per_class": 1,
    "robustness.drones": 1,
}


def by_sensor(*stages):
    return [f"{stage}@{group}" for stage in stages for group in ("camera", "audio", "radar")]


class _OneWorker(ThreadPoolExecutor):
    """A process would take seconds to start."""

    def __init__(self, *_, **__):
        super().__init__(1)

    def shutdown(self, **_):
        super().shutdown()


def in_this_process():
    return patch.object(workers, "ProcessPoolExecutor", _OneWorker)


def run_stages(folder, *stages, values=None):
    """`values` are set on top of those of earlier calls."""
    if not (folder / "params.yaml").exists():
        (folder / "params.yaml").write_text((ROOT / "params.yaml").read_text())
        set_params(folder, TINY)
        for name in ("artifacts", "metrics", "plots"):
            (folder / name).mkdir(exist_ok=True)
    set_params(folder, values or {})
    params = Params.checked(YAML(typ="safe").load(folder / "params.yaml"))
    for name, *arguments in (stage.split("@") for stage in stages):
        script = import_module(name)
        cache = patch.object(script, "CACHE", folder / "cache", create=True)
        with chdir(folder), cache, in_this_process():
            getattr(script, name)(params, *arguments)
        torch.set_flush_denormal(False)  # Training sets it, and Hypothesis would refuse to run.
