"""One connection to an MQTT broker. It is never made again, so it resends nothing by itself."""

import math
import ssl
import threading
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue
from typing import Any

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from skyfuse.site.alerts.receiver import ANSWER_S, Undelivered, from_error
from skyfuse.site.settings import MqttSettings

KEEP_ALIVE_S = 15
_HEADER_BYTES = 16


class _Replies:
    """What the client's thread hears."""

    def __init__(self) -> None:
        self.messages = SimpleQueue[tuple[str, bytes] | None]()
        self.is_open, self._turn, self._changed = True, threading.Lock(), threading.Condition()
        self._replies: dict[object, Any] | None = None

    def to(self, request: Callable[[], object]) -> Any:
        """`request` sends one, and returns its number."""
        with self._turn:
            self._replies = replies = dict[object, Any]()
            number = request()
            with self._changed:
                self._changed.wait_for(lambda: number in replies or not self.is_open, ANSWER_S)
            self._replies = None
        if number in replies:
            return replies[number]
        why = "does not answer" if self.is_open else "has closed the connection"
        raise Undelivered(f"the broker {why}", "unreachable")

    def note(self, number: object, reply: Any) -> None:
        with self._changed:
            if (replies := self._replies) is not None:
                replies[number] = reply
            self._changed.notify_all()

    def end(self, *_: object) -> None:
        self.is_open = False
        self.note(None, None)
        self.messages.put(None)


class Connection:
    """Its methods raise Undelivered."""

    def __init__(
        self, settings: MqttSettings, tls: ssl.SSLContext, client_id: str, will: str | None
    ) -> None:
        """`will` is the topic on which the broker says `offline` when the connection dies."""
        # Only MQTT 5 says when a message is denied, but some brokers lack it.
        for protocol in (MQTTv5, MQTTv311):
            self._replies = _Replies()
            self._client = _client(settings, tls, client_id, will, protocol, self._replies)
            try:
                reason, properties = self._replies.to(partial(self._connect, settings))
            except Undelivered:
                self.close()
                raise
            if not reason.is_failure:
                self._largest = getattr(properties, "MaximumPacketSize", math.inf)
                return
            self.close()
            if reason != "Unsupported protocol version":
                break
        raise Undelivered(f"the broker refuses skyfuse: {reason}", "rejecting")

    def publish(self, topic: str, payload: str | bytes, retain: bool = False) -> None:
        """At QoS 0. What is too large is left out, since it would end the connection."""
        if self._fits(topic, payload):
            self._client.publish(topic, payload, retain=retain)

    def deliver(self, topic: str, payload: str, retain: bool = False) -> None:
        """At QoS 1. Returns when the broker has taken it."""
        if not self._fits(topic, payload):
            raise Undelivered("it is larger than the broker allows", "refused")
        reason = self._replies.to(lambda: self._client.publish(topic, payload, 1, retain).mid)
        if reason.is_failure:
            raise Undelivered(f"the broker refuses the topic {topic}: {reason}", "rejecting")

    def retained(self, topics: Sequence[str]) -> dict[str, bytes]:
        """Call it before `subscribe`. The reply to unsubscribing marks their end."""
        self.subscribe(topics)
        self._replies.to(lambda: self._client.unsubscribe(list(topics))[1] or 0)
        messages = self._replies.messages
        found = [messages.get() for _ in range(messages.qsize())]
        return dict(filter(None, found))

    def subscribe(self, topics: Sequence[str]) -> None:
        self._replies.to(lambda: self._client.subscribe([(each, 0) for each in topics])[1] or 0)

    def next_message(self) -> tuple[str, bytes]:
        if self._replies.is_open and (message := self._replies.messages.get()):
            return message
        raise Undelivered("the connection to the broker was lost", "unreachable")

    def close(self) -> None:
        """The broker then drops the will."""
        self._client.disconnect()
        self._client.loop_stop()

    def _connect(self, settings: MqttSettings) -> str:
        port = settings.port or (1883, 8883)[settings.tls]
        try:
            self._client.connect(settings.host, port, KEEP_ALIVE_S)
        except (OSError, ValueError) as error:
            raise Undelivered(str(from_error(error)), "unreachable") from None
        self._client.loop_start()
        return "connect"

    def _fits(self, topic: str, payload: str | bytes) -> bool:
        return len(topic.encode()) + len(payload) + _HEADER_BYTES <= self._largest


def _client(
    settings: MqttSettings,
    tls: ssl.SSLContext,
    client_id: str,
    will: str | None,
    protocol: MQTTProtocolVersion,
    replies: _Replies,
) -> Client:
    api = CallbackAPIVersion.VERSION2
    client = Client(api, client_id, protocol=protocol, reconnect_on_failure=False)
    # Each callback starts with the client and its user data.
    client.on_connect = lambda *given: replies.note("connect", given[3:])
    client.on_publish = client.on_subscribe = lambda *given: replies.note(*given[2:4])
    client.on_unsubscribe = lambda *given: replies.note(*given[2:4])
    client.on_message = lambda *given: replies.messages.put((given[2].topic, given[2].payload))
    client.on_disconnect = replies.end
    if settings.username:
        password = settings.password.get_secret_value() if settings.password else None
        client.username_pw_set(settings.username, password)
    if settings.tls:
        client.tls_set_context(tls)
    if will:
        client.will_set(will, "offline", qos=1, retain=True)
    return client
