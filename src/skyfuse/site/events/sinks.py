"""What takes the changes of events: the store, the alerts, the broker and the terminal."""

from collections.abc import Callable
from typing import NamedTuple

from skyfuse.site.alerts.alerts import Alerts
from skyfuse.site.alerts.message import Line
from skyfuse.site.alerts.states import States
from skyfuse.site.store.events import Event


class Notice(NamedTuple):
    line: Line
    """Its `type` is `start`, `update` or `end`."""
    event: Event
    snapshot: bytes | None
    old: bool
    """Whether it is of a recording too old to tell any receiver of."""


Sink = Callable[[Notice], object]
"""It returns at once. What may take time has a queue and a thread of its own."""


def to_alerts(alerts: Alerts) -> Sink:
    return lambda notice: None if notice.old else alerts.consider(notice.line, notice.snapshot)


def to_broker(states: States) -> Sink:
    return lambda notice: None if notice.old else states.notice_event(notice.line, notice.snapshot)
