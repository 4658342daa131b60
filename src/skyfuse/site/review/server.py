"""Serves the page from threads of its own."""

import logging
import os
import re
import socket
from collections.abc import Callable

from waitress import create_server

from skyfuse.site.review.app import make_app
from skyfuse.site.review.guard import is_loopback
from skyfuse.site.review.tutor import Tutor
from skyfuse.site.sources.source import in_thread
from skyfuse.site.store.database import Database
from skyfuse.site.store.status import Status
from skyfuse.vocabulary import SkyfuseError

HOST, PORT = "127.0.0.1", 8470
PASSWORD = "SKYFUSE_PASSWORD"
LARGEST_BODY = 2**20
_ADDRESS = re.compile(r"(?:(?:\[(?P<six>[\w:.%]+)\]|(?P<host>[\w.-]+)):)?(?P<port>\d{1,5})")


class Page:
    """Takes its address at once, so that a fault in it stops a watch before that starts."""

    def __init__(self, listen: str | None, password: str | None) -> None:
        self._password = password or os.environ.get(PASSWORD)
        self._tutor: Tutor | None = None
        try:
            self._socket = self._bound(listen or str(PORT))
        except OSError as error:
            if listen:
                raise SkyfuseError(f"cannot listen at {listen}: {error.strerror}") from error
            # Another site's watch has the usual port.
            self._socket = self._bound("0")
        host, port, *_ = self._socket.getsockname()
        self.address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

    def serve(self, database: Database, status: Callable[[], Status | None]) -> None:
        self._tutor = Tutor(database)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            make_app(database, status, self._tutor, self._password),
            sockets=[self._socket],
            max_request_body_size=LARGEST_BODY,
            asyncore_use_poll=True,
        )
        in_thread(server.run)

    def close(self) -> None:
        if self._tutor:
            self._tutor.stop()

    def _bound(self, listen: str) -> socket.socket:
        if not (match := _ADDRESS.fullmatch(listen)) or int(match["port"]) > 65535:
            raise SkyfuseError("give a port, or an address and a port, such as 0.0.0.0:8470")
        host = match["six"] or match["host"] or HOST
        if not (self._password or is_loopback(host)):
            raise SkyfuseError(f"others can reach {host}, so set a password in {PASSWORD}")
        family = socket.AF_INET6 if match["six"] else socket.AF_INET
        return socket.create_server((host, int(match["port"])), family=family)
