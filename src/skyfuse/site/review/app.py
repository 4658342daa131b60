"""The page's files, and what it asks of the store."""

import mimetypes
import sqlite3
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from flask import Flask, Response, abort, jsonify, request
from pydantic import Field, ValidationError
from werkzeug.exceptions import HTTPException

from skyfuse.labels.names import class_named
from skyfuse.output.palette import colour
from skyfuse.read import Sound, open_as_one
from skyfuse.site.events.snapshots import of_spectra
from skyfuse.site.review.guard import guard
from skyfuse.site.review.labels import offered_labels
from skyfuse.site.review.masks import MaskEdit, save_masks
from skyfuse.site.review.sending import sent
from skyfuse.site.review.state import StateReader
from skyfuse.site.review.teaching import Teaching
from skyfuse.site.store import reviews, sources
from skyfuse.site.store.database import Database
from skyfuse.site.store.media import LONGEST_S
from skyfuse.site.store.models import Models
from skyfuse.site.store.status import Status
from skyfuse.site.store.tracks import runs
from skyfuse.vocabulary import Settings, SkyfuseError

MOST_AT_ONCE = 5000
_TYPES = {"snapshot": "image/jpeg", "clip": "video/mp4"}
# Windows may have another type for it in its registry.
mimetypes.add_type("text/javascript", ".js")


class _Query(reviews.Filter):
    before_start: float | None = None
    before_id: str = ""
    limit: Annotated[int, Field(ge=1, le=MOST_AT_ONCE)] = reviews.PAGE


class _Reviews(Settings):
    labels: Annotated[dict[str, str | None], Field(max_length=MOST_AT_ONCE)]
    seen: dict[str, str | None] | None = None


class _Action(Settings):
    action: Literal["teach", "use", "back", "again"]
    number: int = 0
    """Of the model to use again."""


def make_app(
    database: Database,
    status: Callable[[], Status | None],
    teaching: Teaching,
    password: str | None,
) -> Flask:
    app, models = Flask(__name__), Models(database)
    reader = StateReader(database.folder, status, teaching)
    guard(app, password)

    def media(name: str) -> tuple[Path, str]:
        rows = database.rows("SELECT kind FROM media WHERE path = ? AND bytes", name)
        if not (rows and (path := database.inside(name)).is_file()):
            abort(404, "The store has no such file.")
        return path, _TYPES[rows[0]["kind"]]

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        return reader.read()

    @app.get("/api/names")
    def names() -> dict[str, Any]:
        in_use, places = reviews.names_in_use(database)
        labels, keys = offered_labels(database, in_use)
        tinted = [[label, colour(label)] for label in labels]
        return {"labels": tinted, "keys": keys, "sources": sorted(places)}

    @app.get("/api/events")
    def events() -> dict[str, Any]:
        query = _Query.model_validate(request.args.to_dict())
        before = None if query.before_start is None else (query.before_start, query.before_id)
        found = reviews.listed(database, query, before, query.limit + 1)
        return {
            "events": found[: query.limit],
            "more": len(found) > query.limit,
            "count": reviews.counted(database, query),
        }

    @app.get("/api/event")
    def event() -> dict[str, Any]:
        if not (found := next(database.events("id = ?", request.args["id"]), None)):
            abort(404, "The store has no such event.")
        found.tracks = [track | {"runs": runs(track["boxes"])} for track in found.tracks]
        return asdict(found) | {"longest_clip_s": LONGEST_S}

    @app.get("/media/<path:name>")
    def media_file(name: str) -> Response:
        return sent(*media(name))

    @app.get("/spectrogram/<path:name>")
    def sound_picture(name: str) -> Response:
        sound = open_as_one(media(name)[0], "audio")
        assert isinstance(sound, Sound)
        return Response(of_spectra(sound, sound.duration_s or 1), mimetype="image/jpeg")

    @app.get("/picture")
    def picture() -> Response:
        jpeg = sources.stored_picture(database, request.args["source"])
        return Response(jpeg, mimetype="image/jpeg") if jpeg else abort(404, "It has no picture.")

    @app.post("/api/reviews")
    def review() -> dict[str, Any]:
        given = _Reviews.model_validate(request.json)
        known, _ = offered_labels(database, reviews.names_in_use(database)[0])
        try:
            named = {
                t: t if t in known else class_named(t, known)
                for t in set(given.labels.values())
                if t is not None
            }
        except ValueError as error:
            raise SkyfuseError(str(error)) from None
        labels = {event: text and named[text] for event, text in given.labels.items()}
        return {"labels": labels, "undo": reviews.review(database, labels, given.seen)}

    @app.post("/api/masks")
    def masks() -> dict[str, Any]:
        saved = save_masks(database, edit := MaskEdit.model_validate(request.json))
        return {"masks": saved, "merged": sorted(saved) != sorted(edit.masks)}

    @app.post("/api/model")
    def model() -> dict[str, Any]:
        given = _Action.model_validate(request.json)
        actions: dict[str, Callable[[], object]] = {
            "teach": teaching.start,
            "use": teaching.use,
            "back": models.go_back,
            "again": lambda: models.use_again(given.number),
        }
        actions[given.action]()
        return {}

    for kind in (HTTPException, ValidationError, SkyfuseError, OSError, sqlite3.Error):
        app.register_error_handler(kind, _refusal)
    return app


def _refusal(error: Exception) -> tuple[Response, int]:
    if isinstance(error, HTTPException):
        response = jsonify(error=error.description)
        # Such as the Content-Range of a 416.
        response.headers.extend(each for each in error.get_headers() if each[0] != "Content-Type")
        return response, error.code or 500
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return jsonify(error=f"{'.'.join(map(str, first['loc']))}: {first['msg']}"), 400
    if isinstance(error, reviews.ReviewConflict):
        return jsonify(error=str(error), conflicts=error.standing), 409
    return jsonify(error=str(error)), 400 if isinstance(error, SkyfuseError) else 503
