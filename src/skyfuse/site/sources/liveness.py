"""Tells whether a live track still delivers."""

SILENT_S, STEADY_S = 10.0, 1.0


class Liveness:
    """When a read times out, FFmpeg hands over what its parsers and its decoder still hold.

    That is no sign of life. So a picture or a sound counts from when its packets came, and not from
    when it was decoded, and after a silence packets count only once they have kept coming.
    """

    def __init__(self, now: float) -> None:
        self.heard = self.latest = self._fed = self._doubted_until = now
        """`heard` is when it last gave something to judge, and `latest` any packet."""

    def came(self, now: float) -> None:
        if now - self.latest >= SILENT_S:
            self._doubted_until = now + STEADY_S
        elif now >= self._doubted_until:
            self._fed = now
        self.latest = now

    def decoded(self) -> None:
        self.heard = self._fed

    def is_silent(self, now: float) -> bool:
        return now - self.heard >= SILENT_S
