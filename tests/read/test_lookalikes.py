"""Numbers that are not radar never get a flying label, and radar is not taken for them."""

import numpy as np
import pytest
from scipy.io import savemat

import skyfuse
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from skyfuse.read import open_recording

STEPS, RNG = np.arange(4000), np.random.default_rng(0)
SOUND = simulate_sound("drone", 2, 16000, RNG)
STEREO = np.column_stack([SOUND, np.roll(SOUND, 40)])
DEGREES = np.degrees(simulate_phase("drone", 5000, np.random.default_rng(0)))


@pytest.fixture(scope="module")
def model():
    return skyfuse.Model()


@pytest.mark.parametrize(
    "series",
    [
        np.round(12.6 - STEPS / 3000, 2),
        np.round(100 - STEPS / 43),
        np.round(21 + 3 * np.sin(STEPS / 30), 1),
        np.round(STEPS * 33.367, 2),
        np.round(STEPS / 29.97, 3),
        np.cumsum(np.resize([33.4, 50.0], 4000)),
        np.round(1.7e9 + STEPS / 30 + RNG.normal(0, 0.002, 4000), 4),
        STEPS % 30 / 30 + 5,
    ],
    ids=["volts", "percent", "degrees", "ms", "seconds", "pulldown", "epoch", "frame count"],
)
@pytest.mark.parametrize("rate", [None, 5000])
def test_an_untitled_log_is_background(model, tmp_path, series, rate):
    np.savetxt(tmp_path / "a.txt", series, "%.4f")
    assert model.predict(tmp_path / "a.txt", rate=rate).label == "background"


@pytest.mark.parametrize(
    "array",
    [
        SOUND,
        SOUND[:2000].astype(np.float32),
        SOUND / 100 + 0.02,
        (SOUND * 30000).astype(np.int16),
        (SOUND * 100).astype(np.int16),
        (SOUND * 100 + 128).round().astype(np.uint8),
        SOUND * 32768,
        STEREO,
        (STEREO.T * 30000).astype(np.int16),
        1_700_000_000_000 + STEPS * 33,
    ],
    ids=lambda _: "",
)
def test_sound_or_a_counter_saved_as_an_array_is_refused(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    savemat(tmp_path / "a.mat", {"y": array, "Fs": 16000})
    for name in ("a.npy", "a.mat"):
        with pytest.raises(skyfuse.RecordingError, match=r"not radar.*--sensor radar"):
            open_recording(tmp_path / name)
    assert open_recording(tmp_path / "a.npy", "radar")[0].sensor == "radar"


@pytest.mark.parametrize("title", ["Temperature (°C)", "battery_v", "# cpuTemp", "motor RPM"])
def test_a_series_with_the_title_of_another_quantity_is_refused(tmp_path, title):
    np.savetxt(tmp_path / "a.csv", DEGREES, "%.3f", header=title, comments="", encoding="utf-8")
    with pytest.raises(skyfuse.RecordingError, match="not radar: its numbers are called"):
        open_recording(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "title", ["ch1", "ch1\ndeg", "MATLAB export", "# battery 80%", "Phase, left antenna", "c"]
)
@pytest.mark.parametrize("series", [DEGREES % 360, DEGREES - DEGREES.mean()], ids=["up", "centred"])
def test_a_trace_is_read_under_any_other_title(tmp_path, title, series):
    np.savetxt(tmp_path / "a.txt", series, "%.3f", header=title, comments="")
    (radar,) = open_recording(tmp_path / "a.txt")
    np.testing.assert_allclose(np.exp(1j * radar.phase), np.exp(1j * np.radians(series)), atol=1e-4)
