import skyfuse
from tools import soak


def test_the_soak_counts_passes_and_times_a_drone_from_its_appearing(monkeypatch, tmp_path):
    monkeypatch.setattr(soak, "HOUR_S", 30)
    monkeypatch.setattr(soak, "LOOP_S", 30)
    model, figures = skyfuse.Model(), soak.soak(3, tmp_path)
    assert (figures["hours"], figures["events"]) == (3, 3)
    assert figures["first_hour_threads"] > 3 and figures["ratio"] >= 1
    (delay_s,) = soak.delays_s(model, "thermal", trials=1)
    assert 1 < delay_s <= 4
