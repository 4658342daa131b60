"""Posts alerts as JSON. It uses urllib, since Requests respells an address, which may be signed."""

import base64
import json
import re
import ssl
import string
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from skyfuse.site.alerts.message import Alert, severity
from skyfuse.site.alerts.receiver import ANSWER_S, Undelivered, from_error, from_status

MOVED, MOST_MOVES = (301, 307, 308), 5
"""A 302 or a 303 may lead to a login page, which would answer 200 to anything."""
_RECEIPTS = "https://script.googleusercontent.com/"
"""Where Google's Apps Script redirects a request that it has carried out."""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow with a GET, and without the alert."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    name = "json"

    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        """A ValueError if it is no address."""
        try:
            parts = urlsplit(url)
            usable = parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("it is not a valid web address")
        self._url, self._login = re.sub(r"(?<=://)[^/?#]*@", "", url, count=1), {}
        if parts.username is not None:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._login = {"Authorization": f"Basic {base64.b64encode(login).decode()}"}
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=tls))

    def send(self, alert: Alert, snapshot: bytes | None) -> None:
        url, body = self._url, json.dumps(_body(alert, snapshot)).encode()
        for _ in range(MOST_MOVES):
            try:
                return self._post(url, body)
            except HTTPError as answer:
                with answer:
                    moved = urljoin(url, answer.headers.get("Location", ""))
                if moved.startswith(_RECEIPTS):
                    return None
                if answer.code not in MOVED or not may_follow(url, moved):
                    raise from_status(answer.code, answer.headers.get("Retry-After")) from None
                url = moved
            except (OSError, HTTPException, ValueError) as error:
                raise from_error(error) from None
        raise Undelivered("it redirects too often", "rejecting")

    def _post(self, url: str, body: bytes) -> None:
        headers = {"Content-Type": "application/json", "User-Agent": "skyfuse"}
        parts = urlsplit(url)
        headers |= self._login if parts.hostname == urlsplit(self._url).hostname else {}
        # Only what HTTP cannot carry is escaped.
        host, slash, rest = re.split(r"(?<![:/])([/?]|$)", url, maxsplit=1)
        request = Request(host + slash + quote(rest, string.punctuation), body, headers)
        self._opener.open(request, timeout=ANSWER_S).close()


def may_follow(url: str, moved: str) -> bool:
    """Never from HTTPS to HTTP."""
    return moved != url and urlsplit(moved).scheme in ("https", urlsplit(url).scheme)


def _body(alert: Alert, snapshot: bytes | None) -> dict[str, object]:
    """That of Apprise's `json://`."""
    picture = {"filename": "snapshot.jpg", "mimetype": "image/jpeg"}
    pictures = [picture | {"base64": base64.b64encode(snapshot).decode()}] if snapshot else []
    text = {"version": "1.0", "title": alert["title"], "message": alert["message"]}
    return text | {"attachments": pictures, "type": severity(alert), "alert": alert}
