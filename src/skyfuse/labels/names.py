"""What the words in a recording's path say about its label, camera and scene."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from skyfuse.vocabulary import BACKGROUND, DRONE, Sensor

SYNONYMS = {"aeroplane": "airplane", "plane": "airplane", "uav": DRONE}
# Kang's radar files start with the object. In any other name, a pole is only a pole.
RADAR_OBJECTS = {"mavik": DRONE, "p3p": DRONE, "pole": BACKGROUND}
NOTHING = ("nothing", "none", "empty", "negative", "false alarm", "false positive")
"""Background, where one is a whole name. Within a longer name they say nothing."""
NEGATIONS = ("no", "non", "not", "without")
LONGEST_CLASS = 40
RADAR_SUFFIXES = (".pkl", ".pickle", ".npy", ".mat", ".txt", ".csv")
CAMERA_WORDS: dict[str, Sensor] = {
    "ir": "thermal",
    "infrared": "thermal",
    "thermal": "thermal",
    "v": "visible",
    "rgb": "visible",
    "visible": "visible",
}
MEDIA_WORDS = {*CAMERA_WORDS, "audio", "sound", "sounds", "radar", "video", "videos"}
MEDIA_WORDS |= {"image", "images", "photos", "pictures", "stills"}


def words(name: str) -> list[str]:
    """Runs of letters and of digits, in lower case: `myDrone_01` gives my, drone, 01."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _spellings(classes: Sequence[str]) -> dict[str, str]:
    """Each way to write a class, as words joined by spaces."""
    singular = {word: label for word, label in SYNONYMS.items() if label in classes}
    singular |= {" ".join(words(label)): label for label in classes}
    return {word + end: label for end in ("es", "s", "") for word, label in singular.items()}


def label_named(text: str, classes: Sequence[str]) -> str | None:
    """The class that the whole of `text` names, as in `Birds`."""
    spelt = " ".join(words(text))
    is_nothing = spelt.removesuffix("s") in NOTHING and BACKGROUND in classes
    return _spellings(classes).get(spelt, BACKGROUND if is_nothing else None)


def class_named(text: str, classes: Sequence[str]) -> str:
    """A known class, or else a new one. Its name is plain, since it may become a folder's."""
    name = " ".join(unicodedata.normalize("NFC", text).lower().split())
    if not (re.fullmatch(r"[^\W_][\w -]*", name) and len(name) <= LONGEST_CLASS):
        raise ValueError(f"a class is named by up to {LONGEST_CLASS} letters, digits, spaces and -")
    if names_sensor(name):
        raise ValueError(f"{name} names a sensor, and not what it sensed")
    if not (known := label_named(name, classes)) and words(name)[0] in NEGATIONS:
        raise ValueError(f"{name} says what it is not: call it {BACKGROUND}, or by its own name")
    return known or name


def names_sensor(folder: str) -> bool:
    return bool(words(folder)) and MEDIA_WORDS.issuperset(words(folder))


def labels_suggested(path: PurePosixPath, classes: Sequence[str]) -> list[str]:
    """Every class that a folder or the file's name mentions. `no_drone` mentions none."""
    spellings = _spellings(classes)
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    mention = re.compile(rf"\b((?:{'|'.join(NEGATIONS)}) )?({longest_first})\b")
    found = {
        spellings[word]
        for part in (*path.parent.parts, path.stem)
        for negation, word in mention.findall(" ".join(words(part)))
        if not negation
    }
    radar_object = RADAR_OBJECTS.get(path.stem.casefold().split("_")[0])
    if radar_object in classes and path.suffix.casefold() in RADAR_SUFFIXES:
        found.add(str(radar_object))
    if not found and any(label_named(folder, classes) for folder in path.parent.parts):
        found.add(BACKGROUND)
    return sorted(found)


def camera_suggested(path: PurePosixPath) -> Sensor | None:
    """The camera named by the paper's prefix (`IR_`, `V_`) or by a folder such as `thermal`."""
    hints = [path.stem.casefold().split("_")[0]]
    for folder in reversed(path.parent.parts):
        if MEDIA_WORDS.issuperset(words(folder)):
            hints += words(folder)
    return next((CAMERA_WORDS[hint] for hint in hints if hint in CAMERA_WORDS), None)


def cut_from(name: str) -> str:
    """The recording that a name such as `flight3_part2.mp4` says it is a piece of, or ""."""
    piece = re.fullmatch(r"(.*[^/])[ _.-](?:part|seg|segment|chunk|cut)[ _-]?\d+\.\w+", name, re.I)
    # Roboflow's copies of one picture, and its frames of one video.
    copy = re.fullmatch(r"(?:.*/)?(.+?)(?:(?<=_mp4|_mov|_avi)-\d+)?_\w+\.rf\.\w+\.\w+", name, re.I)
    return found[1] if (found := piece or copy) else ""


def scenes_from_folders(paths: Sequence[PurePosixPath], classes: Sequence[str]) -> list[str]:
    """Each path's outermost folder that names neither a class nor a sensor, or ""."""

    def is_place(folder: str) -> bool:
        rest = " ".join(word for word in words(folder) if word not in MEDIA_WORDS)
        return not words(folder) or (bool(rest) and label_named(rest, classes) is None)

    places = [[part.casefold() for part in path.parent.parts if is_place(part)] for path in paths]
    # A folder around all the scenes, as an unpacked archive leaves, is not one of them.
    while places and all(len(place) > 1 and place[0] == places[0][0] for place in places):
        places = [place[1:] for place in places]
    return [place[0] if place else "" for place in places]
