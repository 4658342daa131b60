"""Saves a camera's drawn masks, beside what others have drawn since they were shown."""

from typing import Annotated

from flask import abort
from pydantic import Field

from skyfuse.site.settings import Area
from skyfuse.site.store.database import Database
from skyfuse.site.store.sources import Areas, known_sources, masking
from skyfuse.vocabulary import Settings, SkyfuseError

MOST_MASKS, MOST_CORNERS = 64, 200
_Masks = Annotated[
    list[Annotated[Area, Field(max_length=MOST_CORNERS)]], Field(max_length=MOST_MASKS)
]


class MaskEdit(Settings):
    source: str
    masks: _Masks
    seen: _Masks | None = None
    """Those that the edit began with. Without them, all are replaced."""
    camera: str | None = None
    """The one whose picture they were drawn on."""


def save_masks(database: Database, edit: MaskEdit) -> Areas:
    """Returns all that the camera now has."""
    with database.alone():
        known = {each["name"]: each for each in known_sources(database)}
        if not (source := known.get(edit.source)):
            abort(404, "The store has no such source.")
        if edit.camera not in (None, source["camera"]):
            abort(409, "This name now belongs to another camera. Draw on its own picture.")
        masks = edit.masks
        if edit.seen is not None:
            stored = [[(x, y) for x, y in area] for area in source["masks"]]
            masks = [area for area in stored if area in edit.masks or area not in edit.seen]
            masks += [area for area in edit.masks if area not in (*edit.seen, *stored)]
        if len(masks) > MOST_MASKS:
            raise SkyfuseError(f"with those drawn meanwhile, that is over {MOST_MASKS} masks")
        database.write(masking(source["camera"], masks))
    return masks
