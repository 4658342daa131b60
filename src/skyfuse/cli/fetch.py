"""`skyfuse fetch`."""

import shutil
from pathlib import Path

import click

from skyfuse.cli.common import blame, lines_of, model_option
from skyfuse.files import writing
from skyfuse.output.terminal import echo, warn
from skyfuse.vocabulary import SkyfuseError


@click.command()
@model_option
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also put them here, to be carried to a site and named there with --verifier.",
)
def fetch(model_path: Path | None, folder: Path | None) -> None:
    """Get the verifier's weights now, and not when a camera first needs them.

    They come from the Hugging Face hub, and are checked and cached. Without them, cameras are
    judged by the model alone.
    """
    from skyfuse.engine.loading import load_info
    from skyfuse.engine.model_file import SHIPPED
    from skyfuse.engine.verifier import weights

    with blame("--model"):
        if not (pin := load_info(model_path or SHIPPED).verifier):
            raise SkyfuseError("this model has no verifier")
    try:
        prepared = weights.fetch(pin, None, may_download=True, tell=warn)
        if folder and (folder / pin.folder_name).resolve() != prepared.resolve():
            with writing(folder):
                shutil.copytree(prepared, folder / pin.folder_name, dirs_exist_ok=True)
    except (SkyfuseError, OSError) as error:
        raise click.ClickException(f"no verifier: {lines_of(error)}") from error
    echo(f"{pin.repository} is ready in {folder or prepared.parent}")
