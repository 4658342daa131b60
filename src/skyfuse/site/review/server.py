"""Serves the page from threads of its own."""

import errno
import logging
import os
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from waitress import create_server

from skyfuse.site.review.app import make_app
from skyfuse.site.review.guard import is_loopback
from skyfuse.site.review.password import MOST_WAITING
from skyfuse.site.review.teaching import Teaching
from skyfuse.site.sources.source import in_thread
from skyfuse.site.store.database import Database
from skyfuse.site.store.status import Status
from skyfuse.vocabulary import SkyfuseError

HOST, PORT = "127.0.0.1", 8470
PASSWORD = "SKYFUSE_PASSWORD"
LARGEST_BODY = 2**20
THREADS, CONNECTIONS = MOST_WAITING + 8, 250
RETRY_S = 1.0
_ADDRESS = re.compile(r"(?:(?:\[(?P<six>[\w:.%]+)\]|(?P<host>[\w.-]+)):)?(?P<port>\d{1,5})")
_PASSING = errno.EADDRINUSE, errno.EADDRNOTAVAIL, socket.EAI_AGAIN
"""Another program has the port, or the network is not up yet."""


class Page:
    def __init__(self, listen: str | None, password: str | None, patient: bool = False) -> None:
        """Takes its address at once, so that wrong usage stops a watch before that starts.

        A `patient` page waits for an address that cannot be had yet.
        """
        self._password, self._listen = password or os.environ.get(PASSWORD), listen or str(PORT)
        self._teaching: Teaching | None = None
        self._socket: socket.socket | None = None
        self._closed, self._notice = threading.Event(), ""
        try:
            self._socket = self._bound(self._listen)
        except OSError as error:
            # Python adds the address to the system's words.
            why = f"cannot listen at {self._listen}: {str(error.strerror).partition(' (')[0]}"
            if not listen:
                # Most likely another site's watch has it. To take it over when that one restarts
                # would show this site's events at the other's address.
                self._socket = self._bound("0")
                self._notice = f"The page {why}. It takes a free port; --listen gives a fixed one."
            elif patient and error.errno in _PASSING:
                self._notice = f"The page {why}. It keeps trying, and the watch goes on."
            else:
                raise SkyfuseError(why) from error

    @property
    def address(self) -> str:
        assert self._socket
        host, port, *_ = self._socket.getsockname()
        return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

    def serve(
        self,
        database: Database,
        status: Callable[[], Status | None],
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`say` is told the page's address as soon as it has one."""
        self._teaching = Teaching(database)
        app = make_app(database, status, self._teaching, self._password)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)

        def start() -> None:
            server = create_server(
                app,
                sockets=[self._socket],
                threads=THREADS,
                connection_limit=CONNECTIONS,
                max_request_body_size=LARGEST_BODY,
                asyncore_use_poll=True,
                # They are believed in nothing, but show that a request was relayed.
                clear_untrusted_proxy_headers=False,
            )
            in_thread(server.run)
            say(f"Review at {self.address}")

        def wait() -> None:
            while not (self._socket or self._closed.wait(RETRY_S)):
                with suppress(OSError):
                    self._socket = self._bound(self._listen)
            if self._socket:
                start()

        if has_address := bool(self._socket):
            start()
        if self._notice:
            say(self._notice)
        if not has_address:
            in_thread(wait)

    def close(self) -> None:
        self._closed.set()
        if self._teaching:
            self._teaching.stop()

    def _bound(self, listen: str) -> socket.socket:
        if not (match := _ADDRESS.fullmatch(listen)) or int(match["port"]) > 65535:
            raise SkyfuseError("give a port, or an address and a port, such as 0.0.0.0:8470")
        host, six = match["six"] or match["host"] or HOST, bool(match["six"])
        if not (self._password or is_loopback(host)):
            raise SkyfuseError(f"others can reach {host}, so set a password in {PASSWORD}")
        return socket.create_server(
            (host, int(match["port"])),
            family=socket.AF_INET6 if six else socket.AF_INET,
            dualstack_ipv6=six and socket.has_dualstack_ipv6(),
        )
