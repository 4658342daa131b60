"""Runs a site until its sources end or it is stopped."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any

from skyfuse.engine.runtime import Runtime
from skyfuse.sensors.video.settings import KEY_S, KEYS
from skyfuse.site.alerts.alerts import Alerts
from skyfuse.site.alerts.message import Line
from skyfuse.site.alerts.mqtt import Mqtt
from skyfuse.site.alerts.outbox import Outbox, health_name
from skyfuse.site.alerts.receiver import Receiver
from skyfuse.site.events.dispatcher import Dispatcher
from skyfuse.site.events.sinks import to_alerts, to_broker
from skyfuse.site.events.writer import EventWriter
from skyfuse.site.health.states import Condition, Health
from skyfuse.site.running.model_changes import ModelChanges
from skyfuse.site.running.printer import Printer
from skyfuse.site.running.sky import TICK_S, Sky
from skyfuse.site.running.upkeep import EVERY_S, Upkeep
from skyfuse.site.settings import Site
from skyfuse.site.sources.files import open_file, replay
from skyfuse.site.sources.folder import Folder
from skyfuse.site.sources.live import Live
from skyfuse.site.sources.source import Feed, in_thread
from skyfuse.site.store.events import utc_text
from skyfuse.site.store.queued import QueuedStore
from skyfuse.vocabulary import RecordingError, SkyfuseError

LAST_DELIVERY_S, LAST_WRITE_S, GOODBYE_S = 15.0, 30.0, 5.0
"""How long a stop waits for the receivers, for the store, and for the broker or the terminal."""


class Service:
    """Nothing runs until `run`, so a fault in the site stops it before anything is told."""

    def __init__(
        self,
        site: Site,
        is_named: bool,
        runtime: Runtime,
        model: Path,
        receivers: Sequence[Receiver],
        show: Callable[[Line], None],
        warn: Callable[[str], None],
    ) -> None:
        """`is_named` says whether the user has named the sources. `model` is `runtime`'s file."""
        self._lines, self._log = Printer(show, warn), Printer(warn, warn)
        warn = self._log.put
        if runtime.network:
            runtime.network.tell = warn
        self._health = health = Health(self._notice_health)
        self._store = store = QueuedStore(site.store, site.clips, health, warn)
        self._mqtt = next((each for each in receivers if isinstance(each, Mqtt)), None)
        self._outboxes = [Outbox(each, store, health, warn) for each in receivers]
        self._alerts = Alerts(site.alerts, store, self._outboxes, warn)
        self._states = self._mqtt.states_of(site) if self._mqtt else None
        patient = [to_broker(self._states)] if self._states else []
        patient.append(lambda notice: self._lines.put(notice.line))
        sinks = [to_alerts(self._alerts)], patient
        self._dispatcher = Dispatcher(store, site.sources, warn, *sinks, in_thread=True)
        models = ModelChanges(site.model, model, runtime, store, warn)
        self._upkeep = Upkeep(site, is_named, store, health, models)
        self.status = self._upkeep.status
        self._skies: list[Sky] = []
        self._live: list[Live] = []
        self._sources: list[Callable[[], bool]] = []
        for number, (name, members) in enumerate(site.skies.items()):
            # Live skies take turns, or all would want the processor at the same moment. What may be
            # a recording gets the windows that `predict` gives it.
            live = all(site.sources[each].kind in ("stream", "device") for each in members)
            phase_s = live * KEY_S * (KEYS * number // len(site.skies))
            events = EventWriter(name, models.digest, runtime.info, self._dispatcher)
            self._skies.append(
                sky := Sky(runtime, site.sources, events, self._upkeep.views, phase_s)
            )
            for each in members:
                self._add(Feed(each, site.sources[each], runtime, sky.inbox, self._health, warn))

    def run(self, stopped: Callable[[], bool]) -> bool:
        """Whether no source ended in a fault, and nothing was lost from memory.

        The error of any part that fails is raised, once what was found has been sent and saved.
        """
        printers = [_start(partial(self._lines.run, self._store.wait)), _start(self._log.run)]
        writer, clips = _start(self._store.run), _start(self._dispatcher.cut_clips)
        deliveries = [_start(each.run) for each in self._outboxes]
        broker = []
        if self._mqtt:
            report = partial(self._health.set_fault, health_name(self._mqtt), "link")
            broker.append(_start(partial(self._mqtt.run, report)))
        self._alerts.restore()
        self._dispatcher.recover()
        stop = threading.Event()
        judging = [_start(partial(sky.run, stop)) for sky in self._skies]
        judging.append(_start(partial(self._keep_up, stop)))
        sources = [_start(each) for each in self._sources]
        parts = [*judging, *sources, clips, writer, *printers, *deliveries, *broker]
        while not (stopped() or all(each.done() for each in sources) or _errors(parts)):
            ticking: list[Any] = [*self._live, *self._outboxes, self._store]
            for each in ticking:
                each.tick()
            self._health.expire()
            self._alerts.tick()
            self._upkeep.checked = time.monotonic()
            time.sleep(TICK_S)

        stop.set()
        # A sky may be waiting for the clips, which no one cuts after an error.
        wait(judging, GOODBYE_S if clips.done() else None)
        _start(self._dispatcher.close)
        self._alerts.tick(ending=True)
        wait([clips])
        is_whole = self._finish(deliveries, writer)
        self._lines.close()
        self._log.close()
        wait(printers, GOODBYE_S if stopped() else None)
        for error in _errors(parts):
            raise error
        return is_whole and all(each.result() for each in sources if each.done())

    def _notice_health(self, source: str, condition: Condition) -> None:
        line: Line = {"type": "health", "id": source, "time": utc_text(time.time())}
        line |= {"label": condition.state, "source": source, "detail": condition.detail}
        line |= {"confidence": None}
        self._alerts.notice_health(line)
        if self._states:
            self._states.notice_health(line)
        self._lines.put(line)

    def _keep_up(self, stop: threading.Event) -> None:
        """All that reads the store, and so may have to wait."""
        while True:
            self._alerts.restore()
            self._dispatcher.recover()
            self._upkeep.tick(self._skies)
            if stop.wait(EVERY_S):
                return self._upkeep.tick([])

    def _finish(self, deliveries: list[Future], writer: Future) -> bool:
        """Whether nothing was lost from memory."""
        for outbox in self._outboxes:
            outbox.close()
        wait(deliveries, LAST_DELIVERY_S)
        for waiting in filter(None, (each.undelivered() for each in self._outboxes)):
            self._log.put(waiting)
        if self._mqtt:
            wait([_start(self._mqtt.stop)], GOODBYE_S)
        self._store.close()
        wait([writer], LAST_WRITE_S)
        return self._store.release()

    def _add(self, feed: Feed) -> None:
        if feed.settings.kind == "folder":
            self._skies.append(backlog := self._skies[-1].twin())
            self._sources.append(Folder(feed, self._store, backlog.inbox).run)
        elif feed.settings.kind == "file":
            try:
                sources = open_file(feed, Path(feed.settings.address))
            except RecordingError as error:
                raise SkyfuseError(f"{feed.name}: {error}") from error
            self._sources.append(partial(replay, feed, sources))
        else:
            self._live.append(live := Live(feed))
            self._sources.append(live.run)


def _errors(parts: Sequence[Future]) -> list[BaseException]:
    return [error for each in parts if each.done() and (error := each.exception())]


def _start(work: Callable[[], Any]) -> Future:
    future: Future = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    in_thread(run)
    return future
