"""Each source's masks and latest picture, between its sky's thread and the upkeep."""

import math
import time
from collections.abc import Iterator, Mapping

import numpy as np

from skyfuse.engine.masks import masked
from skyfuse.read import Placement
from skyfuse.site.store.sources import Areas

LOOKED_AT_S, OTHERWISE_S = 2.0, 600.0
"""How often a picture is kept. Each is written to the disk, which may be a memory card."""


class Views:
    def __init__(self, fixed: Mapping[str, Areas]) -> None:
        self._fixed, self.looked_at = fixed, False
        self.drawn: Mapping[str, Areas] = {}
        self._taken: dict[tuple[str, bool], float] = {}
        self._new: dict[str, tuple[bytes, bool]] = {}

    def masked(
        self, source: str, placement: Placement, size: tuple[int, int], tracks: np.ndarray
    ) -> np.ndarray:
        """By the masks as they are now, since they can be redrawn during a watch."""
        masks = [*self._fixed[source], *self.drawn.get(source, [])]
        return masked(masks, placement, size, tracks)

    def wants_picture(self, source: str, is_camera: bool) -> bool:
        """A camera's sound gives way to its picture."""
        if not is_camera and (source, True) in self._taken:
            return False
        age_s = time.monotonic() - self._taken.get((source, is_camera), -math.inf)
        return age_s > (LOOKED_AT_S if self.looked_at else OTHERWISE_S)

    def keep_picture(self, source: str, is_camera: bool, jpeg: bytes) -> None:
        self._taken[source, is_camera], self._new[source] = time.monotonic(), (jpeg, is_camera)

    def new_pictures(self) -> Iterator[tuple[str, tuple[bytes, bool]]]:
        while self._new:
            yield self._new.popitem()
