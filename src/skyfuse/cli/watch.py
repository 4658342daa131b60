"""`skyfuse watch` and `skyfuse test-alert`. As in `predict`, heavy libraries are imported late."""

import json
import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skyfuse.cli.common import (
    PIPE_CLOSED,
    blame,
    listen_option,
    model_option,
    on_interrupt,
    rate_option,
    sensor_option,
)
from skyfuse.files import WriteError, file_digest, writing
from skyfuse.machine import ONE_THREAD, keep_memory
from skyfuse.output.terminal import echo, encodable, warn
from skyfuse.output.text import printable
from skyfuse.vocabulary import Sensor, SkyfuseError

if TYPE_CHECKING:
    from skyfuse.site.alerts.message import Receiver
    from skyfuse.site.settings import Site
    from skyfuse.site.site_file import SiteFile

CONFIG = click.Path(exists=True, dir_okay=False, path_type=Path)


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
) -> None:
    """Watch live sensors, keep their events, send alerts, and serve the review page.

    A SOURCE is an RTSP or HTTP address, - for standard input, mic, camera, a folder that a recorder
    fills, or a file, which is replayed at its own pace.
    """
    if bool(addresses) == bool(config):
        raise click.UsageError("give sources, or --config, but not both")
    if config and (together or sensor or rate):
        raise click.UsageError("with --config, give sky, sensor and rate in the site file")
    os.environ.update(ONE_THREAD)
    keep_memory()

    from skyfuse.engine.model import Model
    from skyfuse.read.decoding import limit_threads
    from skyfuse.site.review.server import Page
    from skyfuse.site.service import Service
    from skyfuse.site.site_file import SiteFile, site_of

    limit_threads(1)
    with blame("--config" if config else "SOURCE"):
        file = SiteFile(config) if config else None
        site = file.site if file else site_of(addresses, together, sensor=sensor, rate=rate)
        notifiers = _notifiers(file) if file else []
    site = site.model_copy(update={"store": store or site.store, "model": model_path or site.model})
    with blame("--model"):
        model = Model(model_path := _model_of(site))
    if file:
        with blame("--config"):
            file.check_labels(model.classes)

    with blame("--listen"):
        listen, secret = listen or site.review.listen, site.review.password
        password = secret.get_secret_value() if secret else None
        page = None if listen == "off" else Page(listen, password)

    status, stopped = 1, list[bool]()

    def show(line: dict[str, Any]) -> None:
        if as_json or line["type"] != "update":
            _say(json.dumps(line) if as_json else _plainly(line), err=False)

    try:
        with on_interrupt(lambda: stopped.append(True)):
            service = Service(site, model.runtime, file_digest(model_path), notifiers, show, _say)
            _say(f"Watching {', '.join(site.sources)}. Events go to {site.store}")
            if page:
                page.serve(site.store)
                _say(f"Review at {page.address}")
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
    from skyfuse.site.alerts.mqtt import Mqtt
    from skyfuse.site.site_file import SiteFile

    with blame("--config"):
        receivers = _notifiers(file := SiteFile(config))
        if settings := file.site.alerts.mqtt:
            receivers.append(mqtt := Mqtt(settings, warn))
            mqtt.start(None)
        if not receivers:
            raise file.error(("alerts",), "it names no receiver: add notify or mqtt")
    reached = [each.send(trial(), None) for each in receivers]
    for receiver, sent in zip(receivers, reached, strict=True):
        echo(f"{receiver.name}: {'sent' if sent else 'NOT delivered'}")
    sys.exit(int(not all(reached)))


def _model_of(site: "Site") -> Path:
    """One that was chosen with `skyfuse use` stays in use until the site is given another."""
    from skyfuse.engine.model_file import SHIPPED
    from skyfuse.site.store.database import Database
    from skyfuse.site.store.models import Models

    # A store that cannot be opened is the service's to report.
    with suppress(SkyfuseError, OSError), closing(Database(site.store, create=False)) as database:
        path = Models(database).to_start_with(site.model)
        if path.exists():
            return path
    return site.model or SHIPPED


def _notifiers(file: "SiteFile") -> list["Receiver"]:
    from skyfuse.site.alerts.notify import notifiers

    urls = file.site.alerts.notify
    return [*notifiers(urls, lambda position, why: file.error(("alerts", "notify", position), why))]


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
