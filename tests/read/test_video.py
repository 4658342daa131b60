import pickle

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
from skyfuse.read import Sound, Video, from_array, open_recording
from skyfuse.vocabulary import RecordingError

SCENE = scene()
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:qp=8"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clean.mp4", SCENE)


def assert_shows_scene(frames, fps=15, error_px=0.6):
    assert frames.dtype == np.uint8
    assert abs(len(frames) - 2 * fps) <= 1
    assert frames.shape[1:] == (HEIGHT, WIDTH)
    expected = [(target_x(index / fps), 30) for index in range(2 * fps - 1)]
    found = [locate(frame) for frame in frames[: len(expected)]]
    np.testing.assert_allclose(found, expected, atol=error_px)
    assert np.abs(frames[0] - SCENE[0].astype(float)).mean() < 2


@pytest.mark.parametrize(
    ("name", "options", "error_px"),
    [
        ("b-frames.mp4", "-c:v libx264 -preset veryfast -crf 8", 0.6),
        ("a.mov", LOSSLESS, 0),
        ("a.mkv", LOSSLESS, 0),
        ("a.ts", LOSSLESS, 0),
        ("a.m2ts", LOSSLESS, 0),
        ("a.flv", LOSSLESS, 0),
        ("a.h264", LOSSLESS, 0),
        ("fragments.mp4", f"{LOSSLESS} -g 10 -movflags frag_keyframe+empty_moov", 0),
        ("late.mkv", f"{LOSSLESS} -output_ts_offset 100", 0),
        ("full-range.avi", "-c:v mjpeg -q:v 2", 0.6),
        ("a.webm", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -lossless 1", 0),
        ("hevc.mp4", X265, 0.6),
        ("ten-bits.mp4", f"{X265} -pix_fmt yuv420p10le", 0.6),
        ("rgb.mov", "-c:v png", 0),
        ("deep.mkv", "-c:v ffv1 -pix_fmt gray16le", 0),
        ("25.mp4", f"-vf fps=25 {LOSSLESS}", 2.1),
        ("60.mp4", f"-vf fps=60 {LOSSLESS}", 0),
        ("variable.mp4", f"-vf select=gt(t\\,1)+not(mod(n\\,2)) -fps_mode vfr {LOSSLESS}", 0),
        ("large.mp4", f"-vf scale=480:384 {LOSSLESS}", 0.6),
        ("small.mp4", f"-vf scale=120:96 {LOSSLESS}", 0.6),
        ("anamorphic.mp4", f"-vf scale=120:128,setsar=4/3 {LOSSLESS}", 0.6),
        ("letterbox.mp4", f"-vf pad=160:200:0:36 {LOSSLESS}", 0),
        ("pillarbox.mp4", "-vf scale=450:360,pad=640:360:95:0 -preset veryfast -crf 15", 0.6),
        ("window.mp4", f"-vf pad=240:200:40:36 {LOSSLESS}", 0),
    ],
)
def test_other_encodings_show_the_same_scene_in_true_time(clean, tmp_path, name, options, error_px):
    ffmpeg("-i", clean, options, tmp_path / name)
    assert_shows_scene(see(tmp_path / name), error_px=error_px)


@pytest.mark.parametrize("fps", [5, 30])
def test_rounded_time_stamps_neither_drop_nor_repeat_frames(tmp_path, fps):
    assert_shows_scene(see(write_video(tmp_path / "a.mkv", SCENE), fps), fps, error_px=0)


@pytest.mark.parametrize(
    ("turn", "degrees"), [("transpose=1", 90), ("transpose=2", 270), ("hflip,vflip", 180)]
)
def test_rotation_tag_is_applied(clean, tmp_path, turn, degrees):
    ffmpeg("-i", clean, f"-vf {turn}", LOSSLESS, tmp_path / "turned.mp4")
    ffmpeg(
        f"-display_rotation {degrees} -i", tmp_path / "turned.mp4", "-c copy", tmp_path / "a.mov"
    )
    (video,) = open_recording(tmp_path / "a.mov")
    assert (video.width, video.height, video.fps) == (WIDTH, HEIGHT, FPS)
    assert_shows_scene(see(tmp_path / "a.mov"))


@pytest.mark.parametrize(("width", "height"), [(1920, 1080), (3840, 2160)])
def test_placement_leads_back_to_the_displayed_picture(clean, tmp_path, width, height):
    zoom, left = height / HEIGHT, (width - height * 5 // 4) // 4 * 2
    filters = f"-t 1 -vf fps=2,scale=-2:{height},pad={width}:{height}:{left}:0"
    ffmpeg("-i", clean, filters, LOSSLESS, tmp_path / "a.mp4")
    (video,) = open_recording(tmp_path / "a.mp4")
    frame, place = next(video.frames(2, 256)), video.placement(256)
    assert (video.width, video.height, frame.shape) == (width, height, (256, 320))
    x, y = locate(frame)
    shown = locate(next(video.colour_frames(2, width // 4, height // 4))[..., 0])
    assert place.y + y * place.scale_y == pytest.approx(30 * zoom, abs=4)
    assert place.x + x * place.scale_x == pytest.approx(4 * shown[0], abs=4)


def test_stream_that_changes_size_keeps_time_to_within_a_frame(tmp_path):
    first = write_video(tmp_path / "1.ts", SCENE[:30])
    larger = f"-vf scale=320:256 -output_ts_offset 1 {LOSSLESS}"
    second = write_video(tmp_path / "2.ts", SCENE[30:], larger)
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert_shows_scene(see(tmp_path / "a.ts"), error_px=4.1)


def black_sky(frames):
    frames[:, :60] = 0


def black_sky_and_ground(frames):
    for x in range(WIDTH):
        frames[:, : 30 + x // 3, x] = frames[:, -30 - x // 3 :, x] = 0


def vignette(frames):
    frames[:] = frames * np.hanning(HEIGHT)[:, None] ** 4


def lone_light(frames):
    frames[:] = 0
    frames[:, 60:68, 76:84] = 255


@pytest.mark.parametrize("darken", [black_sky, black_sky_and_ground, vignette, lone_light])
def test_darkness_is_not_a_bar(darken):
    frames = scene(1)
    darken(frames)
    assert from_array(frames, FPS, "thermal").placement(HEIGHT) == (0, 0, 1, 1)


@pytest.mark.parametrize("pixels", ["yuv420p", "gray16le"])
def test_black_picture_is_read(tmp_path, pixels):
    frames = see(write_video(tmp_path / "a.mkv", 0 * SCENE, f"-c:v ffv1 -pix_fmt {pixels}"))
    assert frames.shape == (30, HEIGHT, WIDTH)
    assert np.ptp(frames) == 0


@pytest.mark.parametrize(("counts_per_level", "stuck"), [(1, False), (20, False), (1, True)])
def test_raw_thermal_counts_are_stretched_without_flicker(tmp_path, counts_per_level, stuck):
    counts = 7800 + counts_per_level * SCENE.astype(np.uint16)
    if stuck:
        counts[:, 0, :2] = 0, 65535
    path = write_video(tmp_path / "a.mkv", counts, "-c:v ffv1")
    (video,) = open_recording(path)
    frames = see(path)[:, 1:]
    assert video.sensor == "thermal"
    assert np.ptp(frames) >= 209
    assert np.corrcoef(frames.ravel(), SCENE[::2, 1:].ravel())[0, 1] > 0.9995
    assert (frames[:, 40:] == frames[0, 40:]).all()
    assert np.ptp(next(video.colour_frames(5, WIDTH, HEIGHT))) >= 209


def paint(palette):
    return np.stack([cv2.applyColorMap(frame, palette)[..., ::-1] for frame in SCENE[:20]])


def daylight(tint):
    clouds = cv2.resize(np.random.default_rng(0).normal(1, 0.4, (4, 5, 3)), (WIDTH, HEIGHT))
    return (SCENE[:20, ..., None] + clouds * tint).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("frames", "sensor"),
    [
        (SCENE[:20], "thermal"),
        (255 - SCENE[:20], "thermal"),
        (paint(cv2.COLORMAP_INFERNO), "thermal"),
        (paint(cv2.COLORMAP_JET), "thermal"),
        (daylight([-30, 10, 60]), "visible"),
        (daylight([-3, 0, 4]), "visible"),
    ],
    ids=["white-hot", "black-hot", "ironbow", "rainbow", "blue sky", "overcast"],
)
def test_camera_is_known_by_its_pictures(tmp_path, frames, sensor):
    path = write_video(tmp_path / "a.mp4", frames, "-preset veryfast -pix_fmt yuv420p")
    assert open_recording(path)[0].sensor == sensor


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index-last.mp4", ""),
        ("index-first.mp4", "-movflags faststart"),
        ("fragments.mp4", "-g 10 -movflags frag_keyframe+empty_moov"),
        ("a.mkv", ""),
        ("live.mkv", "-live 1"),
        ("a.avi", ""),
        ("a.flv", ""),
        ("a.wmv", "-c:v wmv2 -q:v 2"),
    ],
)
def test_cut_off_video_is_an_error(tmp_path, name, options):
    noisy = SCENE + np.random.default_rng(0).integers(0, 5, SCENE.shape, np.uint8)
    path = write_video(
        tmp_path / name, noisy, options if "-c:v" in options else f"{LOSSLESS} {options}"
    )
    with pytest.raises(RecordingError, match="cut off"):
        see(cut(path, 0.603))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize(("picture_s", "sound_s"), [(0, 0.6), (0.6, 0)])
def test_picture_and_sound_share_one_clock(clean, tmp_path, suffix, picture_s, sound_s):
    sound, path = write_sound(tmp_path / "a.wav", tone(seconds=1)), tmp_path / f"a{suffix}"
    inputs = f"-itsoffset {picture_s} -i", clean, f"-itsoffset {sound_s} -i", sound
    ffmpeg(*inputs, "-c:v copy -c:a aac", path)
    start_s = next(open_recording(path)[1].timed(8000)).time_s
    heard_s = start_s + np.argmax(np.abs(hear(path)) > 0.2) / 8000
    seen_s = 1 - (locate(see(path)[15])[0] - target_x(0)) / 60
    assert (seen_s, heard_s) == pytest.approx((picture_s, sound_s), abs=0.05)


def test_sensor_override(clean, tmp_path):
    path = tmp_path / "a.mp4"
    ffmpeg("-i", clean, "-i", write_sound(tmp_path / "a.wav", tone()), "-c:v copy", path)
    video, sound = pickle.loads(pickle.dumps(open_recording(path, "visible")))
    assert (video.sensor, sound.sensor) == ("visible", "audio")
    assert isinstance(video, Video)
    assert [len(list(video.frames(5, 64))) for _ in range(2)] == [10, 10]
    (sound,) = open_recording(path, "audio")
    assert isinstance(sound, Sound)
    with pytest.raises(RecordingError, match="video without sound"):
        open_recording(clean, "audio")


@pytest.mark.parametrize(
    "array",
    [
        SCENE,
        SCENE / 255,
        SCENE.astype(int),
        SCENE.astype(np.uint16) * 257,
        np.repeat(SCENE[..., None], 3, axis=3),
        np.pad(SCENE, ((0, 0), (30, 30), (0, 0))),
    ],
)
def test_arrays_show_the_same_scene(array):
    video = from_array(array, FPS, "thermal")
    assert_shows_scene(np.stack(list(video.frames(15, HEIGHT))), error_px=0)
    assert next(video.colour_frames(15, 80, 64)).shape == (64, 80, 3)


def test_array_of_temperatures_is_stretched():
    frames = np.stack(list(from_array(SCENE / 10 + 5, FPS, "thermal").frames(FPS, HEIGHT)))
    assert np.ptp(frames) > 200
    assert np.corrcoef(frames.ravel(), SCENE.ravel())[0, 1] > 0.999


def test_video_that_fades_in_is_judged_by_its_later_pictures(tmp_path):
    frames = np.concatenate([np.zeros((20, HEIGHT, WIDTH, 3), np.uint8), daylight([-30, 10, 60])])
    path = write_video(tmp_path / "a.mp4", frames, f"-vf pad=160:200:0:36 {LOSSLESS}")
    (video,) = open_recording(path)
    assert (video.sensor, video.placement(HEIGHT)) == ("visible", (0, 36, 1, 1))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", "-movflags faststart"), ("a.mkv", "")])
def test_unfinished_download_filled_with_zeros_is_cut_off(tmp_path, name, options):
    path = write_video(tmp_path / name, SCENE, f"{LOSSLESS} -g 1 {options}")
    size = path.stat().st_size
    path.write_bytes(cut(path).read_bytes().ljust(size, b"\0"))
    with pytest.raises(RecordingError, match=r"cut off.*after 1\.\d s"):
        see(path)
