"""`skyfuse use`."""

from contextlib import closing
from pathlib import Path

import click

from skyfuse.cli.common import blame, store_option
from skyfuse.output.terminal import echo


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

    with blame("--store"):
        database = Database(store, create=False)
    with closing(database), blame("--back" if back else "MODEL"):
        models = Models(database)
        if back:
            models.go_back()
        elif model:
            models.use(model)
        echo(f"In use: {models.history()[0].name}")
