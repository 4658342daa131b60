"""The network that training starts from: a new one, or an earlier model's."""

from pathlib import Path

import torch

from skyfuse.engine.model_file import SHIPPED, ModelInfo, read_model
from skyfuse.pipeline.networks.export import load_network
from skyfuse.pipeline.networks.fusion import Network
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.video.records import SUBJECTS
from skyfuse.vocabulary import BACKGROUND, SkyfuseError

UNHEARD_OF = -6.0
"""The starting evidence for a class that the earlier model did not have."""
ADAPTATION = 0.35
"""The share of fine-tuning's change that is kept. A few dozen clips would undo too much."""


def starting_path(start_from: str) -> Path:
    return SHIPPED if start_from == "shipped" else Path(start_from)


def flying_classes(classes: list[str]) -> list[str]:
    return [name for name in classes if name != BACKGROUND]


def starting_network(
    start_from: str | None, classes: list[str], features: FeatureSettings
) -> tuple[Network, ModelInfo]:
    """The network, with what it has been trained on and its calibration so far."""
    flying = flying_classes(classes)
    network = Network(len(flying))
    if start_from is None:
        named = torch.tensor([[float(name == subject) for subject in SUBJECTS] for name in flying])
        network.track.namer.drawn_vote.weight.data = named
        return network, ModelInfo(classes=classes, features=features, trained_on=[])
    earlier, info = load_network(starting_path(start_from))
    if info.features != features:
        raise SkyfuseError(f"extract.sensors must be those of the starting model: {info.features}")
    known = flying_classes(info.classes)
    shared = [name for name in flying if name in known]
    here, there = ([names.index(name) for name in shared] for names in (flying, known))
    weights = network.state_dict()
    for name, old in earlier.state_dict().items():
        if "vote" in name or "revise" in name:
            against_background = name.startswith(("sound", "radar")) and name.endswith("bias")
            weights[name].fill_(UNHEARD_OF if against_background else 0)
            weights[name][here] = old[there]
        elif "weigh." in name:
            weights[name].zero_()[:, here] = old[:, there]
        else:
            weights[name].copy_(old)
    return network.eval(), info.model_copy(update={"classes": classes})


def draw_back(network: Network, start_from: str, classes: list[str]) -> None:
    """Move fine-tuned weights most of the way back, unless there was a new class to learn."""
    _, info = read_model(starting_path(start_from))
    assert isinstance(info.features, FeatureSettings)
    if set(classes) <= set(info.classes):
        start, _ = starting_network(start_from, classes, info.features)
        for tuned, before in zip(network.parameters(), start.parameters(), strict=True):
            tuned.data = before.data.lerp(tuned.data, ADAPTATION)
