"""What the engine and the pipeline need of a sensor."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from skyfuse.read import Block, Placement, Video
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span, Window
from skyfuse.vocabulary import Kind


class FrontEnd(ABC):
    """Serves one stream, since it may remember that stream's earlier windows."""

    kind: ClassVar[Kind]
    rate: ClassVar[int]
    """Samples or frames a second."""
    features: ClassVar[type[Rows]]
    inputs: ClassVar[type[Rows]]

    @abstractmethod
    def read(self, source: Any) -> Iterator[Block]:
        """A source's samples, at the rate and the size that the features are made for."""

    def measure(self, window: Window) -> Rows:
        return self.describe(window.signal())

    @abstractmethod
    def describe(self, signal: np.ndarray) -> Rows:
        """The features of one window. There are no rows where there is nothing to judge."""

    @abstractmethod
    def normalize(self, span: Span, features: Any) -> Rows:
        """The network's inputs, scaled by nothing but the stream's own past and present.

        So no statistic crosses a fold, and gain and exposure make no difference.
        """


class Camera(FrontEnd):
    @abstractmethod
    def placement(self, source: Video) -> Placement:
        """Where the pixels that `read` gives lie in the displayed picture."""
