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

import click
import numpy as np
import pandas as pd
import soundfile

from skyfuse.engine.model import Model
from skyfuse.files import write_json
from skyfuse.output import film
from skyfuse.pipeline.corpus.corpus import Corpus
from skyfuse.pipeline.corpus.events import Member
from skyfuse.pipeline.corpus.labels import BOX, read_labels
from skyfuse.pipeline.corpus.manifest import read_manifest, without_outside
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.evaluation.scoring import Scorer
from skyfuse.pipeline.simulate.hard_scenes import erased
from skyfuse.pipeline.workers import run_all
from skyfuse.read import Video, in_turn, open_as_one
from skyfuse.sensors.video.settings import FPS
from skyfuse.site.teach.course import Course
from skyfuse.site.teach.material import from_folder
from skyfuse.site.teach.teaching import teach
from skyfuse.site.teach.verdict import macro_f1
from skyfuse.vocabulary import BACKGROUND
from tools import site_scenes

ARTIFACTS, DATA = Path("artifacts").absolute(), Path("data").absolute()
EXAMPLES, TRIED, MOST_DRAWN, SITE_CLIPS = 12, 12, 200, 50
ALARM, NEW, SITE = "false_alarm", "new_class", "fold_as_site"
NEW_CLASS = "novelty"
TRIALS = {
    SITE: ["visible", "thermal", "audio"],
    ALARM: ["moths", "fans"],
    NEW: ["moths", "balloon", "kite", "fans", "siren", "bells"],
}
TRIALS[NEW] += ["chainsaw", "rooster", "baby-cry", "clock-tick"]
"""The last are real, from ESC-10. The network has learnt their teaching examples as background."""


class Trial(NamedTuple):
    measure: str
    subject: str
    fold: int


def read_corpus() -> Corpus:
    known = read_manifest(ARTIFACTS / "manifest.csv"), read_labels(ARTIFACTS / "labels.csv")
    stores = Store(ARTIFACTS / "features"), Store(ARTIFACTS / "inputs")
    return Corpus([], *known, *stores, pd.DataFrame(), pd.DataFrame())


def run_trial(models: Path, trial: Trial) -> pd.DataFrame:
    """A row for each recording that is scored, with both answers."""
    corpus, start = read_corpus(), models / f"fold{trial.fold}.onnx"
    catalogue, rng = without_outside(corpus.manifest), np.random.default_rng(trial.fold)
    others = catalogue[catalogue.fold == trial.fold]
    label, before, tried = BACKGROUND if trial.measure == ALARM else NEW_CLASS, Model(start), []
    with TemporaryDirectory() as name:
        site, out = Path(name) / "site", Path(name) / "model.onnx"
        if trial.measure == SITE:
            own = others[others.sensor == trial.subject].sample(frac=1, random_state=0)
            if len(own) <= SITE_CLIPS:
                return pd.DataFrame()
            link(own[:SITE_CLIPS], site)
            others = own[SITE_CLIPS:]
        elif trial.subject in site_scenes.SEEN | site_scenes.HEARD:
            drawn = simulated(corpus, others, trial.subject, Path(name), rng)
            wanted = (p for p in drawn if label == NEW_CLASS or before.predict(p).label != label)
            paths = list(islice(wanted, EXAMPLES + TRIED))
            (site / label).mkdir(parents=True)
            for path in paths[:EXAMPLES]:
                path.rename(site / label / path.name)
            tried = paths[EXAMPLES:]
        else:
            alike = catalogue[catalogue.recording.str.contains(f"/{trial.subject}/")]
            link(alike[alike.fold != trial.fold][:EXAMPLES].assign(label=label), site)
            tried = [DATA / path for path in alike.path[alike.fold == trial.fold]]
            others = others.drop(alike.index, errors="ignore")
        material = from_folder(site, [*before.classes, NEW_CLASS], print)
        verdict = teach(Course(start), material, out, 1, lambda line: None)
        after = Model(out)
        rows = [{"part": "new", "label": label, "after": after.predict(p).label} for p in tried]
    seen = trial.subject in site_scenes.SEEN or trial.subject in ("thermal", "visible")
    scorers = Scorer(corpus, before.runtime), Scorer(corpus, after.runtime)
    for row in others[
        others.sensor.isin(("thermal", "visible") if seen else ("audio",))
    ].itertuples():
        old, new = (each.verdict(Member(row.sensor, row.Index)).label for each in scorers)
        rows.append({"part": row.sensor, "label": row.label, "before": old, "after": new})
    return pd.DataFrame(rows).assign(**trial._asdict(), recommended=verdict.recommended)


def link(recordings: pd.DataFrame, site: Path) -> None:
    """Without their boxes."""
    for row in recordings.itertuples():
        (site / row.label).mkdir(parents=True, exist_ok=True)
        (site / row.label / f"{row.Index}{Path(row.path).suffix}").symlink_to(DATA / row.path)


def simulated(
    corpus: Corpus, fold: pd.DataFrame, subject: str, folder: Path, rng: np.random.Generator
) -> Iterator[Path]:
    """What is seen flies over the very skies that the other recordings show."""
    clips = fold[fold.boxes != ""]
    for number in range(MOST_DRAWN):
        if subject in site_scenes.HEARD:
            sound = site_scenes.heard(site_scenes.HEARD[subject], rng)
            soundfile.write(path := folder / f"{number}.flac", sound, site_scenes.SOUND_RATE)
        else:
            video = open_as_one(DATA / clips.path[clip := rng.choice(clips.index)])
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
    if not len(new):
        errors = {when: int((others[when] != others.label).sum()) for when in ("before", "after")}
        return found | {"scored": len(others), "errors": errors}
    lost = (
        macro_f1(list(own.label), list(own.before)) - macro_f1(list(own.label), list(own.after))
        for _, own in others.groupby(["subject", "part"])
    )
    right = int((new.after == new.label).sum())
    return found | {"right": right, "of": len(new), "most_macro_f1_lost": max(lost)}


def seconds_to_teach(sensor: str) -> float:
    """The command itself, with all cores."""
    clips = read_corpus().manifest.query(f"sensor == '{sensor}' and origin == 'catalogue'")
    with TemporaryDirectory() as name:
        link(clips.sample(SITE_CLIPS, random_state=0), Path(name))
        command = sys.executable, "-m", "skyfuse", "teach", name, "--out", f"{name}/model.onnx"
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began


@click.command(context_settings={"show_default": True})
@click.option("--models", type=click.Path(exists=True, path_type=Path), default="artifacts/models")
@click.option("--out", type=click.Path(path_type=Path), default="metrics/teaching.json")
def main(models: Path, out: Path) -> None:
    """Measure what teaching gains and loses. It needs the pipeline's artifacts."""
    folds = sorted(int(path.stem.removeprefix("fold")) for path in models.glob("fold*.onnx"))
    trials = [Trial(m, subject, fold) for m in TRIALS for subject in TRIALS[m] for fold in folds]
    table = pd.concat(run_all("Teaching", partial(run_trial, models.absolute()), trials))
    figures: dict[str, Any] = {"simulated": sorted(site_scenes.SEEN | site_scenes.HEARD)}
    for measure, rows in table.groupby("measure"):
        figures[measure] = {name: figures_of(own) for name, own in rows.groupby("subject")}
        figures[measure]["all"] = figures_of(rows)
    figures["seconds_for_50_clips"] = {each: seconds_to_teach(each) for each in TRIALS[SITE]}
    write_json(out, figures)
    click.echo(out.read_text())


if __name__ == "__main__":
    main()
