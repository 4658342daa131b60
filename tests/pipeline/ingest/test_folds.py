import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyfuse.labels.catalogue import NO_FOLD
from skyfuse.pipeline.ingest.folds import assign_folds
from skyfuse.pipeline.ingest.scenes import group_scenes
from skyfuse.pipeline.ingest.validation import choose_validation
from skyfuse.vocabulary import SkyfuseError

FOLDS = [0, 1, 2]
RECORDING = st.fixed_dictionaries(
    {
        "label": st.sampled_from(["bird", "drone"]),
        "scene": st.sampled_from(["", "", *"abcdefg"]),
        "event": st.sampled_from([*[""] * 8, "e1", "e2"]),
        "content": st.integers(0, 60).map(str),
    }
)


def table_of(rows):
    table = pd.DataFrame(rows).assign(sensor="radar", fold=NO_FOLD, signature=None)
    table["recording"] = table["sha256"] = [f"own/{row:03}" for row in table.index]
    return table


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(RECORDING, min_size=1, max_size=40), st.floats(0, 0.5))
def test_folds_never_leak_and_validation_parts_no_copy_or_event(rows, share):
    declared = table_of(rows)
    table = declared.assign(scene=group_scenes(declared))
    table["fold"] = assign_folds(table, FOLDS)
    table["validation"] = choose_validation(table, share)

    def varies(column, within):
        return (table[column][within != ""].groupby(within).nunique() > 1).any()

    assert table.fold.isin(FOLDS).all()
    assert table.fold.nunique() == min(3, table.scene.nunique())
    for within in (declared.scene, table.scene, table.content, table.event):
        assert not varies("fold", within)
    for within in (table.content, table.event):
        assert not varies("validation", within)
    assert not table.groupby(["fold", "label"]).validation.all().any()


def test_each_class_is_spread_over_the_folds():
    scenes = dict(zip("abcdef", ["drone", "bird", "bird", "drone", "bird", "drone"], strict=True))
    table = table_of([{"scene": scene, "label": label} for scene, label in scenes.items()])
    assert (assign_folds(table, FOLDS).groupby(table.label).nunique() == 3).all()


@pytest.mark.parametrize(("given", "message"), [([0, 1], "fold 0 and 1"), ([7, 7], "fold 7")])
def test_declared_folds_that_would_leak_or_do_not_exist_are_refused(given, message):
    table = table_of([{"scene": "roof", "label": "bird"}] * 2).assign(fold=given)
    with pytest.raises(SkyfuseError, match=f"roof is given {message}"):
        assign_folds(table, FOLDS)


def test_validation_is_the_last_block_of_each_scene():
    rows = [
        {"scene": scene, "label": "drone", "event": "", "content": f"{scene}{clip}"}
        for scene in "ab"
        for clip in range(10)
    ]
    chosen = choose_validation(table_of(rows).assign(fold=0), 0.2)
    assert list(chosen.index[chosen]) == [8, 9, 18, 19]
