"""Checks the page's password, and slows guessing without locking anyone out.

All users behind a proxy have one address, so nobody is refused for another's mistake. New guesses
from an address wait their turn. A browser that has given the password before does not wait, and
a wrong password that is repeated, as by an old tab, is no new guess.
"""

import hmac
import secrets
import threading
import time
from collections import deque

from flask import Response, after_this_request, request

PAUSE_S = 1.0
"""After a wrong password, the next guess from that address is answered this much later."""
MOST_WAITING = 8
"""Each holds one of the server's threads."""
_REMEMBERED, _YEAR_S = 1000, 365 * 86_400
_ASKING = {"WWW-Authenticate": 'Basic realm="skyfuse", charset="UTF-8"'}


class PasswordCheck:
    def __init__(self, password: str) -> None:
        self._key, self._token = secrets.token_bytes(), secrets.token_hex()
        self._right = self._digest(password)
        self._wrong: deque[bytes] = deque(maxlen=_REMEMBERED)
        self._next_turn: dict[str | None, float] = {}
        self._lock, self._waiting = threading.Lock(), threading.Semaphore(MOST_WAITING)

    def refusal(self) -> Response | None:
        if not (password := request.authorization and request.authorization.password):
            return Response("This page needs its password. Any user name will do.", 401, _ASKING)
        given = self._digest(password)
        # Cookies are shared among a host's ports, so this one spares the wait and opens nothing.
        cookie = f"skyfuse-{request.environ['SERVER_PORT']}"
        is_known = hmac.compare_digest(
            request.cookies.get(cookie, "").encode(), self._token.encode()
        )
        if not (is_known and given == self._right) and not self._wait_for_turn(given):
            return Response("Wait a few seconds, and try again.", 429, {"Retry-After": "5"})
        if given != self._right:
            return Response("That is not the password.", 401, _ASKING)
        if not is_known:

            @after_this_request
            def remember(response: Response) -> Response:
                response.set_cookie(cookie, self._token, _YEAR_S, httponly=True, samesite="Lax")
                return response

        return None

    def _wait_for_turn(self, given: bytes) -> bool:
        """A right guess waits as long as a wrong one, or the wait itself would give the answer."""
        with self._lock:
            if given in self._wrong:
                return True
            now, address = time.monotonic(), request.remote_addr
            self._next_turn = {own: at for own, at in self._next_turn.items() if at > now}
            turn = self._next_turn.get(address, now)
            if turn > now and not self._waiting.acquire(blocking=False):
                return False
            if given != self._right:
                self._wrong.append(given)
                self._next_turn[address] = turn + PAUSE_S
        if turn > now:
            time.sleep(turn - now)
            self._waiting.release()
        return True

    def _digest(self, password: str) -> bytes:
        """Keyed, so that the time that a comparison takes says nothing of the password."""
        return hmac.digest(self._key, password.encode(), "sha256")
