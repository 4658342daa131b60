"""The `skyfuse` command."""

import click

from skyfuse.cli.events import events
from skyfuse.cli.predict import predict
from skyfuse.cli.watch import test_alert, watch


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skyfuse", prog_name="skyfuse")
def main() -> None:
    """Tell what is in the sky from sound, thermal video, colour video and radar."""


for command in (predict, watch, events, test_alert):
    main.add_command(command)
