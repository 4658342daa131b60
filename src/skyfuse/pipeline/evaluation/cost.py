"""What a network costs: parameters, operations and time."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from skyfuse.engine.looks import form_opinions
from skyfuse.engine.model_file import read_model
from skyfuse.engine.runtime import Runtime, pad_tokens
from skyfuse.pipeline.evaluation.figures import Figures
from skyfuse.pipeline.networks.backbone import Backbone
from skyfuse.pipeline.networks.export import load_network
from skyfuse.pipeline.training.loop import tensors
from skyfuse.sensors.front_ends import FRONT_ENDS, KINDS
from skyfuse.sensors.rows import Rows
from skyfuse.sensors.video.records import Appearance, PicturedTracks
from skyfuse.sensors.windows import WINDOW_S
from skyfuse.vocabulary import CAMERAS, SENSORS, Sensor

EVENT_S = 10
EVENT_WINDOWS = round(EVENT_S / WINDOW_S)
TRACKS = 4
REPEATS = 15


def default_size(path: Path) -> Figures:
    network, backbone = load_network(path)[0], Backbone().eval()

    def encode(sensor: Sensor, rows: Rows) -> np.ndarray:
        inputs = tensors(rows)
        if sensor in CAMERAS:
            inputs |= zip(Appearance.shapes(), backbone(inputs.pop("pictures")), strict=True)
        return network.get_submodule(KINDS[sensor])(**inputs).detach().numpy()

    def run() -> None:
        window = [(sensor, encode(sensor, rows)) for sensor, rows in _full_window().items()]
        for tokens in (window, *([each] for each in window)):
            network.fusion(*map(torch.from_numpy, pad_tokens([tokens], window[0][1].shape[1])))

    sample = f"a {EVENT_S} s event with all four sensors, and {TRACKS} tracks in each camera"
    return size(nn.ModuleList([network, backbone]), run, EVENT_WINDOWS) | {"sample": sample}


def default_seconds(path: Path) -> float:
    """The network's time for that event: each sensor alone, and then all of them fused."""
    runtime = Runtime(*read_model(path), torch.get_num_threads())
    window = _full_window()

    def run() -> None:
        alone = [
            [
                (sensor, each.tokens)
                for each in form_opinions(runtime, sensor, [rows] * EVENT_WINDOWS)
            ]
            for sensor, rows in window.items()
        ]
        runtime.fuse(list(zip(*alone, strict=True)))

    return median_seconds(run)


def _full_window() -> dict[Sensor, Rows]:
    window = {}
    for sensor in SENSORS:
        count = TRACKS if sensor in CAMERAS else 1
        record = PicturedTracks if sensor in CAMERAS else FRONT_ENDS[sensor].inputs
        window[sensor] = record.zeros(count)
        for array in window[sensor].arrays().values():
            np.random.default_rng(0).random(dtype=np.float32, out=array)
    return window


def size(network: nn.Module, run: Callable[[], object], times: int) -> Figures:
    """A multiply-add is two operations. Fused attention would go uncounted, so it is turned off."""
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        run()
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return {"parameters": parameters, "gflops": counter.get_total_flops() * times / 1e9}


def median_seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return median(times[1:])
