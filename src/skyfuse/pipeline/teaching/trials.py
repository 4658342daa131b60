"""Teaches each fold's model, and scores it on what neither it nor its lesson has seen."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import soundfile

from skyfuse.engine.model import Model
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import NOWHERE, Tokens
from skyfuse.engine.traits import AXES
from skyfuse.output import film
from skyfuse.pipeline.corpus.corpus import Corpus, Member
from skyfuse.pipeline.corpus.labels import BOX
from skyfuse.pipeline.corpus.manifest import without_outside
from skyfuse.pipeline.corpus.store import Store, span_of
from skyfuse.pipeline.evaluation.figures import counted
from skyfuse.pipeline.robustness.alterations import erased
from skyfuse.pipeline.scoring.scorer import Scorer, stored_tokens
from skyfuse.pipeline.teaching import site_scenes
from skyfuse.pipeline.workers import run_all
from skyfuse.read import Video, in_turn, open_as_one
from skyfuse.sensors.front_ends import INPUTS, KINDS
from skyfuse.sensors.video.settings import FPS
from skyfuse.teach.fitter import Fitter
from skyfuse.teach.material import from_folder
from skyfuse.teach.teaching import teach
from skyfuse.teach.verdict import macro_f1
from skyfuse.vocabulary import BACKGROUND, DRONE, Kind

EXAMPLES, TRIED, MOST_DRAWN, SITE_CLIPS = 12, 12, 200, 50
ALARM, NEW, SITE, BIRDS = "false_alarm", "new_class", "fold_as_site", "birds_as_nothing"
NEW_CLASS = "novelty"
TRIALS = {
    SITE: ["visible", "thermal", "audio"],
    BIRDS: ["thermal", "visible"],
    ALARM: ["moths", "fans"],
    NEW: ["moths", "balloon", "kite", "fans", "siren", "bells"],
}
TRIALS[NEW] += ["chainsaw", "rooster", "baby-cry", "clock-tick"]
"""The last are real, from ESC-10. The network has learnt their teaching examples as background."""


class Trial(NamedTuple):
    measure: str
    subject: str
    fold: int


class Inputs(NamedTuple):
    corpus: Corpus
    stores: dict[Kind, Store]
    data: Path
    models: Path
    tokens: Path

    def scorer(self, runtime: Runtime, fold: int) -> Scorer:
        """A lesson needs each row's inputs, and not only its token."""
        stored = stored_tokens(self.tokens, f"fold{fold}")

        def windows(member: Member) -> list[Tokens]:
            store = self.stores[kind := KINDS[member.sensor]]
            own = store.windows.iloc[store.windows_of(*member[1:])]
            # Those of the other views lie in between.
            first, end = own.row.min(), (own.row + own.rows).max()
            rows = store.take(kind, INPUTS[kind], slice(first, end))
            inputs = [(span_of(w), rows[w.row - first :][: w.rows]) for w in own.itertuples()]
            encoded = runtime.encode(member.sensor, inputs)
            return list(map(_with_points, stored.windows(member), encoded))

        return Scorer(self.corpus, runtime, windows)


def _with_points(stored: Tokens, encoded: Tokens) -> Tokens:
    """The stored tokens have the verifier's answers, and the tracks that it started."""
    if (whole := encoded.wholes()).points is None:
        return stored
    rows = {track: row for row, track in enumerate(whole.tracks.tolist())}
    points = np.vstack([whole.points, np.full((1, AXES), NOWHERE)])
    return stored._replace(points=points[[rows.get(each, -1) for each in stored.tracks.tolist()]])


def teaching_figures(given: Inputs) -> dict[str, Any]:
    folds = [int(name.removeprefix("fold")) for name in given.corpus.tested_models]
    trials = [Trial(m, subject, fold) for m in TRIALS for subject in TRIALS[m] for fold in folds]
    table = pd.concat(run_all("Teaching", partial(run_trial, given), trials))
    figures: dict[str, Any] = {"simulated": sorted(site_scenes.SEEN | site_scenes.HEARD)}
    for measure, rows in table.groupby("measure"):
        figures[measure] = {name: figures_of(own) for name, own in rows.groupby("subject")}
        figures[measure]["all"] = figures_of(rows)
    return figures | {"seconds_for_50_clips": {s: seconds_to_teach(given, s) for s in TRIALS[SITE]}}


def run_trial(given: Inputs, trial: Trial) -> pd.DataFrame:
    """A row for each recording that is scored, with both answers."""
    corpus, data, start = given.corpus, given.data, given.models / f"fold{trial.fold}.onnx"
    catalogue, rng = without_outside(corpus.manifest), np.random.default_rng(trial.fold)
    others = catalogue[catalogue.fold == trial.fold]
    label, before, tried = BACKGROUND if trial.measure == ALARM else NEW_CLASS, Model(start), []
    with TemporaryDirectory() as name:
        site, out = Path(name) / "site", Path(name) / "model.onnx"
        if trial.measure == SITE:
            own = others[others.sensor == trial.subject].sample(frac=1, random_state=0)
            if len(own) <= SITE_CLIPS:
                return pd.DataFrame()
            link(own[:SITE_CLIPS], data, site)
            others = own[SITE_CLIPS:]
        elif trial.measure == BIRDS:
            others = others[others.sensor == trial.subject]
            said = given.scorer(before.runtime, trial.fold).verdict
            birds = others[others.label == "bird"].sample(frac=1, random_state=0)
            birds = birds[[said(Member(trial.subject, n)).label != BACKGROUND for n in birds.index]]  # type: ignore[arg-type]
            if len(birds) < EXAMPLES:
                return pd.DataFrame()
            link(birds[:EXAMPLES].assign(label=BACKGROUND), data, site)
            others = others.drop(birds.index[:EXAMPLES])
        elif trial.subject in site_scenes.SEEN | site_scenes.HEARD:
            drawn = simulated(given, others, trial.subject, Path(name), rng)
            wanted = (p for p in drawn if label == NEW_CLASS or before.predict(p).label != label)
            paths = list(islice(wanted, EXAMPLES + TRIED))
            (site / label).mkdir(parents=True)
            for path in paths[:EXAMPLES]:
                path.rename(site / label / path.name)
            tried = paths[EXAMPLES:]
        else:
            alike = catalogue[catalogue.recording.str.contains(f"/{trial.subject}/")]
            link(alike[alike.fold != trial.fold][:EXAMPLES].assign(label=label), data, site)
            tried = [data / path for path in alike.path[alike.fold == trial.fold]]
            others = others.drop(alike.index, errors="ignore")
        material = from_folder(site, [*before.classes, NEW_CLASS], print)
        verdict = teach(Fitter(start), material, out, 1, lambda line: None)
        after = Model(out)
        rows = [{"part": "new", "label": label, "after": after.predict(p).label} for p in tried]
    seen = trial.subject in site_scenes.SEEN or trial.subject in ("thermal", "visible")
    scorers = [given.scorer(each.runtime, trial.fold) for each in (before, after)]
    for row in others[
        others.sensor.isin(("thermal", "visible") if seen else ("audio",))
    ].itertuples():
        old, new = (each.verdict(Member(row.sensor, row.Index)).label for each in scorers)
        rows.append({"part": row.sensor, "label": row.label, "before": old, "after": new})
    return pd.DataFrame(rows).assign(**trial._asdict(), recommended=verdict.recommended)


def link(recordings: pd.DataFrame, data: Path, site: Path) -> None:
    """Without their boxes."""
    for row in recordings.itertuples():
        (site / row.label).mkdir(parents=True, exist_ok=True)
        (site / row.label / f"{row.Index}{Path(row.path).suffix}").symlink_to(data / row.path)


def simulated(
    given: Inputs, fold: pd.DataFrame, subject: str, folder: Path, rng: np.random.Generator
) -> Iterator[Path]:
    """What is seen flies over the very skies that the other recordings show."""
    clips, corpus, data = fold[fold.boxes != ""], given.corpus, given.data
    for number in range(MOST_DRAWN):
        if subject in site_scenes.HEARD:
            sound = site_scenes.heard(site_scenes.HEARD[subject], rng)
            soundfile.write(path := folder / f"{number}.flac", sound, site_scenes.SOUND_RATE)
        else:
            video = open_as_one(data / clips.path[clip := rng.choice(clips.index)])
            assert isinstance(video, Video)
            sky = next(video.frames(FPS, video.height, enlarge=False))
            for box in corpus.labels.query(f"recording == {clip} and start_s == 0")[BOX].to_numpy():
                sky = erased(sky[None], box[None])[0]
            frames = site_scenes.filmed(site_scenes.SEEN[subject], sky, rng)
            with film.open_film(path := folder / f"{number}.mp4") as file:
                track = film.picture_track(file, FPS, (sky.shape[1], sky.shape[0]), threads=1)
                film.write_pictures(track, in_turn(frames[:, None, ..., None].repeat(3, -1), FPS))
        yield path


def figures_of(rows: pd.DataFrame) -> dict[str, Any]:
    new, others = rows[rows.part == "new"], rows[rows.part != "new"]
    folds = rows.groupby(["subject", "fold"]).recommended.first()
    found: dict[str, Any] = {"lessons": len(folds), "recommended": int(folds.sum())}
    if (rows.measure == BIRDS).all():
        birds = rows[(rows.label == "bird") & (rows.before != BACKGROUND)]
        right = rows[(rows.label != "bird") & (rows.before == rows.label)]
        lost, is_drone = right.after != right.label, right.label == DRONE
        as_drones = {when: int((birds[when] == DRONE).sum()) for when in ("before", "after")}
        return found | {
            "birds_alarming": counted(birds.after != BACKGROUND),
            "birds_called_drones": as_drones,
            "drones_lost": counted(lost[is_drone]),
            "others_lost": counted(lost[~is_drone]),
        }
    if not len(new):
        errors = {when: int((others[when] != others.label).sum()) for when in ("before", "after")}
        return found | {"scored": len(others), "errors": errors}
    lost = (
        macro_f1(list(own.label), list(own.before)) - macro_f1(list(own.label), list(own.after))
        for _, own in others.groupby(["subject", "part"])
    )
    right = int((new.after == new.label).sum())
    return found | {"right": right, "of": len(new), "most_macro_f1_lost": max(lost)}


def seconds_to_teach(given: Inputs, sensor: str) -> float:
    """The command itself, with all cores."""
    clips = given.corpus.manifest.query(f"sensor == '{sensor}' and origin == 'catalogue'")
    with TemporaryDirectory() as name:
        link(clips.sample(SITE_CLIPS, random_state=0), given.data, Path(name))
        command = sys.executable, "-m", "skyfuse", "teach", name, "--out", f"{name}/model.onnx"
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began
