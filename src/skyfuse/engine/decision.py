"""The one rule that turns probabilities into events.

A target starts when its probability of flying passes one threshold, and ends when that has been
below another for a while. The rule is the same for every sensor, class and length of recording.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from skyfuse.engine.events import Event
from skyfuse.engine.model_file import DecisionSettings
from skyfuse.engine.odds import precedence
from skyfuse.engine.targets import Target, likeliest
from skyfuse.engine.tokens import CONTEXT_S, Tokens
from skyfuse.engine.updates import Change, Reading, Sighting, Update
from skyfuse.sensors.common.windows import WINDOW_S
from skyfuse.sensors.video.tracker import REMEMBERED_S
from skyfuse.vocabulary import BACKGROUND, SENSORS, Sensor

Key = tuple[int, int, int | None]
"""A source and a track. A microphone or a radar is no one object, so it has one for each class."""


class Judged(NamedTuple):
    """One source's window, with the probabilities of its tokens [tokens, classes]."""

    tokens: Tokens
    fused: np.ndarray
    alone: np.ndarray


class Decision:
    def __init__(self, classes: list[str], settings: DecisionSettings) -> None:
        self._classes, self._settings = classes, settings
        self._background = classes.index(BACKGROUND)
        self._targets: dict[Key, Target] = {}
        self._events: list[Event] = []
        self._ids: dict[Key, tuple[int, float]] = {}
        """Of each track that has been a target: its id, and when it was last in view."""
        self._sensors: dict[int, Sensor] = {}
        self._clocks_s: dict[int, float] = {}
        """How far each source that is still running has come."""
        self._searched_s: dict[int, float] = {}
        """The end of each source's last main window."""
        self._now_s, self._last_event, self._last_track = -math.inf, 0, 0

    def add(self, moment: Mapping[int, Judged]) -> list[Update]:
        """Take in the windows that are due together, by source."""
        spans = {source: each.tokens.span for source, each in moment.items()}
        updates = self._end_until({source: span.start_s for source, span in spans.items()})
        self._now_s = max(self._now_s, *(span.end_s for span in spans.values()))
        shown = {key: row for each in moment.items() for key, row in self._follow(*each).items()}
        labels = {event: event.label for event in self._events}
        for event in labels:
            self._rename(event)
        held = {target for event in self._events for target in event.targets}
        for target in map(self._targets.__getitem__, shown):
            if target not in held and target.flies >= self._settings.start:
                self._place(target)
        for event in self._events:
            own = {key: row for key, row in shown.items() if self._targets[key] in event.targets}
            updates += self._describe(event, own, moment)
            if event not in labels:
                updates.append(self._change("start", event))
            elif event.label != labels[event] or any(not spans[key[0]].bridging for key in own):
                updates += [self._change("update", event)] if event.targets else []
        updates += [
            Reading(span, source, *map(self._foremost, moment[source][1:]))
            for source, span in spans.items()
            if not span.bridging
        ]
        return updates + self._end_until({source: span.end_s for source, span in spans.items()})

    def finish(self, source: int, end_s: float, is_last: bool) -> list[Update]:
        """A source's stream has ended or broken off. After the last, nothing is waited for."""
        judged_s = self._clocks_s.pop(source, math.inf)
        for target in self._targets.values():
            if target.source == source and target.end_s >= min(judged_s, self._searched_s[source]):
                target.end_s = max(target.end_s, end_s)
        return self._end_until({}, is_last)

    def _follow(self, source: int, judged: Judged) -> dict[Key, int]:
        """The row of each target that this window shows."""
        tokens, span, shown = judged.tokens, judged.tokens.span, dict[Key, int]()
        self._sensors[source] = tokens.sensor
        if not span.bridging or source not in self._searched_s:
            self._searched_s[source] = span.end_s
        for row, (track, shares) in enumerate(
            zip(tokens.tracks.tolist(), judged.fused, strict=True)
        ):
            key = (
                source,
                track,
                likeliest(shares, self._background) if tokens.boxes is None else None,
            )
            if key in self._ids:
                self._ids[key] = self._ids[key][0], span.end_s
            if tokens.boxes is None:
                for other in [k for k in self._targets if k[0] == source and k != key]:
                    self._drop_unless_started(other)
            if 1 - shares[self._background] >= self._settings.end:
                if key not in self._targets:
                    self._targets[key] = Target(source, span.start_s, self._background)
                self._targets[key].add(tokens, shown.setdefault(key, row), shares)
            elif key not in shown:
                self._drop_unless_started(key)
        return shown

    def _drop_unless_started(self, key: Key) -> None:
        if key in self._targets and not self._event_of(self._targets[key]):
            del self._targets[key]

    def _rename(self, event: Event) -> None:
        """A track is one object, so a better look corrects its name. After a long stay under one
        name it may be another object, and starts anew."""
        others = [each for each in event.targets if each.label != event.label]
        young = [each for each in others if each.end_s - each.start_s <= CONTEXT_S]
        if young and young == event.targets and not event.has_past:
            event.label = max(young, key=lambda each: each.probabilities[each.label]).label
            others = young = [each for each in young if each.label != event.label]
        for target in others:
            if target not in young:
                event.release(target)
                target.start_s = target.end_s - WINDOW_S
            else:
                event.targets.remove(target)

    def _place(self, target: Target) -> None:
        """In an event that may be of the same object or the same flock, or else in a new one."""
        alike = [e for e in reversed(self._events) if e.label == target.label and e.targets]
        for event in alike:
            if lost := event.lost_before(target, self._searched_s[target.source]):
                event.release(lost)
            if lost or all(each.source != target.source for each in event.targets):
                return event.targets.append(target)
        together_s = self._settings.together_s
        if not (flocks := [e for e in alike if abs(target.start_s - e.arrived_s) <= together_s]):
            self._last_event += 1
            self._events += (flocks := [Event(self._last_event, target.label)])
        flocks[0].targets.append(target)
        flocks[0].arrived_s = max(flocks[0].arrived_s, target.start_s)

    def _describe(
        self, event: Event, shown: Mapping[Key, int], moment: Mapping[int, Judged]
    ) -> list[Update]:
        sightings: list[Update] = []
        at_once = Counter[tuple[int, object]]()
        for key, row in shown.items():
            source, target = key[0], self._targets[key]
            event.hear(source, moment[source].alone[row], of_a_target=True)
            if (boxes := moment[source].tokens.boxes) is not None:
                at_once.update((source, n) for n in np.flatnonzero(np.isfinite(boxes[row, :, 0])))
                if key not in self._ids:
                    self._last_track += 1
                    self._ids[key] = self._last_track, target.end_s
                target.id = self._ids[key][0]
                said = self._classes[target.label], float(target.probabilities[target.label])
                if len(target.boxes):
                    sightings.append(Sighting(source, target.id, *said, target.boxes, target.crop))
                target.boxes = target.boxes[:0]
        event.count = max([event.count, *at_once.values()])
        for source, judged in moment.items():
            if not judged.tokens.span.bridging:
                event.hear(source, self._foremost(judged.alone), of_a_target=False)
        return sightings

    def _end_until(self, clocks_s: Mapping[int, float], everything: bool = False) -> list[Update]:
        """Each target goes by its own source's clock, so that a late source loses nothing."""
        self._clocks_s |= clocks_s
        now_s = max([self._now_s, *clocks_s.values()])
        for key, target in list(self._targets.items()):
            own_s, event = self._clocks_s.get(target.source, now_s), self._event_of(target)
            if everything or own_s - target.end_s >= self._settings.linger_s:
                del self._targets[key]
                if event:
                    event.release(target)
            elif not event:
                target.forget(own_s - CONTEXT_S)
        self._ids = {key: own for key, own in self._ids.items() if now_s - own[1] <= REMEMBERED_S}
        ended = [event for event in self._events if not event.targets]
        self._events = [event for event in self._events if event.targets]
        return [self._change("end", event) for event in ended]

    def _event_of(self, target: Target) -> Event | None:
        return next((event for event in self._events if target in event.targets), None)

    def _foremost(self, shares: np.ndarray) -> np.ndarray:
        if not len(shares):
            return np.eye(len(self._classes))[self._background]
        return shares[precedence(shares, self._classes).argmax()]

    def _change(self, kind: Literal["start", "update", "end"], event: Event) -> Change:
        """Of several sensors of a kind, the one that came nearest to a target speaks."""
        heard = sorted(event.said().items(), key=lambda each: -each[1][self._background])
        said = {self._sensors[source]: shares for source, shares in heard}
        segment, said = event.segment(self._classes), {s: said[s] for s in SENSORS if s in said}
        about = segment, event.sources, event.probabilities, said
        return Change(kind, event.number, self._now_s, *about)
