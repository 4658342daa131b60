"""`skyfuse events`."""

import csv
import io
import json
import os
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skyfuse.cli.common import PIPE_CLOSED, blame, store_option
from skyfuse.output.terminal import echo
from skyfuse.output.text import clock, printable, spreadsheet_cell
from skyfuse.vocabulary import SkyfuseError

if TYPE_CHECKING:
    from skyfuse.site.store.database import Database

COLUMNS = [
    "id",
    "start",
    "end",
    "sky",
    "sources",
    "label",
    "confidence",
    "state",
    "snapshot",
    "clip",
    "model",
    "review",
    "verifier",
]
_ROW = "{:<20} {:>9}  {:<12} {:>10}  {:<26} {}"
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd])", text):
        return time.time() - float(ago[1]) * _UNITS_S[ago[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(
            "give a time such as 2026-12-30T18:00, or an age such as 2h"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@click.command()
@store_option
@click.option("--since", metavar="TIME", callback=_moment, help="In UTC, or an age such as 2h.")
@click.option("--until", metavar="TIME", callback=_moment, help="The same.")
@click.option("--source", "sources", multiple=True, help="A source or a sky. May be repeated.")
@click.option("--label", "labels", multiple=True, help="May be repeated.")
@click.option("--json", "form", flag_value="json", help="Print a line of JSON for each event.")
@click.option("--csv", "form", flag_value="csv", help="Print CSV.")
def events(
    store: Path,
    since: float | None,
    until: float | None,
    sources: tuple[str, ...],
    labels: tuple[str, ...],
    form: str | None,
) -> None:
    """List the events in a store, oldest first."""
    from skyfuse.site.store.database import Database
    from skyfuse.site.store.repair import is_damage
    from skyfuse.site.store.status import is_watched

    with blame("--store"):
        database = Database(store, create=False)
    watched = is_watched(store)
    try:
        if labels or sources:
            _check_names(database, labels, sources)
        if form != "json":
            titles = "START", "LENGTH", "LABEL", "CONFIDENCE", "ID", "SOURCES"
            echo(",".join(COLUMNS) if form else _ROW.format(*titles))
        for event in database.search(since, until, sources, labels):
            if event.state == "open" and not watched:
                event.state = "interrupted"
            record = event.to_dict(database.folder)
            echo(
                json.dumps(record) if form == "json" else (_csv_row if form else _table_row)(record)
            )
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except (SkyfuseError, sqlite3.Error) as error:
        hint = ". The next `skyfuse watch` on this store saves what is left" * is_damage(error)
        raise click.ClickException(printable(f"{error}{hint}")) from error


def _check_names(database: "Database", labels: Sequence[str], sources: Sequence[str]) -> None:
    """A mistyped name must not look like a quiet sky. One that has no event yet is no mistake."""
    from skyfuse.engine.model_file import SHIPPED, classes_of
    from skyfuse.site.store.models import Models
    from skyfuse.site.store.reviews import names_in_use
    from skyfuse.site.store.sources import watched_names

    classes, places = names_in_use(database)
    places |= watched_names(database)
    if unknown := [each for each in sources if each not in places]:
        raise _unknown("--source", unknown[0], places)
    for model in (Models(database).path(), SHIPPED):
        if _lacking(labels, classes):
            with suppress(SkyfuseError):
                classes |= set(classes_of(model))
    if unknown := _lacking(labels, classes):
        raise _unknown("--label", unknown[0], classes)


def _lacking(labels: Sequence[str], classes: set[str]) -> list[str]:
    known = {each.lower() for each in classes}
    return [each for each in labels if each.lower() not in known]


def _unknown(option: str, name: str, known: set[str]) -> click.BadParameter:
    text = f"the store knows no '{name}', and has these: {', '.join(sorted(known)) or 'none'}"
    return click.BadParameter(printable(text), param_hint=option)


def _csv_row(record: dict[str, Any]) -> str:
    cells = (record | {"sources": " + ".join(record["sources"])}).get
    row = io.StringIO()
    csv.writer(row).writerow(spreadsheet_cell(str(cells(name) or "")) for name in COLUMNS)
    return row.getvalue().rstrip("\r\n")


def _table_row(record: dict[str, Any]) -> str:
    length = "open" if record["state"] == "open" else clock(record["end_s"] - record["start_s"])
    said = (
        record["label"],
        f"{record['confidence']:.0%}",
        record["id"],
        " + ".join(record["sources"])
        + (f"  reviewed: {record['review']}" * bool(record["review"])),
    )
    return printable(_ROW.format(f"{record['start'][:19]}Z", length, *said))
