"""The MQTT broker as a receiver. A watch keeps a connection to it, and its states on it."""

import json
import secrets
import socket
import ssl
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress

from skyfuse.files import digest
from skyfuse.site.alerts.connection import Connection
from skyfuse.site.alerts.message import Alert
from skyfuse.site.alerts.receiver import Undelivered
from skyfuse.site.alerts.states import States
from skyfuse.site.settings import MqttSettings, Site

WAIT_S, FIRST_PAUSE_S, LONGEST_PAUSE_S = 5.0, 0.5, 5.0


class Mqtt:
    name = "mqtt"

    def __init__(self, settings: MqttSettings, tls: ssl.SSLContext) -> None:
        self._settings, self._tls = settings, tls
        self._states: States | None = None
        self._connection: Connection | None = None
        self._connected, self._stopping = threading.Event(), threading.Event()
        self._fault = "the broker does not answer"

    def states_of(self, site: Site) -> States:
        """After this, alerts go through the connection that `run` keeps."""
        self._states = States(site, self._settings)
        # With a lasting id, a new connection ends the old one, whose will then cannot come later.
        own = socket.gethostname(), uuid.getnode(), site.store.absolute(), self._settings.topic
        self._client_id = f"skyfuse{digest(*own)[:16]}"
        return self._states

    def run(self, report: Callable[[str | None], None]) -> None:
        """Until `stop`. `report` is told why there is no connection, and None when there is."""
        states, pause_s = self._states, FIRST_PAUSE_S
        assert states
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                own = Connection(self._settings, self._tls, self._client_id, states.status_topic)
                with closing(own):
                    states.attach(own)
                    self._connection = own
                    self._connected.set()
                    report(None)
                    self._follow(own, states)
            except Undelivered as error:
                self._fault = str(error)
            if not self._stopping.is_set():
                report(self._fault)
            lasted = time.monotonic() - began > LONGEST_PAUSE_S
            pause_s = FIRST_PAUSE_S if lasted else min(2 * pause_s, LONGEST_PAUSE_S)
            self._stopping.wait(pause_s)

    def stop(self) -> None:
        self._stopping.set()
        if self._states and (connection := self._connection):
            self._states.detach()
            with suppress(Undelivered):
                connection.deliver(self._states.status_topic, "offline", retain=True)
                connection.close()

    def send(self, alert: Alert, snapshot: bytes | None) -> None:
        topic, text = f"{self._settings.topic}/alert", json.dumps(alert)
        if not self._states:
            # Under an id of its own, and with no will, so that a running watch is left alone.
            name = f"skyfusetest{secrets.token_hex(6)}"
            with closing(Connection(self._settings, self._tls, name, None)) as own:
                return own.deliver(topic, text)
        self._connected.wait(WAIT_S)
        if not (connection := self._connection):
            raise Undelivered(self._fault, "unreachable")
        connection.deliver(topic, text)
        self._states.set("last_alert", text)

    def _follow(self, connection: Connection, states: States) -> None:
        try:
            while True:
                states.answer(*connection.next_message())
        finally:
            self._connected.clear()
            self._connection = None
            states.detach()
