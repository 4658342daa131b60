"""The versions of the libraries that a cached result was made with."""

from importlib.metadata import version

_READING = ("av", "h5py", "imageio-ffmpeg", "numpy", "opencv-python-headless", "scipy", "soxr")


def versions(*others: str) -> list[str]:
    """Of the libraries that read and describe recordings, and of some others."""
    return [version(name) for name in (*_READING, *others)]
