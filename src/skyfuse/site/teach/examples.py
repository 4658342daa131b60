"""Turns a labelled recording into examples: stretches of one label, and the rows that show it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np

from skyfuse.engine.looks import Look, Observer
from skyfuse.engine.odds import softmax
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.traits import AXES
from skyfuse.labels.folders import Labelled
from skyfuse.labels.following import label_tracks
from skyfuse.labels.marks import label_at
from skyfuse.labels.matlab import BOX_CLASSES, read_matlab
from skyfuse.labels.timed import Timed
from skyfuse.read import Source, Video, open_as_one
from skyfuse.sensors.front_end import Camera
from skyfuse.sensors.video.company import MOVING
from skyfuse.sensors.video.records import Tracks
from skyfuse.sensors.windows import windows
from skyfuse.vocabulary import BACKGROUND, CAMERAS, SENSORS, UNSURE, RecordingError, Sensor

LONGEST_S = 30
MOST_ROWS = 16
DOUBTED = 0.3
"""Added to a moving track's chance of flying: the target may be the very one that is missed."""
CLUTTER = 0.3
"""What the clutter around a flyer weighs, beside the flyer itself."""
OPEN_SKY = 3
"""Among so few tracks, one that stands still may be the target too."""
QUIET = 0.35
"""Sound this far below a recording's loud windows is taken for a pause."""


class Shown(NamedTuple):
    """Rows to learn from. Those of one example weigh about 1 together."""

    points: np.ndarray
    shares: np.ndarray
    """The network's own opinion."""
    labels: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Example:
    key: str
    group: str
    """Examples of one group are held out together."""
    label: str
    sensors: tuple[Sensor, ...]
    """A camera counts as what it was said to be, and as what it is recognised as."""
    looks: list[Look]
    shown: Shown


class _Window(NamedTuple):
    look: Look
    stretch: tuple[str, float]
    """Its label, and since when that has held."""
    salience: np.ndarray
    """Of each track, or a sound's level."""
    moving: np.ndarray | None
    boxed: np.ndarray | None
    """Each row's label, where there are boxes."""


def study(
    runtime: Runtime, recording: Labelled, key: str, group: str, aliases: Collection[str]
) -> list[Example]:
    """`runtime` must be under a lesson, so that its tokens have points."""
    entry = recording.entry
    is_camera = entry.sensor in CAMERAS
    source = open_as_one(recording.path, None if is_camera else cast(Sensor, entry.sensor) or None)
    named = {entry.sensor, *aliases} & {*CAMERAS} if isinstance(source, Video) else ()
    sensors = tuple(each for each in SENSORS if each in (source.sensor, *named))
    found = []
    for _, stretch in groupby(_windows(runtime, recording, source), lambda each: each.stretch):
        own = list(stretch)
        main = [each for each in own if not each.look.span.bridging]
        if main:
            name, label = f"{key}@{main[0].look.span.start_s:g}", main[0].stretch[0]
            looks, shown = [each.look for each in own], _shown(runtime, main, label)
            found.append(Example(name, group or name, label, sensors, looks, shown))
    return found


def _windows(runtime: Runtime, recording: Labelled, source: Source) -> Iterator[_Window]:
    marks, label = recording.marks, recording.entry.label
    video = source if isinstance(source, Video) else None
    try:
        marks.check_within(source.duration_s, video)
    except ValueError as error:
        raise RecordingError(str(error)) from None
    timeline, boxes = marks.timeline(label, video), video and _boxes(recording, video)
    front_end = runtime.info.features.front_end(source.sensor)
    placement = front_end.placement(video) if video and isinstance(front_end, Camera) else None
    observer, stretch = Observer(runtime, source.sensor, 0, None), (UNSURE, 0.0)
    for window in windows(front_end.read(source), front_end.rate):
        span = window.span
        own = label_at(timeline, (span.start_s + span.end_s) / 2, label)
        if own != stretch[0] or span.start_s >= stretch[1] + LONGEST_S:
            stretch = own, span.start_s
        if own == UNSURE:
            continue
        opinion = observer.look_at([window])[0].opinion
        salience, moving, boxed = np.ones(len(opinion.tokens)), None, None
        if source.sensor == "audio":
            salience *= np.diff(window.signal(), axis=0).std()
        if isinstance(tracks := opinion.features, Tracks):
            salience = tracks.salience.astype(float).clip(1e-3)
            moving = tracks.change > MOVING
            if boxes and placement and not span.bridging and len(tracks):
                boxed, _ = label_tracks(tracks.boxes, span.first_s, placement, boxes)
        # Its features hold pictures.
        look = Look(source.sensor, span, opinion._replace(features=None))
        yield _Window(look, stretch, salience, moving, boxed)


def _boxes(recording: Labelled, video: Video) -> Timed | None:
    for each in recording.sidecars:
        if each.format == "matlab":
            rows = read_matlab(each.path)
            labels = np.take(BOX_CLASSES, rows[:, 1].astype(int)).astype(object)
            # These files know four classes, so the folder must say which is meant by any other.
            if recording.entry.label not in labels:
                labels[:] = recording.entry.label
            return Timed(rows[:, 0], labels, rows[:, 2:])
    return recording.marks.timed(recording.entry.label, video) if recording.marks.frames else None


def _shown(runtime: Runtime, main: Sequence[_Window], label: str) -> Shown:
    opinions, classes = [each.look.opinion for each in main], runtime.info.classes
    shares = softmax(np.concatenate([each.row_logits for each in opinions]))
    flies = 1 - shares[:, classes.index(BACKGROUND)]
    numbers = np.repeat(np.arange(len(main)), [len(each.tokens) for each in opinions])
    labels = np.full(len(flies), BACKGROUND, object)
    if label != BACKGROUND and len(flies):
        labels[:] = _guessed(main, numbers, flies, label)
        for number, window in enumerate(main):
            if window.boxed is not None:
                # Where no track follows a box, the target may be among those that do not quite.
                found = ~np.isin(window.boxed, (BACKGROUND, UNSURE))
                labels[numbers == number] = window.boxed if found.any() else UNSURE
    weights = np.zeros(len(flies))
    # Clutter counts by how nearly it passes for a flyer.
    for rows, own, total in (
        (labels == BACKGROUND, flies + 0.03, 1 if label == BACKGROUND else CLUTTER),
        (~np.isin(labels, (BACKGROUND, UNSURE)), np.ones(len(flies)), 1),
    ):
        spread = np.random.default_rng(0).permutation(np.flatnonzero(rows))
        kept = spread[np.argsort(-own[spread], kind="stable")[:MOST_ROWS]]
        weights[kept] = total * own[kept] / (own[kept].sum() or 1)
    points, kept = np.concatenate([each.tokens[:, :AXES] for each in opinions]), weights > 0
    return Shown(points[kept], shares[kept], labels[kept].astype(str), weights[kept])


def _guessed(
    main: Sequence[_Window], numbers: np.ndarray, flies: np.ndarray, label: str
) -> np.ndarray:
    """Without boxes, the target is each window's best track, and any other that surely flies.

    Only what is both still and doubted is called clutter, or a lesson would learn its own misses.
    """
    salience = np.concatenate([each.salience for each in main])
    if main[0].moving is None:
        return np.where(
            (salience >= QUIET * np.quantile(salience, 0.9)) | (flies > 0.5), label, UNSURE
        )
    moving = np.concatenate([each.moving for each in main if each.moving is not None])
    possible = moving | (flies > DOUBTED)
    if not possible.any():
        possible = np.bincount(numbers)[numbers] <= OPEN_SKY
    scores, best = possible * salience * (flies + DOUBTED), np.zeros(len(main))
    np.maximum.at(best, numbers, scores)
    usual, best = np.quantile(best[best > 0], 0.9) if best.any() else 1, best[numbers]
    is_target = (scores == best) & (scores > 0.45 * usual)
    is_target |= (flies > 0.5) & (scores > 0.5 * best) & (scores > 0.3 * usual)
    is_clutter = ~possible & np.isin(numbers, numbers[is_target])
    return np.where(is_target, label, np.where(is_clutter, BACKGROUND, UNSURE))
