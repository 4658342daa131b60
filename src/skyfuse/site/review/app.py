"""The page's files, and what it asks of the store."""

import mimetypes
import sqlite3
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
from flask import Flask, Response, abort, request, send_file
from pydantic import Field, ValidationError
from werkzeug.exceptions import HTTPException

from skyfuse.engine.model_file import read_model
from skyfuse.labels.names import class_named
from skyfuse.output.palette import colour
from skyfuse.output.spectrogram import spectrogram
from skyfuse.read import Sound, open_as_one
from skyfuse.site.review.guard import guard
from skyfuse.site.review.tutor import Tutor
from skyfuse.site.settings import Area
from skyfuse.site.store import reviews, sources
from skyfuse.site.store.database import Database
from skyfuse.site.store.models import Models
from skyfuse.site.store.status import Status
from skyfuse.site.witness import coloured
from skyfuse.vocabulary import BACKGROUND, Settings, SkyfuseError

MOST_AT_ONCE, MOST_MASKS, MOST_CORNERS = 5000, 64, 200
_TYPES = {"snapshot": "image/jpeg", "clip": "video/mp4"}
# Windows may have another type for it in its registry.
mimetypes.add_type("text/javascript", ".js")


class _Query(reviews.Filter):
    before_start: float | None = None
    before_id: str = ""


class _Reviews(Settings):
    labels: Annotated[dict[str, str | None], Field(max_length=MOST_AT_ONCE)]


class _Masks(Settings):
    source: str
    masks: Annotated[
        list[Annotated[Area, Field(max_length=MOST_CORNERS)]], Field(max_length=MOST_MASKS)
    ]


class _Action(Settings):
    action: Literal["teach", "use", "back"]


def make_app(
    database: Database, status: Callable[[], Status | None], tutor: Tutor, password: str | None
) -> Flask:
    app, models = Flask(__name__), Models(database)
    guard(app, password)

    def known_names() -> tuple[list[str], list[str]]:
        labels, places = reviews.names_in_use(database)
        classes = _classes(models.path())
        return [*classes, *sorted(labels - set(classes))], sorted(places)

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
        watch, history = status(), models.history()
        watched, health = bool(watch), watch.health if watch else {}
        if watched:
            sources.note_look(database)
        return {
            "watched": watched,
            "sources": [
                each | health.get(each["name"], {})
                for each in sources.known_sources(database)
                if each["state"]
            ],
            "models": [choice.name for choice in history[:2]],
            "reviewed": database.rows("SELECT count(*) FROM reviews")[0][0],
            "teaching": tutor.status,
        }

    @app.get("/api/names")
    def names() -> dict[str, Any]:
        labels, places = known_names()
        return {"labels": [[label, colour(label)] for label in labels], "sources": places}

    @app.get("/api/events")
    def events() -> dict[str, Any]:
        query = _Query.model_validate(request.args.to_dict())
        before = None if query.before_start is None else (query.before_start, query.before_id)
        found = reviews.listed(database, query, before)
        more = len(found) == reviews.PAGE
        return {"events": found, "more": more, "count": reviews.counted(database, query)}

    @app.get("/api/event")
    def event() -> dict[str, Any]:
        found = list(database.events("id = ?", request.args["id"]))
        return asdict(found[0]) if found else abort(404, "The store has no such event.")

    @app.get("/media/<path:name>")
    def media_file(name: str) -> Response:
        return send_file(*media(name))

    @app.get("/spectrogram/<path:name>")
    def sound_picture(name: str) -> Response:
        sound = open_as_one(media(name)[0], "audio")
        assert isinstance(sound, Sound)
        picture = coloured(spectrogram(sound, sound.duration_s or 1, lambda *_: None))
        return Response(cv2.imencode(".jpg", picture)[1].tobytes(), mimetype="image/jpeg")

    @app.get("/picture")
    def picture() -> Response:
        jpeg = sources.stored_picture(database, request.args["source"])
        return Response(jpeg, mimetype="image/jpeg") if jpeg else abort(404, "It has no picture.")

    @app.post("/api/reviews")
    def review() -> dict[str, Any]:
        given, (known, _) = _Reviews.model_validate(request.json).labels, known_names()
        try:
            named = {
                t: t if t in known else class_named(t, known)
                for t in set(given.values())
                if t is not None
            }
        except ValueError as error:
            raise SkyfuseError(str(error)) from None
        labels = {event: text and named[text] for event, text in given.items()}
        return {"labels": labels, "undo": reviews.review(database, labels)}

    @app.post("/api/masks")
    def masks() -> dict[str, Any]:
        given = _Masks.model_validate(request.json)
        cameras = {each["name"]: each["camera"] for each in sources.known_sources(database)}
        if given.source not in cameras:
            abort(404, "The store has no such source.")
        database.write(sources.masking(cameras[given.source], given.masks))
        return {}

    @app.post("/api/model")
    def model() -> dict[str, Any]:
        actions = {"teach": tutor.start, "use": tutor.use, "back": models.go_back}
        actions[_Action.model_validate(request.json).action]()
        return {}

    for kind in (HTTPException, ValidationError, SkyfuseError, OSError, sqlite3.OperationalError):
        app.register_error_handler(kind, _refusal)
    return app


@lru_cache(4)
def _classes(model: Path) -> list[str]:
    """Events can be reviewed even if the model is gone."""
    try:
        return read_model(model)[1].classes
    except SkyfuseError:
        return [BACKGROUND]


def _refusal(error: Exception) -> tuple[dict[str, Any], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return {"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 400
    return {"error": str(error)}, 400 if isinstance(error, SkyfuseError) else 503
