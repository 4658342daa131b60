"""Tells an MQTT broker of states, events and alerts. States are told again to whoever restarts."""

import json
import threading
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from skyfuse.site.alerts.discovery import entities, label_topic, sky_topic, source_topic
from skyfuse.site.alerts.message import Alert
from skyfuse.site.settings import MqttSettings, Site

WAIT_S = 5.0


class Mqtt:
    name = "mqtt"

    def __init__(self, settings: MqttSettings, warn: Callable[[str], None]) -> None:
        self._settings, self._warn = settings, warn
        self._site: Site | None = None
        self._states: dict[str, str | bytes] = {}
        self._open: dict[str, str] = {}
        """The topic of each open event's label."""
        self._working: set[str] = set()
        self._sent: dict[str, MQTTMessageInfo] = {}
        self._lock, self._connected, self._refusal = threading.RLock(), threading.Event(), ""
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = lambda *_: self._connected.clear()
        client.reconnect_delay_set(1, 10)
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username, password)
        if settings.tls:
            client.tls_set()

    def start(self, site: Site | None) -> None:
        """Without a site it only sends alerts, and leaves a running watcher's states alone."""
        self._site, settings = site, self._settings
        if site:
            self._client.will_set(f"{settings.topic}/status", "offline", qos=1, retain=True)
            found = entities(site, settings) if settings.discovery else ()
            self._states = {topic: json.dumps(config) for topic, config in found}
            self._set("status", "online")
            for sky in site.skies:
                self._show_sky(sky)
        self._client.connect_async(settings.host, settings.port or (1883, 8883)[settings.tls], 30)
        self._client.loop_start()

    def stop(self) -> None:
        if self._site and self._connected.is_set():
            _delivered(self._client.publish(f"{self._settings.topic}/status", "offline", 1, True))
        self._client.disconnect()

    def notice(self, line: dict[str, Any]) -> None:
        assert self._site
        with self._lock:
            if line["type"] != "health":
                self._open[line["id"]] = label_topic(line["sky"], line["label"])
                if line["type"] == "end":
                    del self._open[line["id"]]
                self._client.publish(f"{self._settings.topic}/events", json.dumps(line))
                self._show_sky(line["sky"])
                return
            self._set(source_topic(source := line["source"]), json.dumps(line))
            # Its picture may work while its sound is silent, but no one should count on that.
            (self._working.add if line["label"] in ("ok", "behind") else self._working.discard)(
                source
            )
            for sky in self._site.skies:
                self._show_sky(sky)

    def show_snapshot(self, sky: str, jpeg: bytes) -> None:
        self._set(sky_topic(sky, "snapshot"), jpeg)

    def send(self, alert: Alert, snapshot: bytes | None) -> bool:
        if not self._connected.wait(WAIT_S):
            return False
        topic, text, key = f"{self._settings.topic}/alert", json.dumps(alert), alert["alert"]
        # What the client has taken, it sends again by itself after a reconnection.
        if key not in self._sent:
            self._sent[key] = self._client.publish(topic, text, qos=1)
        if not _delivered(self._sent[key]):
            return False
        del self._sent[key]
        if self._site:
            self._set("last_alert", text)
        return True

    def _show_sky(self, sky: str) -> None:
        assert self._site
        topics = {label_topic(sky, label) for label in self._site.alerts.labels}
        for topic in topics:
            self._set(topic, "ON" if topic in self._open.values() else "OFF")
        blind = self._working.isdisjoint(self._site.skies[sky])
        seeing = not blind or not topics.isdisjoint(self._open.values())
        self._set(sky_topic(sky, "status"), "online" if seeing else "offline")

    def _set(self, topic: str, payload: str | bytes) -> None:
        with self._lock:
            if self._states.get(topic := f"{self._settings.topic}/{topic}") != payload:
                self._states[topic] = payload
                self._client.publish(topic, payload, retain=True)

    def _tell_states(self) -> None:
        with self._lock:
            for topic, payload in self._states.items():
                self._client.publish(topic, payload, retain=True)

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            if self._refusal != str(reason):
                self._warn(f"the MQTT broker refuses skyfuse: {reason}")
            self._refusal = str(reason)
            return
        if self._site and self._settings.discovery:
            client.subscribe(f"{self._settings.discovery}/status")
        self._tell_states()
        self._connected.set()

    def _on_message(self, client: Client, _: Any, message: Any) -> None:
        if message.payload == b"online":
            self._tell_states()


def _delivered(sent: MQTTMessageInfo) -> bool:
    # The client's own wait raises for what it queued while the link was down, though it is sent.
    sent.rc = type(sent.rc).MQTT_ERR_SUCCESS
    sent.wait_for_publish(WAIT_S)
    return sent.is_published()
