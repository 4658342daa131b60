"""Runs a model file's graph: its encoders on rows, and its Transformer on their tokens."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Self

import numpy as np

from skyfuse.engine.archives import unpacked
from skyfuse.engine.graph import Graph
from skyfuse.engine.lesson import LESSON_KEY, Head, Lesson
from skyfuse.engine.masks import Mask
from skyfuse.engine.model_file import ModelInfo
from skyfuse.engine.odds import softmax
from skyfuse.engine.tokens import Tokens, measures_of
from skyfuse.engine.traits import AXES, traits_of, traits_of_looks
from skyfuse.engine.verifier.head import VerifierHead
from skyfuse.engine.verifier.network import network_for
from skyfuse.engine.verifier.pin import HEAD_KEY
from skyfuse.sensors.common.rows import Rows
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.front_ends import KINDS
from skyfuse.sensors.video.records import PicturedTracks
from skyfuse.vocabulary import BACKGROUND, Kind, Sensor, SkyfuseError

if TYPE_CHECKING:
    from skyfuse.engine.verifier.verifier import Verifier

VerifierSource = str | PathLike[str] | None


class Runtime:
    """The graph says which inputs each encoder takes. Whatever else is offered is not fed."""

    def __init__(
        self, graph: bytes, info: ModelInfo, threads: int = 1, verifier: VerifierSource = None
    ) -> None:
        self.graph, self.info = Graph(graph, threads), info
        self.flying = len(info.classes) - info.added - 1
        """How many flying classes the network itself knows."""
        self.background = info.classes.index(BACKGROUND)
        self.lesson: Lesson = unpacked(self.graph.metadata(LESSON_KEY), Head)
        self.network = info.verifier and network_for(info.verifier, verifier)
        """The verifier's, if the model has one."""
        self._head = unpacked(self.graph.metadata(HEAD_KEY), VerifierHead).get("look")

    @property
    def verifier_name(self) -> str | None:
        """None while cameras are judged without one."""
        return self.network.name if self.network else None

    def verifier(self, mask: Mask | None = None) -> "Verifier | None":
        """For one camera's stream. The first may have to wait for the weights."""
        if not (self.network and self._head):
            return None
        # OpenCV is slow to load, and sound does without.
        from skyfuse.engine.verifier.verifier import Verifier

        self.network.get_ready()
        return Verifier(partial(self._head.look, self.network), mask)

    def under(self, lesson: Lesson, added: Sequence[str]) -> Self:
        """The same network with another lesson, and the classes that this adds."""
        other, classes = copy(self), [*self.info.classes[: self.flying + 1], *added]
        other.info = self.info.model_copy(update={"classes": classes, "added": len(added)})
        other.lesson = lesson
        return other

    def encode(self, sensor: Sensor, windows: Sequence[tuple[Span, Rows]]) -> list[Tokens]:
        """Of several windows at once, since a run costs as much as a few rows do."""
        if not windows:
            return []
        kind, counts = KINDS[sensor], [len(rows) for _, rows in windows]
        rows, encoded = windows[0][1].joined([rows for _, rows in windows]), np.zeros((0, 0))
        points = np.zeros((0, AXES), np.float32) if kind in self.lesson else None
        if len(rows):
            rows = self.graph.see(rows) if isinstance(rows, PicturedTracks) else rows
            encoded = self._run_encoder(sensor, rows.arrays())
            if kind in self.lesson:
                points = self.lesson[kind].lens.points(traits_of(rows, encoded))
        every = Tokens(
            sensor,
            windows[0][0],
            getattr(rows, "track", np.zeros(len(rows))).astype(int),
            self._log_odds(sensor, encoded, counts) if len(rows) else np.zeros((0, self.flying)),
            measures_of(kind, rows),
            points,
            getattr(rows, "place", None),
        )
        ends = np.cumsum(counts).tolist()
        return [
            every.only(slice(end - len(own), end))._replace(span=span)
            for end, (span, own) in zip(ends, windows, strict=True)
        ]

    def shares(self, log_odds: np.ndarray) -> np.ndarray:
        """From the network's log odds to a probability for each of `info.classes`."""
        shares = np.zeros((len(log_odds), len(self.info.classes)))
        shares[:, : self.flying + 1] = softmax(np.insert(log_odds, self.background, 0, axis=1))
        return shares

    def taught(self, tokens: Tokens) -> np.ndarray | None:
        """The encoder's probabilities and then the verifier's, as the lesson corrects them.

        None if no lesson holds for the sensor. One that was taught without the verifier corrects
        that by its tracks.
        """
        own, of_looks = (
            self._head_for(kind, tokens.sensor) for kind in (KINDS[tokens.sensor], "look")
        )
        looked = tokens.only(tokens.looked)
        own = None if tokens.points is None else own
        if not (own or (of_looks and len(looked.tracks))):
            return None
        shares = self.shares(tokens.log_odds)
        shares = own.shift(tokens.points, shares) if own and tokens.points is not None else shares
        if looked.looks is None or looked.descriptions is None or not len(looked.tracks):
            return shares
        head, points = own, looked.points
        if of_looks:
            head, points = (
                of_looks,
                of_looks.lens.points(traits_of_looks(looked.looks, looked.descriptions)),
            )
        assert head and points is not None
        return np.vstack([shares, head.shift(points, self.shares(looked.looks))])

    def _head_for(self, kind: Kind, sensor: Sensor) -> Head | None:
        head = self.lesson.get(kind)
        return head if head and sensor in head.sensors.tolist() else None

    def attend(self, tokens: np.ndarray, past: np.ndarray | None) -> list[np.ndarray]:
        """The log odds of new tokens, and their states, which are a later call's `past`."""
        if past is None:
            past = np.zeros((0, self.graph.shapes["past"][1]), np.float32)
        return self.graph.run(["log_odds", "states"], {"tokens": tokens, "past": past})

    def _log_odds(self, sensor: Sensor, encoded: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        """An encoder gives a description, and then these. `counts` are each window's rows."""
        return encoded[:, -self.flying :]

    def _run_encoder(self, sensor: Sensor, offered: Mapping[str, np.ndarray]) -> np.ndarray:
        kind = KINDS[sensor]
        names = [name for name, shape in self.graph.shapes.items() if shape[0] == f"{kind}_rows"]
        if unknown := [name for name in names if name not in offered]:
            raise SkyfuseError(
                f"the model takes {', '.join(unknown)} from {sensor}, which this skyfuse does not "
                "measure. Upgrade skyfuse."
            )
        feed = {name: np.asarray(offered[name], np.float32) for name in names}
        return self.graph.run([f"{kind}_tokens"], feed)[0]
