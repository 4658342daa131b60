"""The windows of a video whose tokens are stored. It is decoded only as far as is asked."""

from collections.abc import Callable, Iterator
from functools import cached_property

from skyfuse.read import Placement, Source, Video
from skyfuse.sensors.common.front_end import Camera, FrontEnd
from skyfuse.sensors.common.windows import Span, Window, windows


class OnDemand:
    def __init__(self, make: Callable[[], Source], camera: FrontEnd) -> None:
        self._make, self._camera = make, camera
        self._latest: Window | None = None

    @cached_property
    def _opened(self) -> tuple[Iterator[Window], Placement]:
        video, camera = self._make(), self._camera
        assert isinstance(video, Video) and isinstance(camera, Camera)
        return windows(camera.read(video), camera.rate), camera.placement(video)

    @property
    def placement(self) -> Placement:
        return self._opened[1]

    def window(self, span: Span) -> Window:
        """Never an earlier one than the last."""
        while not self._latest or abs(self._latest.span.start_s - span.start_s) > 1e-3:
            self._latest = next(self._opened[0])
        return self._latest
