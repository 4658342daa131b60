"""`skyfuse use`."""

import sqlite3
import time
from pathlib import Path

import click

from skyfuse.cli.common import blame, lines_of, store_option
from skyfuse.output.terminal import echo, warn
from skyfuse.vocabulary import SkyfuseError

WAIT_S = 20.0
"""For a running watch to say whether it can use the model."""


@click.command()
@click.argument(
    "model", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
@store_option
@click.option("--back", is_flag=True, help="Go back to the model before this one.")
def use(model: Path | None, store: Path, back: bool) -> None:
    """Have a store's watch change to another model, without a restart.

    With neither MODEL nor --back, it names the model in use.
    """
    if model and back:
        raise click.UsageError("give a model, or --back, but not both")

    from skyfuse.site.store.database import Database
    from skyfuse.site.store.models import Models
    from skyfuse.site.store.status import stored_status

    with blame("--store"):
        database = Database(store, create=False)
    try:
        models, before = Models(database), stored_status(database)
        with blame("--back" if back else "MODEL"):
            if back:
                left = models.go_back()
                warn(f"Set aside {left.name}, which stays at {models.path(left)}")
            elif model:
                models.use(model)
        name, deadline = models.history()[0].name, time.monotonic() + WAIT_S
        while (status := stored_status(database)) and time.monotonic() < deadline:
            is_new = not (model or back) or status.refusal != (before and before.refusal)
            if status.stale or (is_new if status.refusal else status.model == name):
                break
            time.sleep(0.2)
    except (SkyfuseError, OSError, sqlite3.Error) as error:
        raise click.ClickException(lines_of(error)) from error
    echo(f"In use: {status.model if status else name}")
    if status and status.refusal and (model or back):
        raise click.ClickException(status.refusal)
    if status and (status.refusal or status.model != name):
        warn(status.refusal or f"The watch has not yet changed to {name}")
