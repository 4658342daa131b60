"""Keeps strangers out, and other sites' pages too, which a browser would let in as its user."""

import hmac
import ipaddress
import threading
import time
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

PAUSE_S = 1.0
"""After a wrong password, no other is looked at for this long."""
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guard(app: Flask, password: str | None) -> None:
    door = _Door(password) if password else None

    @app.before_request
    def check() -> Response | None:
        # Another site can point its own name at this machine.
        if not (door or is_loopback(urlsplit(f"//{request.host}").hostname)):
            abort(403, "Without a password, this page answers only as localhost.")
        if _is_foreign() and not (request.path == "/" and request.method == "GET"):
            abort(403, "Other sites' pages may not use this one.")
        return door.check() if door else None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _is_foreign() -> bool:
    """Over plain HTTP, browsers send the first of these only to localhost."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return bool(request.origin) and urlsplit(request.origin or "").netloc != request.host


class _Door:
    """Guesses are limited by address, so that a stranger cannot lock the user out."""

    def __init__(self, password: str) -> None:
        self._password, self._lock = password.encode(), threading.Lock()
        self._wrong: dict[str | None, float] = {}

    def check(self) -> Response | None:
        asking = {"WWW-Authenticate": 'Basic realm="skyfuse", charset="UTF-8"'}
        if not (given := request.authorization and request.authorization.password):
            return Response("This page needs its password. Any user name will do.", 401, asking)
        with self._lock:
            now = time.monotonic()
            self._wrong = {who: at for who, at in self._wrong.items() if now - at < PAUSE_S}
            if request.remote_addr in self._wrong:
                return Response("Wait a second, and try again.", 429, {"Retry-After": "1"})
            if hmac.compare_digest(given.encode(), self._password):
                return None
            self._wrong[request.remote_addr] = now
        return Response("That is not the password.", 401, asking)
