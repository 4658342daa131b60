import numpy as np
import pytest

from skyfuse.sensors.front_ends import FeatureSettings

SOUND_END, RADAR_END = map(FeatureSettings().front_end, ("audio", "radar"))
TONE = np.sin(2 * np.pi * 1000 * np.arange(16000) / 8000)
SOUND = TONE + np.random.default_rng(0).normal(0, 0.1, 16000)


def inputs(*channels):
    return SOUND_END.normalize(None, SOUND_END.describe(np.column_stack(channels))).arrays()


@pytest.mark.parametrize(
    "channels", [(SOUND / 100,), (SOUND, -SOUND), (0 * SOUND, SOUND, 0 * SOUND), (SOUND + 3,)]
)
def test_gain_offset_and_channel_layout_do_not_matter(channels):
    for name, expected in inputs(SOUND).items():
        assert inputs(*channels)[name] == pytest.approx(expected, abs=1e-2)


def test_a_tone_lies_in_its_bin():
    assert inputs(SOUND)["spectrogram"][0].mean(axis=0).argmax() + 1 == 1000 / 8000 * 1024


def test_silence_and_a_static_return_give_no_row():
    assert len(SOUND_END.describe(np.zeros((16000, 2)))) == 0
    assert len(RADAR_END.describe(np.full(1000, 2.0))) == 0


def test_micro_doppler_survives_clutter_and_steady_flight():
    time = np.arange(1000) / 1000
    rows = RADAR_END.describe(2 + 40 * time + 0.05 * np.sin(2 * np.pi * 125 * time))
    assert rows.doppler.argmax() + 1 == 125 / 1000 * 256
