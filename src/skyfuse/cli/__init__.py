"""The `skyfuse` command."""

import click

from skyfuse.cli.events import events
from skyfuse.cli.fetch import fetch
from skyfuse.cli.predict import predict
from skyfuse.cli.review import review
from skyfuse.cli.teach import teach
from skyfuse.cli.use import use
from skyfuse.cli.watch import test_alert, watch


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skyfuse", prog_name="skyfuse")
def main() -> None:
    """Tell what is in the sky from sound, thermal video, colour video and radar."""


for command in (predict, watch, events, review, teach, use, fetch, test_alert):
    main.add_command(command)
