"""E-mail, phone push and the other services of Apprise.

Apprise says only whether it succeeded, and takes no session or TLS context. So its log and
Requests' adapter are tapped, for the thread that is sending and no other.
"""

import logging
import ssl
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory
from requests.adapters import HTTPAdapter

from skyfuse.site.alerts.message import Alert, severity
from skyfuse.site.alerts.receiver import ANSWER_S, Undelivered, from_error, from_status
from skyfuse.site.alerts.webhook import MOVED, may_follow


@dataclass
class _Attempt:
    ca_file: Path | None
    fault: Undelivered | None = None
    reached_some: bool = False


_ATTEMPT = ContextVar[_Attempt | None]("attempt", default=None)
_send, _default_context = HTTPAdapter.send, ssl.create_default_context


class AppriseService:
    def __init__(self, service: Any, ca_file: Path | None) -> None:
        self._service, self._ca_file = service, ca_file
        self.name = str(service.service_name).lower()
        self._apprise = Apprise(service, asset=service.asset)
        # Its own 4 s would have a slow receiver get each alert again and again.
        for setting in ("socket_connect_timeout", "socket_read_timeout"):
            if getattr(service, setting) == getattr(type(service), setting):
                setattr(service, setting, ANSWER_S)

    def send(self, alert: Alert, snapshot: bytes | None) -> None:
        if self._service.service_name == "JSON":
            self._service.payload_extras["alert"] = alert
        picture = None
        if snapshot and self._service.attachment_support:
            picture = AttachMemory(snapshot, name="snapshot.jpg", mimetype="image/jpeg")
        text = alert["message"], alert["title"], NotifyType(severity(alert)), NotifyFormat.TEXT
        token = _ATTEMPT.set(attempt := _Attempt(self._ca_file))
        try:
            if self._apprise.notify(*text, attach=picture):
                return
        finally:
            _ATTEMPT.reset(token)
        fault = attempt.fault or Undelivered("the service does not take it", "failed")
        if attempt.reached_some:
            raise Undelivered(f"only a part of it arrived: {fault}", "partial")
        raise fault


def apprise_service(url: str, ca_file: Path | None) -> AppriseService | None:
    """None if Apprise does not know the address."""
    names = {"app_id": "skyfuse", "app_desc": "skyfuse", "app_url": "", "image_url_mask": ""}
    # With a timeout of its own, it would abandon a delivery that goes on in another thread.
    service = Apprise.instantiate(url, asset=AppriseAsset(service_timeout=0, **names))  # type: ignore[arg-type]
    return AppriseService(service, ca_file) if service else None


class _Log(logging.Handler):
    """It shows nothing, since a message may quote an address with its token."""

    def emit(self, record: logging.LogRecord) -> None:
        if attempt := _ATTEMPT.get():
            error = sys.exception()
            if isinstance(error, OSError) and not isinstance(error, requests.RequestException):
                attempt.fault = from_error(error)
            if record.levelno == logging.INFO and str(record.msg).startswith("Sent "):
                attempt.reached_some = True


def _tapped_send(adapter: HTTPAdapter, request: Any, **options: Any) -> requests.Response:
    if not (attempt := _ATTEMPT.get()):
        return _send(adapter, request, **options)
    try:
        response = _send_trusting(partial(_send, adapter, request, **options), attempt.ca_file)
    except requests.RequestException as error:
        attempt.fault = from_error(error)
        raise
    if response.status_code >= 300:
        attempt.fault = from_status(response.status_code, response.headers.get("Retry-After"))
    if response.is_redirect and request.method != "GET":
        moved = urljoin(request.url, response.headers["Location"])
        if response.status_code not in MOVED or not may_follow(request.url, moved):
            response.close()
            raise requests.TooManyRedirects
        # After a 301, Requests would go on with a GET, and without the alert.
        response.status_code = 308
    return response


def _send_trusting(send: partial[requests.Response], ca_file: Path | None) -> requests.Response:
    """Requests takes one file of authorities, so the site's is tried after the public ones."""
    try:
        return send()
    except requests.exceptions.SSLError as error:
        if not (ca_file and "CERTIFICATE_VERIFY_FAILED" in str(error)):
            raise
    return send(verify=str(ca_file))


def _tapped_context(*arguments: Any, **options: Any) -> ssl.SSLContext:
    context = _default_context(*arguments, **options)
    if (attempt := _ATTEMPT.get()) and attempt.ca_file:
        context.load_verify_locations(attempt.ca_file)
    return context


HTTPAdapter.send, ssl.create_default_context = _tapped_send, _tapped_context  # type: ignore[assignment]
_logger = logging.getLogger("apprise")
_logger.handlers, _logger.propagate = [_Log()], False
_logger.setLevel(logging.DEBUG)
