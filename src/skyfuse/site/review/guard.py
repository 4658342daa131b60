"""Keeps strangers out, and other sites' pages too, which a browser would let in as its user."""

import ipaddress
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from skyfuse.site.review.password import PasswordCheck

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FORWARDING = (
    *("forwarded", "x-forwarded-", "via", "x-real-ip", "x-original-", "x-ingress-path"),
    *("cf-connecting-ip", "true-client-ip", "x-client-ip"),
)
"""How the names of the headers that proxies add begin."""


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guard(app: Flask, password: str | None) -> None:
    asking = PasswordCheck(password) if password else None

    @app.before_request
    def check() -> Response | None:
        # Another site can point its own name at this machine.
        if not (asking or is_loopback(urlsplit(f"//{request.host}").hostname)):
            abort(403, "Without a password, this page answers only as localhost.")
        if _is_foreign():
            abort(403, "Other sites' pages may not use this one.")
        if not asking and _is_relayed():
            abort(403, "Behind a proxy this page needs a password. Set one in SKYFUSE_PASSWORD.")
        return asking.refusal() if asking else None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _is_link() -> bool:
    """Any site may link to the page, which itself holds nothing of the store."""
    return request.path == "/" and request.method == "GET"


def _is_foreign() -> bool:
    if _is_link():
        return False
    # Over plain HTTP, browsers send this only to localhost.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # A proxy may change Host, so that the page's own Origin differs from it. Another site cannot
    # send the page's header without asking first, and no answer here allows it.
    if request.endpoint == "static" or request.headers.get("X-Requested-With") == "skyfuse":
        return False
    hosts = request.host, request.headers.get("X-Forwarded-Host")
    return bool(request.origin) and _host_of(request.origin) not in hosts


def _is_relayed() -> bool:
    """By default nginx adds no header and names this server as Host, but it speaks HTTP/1.0."""
    linked = _is_link() and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return (
        any(name.lower().startswith(_FORWARDING) for name, _ in request.headers)
        or request.environ["SERVER_PROTOCOL"] == "HTTP/1.0"
        or (bool(request.referrer) and _host_of(request.referrer) != request.host and not linked)
    )


def _host_of(address: str | None) -> str:
    return (address or "").partition("//")[2].partition("/")[0]
