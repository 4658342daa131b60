"""`skyfuse review`."""

import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from skyfuse.cli.common import blame, lines_of, listen_option, on_interrupt, store_option
from skyfuse.output.terminal import warn
from skyfuse.vocabulary import SkyfuseError


@click.command()
@store_option
@listen_option
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="In place of serving, write the reviewed events to this new folder, as label folders.",
)
def review(store: Path, listen: str | None, export: Path | None) -> None:
    """Serve the page on which a store's events are reviewed."""
    from skyfuse.site.review.server import Page
    from skyfuse.site.review.state import WAIT_S
    from skyfuse.site.store.database import Database
    from skyfuse.site.store.export import export_reviewed
    from skyfuse.site.store.status import stored_status

    with blame("--store"):
        database = Database(store, create=False)
        impatient = Database(store, create=False, wait_s=WAIT_S)
    if export:
        try:
            count = export_reviewed(database, export, warn)
        except (SkyfuseError, OSError, sqlite3.Error) as error:
            raise click.ClickException(lines_of(error)) from error
        return warn(f"Wrote {count} recordings to {export}")
    with blame("--listen"):
        page = Page(listen, None)
    stopped: list[bool] = []
    with on_interrupt(lambda: stopped.append(True)), closing(page):
        page.serve(database, partial(stored_status, impatient), warn)
        while not stopped:
            time.sleep(0.2)
