"""The `skyfuse` command."""

import click

from skyfuse.cli.predict import predict


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skyfuse", prog_name="skyfuse")
def main() -> None:
    """Tell what is in the sky from sound, thermal video, colour video and radar."""


main.add_command(predict)
