import numpy as np
import pytest
import soundfile

from making import cut, ffmpeg, hear, scene, tone, write_sound, write_video
from skyfuse.read import from_array, open_recording
from skyfuse.vocabulary import RecordingError

TONE = tone(rate=8000)
NOISE = np.random.default_rng(0).normal(0, 0.1, 3 * 44100)


def assert_is_tone(heard, level=0.5):
    assert heard.dtype == np.float32
    assert len(heard) == pytest.approx(16000, abs=500)
    middle = heard[4000:12000]
    assert np.abs(np.fft.rfft(middle)).argmax() == 440
    assert middle.std() * 2**0.5 == pytest.approx(level, rel=0.06)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", "-ar 8000 -c:a pcm_u8"),
        ("a.wav", "-ar 11025"),
        ("a.wav", "-ar 96000 -c:a pcm_s24le"),
        ("a.wav", "-c:a pcm_s32le"),
        ("a.wav", "-c:a pcm_f64le"),
        ("a.wav", "-rf64 always"),
        ("a.wav", "-c:a pcm_mulaw"),
        ("a.wav", "-c:a adpcm_ima_wav"),
        ("a.wav", "-f mp3"),
        ("a.flac", "-ar 96000"),
        *(("a.aiff", f"-c:a pcm_{kind}") for kind in ("s8", "s24be", "s16le", "f32be", "alaw")),
        *(
            (f"a.{kind}", "")
            for kind in ("mp3", "m4a", "aac", "ogg", "opus", "aiff", "w64", "webm")
        ),
    ],
)
def test_other_encodings_give_the_same_sound(tmp_path, name, options):
    assert_is_tone(hear(write_sound(tmp_path / name, tone(), options))[:, 0])


@pytest.mark.parametrize("name", ["a.wav", "a.mka"])
def test_floats_are_not_clipped_and_damaged_samples_are_silenced(tmp_path, name):
    samples = tone(level=40)
    samples[[100, 200, 300]] = np.nan, np.inf, 3e38
    heard = hear(write_sound(tmp_path / name, samples, "-c:a pcm_f32le"))
    assert np.abs(heard).max() < 60
    assert_is_tone(heard[:, 0], level=40)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.wv"])
@pytest.mark.parametrize("gains", [[1, -1], [0, 0, 0, 1, 0, 0, 0, 0], [0]])
def test_channels_are_kept_apart(tmp_path, name, gains):
    heard = hear(write_sound(tmp_path / name, np.outer(tone(), gains)))
    np.testing.assert_allclose(heard[100:-100], np.outer(TONE, gains)[100:-100], atol=2e-3)


@pytest.mark.parametrize("hz", [4200, 7000, 15000])
def test_resampling_does_not_alias(hz):
    assert np.abs(hear(from_array(tone(hz), 44100, "audio"))[500:-500]).max() < 1e-4


def test_files_and_arrays_give_identical_sound(tmp_path):
    whole = (NOISE * 2**15).astype(np.int16)
    expected = hear(from_array(whole, 44100, "audio"))
    for source in (
        write_sound(tmp_path / "a.wav", whole / 2**15),
        write_sound(tmp_path / "a.flac", whole / 2**15),
        from_array(whole / 2**15, 44100, "audio"),
        from_array(whole.tolist(), 44100, "audio"),
    ):
        np.testing.assert_allclose(hear(source), expected, atol=1e-6)


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_alaw"])
@pytest.mark.parametrize("stated", [0, 6000, 0x7FFFF000, 0xFFFFFFFF, 10**6])
def test_wrong_wav_length_loses_no_sound(tmp_path, codec, stated):
    path = write_sound(tmp_path / "a.wav", tone(), f"-c:a {codec}")
    data = bytearray(path.read_bytes())
    at = data.index(b"data") + 4
    data[at : at + 4] = stated.to_bytes(4, "little")
    path.write_bytes(data)
    assert len(hear(path)) == 16000


@pytest.mark.parametrize("kind", ["wav", "flac", "aiff", "au", "w64", "caf", "matroska", "mp3"])
def test_streamed_file_without_lengths_is_read_whole(tmp_path, kind):
    clean = write_sound(tmp_path / "clean.wav", tone())
    (tmp_path / "a").write_bytes(ffmpeg("-i", clean, f"-f {kind} -"))
    assert_is_tone(hear(tmp_path / "a")[:, 0])


@pytest.mark.parametrize("tag", [b"LIST\x90\1\0\0", b"id3 \x90\1\0\0", b"TAG"])
def test_tags_after_the_sound_are_not_sound(tmp_path, tag):
    path = write_sound(tmp_path / "a.wav", tone())
    path.write_bytes(path.read_bytes() + tag + b"x" * 400)
    assert len(hear(path)) == 16000


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.wav", "", "only 1.8 s of 3.0 s"),
        ("a.wav", "-c:a pcm_mulaw", "only 1.8 s of 3.0 s"),
        ("a.flac", "", r"after 1\.\d s"),
        ("a.mp3", "", r"only \d+%"),
        ("a.m4a", "-movflags faststart", r"only \d+%"),
        ("a.m4a", "", "index is missing"),
        ("a.aiff", "", "only 1.8 s of 3.0 s"),
        ("a.caf", "", r"only \d+%"),
        ("a.ogg", "", "middle of a page"),
        ("a.webm", "", r"only \d+%"),
        ("a.w64", "", "only 1.8 s of 3.0 s"),
    ],
)
def test_cut_off_sound_says_how_much_is_there(tmp_path, name, options, message):
    with pytest.raises(RecordingError, match=f"cut off.*{message}"):
        hear(cut(write_sound(tmp_path / name, NOISE, options)))


def test_a_cut_in_a_format_that_states_no_length_is_noted(tmp_path):
    (sound,) = open_recording(cut(write_sound(tmp_path / "a.aac", NOISE)))
    assert len(hear(sound)) == pytest.approx(1.8 * 8000, abs=500)
    assert sound.notes == ["its sound is cut off or damaged after 1.8 s"]


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
def test_big_endian_wav(tmp_path, subtype, kind):
    soundfile.write(tmp_path / "a.wav", tone(), 44100, subtype, "BIG", "WAV")
    data = (tmp_path / "a.wav").read_bytes()
    assert data.startswith(b"RIFX")
    if kind == "WAVEX":
        more = b"\0\x16" + bytes(6) + data[20:22] + bytes(14)
        data = data[:19] + b"\x28\xff\xfe" + data[22:36] + more + data[20 + data[19] :]
        (tmp_path / "a.wav").write_bytes(data)
    assert_is_tone(hear(tmp_path / "a.wav")[:, 0])


@pytest.mark.parametrize("over", [8, 44, 1024])
def test_wav_sizes_that_overstate_a_little(tmp_path, over):
    data = bytearray((path := write_sound(tmp_path / "a.wav", tone())).read_bytes())
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = (int.from_bytes(data[at : at + 4], "little") + over).to_bytes(
            4, "little"
        )
    path.write_bytes(data)
    assert len(hear(path)) == 16000


def test_flac_that_states_twice_its_samples(tmp_path):
    data = bytearray((path := write_sound(tmp_path / "a.flac", tone())).read_bytes())
    data[22:26] = (2 * int.from_bytes(data[22:26])).to_bytes(4)
    path.write_bytes(data)
    (sound,) = open_recording(path)
    assert len(hear(sound)) == 16000
    assert sound.notes == ["its sound holds 2.0 s of a stated 4.0 s"]


def test_cover_art_is_not_a_video(tmp_path):
    cover = write_video(tmp_path / "a.png", scene()[:1], "")
    sound = write_sound(tmp_path / "a.wav", tone())
    ffmpeg("-i", sound, "-i", cover, "-map 0 -map 1 -c:v copy", tmp_path / "a.mp3")
    assert [source.sensor for source in open_recording(tmp_path / "a.mp3")] == ["audio"]
