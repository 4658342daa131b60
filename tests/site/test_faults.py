"""Faults at random, against a real watch.

Each drone must reach each receiver in order and once. It may come twice after a kill or a lost
reply, and may be missing only if the user was told that this receiver did not have it.
"""

import json
import random
import resource
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from alerting import Link, heard, subscriber
from making import ffmpeg
from watching import HOST, PATIENCE_S, RECORDING, Watch, Web, mosquitto, patched, stored, until

IMPATIENT = """
from skyfuse.site.alerts import mqtt, outbox
from skyfuse.site.store import queued
outbox.FIRST_PAUSE_S = outbox.LONGEST_PAUSE_S = mqtt.LONGEST_PAUSE_S = mqtt.WAIT_S = 0.2
outbox.SLOW_S = queued.WRITE_WAIT_S = 0.5
"""
STEPS = ["receiver"] * 7 + ["store"] * 4 + ["kill"] * 2


class Hook:
    faults = ("hangs", "refuses", "throttles", "drops its replies", "is down")
    kills = 0

    def __init__(self, stack, name):
        self.name, self.fault, self.arrived, self._free = name, None, [], threading.Event()
        self.web = stack.enter_context(Web(answer=self._answer))
        stack.callback(self._free.set)
        self.web.start()

    def _answer(self, request, body):
        kills = self.kills
        if (fault := self.fault) == "hangs" and self._free.wait() and kills != self.kills:
            raise ConnectionError
        if fault in ("refuses", "throttles"):
            return {"refuses": (503, {}), "throttles": (429, {"Retry-After": "1"})}[fault]
        self.arrived.append(body["alert"])
        if fault == "drops its replies":
            raise ConnectionError
        return None

    def become(self, fault):
        if self.fault == "is down":
            self.web.start()
        self._free.set()
        self._free, self.fault = threading.Event(), fault
        if fault == "is down":
            self.web.kill()

    def alerts(self):
        return self.arrived


class Broker:
    name, faults, fault, kills = "mqtt", ("is cut off",), None, 0

    def __init__(self, stack, folder):
        (server := stack.enter_context(mosquitto(folder))).start()
        self.link, self._home = Link(server.port), stack.enter_context(subscriber(server.port))

    def become(self, fault):
        self.fault, self.link.is_cut = fault, False
        if fault:
            self.link.cut()

    def alerts(self):
        return [*map(json.loads, heard(self._home, "skyfuse/alert"))]


def drones(receiver):
    events = (each for each in list(receiver.alerts()) if each["kind"] == "event")
    return [name for each in events for name in (*each["merged"], each["id"])]


class Site:
    def __init__(self, stack, folder, clips, cool_down_s):
        self._stack, self.folder, self.store_fault = stack, folder, None
        hooks = [Hook(stack, f"json-{number}") for number in (1, 2, 3)]
        self.steady = hooks[0]
        self.receivers = [*hooks[1:], broker := Broker(stack, folder)]
        urls = [f"http://{HOST}:{each.web.port}/" for each in hooks]
        urls[-1] = urls[-1].replace("http", "json")
        alerts = {"notify": urls, "mqtt": {"host": HOST, "port": broker.link.port}}
        site = {"store": "store", "sources": {"yard": "-"}}
        site |= {"alerts": alerts | {"cool_down_s": cool_down_s}}
        (folder / "site.yaml").write_text(json.dumps(site))
        wav = ffmpeg("-i", clips / "pass.wav", "-af apad=whole_dur=30 -f wav -")
        self._header, self._pass = wav[: (at := wav.index(b"data") + 8)], wav[at:]
        self.detected, self.unsaved, self.lost = [], set(), set()
        self.may_lack, self.may_repeat = Counter(), Counter()
        self._start()

    def _start(self):
        options = "--config", self.folder / "site.yaml", "--listen", "off"
        own = Watch(*options, program=patched(IMPATIENT, RECORDING), stdin=subprocess.PIPE)
        self.watch = self._stack.enter_context(own)
        self.watch.process.stdin.write(self._header)
        until(lambda: self.watch.log, self.watch.story)

    def fly(self):
        """Whatever else has failed, a receiver that works gets it, and the others are named."""
        self.watch.process.stdin.write(self._pass)
        self.watch.process.stdin.flush()
        self.detected.append(drone := self.watch.next("start", "drone")["id"])
        self.watch.next("end", id=drone)
        self.unsaved |= {drone} if self.store_fault else set()
        for each in (self.steady, *self.receivers):
            if each.fault:
                self.is_told(each.name, "down")
            else:
                until(lambda own=each: drone in drones(own), self.watch.story)
        if self.store_fault:
            self.is_told("store", "down")

    def is_told(self, name, state):
        def find():
            own = [line for line in self.watch.of("health") if line["source"] == f"({name})"]
            last = own[-1] if own else {"label": "ok", "detail": ""}
            return last["label"] == state and bool(last["detail"]) == (state == "down")

        until(find, self.watch.story)

    def fail_receiver(self, receiver, fault):
        if {fault, receiver.fault} & {"drops its replies", "is cut off"}:
            self.may_repeat[receiver.name] = len(self.detected)
        receiver.become(fault)

    def fail_store(self, fault):
        if self.store_fault == "locked":
            self._db.close()
        self.store_fault, unlimited = fault, resource.RLIM_INFINITY
        limit = 0 if fault == "full" else unlimited
        resource.prlimit(self.watch.process.pid, resource.RLIMIT_FSIZE, (limit, unlimited))
        if fault == "locked":
            path = self.folder / "store" / "events.sqlite"
            self._db = self._stack.enter_context(closing(sqlite3.connect(path, PATIENCE_S)))
            self._db.execute("BEGIN EXCLUSIVE")
        if not fault:
            until(lambda: self.unsaved <= {each["id"] for each in stored(self.folder / "store")})
            self.unsaved = set()

    def kill(self):
        self.watch.process.kill()
        if self.store_fault == "locked":
            self._db.close()
        self.lost |= self.unsaved
        self.watch.wait()
        for each in (self.steady, *self.receivers):
            each.kills, self.may_repeat[each.name] = each.kills + 1, len(self.detected)
            self.may_lack |= Counter((each.name, d) for d in self.unsaved - {*drones(each)})
        self.store_fault, self.unsaved = None, set()
        self._start()


@pytest.mark.parametrize(("seed", "cool_down_s"), [(0, 0), (1, 0), (2, 1)])
def test_no_drone_is_lost_in_silence(tmp_path, clips, seed, cool_down_s):
    chance = random.Random(seed)
    with ExitStack() as stack:
        site = Site(stack, tmp_path, clips, cool_down_s)
        for step in chance.sample(STEPS, len(STEPS)):
            if step == "receiver":
                each = chance.choice(site.receivers)
                site.fail_receiver(each, None if each.fault else chance.choice(each.faults))
            elif step == "store":
                site.fail_store(None if site.store_fault else chance.choice(["locked", "full"]))
            else:
                site.kill()
            site.fly()
        site.fail_store(None)
        for each in site.receivers:
            site.fail_receiver(each, None)
        site.fly()
        site.watch.stop()

    for each in (site.steady, *site.receivers):
        got = Counter(drones(each))
        assert [*got] == [d for d in site.detected if d in got or not site.may_lack[each.name, d]]
        assert all(got[d] == 1 for d in site.detected[site.may_repeat[each.name] :])
    assert {each["id"] for each in stored(tmp_path / "store")} >= {*site.detected} - site.lost
