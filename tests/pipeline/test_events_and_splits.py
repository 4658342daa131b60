from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyfuse.pipeline.corpus.corpus import DECLARED, FUSED, SIMULATED
from skyfuse.pipeline.paper.sampling import copy_up_to, split_at_random
from skyfuse.pipeline.params import FuseSettings, ReplicateSettings
from skyfuse.pipeline.sampling import replication
from skyfuse.pipeline.sampling.events import compose
from skyfuse.pipeline.sampling.splits import split_by_scene
from skyfuse.vocabulary import SkyfuseError

LABELS = {
    "audio": ["background", "drone"],
    "thermal": ["bird", "drone"],
    "visible": ["bird", "drone"],
    "radar": ["drone"],
}


def manifest_of(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"sensor": sensor, "label": label, "fold": fold, "validation": clip == 1, "event": ""}
        | {"scene": f"{sensor}-{fold}-{rng.integers(2)}"}
        for fold, sensor in product(range(3), LABELS)
        for label in LABELS[sensor]
        for clip in range(rng.integers(1, 7))
    )
    names = [f"clip{number}" for number in table.index]
    return table.assign(recording=names, sha256=names, content=names, origin="catalogue")


def replicate(manifest, per_sensor):
    if per_sensor:
        return copy_up_to(manifest, per_sensor).join(manifest[replication.DETAILS], on="recording")
    return replication.replicate(manifest, ReplicateSettings(background_sounds=1))


def events_of(manifest, per_sensor=None):
    samples = replicate(manifest, per_sensor)
    cameras = set(manifest.index[manifest.sensor.isin(["thermal", "visible"])])
    return compose(samples, cameras, FuseSettings(for_scoring=3))


@given(st.integers(0, 999), st.none() | st.integers(1, 90))
@settings(max_examples=20)
def test_replication_keeps_every_source_and_evens_out_the_counts(seed, per_sensor):
    manifest = manifest_of(seed)
    sampled = manifest.loc[replicate(manifest, per_sensor).recording]
    assert set(sampled.index) == set(manifest.index)
    if per_sensor:
        expected = manifest.sensor.value_counts().clip(lower=per_sensor)
        assert sampled.sensor.value_counts().to_dict() == expected.to_dict()
    else:
        counts = sampled.groupby(["fold", "validation", "sensor", "label"]).size()
        assert (counts.groupby(level=[0, 1, 2]).nunique() == 1).all()


@given(st.integers(0, 999))
@settings(max_examples=8)
def test_splits_never_leak_and_test_each_recording_once(seed):
    manifest = manifest_of(seed)
    events = events_of(manifest)
    rows = split_by_scene(manifest, events).merge(events, on="event")
    rows = rows[rows.recording != SIMULATED].join(manifest.scene, on="recording")
    for _, own in rows.groupby("model"):
        assert not set(own.scene[own.part == "test"]) & set(own.scene[own.part != "test"])
        trained = set(own.recording[own.part == "train"])
        assert not trained & set(own.recording[own.part == "validation"])
    tested_by = (
        rows[(rows.part == "test") & rows.model.str.startswith("fold")]
        .groupby("recording")
        .model.nunique()
    )
    assert tested_by.to_dict() == dict.fromkeys(manifest.index, 1)


@pytest.mark.parametrize("column", ["sha256", "content", "scene"])
def test_the_audit_fails_on_anything_shared_across_folds(column):
    manifest = manifest_of(0)
    manifest.loc[manifest.index[-1], column] = manifest[column][0]
    with pytest.raises(SkyfuseError, match=f"the {column} of clip0"):
        split_by_scene(manifest, events_of(manifest))


def test_the_papers_split_has_its_counts_and_its_copies():
    manifest = manifest_of(0)
    events = events_of(manifest, per_sensor=200)

    def parts(by):
        return split_at_random(manifest, events, by, 0).merge(events, on="event")

    counts = parts("sample").part.value_counts().to_dict()
    assert counts == {"train": 440, "validation": 200, "test": 160}
    assert parts("sample").groupby("recording").part.nunique().max() == 3
    assert parts("recording").groupby("recording").part.nunique().max() == 1


def test_scored_events_pair_a_silent_class_with_background_sound():
    manifest = manifest_of(0)
    events = events_of(manifest)
    sounds = events[(events.kind == FUSED) & (events.sensor == "audio")]
    heard = set(zip(sounds.label, manifest.label[sounds.recording], strict=True))
    assert heard == {("bird", "background"), ("drone", "drone")}


def test_outside_recordings_leave_the_scored_events_as_they_were():
    manifest = manifest_of(0)
    added = manifest[manifest.sensor == "audio"].assign(origin="outside")
    more = pd.concat([manifest, added], ignore_index=True)
    before, after = (events_of(each).query("kind == @FUSED").recording for each in (manifest, more))
    assert before.tolist() == after.tolist()


def test_a_declared_event_keeps_its_members():
    manifest = manifest_of(0)
    members = manifest[manifest.label == "drone"].drop_duplicates("sensor").index
    manifest.loc[members, "event"] = "pass-1"
    declared = events_of(manifest).query("kind == @DECLARED")
    assert declared.recording.tolist() == members.tolist()
    assert (declared.kind == DECLARED).all() and declared.event.nunique() == 1


def test_a_fold_that_does_not_exist_is_named():
    manifest = manifest_of(0)
    with pytest.raises(SkyfuseError, match=r"split.only_fold is 7"):
        split_by_scene(manifest, events_of(manifest), 7)
