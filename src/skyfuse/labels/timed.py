"""A video's boxes, whichever program wrote them."""

from typing import NamedTuple

import numpy as np


class Timed(NamedTuple):
    times_s: np.ndarray
    labels: np.ndarray
    places: np.ndarray
    """Rows of (x, y, w, h), in displayed pixels."""
