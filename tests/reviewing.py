"""Serves a store's review page on loopback, and fills stores."""

import http.client
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

from skyfuse.site.store.database import Database, saving
from skyfuse.site.store.events import Event
from watching import HOST, PATIENCE_S, until

NOON = 1782907200.0


class Client:
    def __init__(self, address):
        self.address, self.port = address, int(address.rstrip("/").rpartition(":")[2])
        self.session = requests.Session()
        self.session.trust_env = False

    def ask(self, path, body=None, **options):
        method = "GET" if body is None else "POST"
        return self.session.request(
            method, self.address + path, json=body, timeout=PATIENCE_S, **options
        )

    def api(self, name, body=None, **query):
        answer = self.ask(f"api/{name}", body, params=query)
        assert answer.ok, answer.text
        return answer.json()

    def ids(self, **query):
        return [event["id"] for event in self.api("events", **query)["events"]]


@contextmanager
def serving(store, listen=f"{HOST}:0", **options):
    command = [sys.executable, "-m", "skyfuse", "review", "--store", store, "--listen", listen]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield Client(process.stderr.readline().split()[-1])
        finally:
            process.terminate()
    assert process.returncode == 0


@contextmanager
def proxy_to(server):
    """Gives its port. As nginx does by default, it adds no header and names the server as Host."""

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            headers = {name: text for name, text in self.headers.items() if name != "Host"}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(HOST, server.port)) as link, suppress(OSError):
                link.request(self.command, self.path, body, headers)
                self.send_response_only((answer := link.getresponse()).status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

        do_POST = do_GET

    with ThreadingHTTPServer((HOST, 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        yield proxy.server_port
        proxy.shutdown()


def page_of(watch):
    return Client(until(lambda: re.search(r"Review at (\S+)", "".join(watch.log)), watch.story)[1])


def add_events(store, *events):
    """Each is its id, its hours after noon, its label and its source."""
    store.mkdir(exist_ok=True)
    database = Database(store, create=True)
    for name, hours, label, source in events:
        start = NOON + 3600 * hours
        event = Event(
            name, source, start, start + 10, label, 0.9, "abc", "ended", [source], ["audio"]
        )
        database.write(saving(event))
