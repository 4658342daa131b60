"""Files with several tracks, with gaps, or with no container at all."""

import resource
import subprocess
import sys

import cv2
import numpy as np
import pytest

from making import (
    FPS,
    HEIGHT,
    LOSSLESS,
    WIDTH,
    cut,
    ffmpeg,
    hear,
    locate,
    scene,
    see,
    target_x,
    tone,
    write_sound,
    write_video,
)
from skyfuse.read import open_as_one, open_recording
from skyfuse.vocabulary import RecordingError

SCENE = scene()
SINE = "-f lavfi -i sine=d=2"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("tracks") / "a.mp4", SCENE, f"{SINE} {LOSSLESS}")


def read_all(path, **options):
    sources = open_recording(path, **options)
    for source in sources:
        list(source.blocks(8000) if source.sensor == "audio" else source.frames(15, HEIGHT))
    return sources


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_timecodes_subtitles_and_thumbnails_hide_no_track(clean, tmp_path, suffix):
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nISO 100\n")
    cover, path = write_video(tmp_path / "a.png", SCENE[:1], ""), tmp_path / f"a{suffix}"
    text = "srt" if suffix == ".mkv" else "mov_text"
    options = f"-map 1 -map 0 -c copy -c:s {text} -timecode 01:00:00:00"
    options += " -map 2" * (suffix != ".mkv")
    ffmpeg("-i", clean, "-i", tmp_path / "a.srt", "-i", cover, options, path)
    video, sound = read_all(path)
    assert (video.sensor, sound.sensor, video.notes) == ("thermal", "audio", [])
    assert (see(path) == see(clean)).all()


@pytest.mark.parametrize(
    ("tags", "left", "note"),
    [
        ((b"mp4a", b"esds"), "thermal", "its sound is in an unknown codec, and was left out"),
        ((b"avc1", b"avcC"), "audio", "its picture is in an unknown codec, and was left out"),
    ],
)
def test_an_unreadable_track_is_named_and_the_other_is_used(clean, tmp_path, tags, left, note):
    data = clean.read_bytes().replace(tags[0], b"zzzz").replace(tags[1], b"zzzy")
    (tmp_path / "a.mp4").write_bytes(data)
    (source,) = read_all(tmp_path / "a.mp4")
    assert (source.sensor, source.notes) == (left, [note])


def test_a_file_with_no_readable_track_is_an_error(tmp_path):
    path = write_video(tmp_path / "a.mp4", SCENE)
    path.write_bytes(path.read_bytes().replace(b"avc1", b"zzzz").replace(b"avcC", b"zzzy"))
    with pytest.raises(RecordingError, match="picture is in an unknown codec"):
        open_recording(path)


def test_every_track_is_a_source_and_training_hears_them_all(clean, tmp_path):
    silence = write_sound(tmp_path / "0.wav", np.zeros(8000), rate=8000)
    inputs = "-i", clean, "-i", silence, "-i", write_sound(tmp_path / "1.wav", tone())
    ffmpeg(*inputs, "-map 0:v -map 0:v -map 1 -map 2 -c copy", path := tmp_path / "a.mkv")
    assert [each.sensor for each in open_recording(path)] == ["thermal"] * 2 + ["audio"] * 2
    levels = [hear(each).std() for each in open_recording(path, "audio")]
    assert levels == pytest.approx([0, 0.354], abs=0.01)
    together = hear(open_as_one(path, "audio"))
    assert (len(together), *together.std(axis=0)) == pytest.approx([16000, *levels], abs=0.01)
    assert open_as_one(path).notes == ["only its first picture track is learnt from"]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("jump_s", [120, 20_000])
def test_both_sides_of_a_jump_keep_their_true_times(clean, tmp_path, suffix, jump_s):
    later = f"setts=ts=TS+gte(TS*TB\\,1)*{jump_s}/TB"
    ffmpeg("-i", clean, f"-c copy -bsf:v {later} -bsf:a {later}", path := tmp_path / f"a{suffix}")
    video, sound = open_recording(path)
    times_s, frames, *_ = zip(*video.timed(15, HEIGHT), strict=True)
    closed_s = [time_s - jump_s * (time_s > 2) for time_s in times_s]
    assert closed_s[:29] == pytest.approx(np.arange(29) / 15, abs=0.07)
    assert sum(time_s > 2 for time_s in times_s) == pytest.approx(15, abs=1)
    assert locate(frames[20][0])[0] == pytest.approx(target_x(times_s[20] - jump_s), abs=2.1)
    blocks = list(sound.timed(8000))
    resumed_s = next(each.time_s for each in blocks if each.time_s > 2)
    assert resumed_s == pytest.approx(jump_s + 1, abs=0.1)
    assert sum(len(each.samples) for each in blocks) == pytest.approx(16000, abs=500)


def test_a_clock_that_starts_again_loses_no_frame(tmp_path):
    halves = [write_video(tmp_path / f"{n}.ts", SCENE[n : n + 30]) for n in (0, 30)]
    (tmp_path / "a.ts").write_bytes(b"".join(each.read_bytes() for each in halves))
    assert (see(tmp_path / "a.ts") == see(write_video(tmp_path / "a.mp4", SCENE))).all()


@pytest.mark.parametrize(
    ("options", "origin"),
    [
        ("-f mjpeg -q:v 2", "assumed"),
        ("-f mpjpeg -q:v 2", "assumed"),
        (f"{LOSSLESS} -f h264", "stated"),
    ],
)
def test_a_bare_streams_rate_is_known_and_can_be_set(tmp_path, options, origin):
    path = write_video(tmp_path / "stream", SCENE, options)
    (video,) = open_recording(path)
    assert (video.fps, video.rate_origin) == (25 if origin == "assumed" else FPS, origin)
    (video,) = open_recording(path, rate=15)
    frames = list(video.frames(15, HEIGHT))
    assert (video.rate_origin, len(frames)) == ("given", len(SCENE))
    assert locate(frames[30])[0] == pytest.approx(target_x(1), abs=0.6)


def test_h264_that_states_no_rate_is_known_to_be_assumed(tmp_path):
    ffmpeg(
        "-i",
        write_video(tmp_path / "a.mp4", SCENE),
        "-c:v libopenh264 -f h264",
        path := tmp_path / "stream",
    )
    (video,) = open_recording(path)
    assert (video.fps, video.rate_origin, len(see(path, 25))) == (25, "assumed", len(SCENE))


@pytest.mark.parametrize("options", [f"{LOSSLESS} -g 10 -f h264", "-f mjpeg -q:v 2"])
def test_a_shortened_packet_is_read_past(tmp_path, options):
    noisy = SCENE + np.random.default_rng(0).integers(0, 5, SCENE.shape, np.uint8)
    data = (path := write_video(tmp_path / "stream", noisy, options)).read_bytes()
    path.write_bytes(data[: len(data) // 2 + 500] + data[len(data) // 2 + 900 :])
    frames = list(open_recording(path, rate=FPS)[0].frames(FPS, HEIGHT))
    assert len(frames) == pytest.approx(len(SCENE), abs=1)
    assert locate(frames[-1])[0] == pytest.approx(target_x(59 / FPS), abs=0.6)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ts", LOSSLESS), ("a.h264", LOSSLESS), ("a.mpg", "-c:v mpeg2video -q:v 2")],
)
def test_a_cut_stream_that_states_no_length_says_how_much_was_read(tmp_path, name, options):
    noisy = SCENE + np.random.default_rng(0).integers(0, 5, SCENE.shape, np.uint8)
    (video,) = read_all(cut(write_video(tmp_path / name, noisy, options), 0.603))
    assert video.notes == ["its picture is cut off or damaged after 1.2 s"]


def test_frames_out_of_their_stored_order_in_an_avi(clean, tmp_path):
    ffmpeg("-i", clean, "-an -c:v libx264 -crf 5 -bf 3", path := tmp_path / "a.avi")
    places = [locate(frame)[0] for frame in see(path, FPS)]
    assert np.diff(places[4:]) == pytest.approx(2, abs=0.6)


@pytest.mark.parametrize(
    ("flip", "option"), [("hflip", "-display_hflip"), ("vflip", "-display_vflip")]
)
def test_a_mirrored_picture_is_shown_as_a_player_shows_it(clean, tmp_path, flip, option):
    ffmpeg("-i", clean, f"-vf {flip} -an", LOSSLESS, tmp_path / "stored.mp4")
    ffmpeg(option, "-i", tmp_path / "stored.mp4", "-c copy", tmp_path / "a.mp4")
    assert (see(tmp_path / "a.mp4") == see(clean)).all()


def test_a_thermal_clip_that_opencv_copied_stays_thermal(clean, tmp_path):
    source = clean
    for copy in (tmp_path / f"{n}.mp4" for n in range(3)):
        capture = cv2.VideoCapture(str(source))
        writer = cv2.VideoWriter(str(copy), cv2.VideoWriter_fourcc(*"mp4v"), FPS, (WIDTH, HEIGHT))
        for _ in SCENE:
            writer.write(capture.read()[1])
        writer.release()
        source = copy
        assert open_recording(copy)[0].sensor == "thermal"
    ffmpeg("-i", clean, "-vf lutyuv=u=126:v=126", tmp_path / "tinted.mp4")
    assert open_recording(tmp_path / "tinted.mp4")[0].sensor == "thermal"


def test_decoding_starts_no_process_and_makes_no_file(clean):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    script = """
import sys
started = []
sys.addaudithook(lambda event, _: "Popen" in event and started.append(event))
from skyfuse.read import open_recording
video, sound = open_recording(sys.argv[1])
print(len(list(video.frames(15, 64))), sum(map(len, sound.blocks(8000))) // 1000, started)
"""
    command = [sys.executable, "-B", "-c", script, clean]
    assert subprocess.check_output(command, preexec_fn=no_room, text=True) == "30 16 []\n"
