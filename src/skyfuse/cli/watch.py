"""`skyfuse watch` and `skyfuse test-alert`. As in `predict`, heavy libraries are imported late."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from skyfuse.cli.common import (
    PIPE_CLOSED,
    blame,
    choose_verifier,
    listen_option,
    model_option,
    on_interrupt,
    rate_option,
    sensor_option,
    verifier_option,
)
from skyfuse.files import WriteError, writing
from skyfuse.machine import ONE_THREAD, keep_memory
from skyfuse.output.terminal import echo, encodable, warn
from skyfuse.output.text import printable
from skyfuse.vocabulary import Sensor, SkyfuseError

CONFIG = click.Path(exists=True, dir_okay=False, path_type=Path)
PAGE_WAIT_S = 3.0
"""How long the page waits for a locked store."""


@click.command()
@click.argument("addresses", metavar="[SOURCE]...", nargs=-1)
@click.option("--config", type=CONFIG, help="A site file, in place of sources.")
@click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep events, snapshots and clips here. Default: skyfuse-store.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each change.")
@click.option("--together", is_flag=True, help="The sources watch one sky, and are fused.")
@listen_option
@sensor_option
@rate_option
@model_option
@verifier_option
def watch(
    addresses: tuple[str, ...],
    config: Path | None,
    store: Path | None,
    as_json: bool,
    together: bool,
    listen: str | None,
    sensor: Sensor | None,
    rate: float | None,
    model_path: Path | None,
    verifier: str | None,
) -> None:
    """Watch live sensors, keep their events, send alerts, and serve the review page.

    A SOURCE is the RTSP or HTTP address of a stream or a snapshot, - for standard input, mic,
    camera, a folder that a recorder fills, or a file, which is replayed at its own pace. For a
    password, write ${NAME} in the address, in single quotes: it is taken from the environment.
    """
    if bool(addresses) == bool(config):
        raise click.UsageError("give sources, or --config, but not both")
    if config and (together or sensor or rate):
        raise click.UsageError("with --config, give sky, sensor and rate in the site file")
    os.environ.update(ONE_THREAD)
    keep_memory()

    from skyfuse.read.decoding import limit_threads
    from skyfuse.site.alerts.receivers import receivers_of
    from skyfuse.site.review.server import Page
    from skyfuse.site.running.model_changes import starting_model
    from skyfuse.site.running.service import Service
    from skyfuse.site.site_file import SiteFile, site_of
    from skyfuse.site.store.database import Database

    limit_threads(1)
    with blame("--config" if config else "SOURCE"):
        file = SiteFile(config) if config else None
        site = file.site if file else site_of(addresses, together, sensor=sensor, rate=rate)
        receivers = receivers_of(site.alerts, file.error) if file else []
    site = site.model_copy(update={"store": store or site.store, "model": model_path or site.model})
    choose_verifier(verifier or site.verifier, "--verifier" if verifier else "--config")
    with blame("--model"):
        model_path, runtime = starting_model(site.store, site.model)
    if file:
        with blame("--config"):
            file.check_labels(runtime.info.classes)

    with blame("--listen"):
        listen, secret = listen or site.review.listen, site.review.password
        password = secret.get_secret_value() if secret else None
        page = None if listen == "off" else Page(listen, password, patient=True)

    status, stopped = 1, list[bool]()

    def show(line: dict[str, Any]) -> None:
        if as_json or line["type"] != "update":
            _say(json.dumps(line) if as_json else _plainly(line), err=False)

    try:
        with on_interrupt(lambda: stopped.append(True)):
            service = Service(site, bool(file), runtime, model_path, receivers, show, _say)
            _say(f"Watching {', '.join(site.sources)}. Events go to {site.store}")
            if page:
                database = Database(site.store, create=True, wait_s=PAGE_WAIT_S)
                page.serve(database, service.status, _say)
            status = int(not service.run(lambda: bool(stopped)))
    except BrokenPipeError:
        status = PIPE_CLOSED
    except (SkyfuseError, OSError) as error:
        warn(f"Error: {error}")
    except Exception:
        sys.excepthook(*sys.exc_info())
    if page:
        page.close()
    # Threads may still be waiting in FFmpeg, which the interpreter's own exit would pull away.
    os._exit(status)


@click.command("test-alert")
@click.option("--config", type=CONFIG, required=True, help="The site file.")
def test_alert(config: Path) -> None:
    """Send a test alert to each receiver of a site. The exit status is 1 if any is not reached."""
    from skyfuse.site.alerts.message import trial
    from skyfuse.site.alerts.receiver import Receiver, Undelivered, deliver
    from skyfuse.site.alerts.receivers import receivers_of
    from skyfuse.site.site_file import SiteFile

    with blame("--config"):
        file = SiteFile(config)
        if not (receivers := receivers_of(file.site.alerts, file.error)):
            raise file.error(("alerts",), "it names no receiver: add notify or mqtt")
    (alert, picture), status = trial(), 0

    def tried(receiver: Receiver) -> tuple[bool, str | None]:
        try:
            why = deliver(receiver, alert, picture, doubt_picture=True)
        except Undelivered as error:
            return False, str(error)
        return True, why and f"it went without its picture: {why}"

    with ThreadPoolExecutor(len(receivers)) as pool:
        for receiver, (sent, why) in zip(receivers, pool.map(tried, receivers), strict=True):
            echo(f"{receiver.name}: {'sent' if sent else 'NOT delivered'}")
            if why:
                warn(f"  {why}")
            status |= not sent
    sys.exit(status)


def _say(text: str, err: bool = True) -> None:
    """A log on a full disk must not stop the alerts."""
    with suppress(WriteError), writing("the log"):
        click.echo(encodable(printable(text)), err=err)


def _plainly(line: dict[str, Any]) -> str:
    if line["type"] == "health":
        text = f"{line['source']} is {line['label']}" + (line["detail"] and f": {line['detail']}")
        text = text.replace(" is ended", " has ended") if line["label"] == "ended" else text
    else:
        text = f"{line['label']} {line['confidence']:.0%} at {line['sky']}"
        lasted = f"ends after {line['end_s'] - line['start_s']:.0f} s"
        kept = line["clip"] or line["snapshot"] or ""
        text += f" {'starts' if line['type'] == 'start' else lasted}  {kept}"
    return f"{line['time'][:19]}Z  {text}".rstrip()
