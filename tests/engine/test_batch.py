import itertools
import threading

import pytest

from skyfuse.engine import batch
from skyfuse.engine.batch import Event, Job, Outcome, Stop, run_batch
from skyfuse.vocabulary import SkyfuseError
from stand_in import Model, write_sound
from watching import PATIENCE_S


def events_of(folder, *names):
    return [Event([name], [write_sound(folder / name)]) for name in names]


def run(job, events, stop=None, progress=lambda event, done_s, total_s: None):
    with run_batch(job, events, 2, None, stop or Stop(), progress) as outcomes:
        return list(outcomes)


def test_each_event_fails_alone_and_keeps_the_users_name(tmp_path):
    events = events_of(tmp_path, "a.wav", "crash.wav", "b.wav")
    events.insert(1, Event(["folder"], [], "no recordings"))
    outcomes = run(Job(Model()), events)
    errors = [None, "no recordings", "ZeroDivisionError: made up", None]
    assert [outcome.error for outcome in outcomes] == errors
    assert [o.prediction.inputs for o in outcomes if o.prediction] == [["a.wav"], ["b.wav"]]


@pytest.mark.parametrize(
    ("error", "message"), [(SkyfuseError("no room"), "no room"), (OSError("full"), "OSError: full")]
)
def test_a_failed_export_keeps_the_prediction_and_what_was_exported(tmp_path, error, message):
    def export(prediction, paths, progress):
        yield "labels"
        raise error

    [outcome] = run(Job(Model(), export=export), events_of(tmp_path, "a.wav"))
    assert (outcome.prediction.label, outcome.error) == ("drone", message)
    assert outcome.exported == ["labels"]


def test_threads_work_at_the_same_time():
    both = threading.Barrier(2, timeout=PATIENCE_S)
    assert sorted(run(lambda *_: both.wait(), range(2))) == [0, 1]


def test_events_are_taken_as_outcomes_are_used():
    endless = itertools.count()
    with run_batch(lambda event, _: event, endless, 2, None, Stop(), print) as outcomes:
        assert list(itertools.islice(outcomes, 100)) == list(range(100))
    assert next(endless) <= 100 + 2 * batch.AHEAD_PER_WORKER


def test_stopping_keeps_what_finished_behind_a_stalled_event(monkeypatch):
    monkeypatch.setattr(batch, "GRACE_S", 0.05)
    stop, release = Stop(), threading.Event()

    def job(event, _):
        if event == 3:
            stop.set()
        if event in (1, 3):
            release.wait(PATIENCE_S)
        return Outcome(event, prediction="some")

    assert [outcome.event for outcome in run(job, range(1000), stop)] == [0, 2]
    release.set()


def test_stopping_keeps_what_finished_and_blames_no_recording(tmp_path):
    stop = Stop()

    def progress(event, done_s, total_s):
        if event.inputs == ["last.wav"]:
            stop.set()

    events = events_of(tmp_path, "endless.wav", "a.wav", "last.wav")
    outcomes = run(Job(Model()), events, stop, progress)
    assert [(o.event.inputs, o.error) for o in outcomes] == [(["a.wav"], None)]
