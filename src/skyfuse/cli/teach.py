"""`skyfuse teach`. As in `predict`, heavy libraries are imported late."""

import json
import os
import sqlite3
from pathlib import Path

import click

from skyfuse.cli.common import (
    INTERRUPTED,
    abort,
    blame,
    choose_verifier,
    lines_of,
    model_option,
    on_interrupt,
    verifier_option,
)
from skyfuse.files import writing
from skyfuse.machine import ONE_THREAD, keep_memory, limit_cores
from skyfuse.output.terminal import echo, warn
from skyfuse.output.text import printable
from skyfuse.vocabulary import SkyfuseError


@click.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The new model."
)
@model_option
@verifier_option
@click.option(
    "--new-class",
    "new_classes",
    multiple=True,
    metavar="NAME",
    help="A class to add, which a folder or a label names. It may be repeated.",
)
@click.option("--predictions", is_flag=True, help="Take what `predict --out` wrote for labels.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as a line of JSON.")
@click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Default: all cores.")
def teach(
    path: Path,
    out: Path,
    model_path: Path | None,
    verifier: str | None,
    new_classes: tuple[str, ...],
    predictions: bool,
    as_json: bool,
    threads: int | None,
) -> None:
    """Teach a model your site, and say whether that helped.

    PATH is a store with reviewed events, or holds a folder of recordings for each class. A model
    that is at --out already is replaced only by one that is recommended.
    """
    cores = limit_cores(threads)
    os.environ.update(ONE_THREAD)
    keep_memory()

    from skyfuse.engine.model_file import SHIPPED, read_model
    from skyfuse.labels.names import class_named
    from skyfuse.output.staging import staging_folder
    from skyfuse.site.store.database import Database
    from skyfuse.site.store.models import Models
    from skyfuse.teach.fitter import Fitter, is_superseded
    from skyfuse.teach.material import from_folder, from_store, is_store, of_events
    from skyfuse.teach.teaching import teach

    choose_verifier(verifier)
    with blame("--out"):
        if out.resolve() == SHIPPED.resolve():
            raise SkyfuseError("the shipped model is never replaced")
        if out.exists() and out.stat().st_size:
            read_model(out)
        out.parent.mkdir(parents=True, exist_ok=True)
    if is_store(path) and not model_path:
        with blame("PATH"):
            model_path = Models(database := Database(path, create=False)).path()
            if is_superseded(model_path, of_events(database)):
                warn("Starting from the shipped model, whose network is newer.")
                model_path = SHIPPED
    with blame("--model"):
        fitter = Fitter(model_path or SHIPPED)
    classes = list(fitter.start.info.classes)
    for name in new_classes:
        try:
            classes = list(dict.fromkeys([*classes, class_named(name, classes)]))
        except ValueError as error:
            raise click.BadParameter(printable(str(error)), param_hint="--new-class") from None
    try:
        with on_interrupt(abort), staging_folder(out.parent) as staging:
            material = (
                from_store(path, warn)
                if is_store(path)
                else from_folder(path, classes, warn, predictions)
            )
            verdict = teach(fitter, material, staging / "model.onnx", cores, warn)
            written = verdict.recommended or not (out.exists() and out.stat().st_size)
            if written:
                with writing(out):
                    (staging / "model.onnx").replace(out)
    except KeyboardInterrupt:
        warn("Interrupted. No model was written.")
        os._exit(INTERRUPTED)
    except (SkyfuseError, OSError, sqlite3.Error) as error:
        raise click.ClickException(lines_of(error)) from error
    warn(f"Wrote {out}" if written else f"{out} stays as it was")
    record = verdict.to_dict() | {"model": str(out) if written else None}
    echo(json.dumps(record) if as_json else verdict.text())
