import skyfuse
from tools import soak


def test_the_soak_keeps_a_track_in_view_and_times_a_drone_from_its_appearing(monkeypatch):
    monkeypatch.setattr(soak, "HOUR_S", 10)
    model = skyfuse.Model()
    assert soak.soak(model, hours=2)["track_pieces"] >= 10
    (delay_s,) = soak.delays_s(model, "thermal", trials=1)
    assert 1 < delay_s <= 4
