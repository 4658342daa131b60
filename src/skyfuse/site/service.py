"""Runs a site until its sources end or it is stopped."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any

from skyfuse.engine.runtime import Runtime
from skyfuse.sensors.video.settings import KEYS
from skyfuse.sensors.video.trails import KEY_S
from skyfuse.site.alerts.alerts import Alerts
from skyfuse.site.alerts.message import Receiver
from skyfuse.site.alerts.mqtt import Mqtt
from skyfuse.site.alerts.outbox import Outbox
from skyfuse.site.clerk import Clerk, Line
from skyfuse.site.health import Condition, Health
from skyfuse.site.journal import Journal
from skyfuse.site.settings import Site
from skyfuse.site.sky import TICK_S, Sky
from skyfuse.site.sources.files import open_file, replay
from skyfuse.site.sources.folder import Folder
from skyfuse.site.sources.live import Live
from skyfuse.site.sources.source import Feed, in_thread
from skyfuse.site.store.store import Store
from skyfuse.site.upkeep import Upkeep
from skyfuse.vocabulary import RecordingError, SkyfuseError

STORE = "(store)"
"""The name under which the store's health is reported."""
PRUNING_S, LAST_DELIVERY_S = 60.0, 15.0


class Service:
    """Nothing runs until `run`, so a fault in the site stops it before anything is told."""

    def __init__(
        self,
        site: Site,
        runtime: Runtime,
        model: str,
        notifiers: Sequence[Receiver],
        show: Callable[[Line], None],
        warn: Callable[[str], None],
    ) -> None:
        self._site = site
        self._health = Health(lambda *change: self._clerk.health(*change))
        self._store = store = Store(site.store, site.clips, self._report_store)
        self._mqtt = Mqtt(site.alerts.mqtt, warn) if site.alerts.mqtt else None
        receivers = [*notifiers, *([self._mqtt] if self._mqtt else [])]
        self._outboxes = [Outbox(each, store, warn) for each in receivers]
        self._alerts = Alerts(site.alerts, store, self._outboxes, self._mqtt)
        self._clerk = Clerk(store, self._alerts, site.sources, show, warn)
        self._upkeep = Upkeep(site, store.database, runtime, self._health, warn)
        self._skies: list[Sky] = []
        self._live: list[Live] = []
        self._sources: list[Callable[[], bool]] = []
        for number, (name, members) in enumerate(site.skies.items()):
            # Live skies take turns, or all would want the processor at the same moment. What may be
            # a recording gets the windows that `predict` gives it.
            live = all(site.sources[each].kind in ("stream", "device") for each in members)
            phase_s = live * KEY_S * (KEYS * number // len(site.skies))
            journal = Journal(name, model, runtime.info, self._clerk)
            self._skies.append(
                sky := Sky(runtime, site.sources, journal, self._upkeep.views, phase_s)
            )
            for each in members:
                self._add(Feed(each, site.sources[each], runtime, sky.inbox, self._health, warn))

    def run(self, stopped: Callable[[], bool]) -> bool:
        """Whether no source ended in a fault. The error of any part that fails is raised."""
        if self._mqtt:
            self._mqtt.start(self._site)
        deliveries = [_start(each.run) for each in self._outboxes]
        self._clerk.recover()
        stop, clips = threading.Event(), _start(self._clerk.cut_clips)
        skies = [_start(partial(sky.run, stop)) for sky in self._skies]
        sources = [_start(each) for each in self._sources]
        pruned = -PRUNING_S
        while not (stopped() or all(each.done() for each in sources)):
            for part in (*skies, *sources, clips, *deliveries):
                if part.done():
                    part.result()
            for each in self._live:
                each.tick()
            self._health.expire()
            self._alerts.tick()
            self._upkeep.tick(self._skies)
            self._store.write()
            if time.monotonic() - pruned > PRUNING_S:
                self._store.shelf.prune()
                pruned = time.monotonic()
            time.sleep(TICK_S)

        stop.set()
        for sky in skies:
            sky.result()
        self._clerk.close()
        clips.result()
        self._alerts.tick(ending=True)
        self._upkeep.tick([], ending=True)
        for outbox in self._outboxes:
            outbox.close()
        wait(deliveries, LAST_DELIVERY_S)
        if self._mqtt:
            self._mqtt.stop()
        self._store.close()
        return all(each.result() for each in sources if each.done())

    def _add(self, feed: Feed) -> None:
        if feed.settings.kind == "folder":
            self._sources.append(Folder(feed, self._store).run)
        elif feed.settings.kind == "file":
            try:
                sources = open_file(feed, Path(feed.settings.address))
            except RecordingError as error:
                raise SkyfuseError(f"{feed.name}: {error}") from error
            self._sources.append(partial(replay, feed, sources))
        else:
            self._live.append(live := Live(feed))
            self._sources.append(live.run)

    def _report_store(self, fault: str | None) -> None:
        self._health.set(STORE, "disk", Condition("down", fault) if fault else None)


def _start(work: Callable[[], Any]) -> Future:
    future: Future = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    in_thread(run)
    return future
