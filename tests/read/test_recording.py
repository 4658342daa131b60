import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from making import hear, scene, see, tone, write_sound, write_video
from skyfuse.read import find_recordings, from_array, open_recording
from skyfuse.vocabulary import RecordingError


@pytest.mark.parametrize("name", ["A.WAV", "é {0} %03d 'x'.flac", "-i.flac", "http:a.flac", "a"])
def test_any_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "clean.flac", tone()).rename(name)
    assert len(hear(Path(name))) == 16000


def text(content):
    return lambda path: path.write_text(content)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.wav", text(""), "empty"),
        ("a.wav", text("Notes on the flight\n" * 50), "not a recording"),
        ("a.mp3", lambda path: path.write_bytes(bytes(5000)), "not a recording"),
        ("a.wav", text("RIFFxxxxWAVEfmt "), "damaged"),
        ("a.mp4", text("ffconcat version 1.0\nfile other.mp4\n"), "playlist"),
        ("a.mp4", text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp4\n"), "playlist"),
        ("a.mp4", text("YUV4MPEG2 W9000 H9000 F30:1\nFRAME\n"), "9000 x 9000 pixels is past"),
        ("a.bmp", lambda path: write_video(path, scene()[:1], ""), "save it as JPEG"),
        ("a.mp4", lambda path: write_video(path, scene(0.3)), "too short"),
        ("a.wav", lambda path: write_sound(path, tone(seconds=0.3)), "too short"),
        ("a.flac", lambda path: write_sound(path, tone(seconds=0.3)), "too short"),
        ("a.wav", lambda path: wavfile.write(path, 8000, np.zeros((9, 129))), "129 channels"),
        ("a.wav", lambda path: None, "No such file"),
        ("a.wav", os.mkfifo, "not an ordinary file"),
    ],
)
def test_what_is_no_recording_names_the_cause(tmp_path, name, make, message):
    # Opening the listed file would wait for ever.
    os.mkfifo(tmp_path / "other.mp4")
    make(tmp_path / name)
    with pytest.raises(RecordingError, match=message):
        open_recording(tmp_path / name)


def test_short_video_without_a_stated_length_is_too_short(tmp_path):
    with pytest.raises(RecordingError, match="too short"):
        see(write_video(tmp_path / "a.h264", scene(0.3)))


@pytest.mark.parametrize(
    ("array", "rate", "sensor", "message"),
    [
        (np.zeros((2, 8000)), 8000, "audio", "transpose"),
        (np.zeros(8000), 0, "audio", "positive"),
        (np.zeros(0), 8000, "audio", "too short"),
        (np.zeros(8000), 8000, "sonar", "sensor must be"),
        (np.array(["a"]), 8000, "audio", "not numbers"),
        (np.zeros((32, 32)), 30, "visible", "frames, height, width"),
        (np.broadcast_to(0, (30, 9000, 9000)), 30, "visible", "past the limit"),
        (np.zeros((1000, 4)), 1000, "radar", "or a complex cube"),
    ],
)
def test_bad_array_names_the_cause(array, rate, sensor, message):
    with pytest.raises(RecordingError, match=message):
        from_array(array, rate, sensor)


def test_litter_is_skipped_and_broken_recordings_are_kept(tmp_path):
    trace = "".join(f"{value**2 % 71}.5\n" for value in range(600))
    kept = {"b/trace.txt": trace, "b/trace.csv": trace, "broken.MP4": "", "c": "RIFFxxxxWAVE"}
    litter = {
        **dict.fromkeys(["._clip.wav", ".DS_Store", "Thumbs.db", "IR_1_LABELS.mat"], "\0\5"),
        "notes.txt": "Flights\n1\n2\n",
        "catalogue.csv": "a.wav,drone,1\n" * 20,
        "boxes.txt": "1,1,10.5,20,4,4\n" * 20,
    }
    for name, content in {**kept, **litter, "__MACOSX/a.wav": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    recordings, skipped = find_recordings(tmp_path)
    assert recordings == sorted(tmp_path / name for name in kept)
    assert {each.path for each in skipped} == {
        tmp_path / n for n in [*litter, "__MACOSX", "b/loop"]
    }
    assert not any(each.concern for each in skipped)


def test_what_may_be_a_recording_in_another_format_is_of_concern(tmp_path):
    starts = {"a.seq": b"FFF\0", "b.csq": b"FFF\0", "c.braw": b"\0\0\0\x08wide", "d.tif": b"II*\0"}
    for name, start in (starts | {"photo.JPG": b"\xff\xd8\xff\xe0", "a.pdf": b"%PDF\0"}).items():
        (tmp_path / name).write_bytes(start + bytes(100))
    write_video(tmp_path / "stream.bin", scene(), "-f mjpeg")
    np.savetxt(tmp_path / "times.txt", np.arange(900) / 29.97, "%.3f")
    found, skipped = find_recordings(tmp_path)
    assert found == [tmp_path / "photo.JPG", tmp_path / "stream.bin"]
    assert [each.path.name for each in skipped if each.concern == "format"] == [
        *starts,
        "times.txt",
    ]


def test_a_cameras_small_copy_counts_only_without_its_original(tmp_path):
    kept = ["DJI_0001.MP4", "DJI_0002.LRF", "GX010003.MP4", "VID_20260101_1.insv", "clip.mov"]
    for name in [*kept, "DJI_0001.LRF", "GL010003.LRV", "LRV_20260101_1.lrv", "CLIP.lrv"]:
        (tmp_path / name).write_bytes(b"\0\0\0\x18ftypmp42")
    assert [path.name for path in find_recordings(tmp_path)[0]] == kept


def test_reading_sound_imports_nothing_slow(tmp_path):
    script = (
        "import sys; from skyfuse.read import open_recording;"
        "list(open_recording(sys.argv[1])[0].blocks(8000)); print(*sys.modules)"
    )
    path = write_sound(tmp_path / "a.wav", tone())
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert {"cv2", "scipy", "h5py", "av", "soxr"} & set(modules) == {"soxr"}
