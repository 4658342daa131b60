"""Times the review page's answers on a large simulated store."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np
import requests

from skyfuse.files import write_json
from skyfuse.site.review.server import Page
from skyfuse.site.store.database import Database, Statement, saving
from skyfuse.site.store.events import Event, event_id
from skyfuse.site.store.reviews import review

REPEATS, APART_S, FIRST = 7, 300, 1.75e9
BOXES = 100


def simulated(count: int) -> Iterator[Statement]:
    """Four cameras, and a track of 20 s in each event. The oldest is one of a kind."""
    rng = np.random.default_rng(0)
    boxes = rng.uniform(0, 1000, (BOXES, 5)).round(2).tolist()
    for number in range(count):
        start, source = FIRST + APART_S * number, f"camera-{number % 4}" if number else "rare"
        label = str(rng.choice(["airplane", "bird", "drone"])) if number else "helicopter"
        event = Event(
            event_id(start, "0"), source, start, start + 20, label, 0.9, "0" * 64, "ended"
        )
        event.sources, event.sensors = [source], ["visible"]
        event.tracks = [{"source": source, "label": label, "confidence": 0.9, "boxes": boxes}]
        yield saving(event)
        columns, row = "path, event, kind, made, bytes", [f"snapshots/{event.id}.jpg", event.id]
        yield f"INSERT INTO media ({columns}) VALUES (?, ?, 'snapshot', 0, 1)", row


def requests_of(ids: list[str]) -> dict[str, tuple[str, Any]]:
    return {
        "state": ("state", None),
        "names": ("names", None),
        "newest": ("events", None),
        "oldest": (f"events?before_start={FIRST + 50 * APART_S}", None),
        "rare_label": ("events?label=helicopter", None),
        "rare_source": ("events?source=rare", None),
        "not_reviewed": ("events?reviewed=false", None),
        "last_day": (f"events?since={FIRST + len(ids) * APART_S - 86400}", None),
        "every_filter": (
            f"events?since=0&until={2 * FIRST}&source=rare&label=bird&reviewed=1",
            None,
        ),
        "one_event": (f"event?id={ids[0]}", None),
        "mark_one": ("reviews", {"labels": {ids[1]: "background"}}),
        "mark_500": ("reviews", {"labels": dict.fromkeys(ids[1:501], "bird")}),
    }


@click.command(context_settings={"show_default": True})
@click.option("--events", "count", type=click.IntRange(min=2), default=100_000)
@click.option("--out", type=click.Path(path_type=Path), default="metrics/review.json")
def main(count: int, out: Path) -> None:
    """Measure how soon the page answers, with a tenth of the events reviewed."""
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, requests.Session() as session:
        (database := Database(Path(folder), create=True)).write(*simulated(count))
        ids = [row["id"] for row in database.rows("SELECT id FROM events ORDER BY start")]
        review(database, dict.fromkeys(ids[5::10], "background"))
        page, session.trust_env = Page("0", None), False
        page.serve(database, lambda: None)
        for name, (path, body) in requests_of(ids).items():
            times_s = []
            for _ in range(REPEATS):
                began, method = time.perf_counter(), "POST" if body else "GET"
                session.request(method, f"{page.address}api/{path}", json=body).raise_for_status()
                times_s.append(time.perf_counter() - began)
            seconds[name] = {"median": median(times_s), "longest": max(times_s)}
    write_json(out, {"data": "simulated", "events": count, "seconds": seconds})
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
