"""The one set of readers that both training and prediction use."""

from skyfuse.read.blocks import Block, in_turn
from skyfuse.read.folders import find_recordings
from skyfuse.read.radar import Radar
from skyfuse.read.recording import Source, from_array, open_as_one, open_recording
from skyfuse.read.sound import Sound
from skyfuse.read.still import Still
from skyfuse.read.video import UNMOVED, Placement, Video

__all__ = [
    "UNMOVED",
    "Block",
    "Placement",
    "Radar",
    "Sound",
    "Source",
    "Still",
    "Video",
    "find_recordings",
    "from_array",
    "in_turn",
    "open_as_one",
    "open_recording",
]
