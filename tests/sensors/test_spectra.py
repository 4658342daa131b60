import numpy as np
import pytest

from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.sensors.sound.features import CENTRES_HZ

SOUND_END, RADAR_END = map(FeatureSettings().front_end, ("audio", "radar"))
TONE = np.sin(2 * np.pi * 1000 * np.arange(32000) / 16000)
SOUND = TONE + np.random.default_rng(0).normal(0, 0.1, 32000)


def inputs(*channels):
    return SOUND_END.normalize(None, SOUND_END.describe(np.column_stack(channels))).arrays()


@pytest.mark.parametrize(
    "channels", [(SOUND / 100,), (SOUND, -SOUND), (0 * SOUND, SOUND, 0 * SOUND), (SOUND + 3,)]
)
def test_gain_offset_and_channel_layout_do_not_matter(channels):
    for name, expected in inputs(SOUND).items():
        assert inputs(*channels)[name] == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("hertz", [87, 1025, 7000])
def test_a_tone_lies_in_its_bin(hertz):
    spectrum = inputs(np.sin(2 * np.pi * hertz * np.arange(32000) / 16000))["spectrogram"][0]
    assert CENTRES_HZ[spectrum.mean(axis=0).argmax()] == pytest.approx(hertz, rel=0.003, abs=5)


@pytest.mark.parametrize("mains_hz", [50, 59.98])
def test_mains_hum_is_taken_out_and_a_wandering_line_beside_it_stays(mains_hz):
    time, rng = np.arange(32000) / 16000, np.random.default_rng(0)
    drone = np.sin(2 * np.pi * 172 * time + 3 * np.sin(9 * time)) + rng.normal(0, 1, 32000)
    hum = sum(np.sin(2 * np.pi * mains_hz * n * time) / n for n in range(1, 9))
    clean, humming = (
        np.log(np.exp(inputs(sound)["spectrogram"][0]).mean(axis=0))
        for sound in (drone, drone + hum)
    )
    assert humming == pytest.approx(clean, abs=0.6)


def test_silence_and_a_static_return_give_no_row():
    assert len(SOUND_END.describe(np.zeros((16000, 2)))) == 0
    assert len(RADAR_END.describe(np.full(1000, 2.0))) == 0


@pytest.mark.parametrize(
    "flight",
    [
        lambda time: 2 + 40 * time,
        lambda time: np.radians(9000) * time**2,
        lambda time: 2500 * time + 900 * time**2,
        lambda time: 20 * np.sin(2 * np.pi * 0.5 * time),
    ],
    ids=["steady", "accelerating", "past half a turn a step", "swaying"],
)
def test_micro_doppler_is_the_same_whatever_the_bodys_course(flight):
    time = np.arange(2000) / 1000
    blades = 0.05 * np.sin(2 * np.pi * 125 * time)
    still, flying = (
        RADAR_END.normalize(None, RADAR_END.describe(np.unwrap(np.angle(np.exp(1j * phase)))))
        for phase in (blades, blades + flight(time))
    )
    assert flying.doppler.argmax() + 1 == 125 / 1000 * 256
    assert flying.doppler == pytest.approx(still.doppler, abs=0.2)
