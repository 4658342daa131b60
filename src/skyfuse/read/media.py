"""Learns what a media file holds, and checks that ffmpeg decodes all of it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skyfuse.read import limits
from skyfuse.read.cutoff import check_whole, cut_off
from skyfuse.read.ffmpeg import FORMATS, Decoder
from skyfuse.vocabulary import RecordingError

_SAMPLES = 3
_SAMPLED_S = 30
_BLANK_LEVELS = 4
_MAX_FPS = 1000
_USUAL_FPS = 30.0
_BARE_STREAMS = ("h264", "hevc", "m4v", "mpegvideo")
"""These state no length, so a broken picture is the only sign of a cut."""
_IMAGE_BRANDS = ("avif", "heic", "heix", "mif1")
_PLAYLIST = re.compile(rb"ffconcat|#EXTM3U|\[playlist]|<MPD|<asx|v=0\s", re.I)
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|BM.{4}\0|II\*\0|MM\0\*|RIFF....WEBP|P[1-6]\s", re.S
)
_UNDECODABLE = re.compile("Decoding error|Error submitting packet|invalid as first byte")
_ENDS_EARLY = re.compile(
    "partial file|File ended prematurely|Truncating packet|Packet corrupt|"
    "filesize and duration do not match|Packet mismatch"
)


@dataclass(frozen=True)
class Media:
    path: Path
    container: str
    duration_s: float | None
    exact_duration: bool
    """Whether the duration is that of the file's only stream."""
    has_picture: bool
    sound_rate: int | None
    input_options: tuple[str, ...] = ()

    def decoder(self, stream: str, options: list[str]) -> Decoder:
        """Start decoding `stream`, which is "V" for the picture or "a" for the sound."""
        # In broadcast containers ffmpeg counts time from the first stream in use, so both are used.
        other = "a" if stream == "V" else "V"
        both = self.has_picture and self.sound_rate and self.container in ("mpegts", "mpeg")
        unused = ["-map", f"0:{other}:0", "-c", "copy", "-f", "null", "-"] if both else []
        options = [*unused, "-map", f"0:{stream}:0", *options]
        return Decoder(self.path, ["-v", "warning", *self.input_options], options)

    def check_end(self, decoder: Decoder, read_s: float) -> None:
        """Raise unless the file was decoded whole. ffmpeg exits with 0 on many that were not."""
        status, log = decoder.finish()
        # The ends of these were checked on opening, and they go on after a corrupt packet.
        ends_early = self.container not in ("mpegts", "wav", "caf") and _ENDS_EARLY.search(log)
        if self.container in _BARE_STREAMS and "corrupt decoded frame" in log:
            raise RecordingError(f"damaged or cut off: a picture in its {read_s:.1f} s is broken")
        exact = self.exact_duration and "Estimating duration" not in log
        # One stream may be shorter than its file, but not because the rest would not decode.
        promised_s = self.duration_s if exact or _UNDECODABLE.search(log) else None
        if ends_early or (promised_s and read_s < 0.99 * promised_s - 0.2):
            raise cut_off(f"it ends after {read_s:.1f} s")
        if status:
            raise RecordingError(f"damaged: decoding failed after {read_s:.1f} s")


@dataclass(frozen=True)
class Pictures:
    """A few early pictures of a video, upright and in full range."""

    luma: np.ndarray
    """[pictures, height, width], of 8 or 16 bits."""
    chroma: np.ndarray | None
    """[pictures, 2, height / 2, width / 2], if the file can hold colour."""
    pixel_aspect: float
    fps: float


def probe(path: Path) -> tuple[Media, Pictures | None]:
    media = _header(path)
    pictures = _sample(path, key_frames=True) if media.has_picture else None
    # Some streams mark no picture as a key frame, and some videos fade in from black.
    if media.has_picture and not (pictures and np.ptp(pictures.luma[-1]) > _BLANK_LEVELS):
        pictures = _sample(path, key_frames=False)
        if not pictures:
            raise RecordingError("damaged, or in an unknown codec: no picture can be decoded")
    if media.duration_s is not None:
        limits.check_duration(media.duration_s)
    return media, pictures


def _header(path: Path) -> Media:
    import av

    try:
        file = av.open(
            f"file:{path}",
            container_options={"protocol_whitelist": "file", "format_whitelist": FORMATS},
            options={"max_pixels": str(limits.MAX_PIXELS)},
            metadata_errors="replace",
            timeout=limits.STALL_S,
        )
    except av.FFmpegError as error:
        raise _refusal(path) from error
    with file:
        if file.metadata.get("major_brand") in _IMAGE_BRANDS:
            raise RecordingError("a still image, not a video")
        container = file.format.name.split(",")[0]
        check_whole(path, container)
        covers = [
            s for s in file.streams.video if av.stream.Disposition.attached_pic in s.disposition
        ]
        video = next((stream for stream in file.streams.video if stream not in covers), None)
        sound = next(iter(file.streams.audio), None)
        # A stream in a codec that is unknown has no context.
        if sound and not sound.codec_context:
            raise RecordingError("its sound is in an unknown codec")
        rate = sound.sample_rate if sound else None
        if not video and not rate:
            raise RecordingError("it holds neither picture nor sound")
        if video and video.codec_context and video.width:
            limits.check_picture(video.width, video.height)
        duration_s = None if file.duration is None else file.duration / av.time_base
        alone = len(file.streams) - len(covers) == 1 and not video
        exact = alone and duration_s is not None and 0 <= (file.start_time or 0) < av.time_base
    return Media(path, container, duration_s, exact, bool(video), rate or None)


def _sample(path: Path, key_frames: bool) -> Pictures | None:
    """The first key frames, which are quick to decode, or else a picture a second."""
    skip = ["-skip_frame", "nokey"] if key_frames else []
    select = "" if key_frames else "select='not(lt(t-prev_selected_t,1))',"
    options = [
        *("-map", "0:V:0", "-frames:v", str(_SAMPLES), "-fps_mode", "passthrough"),
        *("-vf", f"{select}scale=out_range=full,format=yuv420p|gray|yuv420p16le|gray16le"),
        *("-strict", "-1", "-f", "yuv4mpegpipe"),
    ]
    with Decoder(path, [*skip, "-t", str(_SAMPLED_S)], options) as decoder:
        return _read_y4m(decoder)


def _read_y4m(decoder: Decoder) -> Pictures | None:
    header = b""
    while (letter := decoder.read(1)) not in (b"", b"\n"):
        header += letter
    if not header:
        return None
    fields = {field[0]: field[1:] for field in header.decode().split()}
    width, height = int(fields["W"]), int(fields["H"])
    limits.check_picture(width, height)
    dtype = np.dtype("<u2" if fields["C"].endswith("16") else "u1")
    half = (0, 0) if fields["C"].startswith("mono") else ((height + 1) // 2, (width + 1) // 2)
    record = np.dtype([("mark", "S6"), ("y", dtype, (height, width)), ("uv", dtype, (2, *half))])
    data = decoder.array(_SAMPLES * record.itemsize)
    frames = np.frombuffer(data, record, len(data) // record.itemsize)
    if not len(frames):
        return None
    fps = _ratio(fields["F"])
    return Pictures(
        luma=frames["y"],
        chroma=frames["uv"] if half[0] else None,
        pixel_aspect=_ratio(fields["A"]) or 1.0,
        # For a variable rate ffmpeg may give the container's clock rate.
        fps=fps if 0 < fps < _MAX_FPS else _USUAL_FPS,
    )


def _ratio(text: str) -> float:
    above, below = map(int, text.split(":"))
    return above / below if below else 0.0


def _refusal(path: Path) -> RecordingError:
    with path.open("rb") as file:
        start = file.read(256)
    if _PLAYLIST.search(start):
        return RecordingError("a playlist, not a recording: give the files that it lists")
    if _IMAGE.match(start):
        return RecordingError("a still image or an animation, not a video")
    if start[4:8] == b"ftyp":
        return cut_off("its index is missing, so none of it can be read")
    if b"\0" not in start and start.isascii():
        return RecordingError(
            "not a recording: text, but no radar trace of one to three numbers a line"
        )
    return RecordingError("not a recording, or damaged: no sound, video or radar data was found")
