"""A media file: which of its tracks can be read, and whether each was there to its end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skyfuse.read import limits
from skyfuse.read.cutoff import check_whole, cut_off, ends_in_zeros, ends_on_packet
from skyfuse.read.decoding import Decoder, Frames
from skyfuse.vocabulary import RateOrigin, RecordingError

if TYPE_CHECKING:
    from av import Packet
    from av.container import InputContainer

BARE_STREAMS = ("h264", "hevc", "m4v", "mpegvideo", "mjpeg", "mpjpeg")
"""Pictures without time stamps."""
# Only formats that hold their own data: playlists would make FFmpeg open other files.
FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,nut,ogg,yuv4mpegpipe,dv,dhav,"
    "wav,w64,aiff,au,caf,flac,mp3,aac,ac3,eac3,amr,wv,ape," + ",".join(BARE_STREAMS)
)
ASSUMED_FPS = 25.0
OTHER_PICTURE = "a picture in a format that is not read: save it as JPEG, PNG or WebP"
JPEG = b"\xff\xd8\xff"
NO_FPS = 997
"""Given to a bare stream's reader, which reports it back if the stream states no rate."""
_JPEGS_IN_A_PHOTO = 3
_STATE_LENGTHS = ("mov", "flac", "wv", "ape")
_IMAGE_BRANDS = ("avif", "heic", "heix", "mif1")
_PLAYLIST = re.compile(rb"ffconcat|#EXTM3U|\[playlist]|<MPD|<asx|v=0\s", re.I)
IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|BM.{4}\0|II\*\0|MM\0\*|RIFF....WEBP|P[1-6]\s", re.S)


@dataclass(frozen=True)
class Track:
    index: int
    name: str
    """Such as "sound track 2"."""
    is_picture: bool
    rate: float
    """Frames or samples a second."""
    rate_origin: RateOrigin | None
    """Only for a bare stream, whose times all hang on its rate."""
    promised_s: float | None
    """When it should end, if its container says so."""
    pixel_aspect: float = 1.0


@dataclass
class Media:
    path: Path
    forced_format: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    container: str = ""
    duration_s: float | None = None
    origin_s: float | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out or amiss. Reading a track may add to them."""

    @classmethod
    def of(cls, path: Path) -> "Media":
        """FFmpeg would take a stream of JPEG pictures for one photo."""
        with path.open("rb") as file:
            return cls(path.absolute(), "mjpeg" if file.read(len(JPEG)) == JPEG else None)

    def open(self) -> "InputContainer":
        import av

        allowed = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
        try:
            return av.open(
                f"file:{self.path}",
                format=self.forced_format,
                container_options=allowed | {"framerate": str(NO_FPS)} | self.options,
                options={"max_pixels": str(limits.MAX_PIXELS)},
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise _refusal(self.path) from error

    def frames(self, track: Track) -> Frames:
        with self.open() as file:
            stream = file.streams[track.index]
            decoder = Decoder(stream, self.origin_s, track.rate if track.is_picture else None)
            yield from decoder.frames(packets_of(file, stream))
        self._check_end(track, decoder)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _check_end(self, track: Track, decoder: Decoder) -> None:
        """A header can overstate a whole file, so a cut must also show in how the file ends."""
        end_s = decoder.end_s

        def short_of(promised_s: float | None) -> bool:
            return bool(promised_s and end_s < 0.99 * promised_s - 0.2)

        if short_of(track.promised_s or self.duration_s) and (
            decoder.ends_broken or (track.promised_s and ends_in_zeros(self.path))
        ):
            raise cut_off(f"it ends after {end_s:.1f} s")
        if short_of(track.promised_s):
            self.note(f"its {track.name} holds {end_s:.1f} s of a stated {track.promised_s:.1f} s")
        elif decoder.ends_broken or (self.container == "mpegts" and not ends_on_packet(self.path)):
            self.note(f"its {track.name} is cut off or damaged after {end_s:.1f} s")
        elif decoder.damaged:
            self.note(f"its {track.name} has damaged packets, and was read past them")


def packets_of(file: "InputContainer", stream: Any) -> Iterator["Packet"]:
    """As far as the file can be followed. Where it cannot, the last packet is a corrupt one."""
    import av

    try:
        yield from file.demux(stream)
    except av.FFmpegError:
        broken = av.Packet(b"\0")
        broken.is_corrupt = True
        yield from (broken, av.Packet())


def holds_many_jpegs(media: Media) -> bool:
    """Whether it is a stream of them, and not a photo with its previews."""
    if media.forced_format != "mjpeg":
        return False
    try:
        with media.open() as file:
            packets = packets_of(file, file.streams.video[0])
            return any(islice(packets, _JPEGS_IN_A_PHOTO + 1, None))
    except RecordingError:
        return False


def find_tracks(media: Media, given_fps: float | None) -> list[Track]:
    """Pictures first. This also fills in what `media` says of the file."""
    with media.open() as file:
        media.container = container = file.format.name.split(",")[0]
        if file.metadata.get("major_brand") in _IMAGE_BRANDS:
            raise RecordingError(OTHER_PICTURE)
        check_whole(media.path, container)
        streams: list[Any] = [*filter(moves, file.streams.video), *file.streams.audio]
        if not streams:
            raise RecordingError("it holds neither moving pictures nor sound")
        limits.check_tracks(len(streams))
        if container not in BARE_STREAMS:
            starts = (s.start_time * s.time_base for s in streams if s.start_time is not None)
            media.origin_s = float(min(starts, default=0))
            media.duration_s = media.duration_s or (file.duration or 0) / 1e6 or None
        if media.duration_s:
            limits.check_duration(media.duration_s)
        return [_track(media, stream, streams, given_fps) for stream in streams]


def moves(stream: Any) -> bool:
    """Cover art and thumbnails are stored as tracks too."""
    return stream.disposition.attached_pic not in stream.disposition and stream.frames != 1


def frame_rate(stream: Any) -> float:
    """For a variable rate, a container may give its clock's."""
    rates = (stream.guessed_rate, stream.average_rate)
    return next((float(each) for each in rates if each and each < limits.MAX_FPS), ASSUMED_FPS)


def bare_rate(stream: Any, container: str, given_fps: float | None) -> tuple[float, RateOrigin]:
    stated = stream.codec_context.framerate or 0
    stated = 0 if "jpeg" in container or stated >= limits.MAX_FPS else stated
    limits.check_fps(fps := float(given_fps or stated or ASSUMED_FPS))
    return fps, "given" if given_fps else "stated" if stated else "assumed"


def _track(media: Media, stream: Any, streams: list, given_fps: float | None) -> Track:
    is_picture, context = stream.type == "video", stream.codec_context
    alike = [each.index for each in streams if each.type == stream.type]
    name = "picture" if is_picture else "sound"
    name += f" track {alike.index(stream.index) + 1}" if len(alike) > 1 else ""
    promised_s = _promised_s(media, stream, alone=len(streams) == 1)
    # A stream in a codec that is unknown has no context.
    if not (context and is_picture):
        return Track(stream.index, name, is_picture, context and context.rate, None, promised_s)
    if context.width:
        limits.check_picture(context.width, context.height)
    fps = frame_rate(stream)
    origin: RateOrigin | None = None
    if media.container in BARE_STREAMS:
        fps, origin = bare_rate(stream, media.container, given_fps)
    aspect = float(stream.sample_aspect_ratio or 1)
    return Track(stream.index, name, True, fps, origin, promised_s, aspect)


def _promised_s(media: Media, stream: Any, alone: bool) -> float | None:
    """Other containers only estimate a length, or state that of their longest track."""
    origin_s = media.origin_s or 0
    if media.container in _STATE_LENGTHS and stream.duration:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin_s
    if media.container != "matroska":
        return None
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) - origin_s
    return media.duration_s - origin_s if alone and media.duration_s else None


def _refusal(path: Path) -> RecordingError:
    with path.open("rb") as file:
        start = file.read(256)
    if _PLAYLIST.search(start):
        return RecordingError("a playlist, not a recording: give the files that it lists")
    if IMAGE.match(start):
        return RecordingError(OTHER_PICTURE)
    if start[4:8] == b"ftyp":
        return cut_off("its index is missing, so none of it can be read")
    if b"\0" not in start and start.isascii():
        return RecordingError(
            "not a recording: text, but no radar trace of one to three numbers a line"
        )
    return RecordingError("not a recording, or damaged: no sound, video or radar data was found")
