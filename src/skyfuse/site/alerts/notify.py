"""Webhooks, e-mail and phone push, through Apprise."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import SecretStr

from skyfuse.site.alerts.message import Alert


class Notifier:
    def __init__(self, url: str) -> None:
        """A ValueError if Apprise does not know the address."""
        from apprise import Apprise, AppriseAsset

        # Its messages may quote an address with its token.
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        asset = AppriseAsset(app_id="skyfuse", app_desc="skyfuse", app_url="", image_url_mask="")
        service = Apprise.instantiate(url, asset=asset)
        if not service and re.match("https?://", url):
            service = Apprise.instantiate(re.sub("^http", "json", url), asset=asset)
        if not service:
            raise ValueError("Apprise knows no such address")
        self._service: Any = service
        self.name = str(service.service_name).lower()
        self._apprise = Apprise(service, asset=asset)

    def send(self, alert: Alert, snapshot: bytes | None) -> bool:
        from apprise import NotifyFormat, NotifyType
        from apprise.attachment.memory import AttachMemory

        if self._service.service_name == "JSON":
            self._service.payload_extras["alert"] = alert
        picture = None
        if snapshot and self._service.attachment_support:
            picture = AttachMemory(snapshot, name="snapshot.jpg", mimetype="image/jpeg")
        kinds = {"event": NotifyType.WARNING, "fault": NotifyType.FAILURE}
        kind = kinds.get(alert["kind"], NotifyType.INFO)
        text = alert["message"], alert["title"]
        return bool(self._apprise.notify(*text, kind, NotifyFormat.TEXT, attach=picture))


def notifiers(urls: Sequence[SecretStr], error: Callable[[int, str], Exception]) -> list[Notifier]:
    """Several of one service are numbered."""
    found, counts = [], Counter[str]()
    for position, url in enumerate(urls):
        try:
            found.append(each := Notifier(url.get_secret_value()))
        except ValueError as fault:
            raise error(position, str(fault)) from None
        counts[each.name] += 1
        each.name += f"-{counts[each.name]}"
    return found
