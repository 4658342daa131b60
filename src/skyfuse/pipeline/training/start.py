"""The network that training starts from."""

import torch

from skyfuse.pipeline.networks.fusion import Network
from skyfuse.sensors.video.records import SUBJECTS
from skyfuse.vocabulary import BACKGROUND


def flying_classes(classes: list[str]) -> list[str]:
    return [name for name in classes if name != BACKGROUND]


def starting_network(classes: list[str]) -> Network:
    """What the backbone takes a track for starts as a vote for the class of that name."""
    flying = flying_classes(classes)
    network = Network(len(flying))
    named = torch.tensor([[float(name == subject) for subject in SUBJECTS] for name in flying])
    network.track.namer.drawn_vote.weight.data = named
    return network
