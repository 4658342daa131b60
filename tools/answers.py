"""Reads another detector's answers from a CSV, and finds which recordings they are for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import takewhile
from operator import eq
from pathlib import Path

import pandas as pd

from skyfuse.labels.names import NEGATIONS, label_named, words
from skyfuse.labels.table import parse_table
from skyfuse.labels.text import number
from skyfuse.pipeline.corpus.outside import PUBLIC_CLASSES
from skyfuse.vocabulary import SkyfuseError
from tools.run_figures import NO_DRONE

HEADINGS = ("name", "answer", "confidence")
# It starts with a letter, for `angle_22.5` has none.
EXTENSION = re.compile(r"\.[a-z][a-z0-9]*$")


def read_answer_file(
    path: Path, recordings: Iterable[str], skip_unknown: bool
) -> tuple[pd.DataFrame, int]:
    """The `HEADINGS` of each recording that has an answer, and how many rows were skipped."""
    by_file = defaultdict(list)
    for recording in recordings:
        by_file[_parts(recording)[0]].append(recording)
    found: dict[str, tuple[str, float]] = {}

    def add(cells: dict[str, str]) -> bool:
        """Whether the row is skipped."""
        if not cells.get("answer"):
            return False
        if not (name := cells.get("name")):
            raise ValueError("no name")
        if not (recording := _recording_named(name, by_file)):
            if skip_unknown:
                return True
            close = get_close_matches(_parts(name)[0], by_file, n=1, cutoff=0.8)
            hint = f"did you mean {by_file[close[0]][0]}?" if close else "see score --skip-unknown"
            raise ValueError(f"{name!r} is not in the folds or the field; {hint}")
        answer = _class_named(cells["answer"])
        earlier, _ = found.setdefault(recording, (answer, _confidence(cells.get("confidence", ""))))
        if earlier != answer:
            raise ValueError(f"{recording} is {answer} here, but {earlier} in an earlier row")
        return False

    skipped = sum(parse_table(path, HEADINGS, add))
    if not found:
        raise SkyfuseError(f"{path} has nothing under `answer` for any of our recordings.")
    return pd.DataFrame([(name, *said) for name, said in found.items()], columns=HEADINGS), skipped


def _parts(name: str) -> list[str]:
    """The file's name, then its folders from the inside out."""
    return re.split(r"[\\/]+", name.casefold())[::-1]


def _recording_named(name: str, by_file: dict[str, list[str]]) -> str | None:
    """Of the recordings with this file name, the one that shares the most folders with it."""
    file, *folders = _parts(name)
    candidates = by_file.get(file) or by_file.get(EXTENSION.sub("", file), [])
    shared = {each: sum(takewhile(bool, map(eq, folders, _parts(each)[1:]))) for each in candidates}
    best = [each for each in candidates if shared[each] == max(shared.values())]
    if len(best) > 1:
        raise ValueError(f"{name!r} could be {' or '.join(best)}; give its folder")
    return best[0] if best else None


def _class_named(text: str) -> str:
    if label := label_named(text, PUBLIC_CLASSES):
        return label
    negated = re.fullmatch(
        rf"(?:{'|'.join(NEGATIONS)}) ?(?:a )?(drones?|uavs?)", " ".join(words(text))
    )
    if negated:
        return NO_DRONE
    raise ValueError(f"unknown answer {text!r}; use {', '.join(PUBLIC_CLASSES)} or {NO_DRONE}")


def _confidence(text: str) -> float:
    if not text:
        return float("nan")
    value = number(text[:-1]) / 100 if text.endswith("%") else number(text)
    if not 0 <= value <= 1:
        raise ValueError(f"confidence {text!r} is not from 0 to 1, or from 0% to 100%")
    return value
