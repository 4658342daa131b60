"""The retained MQTT topics: what they should hold, and keeping the broker to that."""

import json
import threading

from skyfuse.site.alerts.connection import Connection
from skyfuse.site.alerts.discovery import (
    BIRTH,
    entities,
    entity_filters,
    label_topic,
    sky_topic,
    source_topic,
)
from skyfuse.site.alerts.message import Line
from skyfuse.site.settings import MqttSettings, Site


class States:
    def __init__(self, site: Site, settings: MqttSettings) -> None:
        self._site, self._settings, self._lock = site, settings, threading.RLock()
        self.status_topic = self._whole("status")
        self._connection: Connection | None = None
        found = entities(site, settings) if settings.discovery else ()
        self._wanted: dict[str, bytes] = {t: json.dumps(own).encode() for t, own in found}
        snapshots = (sky_topic(sky, "snapshot") for sky in site.skies)
        self._news = {self._whole(topic) for topic in ("last_alert", *snapshots)}
        """Home Assistant takes each message on these for something that has just happened."""
        self._open: dict[str, str] = {}
        """The topic of each open event's label."""
        self._working: set[str] = set()
        for sky in site.skies:
            self._show_sky(sky)

    def attach(self, connection: Connection) -> None:
        """`online` comes last, or a label that a killed run left `ON` would count as a drone."""
        own = [self._whole(each) for each in ("last_alert", "sky/#", "source/#")]
        retained = connection.retained([*own, *entity_filters(self._settings)])
        with self._lock:
            for topic in sorted(retained.keys() - self._wanted.keys() - self._news):
                connection.publish(topic, "", retain=True)
            self._connection = connection
            self._publish_states()
            for topic in self._news & self._wanted.keys():
                if retained.get(topic) != self._wanted[topic]:
                    connection.publish(topic, self._wanted[topic], retain=True)
        births = {BIRTH, f"{self._settings.discovery}/status"} if self._settings.discovery else ()
        connection.subscribe([self.status_topic, *births])

    def detach(self) -> None:
        with self._lock:
            self._connection = None

    def answer(self, topic: str, payload: bytes) -> None:
        """To Home Assistant's birth, and to the late will of an earlier connection."""
        if payload == (b"offline" if topic == self.status_topic else b"online"):
            self._publish_states()

    def notice_event(self, line: Line, snapshot: bytes | None) -> None:
        with self._lock:
            was, topic = self._open.get(line["id"]), label_topic(line["sky"], line["label"])
            alerts = line["label"] in self._site.alerts.labels and was != topic
            if snapshot and (alerts or line["type"] == "start"):
                self.set(sky_topic(line["sky"], "snapshot"), snapshot)
            self._open[line["id"]] = topic
            if line["type"] == "end":
                del self._open[line["id"]]
            if self._connection:
                self._connection.publish(self._whole("events"), json.dumps(line))
            if line["sky"] in self._site.skies:
                self._show_sky(line["sky"])

    def notice_health(self, line: Line) -> None:
        with self._lock:
            self.set(source_topic(source := line["source"]), json.dumps(line))
            # Its picture may work while its sound is silent, but no one should count on that.
            works = line["label"] in ("ok", "behind")
            (self._working.add if works else self._working.discard)(source)
            for sky in self._site.skies:
                self._show_sky(sky)

    def set(self, topic: str, payload: str | bytes) -> None:
        payload = payload.encode() if isinstance(payload, str) else payload
        with self._lock:
            if self._wanted.get(topic := self._whole(topic)) != payload:
                self._wanted[topic] = payload
                if self._connection:
                    self._connection.publish(topic, payload, retain=True)

    def _show_sky(self, sky: str) -> None:
        topics = {label_topic(sky, label) for label in self._site.alerts.labels}
        for topic in topics:
            self.set(topic, "ON" if topic in self._open.values() else "OFF")
        blind = self._working.isdisjoint(self._site.skies[sky])
        seeing = not blind or not topics.isdisjoint(self._open.values())
        self.set(sky_topic(sky, "status"), "online" if seeing else "offline")

    def _publish_states(self) -> None:
        with self._lock:
            if connection := self._connection:
                for topic, payload in self._wanted.items():
                    if topic not in self._news:
                        connection.publish(topic, payload, retain=True)
                connection.publish(self.status_topic, "online", retain=True)

    def _whole(self, topic: str) -> str:
        return f"{self._settings.topic}/{topic}"
