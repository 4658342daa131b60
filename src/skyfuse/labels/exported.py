"""The folders that `review --export` writes: CLASS/DAY-atSKY/SENSOR."""

import re
from pathlib import PurePosixPath

from skyfuse.vocabulary import SENSORS

_FOLDERS = re.compile(rf"(?:^|/)\d{{4}}-\d\d-\d\d-(at\w*)/(?:{'|'.join(SENSORS)})/")


def day_folder(day: str, sky: str) -> str:
    """The sky is one word, so that one called `bird feeder` suggests no label."""
    letters, digits = re.sub(r"[\W_\d]", "", sky.lower()), re.sub(r"\D", "", sky)
    return f"{day}-at{letters[:60]}{digits[:20]}"


def exported_scene(path: PurePosixPath) -> str:
    """One for each sky, whatever the day and whichever folder an export was put in, or else ""."""
    found = _FOLDERS.search(str(path))
    # `predict --store` names a sky after its recording's folder, which may be named by the day.
    return re.sub(r"20\d\d[01]\d[0-3]\d$", "", found[1]) if found else ""


def exported_event(path: PurePosixPath) -> str:
    """The id of the event that an exported clip is of, or else ""."""
    return path.stem.rpartition("-")[0] if exported_scene(path) else ""
