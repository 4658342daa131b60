"""Makes a site's receivers from its settings."""

import os
import re
import ssl
from collections import Counter
from collections.abc import Callable

import certifi

from skyfuse.site.alerts.mqtt import Mqtt
from skyfuse.site.alerts.receiver import Receiver
from skyfuse.site.alerts.webhook import Webhook
from skyfuse.site.settings import AlertSettings
from skyfuse.site.site_file import Place


def receivers_of(
    settings: AlertSettings, error: Callable[[Place, str], Exception]
) -> list[Receiver]:
    """Several of one service are numbered. The broker comes last."""
    if not (settings.notify or settings.mqtt):
        return []
    tls = ssl.create_default_context()
    tls.load_verify_locations(os.environ.get("REQUESTS_CA_BUNDLE") or certifi.where())
    try:
        if settings.ca_file:
            tls.load_verify_locations(settings.ca_file)
    except OSError:
        raise error(("alerts", "ca_file"), "it must hold certificates in PEM form") from None
    found, counts = [], Counter[str]()
    for position, url in enumerate(settings.notify):
        try:
            found.append(each := _notifier(url.get_secret_value().strip(), settings, tls))
        except ValueError as fault:
            raise error(("alerts", "notify", position), str(fault)) from None
        counts[each.name] += 1
        each.name += f"-{counts[each.name]}"
    return [*found, Mqtt(settings.mqtt, tls)] if settings.mqtt else found


def _notifier(url: str, settings: AlertSettings, tls: ssl.SSLContext) -> Receiver:
    """Apprise comes first, since it knows the web addresses of services such as Discord."""
    from skyfuse.site.alerts.services import apprise_service

    if service := apprise_service(url, settings.ca_file):
        return service
    if re.match("https?://", url, re.I):
        return Webhook(url, tls)
    raise ValueError("Apprise knows no such address")
