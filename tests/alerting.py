"""A watch without its sources: events are announced by hand, and go through the real parts."""

import json
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import cache
from types import SimpleNamespace

from skyfuse.engine.model import Model
from skyfuse.engine.model_file import SHIPPED
from skyfuse.site.alerts.receivers import receivers_of
from skyfuse.site.running.service import Service
from skyfuse.site.site_file import SiteFile
from skyfuse.site.store.events import Event
from watching import HOST, PATIENCE_S, Subscriber, until

NOON = 1782907200.0
JPEG = b"\xff\xd8" + bytes(3000)


def event(name, start=NOON, label="drone", sky="north", source="roof", **more):
    return Event(name, sky, start, start + 10, label, 0.9, "abc", sources=[source], **more)


def site_file(folder, sources=("north",), **alerts):
    (folder / "empty").mkdir(exist_ok=True)
    content = {"store": "store", "sources": dict.fromkeys(sources, "empty"), "alerts": alerts}
    (path := folder / "site.yaml").write_text(json.dumps(content, default=str))
    return path


@cache
def _runtime():
    return Model().runtime


@contextmanager
def running(path, receivers=None):
    """`ok` is what the service returned, once the block is over."""
    file, stop = SiteFile(path), threading.Event()
    receivers = receivers or receivers_of(file.site.alerts, file.error)
    own = SimpleNamespace(lines=[], log=[], ok=None)
    telling = own.lines.append, own.log.append
    own.service = service = Service(file.site, True, _runtime(), SHIPPED, receivers, *telling)
    own.dispatcher, own.store = service._dispatcher, service._store
    # Its idle folders would be scanned until the tests end.
    service._sources = [lambda: stop.wait()]

    def announce(name, snapshot=JPEG, old=False, **facts):
        own.dispatcher.announce("start", found := event(name, **facts), NOON, snapshot, old)
        return found

    def health(name, state):
        def find():
            found = service.status().health.get(name, {})
            return found if found.get("state") == state else None

        return until(find, lambda: (service.status(), own.log))["detail"]

    def run():
        own.ok = service.run(stop.is_set)

    own.announce, own.health = announce, health
    (thread := threading.Thread(target=run, daemon=True)).start()
    try:
        yield own
    finally:
        stop.set()
        thread.join(PATIENCE_S)
    assert own.ok is not None


def certificate(folder):
    """A server's context, and the file that vouches for it."""
    names = f"-subj /CN=site -addext subjectAltName=IP:{HOST} -keyout key -out certificate"
    making = f"openssl req -x509 -newkey ed25519 -nodes {names}"
    subprocess.run(making.split(), check=True, capture_output=True, cwd=folder)
    secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    secure.load_cert_chain(folder / "certificate", folder / "key")
    return secure, folder / "certificate"


def heard(home, topic):
    return [payload for own, payload in home.messages if own == topic]


def subscriber(port):
    """One that misses nothing from here on."""
    home = Subscriber(port)
    until(lambda: home.client.publish("mark", "1") and heard(home, "mark"))
    return home


class Link:
    """Relays connections to a broker. It can drop the client's side alone."""

    def __init__(self, port, own_port=0, only_version_3=False):
        self._server, self._port, self.pairs = socket.create_server((HOST, own_port)), port, []
        self.port, self._only_version_3 = self._server.getsockname()[1], only_version_3
        self.is_cut = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        for end in (each for pair in self.pairs for each in pair):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while near := self._server.accept()[0]:
            if self.is_cut:
                near.close()
                continue
            if self._only_version_3 and b"MQTT\x05" in near.recv(16, socket.MSG_PEEK):
                near.recv(4096)
                near.sendall(b"\x20\x02\x00\x01")
                continue
            self.pairs.append(pair := (near, socket.create_connection((HOST, self._port))))
            for ends in (pair, pair[::-1]):
                threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
