import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import skyfuse
from skyfuse.cli import main
from skyfuse.pipeline.simulate.pictures import sprites
from skyfuse.read import Still, find_recordings, open_recording
from skyfuse.vocabulary import RecordingError

AT = 90 + 70j


def photo():
    """A drawn drone in a blue sky of 320 x 240."""
    rng, grey = np.random.default_rng(3), np.full((240, 320), 190, np.uint8)
    (sprite,) = sprites.photograph("drone", sprites.build("drone", [0], rng), 100, rng)
    sprites.lay(grey, sprite, sprites.Paint(20, 70), AT, 0.8)
    return Image.fromarray((grey[..., None] * (0.7, 0.9, 1.25)).astype(np.uint8))


def shown(path):
    (still,) = open_recording(path)
    assert isinstance(still, Still)
    return next(still.colour_frames(1, still.width, still.height)).astype(int)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    [(1, None), (2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (6, "ROTATE_90")],
)
def test_it_is_read_as_a_viewer_shows_it(tmp_path, suffix, orientation, turn):
    exif, stored = Image.Exif(), photo().transpose(Image.Transpose[turn]) if turn else photo()
    exif[0x112] = orientation
    stored.save(path := tmp_path / f"a.{suffix}", exif=exif, quality=95)
    assert np.abs(shown(path) - np.array(photo())).mean() < 3
    assert open_recording(path)[0].sensor == "visible"


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("P", "png"), ("RGBA", "png")])
def test_other_colour_modes(tmp_path, mode, suffix):
    photo().convert(mode, palette=Image.Palette.ADAPTIVE).save(path := tmp_path / f"a.{suffix}")
    assert np.abs(shown(path) - np.array(photo())).mean() < 3


def test_raw_thermal_counts_are_stretched(tmp_path):
    Image.fromarray(7000 + np.array(photo().convert("L"), np.uint16)).save(tmp_path / "a.png")
    assert open_recording(tmp_path / "a.png")[0].sensor == "thermal"
    assert np.ptp(shown(tmp_path / "a.png")) > 100


def test_what_cannot_be_judged_is_refused_with_its_cause(tmp_path):
    photo().save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:1500])
    photo().save(tmp_path / "moving.webp", save_all=True, append_images=[photo().rotate(90)])
    photo().save(tmp_path / "a.bmp")
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    causes = {
        "cut.jpg": "cut off",
        "moving.webp": "animation",
        "a.bmp": "as JPEG",
        "huge.png": "limit",
    }
    for name, cause in causes.items():
        with pytest.raises(RecordingError, match=cause):
            open_recording(tmp_path / name)


def test_a_target_gets_one_box_in_the_upright_picture(tmp_path):
    (exif := Image.Exif())[0x112] = 6
    photo().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif, quality=95)
    said = skyfuse.predict(tmp_path / "a.jpg")
    ((time_s, x, y, w, h),) = said.tracks[0].boxes
    assert (said.label, said.duration_s, time_s, said.segments[0].end_s) == ("drone", 0, 0, 0)
    assert abs(complex(x + w / 2, y + h / 2) - AT) < 8 and 60 < w < 120


def test_the_command_reports_and_annotates_it(tmp_path):
    photo().save(tmp_path / "a.png")
    photo().point(lambda _: 180).save(tmp_path / "empty.png")
    arguments = ["predict", str(tmp_path), "--json", "--annotate", "--out", str(tmp_path / "out")]
    for _ in range(2):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert [json.loads(line)["label"] for line in result.stdout.splitlines()] == [
            "drone",
            "background",
        ]
    assert np.abs(shown(tmp_path / "out" / "a.png.annotated.jpg") - np.array(photo())).max() > 100
    assert (tmp_path / "out" / "a.png.mot.txt").read_text().count("\n") == 1


def test_a_snapshot_beside_its_own_recording_is_not_counted_twice(tmp_path):
    own = ["clip.mp4", "clips/e1-1.mp4", "other.jpg", "photos/clip2.png", "song.mp3"]
    snapshots = ["clip.JPG", "clip.mp4.jpg", "clip_thumb.jpg", "clip_000012.png", "clip.THM"]
    snapshots += [
        "clip/0001.jpg",
        "thumbs/clip.webp",
        "snapshots/e1.jpg",
        "song.mp3.png",
        "cover.jpg",
    ]
    for name in own + snapshots:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        photo().save(tmp_path / name, "JPEG")
    assert find_recordings(tmp_path)[0] == sorted(tmp_path / Path(name) for name in own)
    assert len(find_recordings(tmp_path, stills=False)[0]) == 3
