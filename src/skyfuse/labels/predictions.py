"""Tells what `predict --out` wrote from labels. A model that learnt it would learn its mistakes."""

import re
from pathlib import Path

from skyfuse.labels.text import read_text
from skyfuse.output.folder import is_untouched

_MOT = re.compile(r"(\d+,\d+(,-?\d+\.\d\d){4},[01]\.\d{4},-1,-1,-1\n)*")
# Segments start and end at whole seconds, or with the recording. An edge that was dragged does not.
_START, _TEXT = r"\d+\.0{6}\t", r"[^\t\n]+ [01]\.\d\d\n"
_AUDACITY = re.compile(rf"({_START}{_START}{_TEXT})*({_START}\d+\.\d{{6}}\t{_TEXT})?")
_FORMS = {".mot.txt": _MOT, ".audacity.txt": _AUDACITY}


def is_prediction(path: Path) -> bool:
    """By the ledger of its folder, or, for a copy, by its name and the form of every row.

    Reviews are exported under the same names, but with no confidences.
    """
    form = next((form for ending, form in _FORMS.items() if path.name.endswith(ending)), None)
    if form is None or not path.is_file():
        return False
    if (untouched := is_untouched(path)) is not None:
        return untouched
    return bool(form.fullmatch("".join(f"{row}\n" for row in read_text(path).splitlines() if row)))


def is_annotated(path: Path) -> bool:
    """A video or a picture with the model's boxes drawn in."""
    return bool(re.search(r"\.\w+(-\d+)?\.annotated\.(mp4|jpg)$", path.name))
