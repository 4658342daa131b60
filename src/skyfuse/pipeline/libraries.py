"""The libraries and the code that a cached result was made with."""

import inspect
from importlib.metadata import version
from pathlib import Path

from skyfuse.files import PACKAGE, code_digest, digest
from skyfuse.sensors.front_ends import FRONT_ENDS, FeatureSettings
from skyfuse.vocabulary import Sensor

_READING = (
    "av",
    "h5py",
    "imageio-ffmpeg",
    "numpy",
    "opencv-python-headless",
    "pillow",
    "scipy",
    "soxr",
)


def versions(*others: str) -> list[str]:
    """Of the libraries that read and describe recordings, and of some others."""
    return [version(name) for name in (*_READING, *others)]


def front_end_digest(sensor: Sensor, settings: FeatureSettings, *other_code: str) -> str:
    """A hash of all that makes one sensor's features, so that work on another leaves them be."""
    own = Path(inspect.getfile(FRONT_ENDS[sensor])).relative_to(PACKAGE).with_name("*.py")
    code = code_digest("read/*.py", "sensors/common/*.py", str(own), *other_code)
    return digest(code, versions(), sensor, settings.of(sensor))
