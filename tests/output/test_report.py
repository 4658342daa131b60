from html.parser import HTMLParser

import numpy as np

from skyfuse.engine.batch import Event, Outcome
from skyfuse.engine.results import Segment
from skyfuse.output.report import MAX_TRACKS, Report
from skyfuse.output.spectrogram import COLUMNS, Spectrogram
from stand_in import made_up, track

NOISE = Spectrogram(
    "audio", 8000, np.random.default_rng(0).integers(256, size=(257, COLUMNS), dtype=np.uint8)
)


class Page(HTMLParser):
    def __init__(self, tmp_path, outcomes, expected=None):
        super().__init__()
        report = Report(tmp_path, expected or len(outcomes))
        for outcome in outcomes:
            report.add(outcome, [NOISE], ["a #1.mot.txt"])
        self.html = report.finish("segments.csv").read_text(encoding="utf-8")
        self.tags, self.text = [], ""
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def judged(prediction):
    return Outcome(Event(prediction.inputs, []), prediction)


def test_the_page_holds_everything_and_fetches_nothing(tmp_path):
    prediction = made_up(
        sensors=["visible", "audio"], segments=[Segment(0, 2, "drone", 0.8)], tracks=[track()]
    )
    page = Page(tmp_path, [judged(prediction)])
    for text in ("clip.mp4", "fused", "visible alone", "audio alone", "0:02.0", "80%"):
        assert text in page.text
    assert page.values("alt") == ["Spectrogram of the audio", "Track 1"]
    assert all(source.startswith("data:image/") for source in page.values("src"))
    assert page.values("href") == ["./segments.csv", "./a%20%231.mot.txt"]


def test_names_and_errors_stay_text(tmp_path):
    name = '<script>alert(1)</script>"{{ 7 * 7 }}&amp;.wav'
    failed = Outcome(Event([name], []), error="<iframe> is not media")
    page = Page(tmp_path, [judged(made_up([name])), failed])
    assert page.text.count(name) == 3
    assert "<iframe> is not media" in page.text
    assert not {"script", "iframe"} & {tag for tag, _ in page.tags}


def test_a_busy_day_gives_a_small_page_that_still_shows_the_drone(tmp_path):
    starts_s = range(0, 86400, 40)
    segments = [Segment(s, s + 10, "bird", 0.9) for s in starts_s]
    tracks = [track("bird", s, s + 10, confidence=0.9) for s in starts_s]
    segments.append(Segment(86390, 86395, "drone", 0.6))
    tracks.append(track("drone", 86390, 86395, confidence=0.6))
    prediction = made_up(duration_s=86400, segments=segments, tracks=tracks)
    page = Page(tmp_path, [judged(prediction)])
    assert len(page.html) < 200_000
    assert f"{MAX_TRACKS} of {len(tracks)}" in page.text
    assert f"Track {len(tracks)}" in page.values("alt")
    assert page.text.count("23:59:55.0") == 2


def test_a_run_that_stopped_early_says_so(tmp_path):
    assert "2 of 3 recordings were not judged" in Page(tmp_path, [judged(made_up())], 3).text
