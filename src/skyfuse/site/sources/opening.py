"""Opens a stream, standard input or a device with FFmpeg's libraries."""

import errno
import ssl
import sys

import av
from av.container import InputContainer

from skyfuse.read import limits
from skyfuse.read.media import FORMATS, NO_FPS
from skyfuse.site.addresses import device_of
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.alsa import microphone
from skyfuse.site.sources.liveness import SILENT_S

OPENING_S = 15.0
JPEGS = "jpeg_pipe"
"""FFmpeg's format for one JPEG after another, which only a live source may be."""
_NETWORK = "rtsp,rtsps,rtp,srtp,udp,tcp,tls,http,https,httpproxy,crypto"
_DEVICES = {
    ("linux", "mic"): ("alsa", "{}", "default"),
    ("linux", "camera"): ("v4l2", "{}", "/dev/video0"),
    ("darwin", "mic"): ("avfoundation", "none:{}", "default"),
    ("darwin", "camera"): ("avfoundation", "{}:none", "default"),
    ("win32", "mic"): ("dshow", "audio={}", ""),
    ("win32", "camera"): ("dshow", "video={}", ""),
}
_UDP_BUFFER_BYTES = 2**22
"""A key frame comes in one burst, and what does not fit is lost."""
_WHATEVER_THE_TRANSPORT = (
    av.HTTPUnauthorizedError,
    av.HTTPForbiddenError,
    av.HTTPNotFoundError,
    ConnectionRefusedError,
)


def open_live(settings: SourceSettings) -> InputContainer:
    """Its errors quote the address, so only their `strerror` may be shown."""
    address = settings.address
    options = {"framerate": str(NO_FPS), "format_whitelist": FORMATS}
    if settings.kind == "stream":
        options["format_whitelist"] += f",rtsp,hls,{JPEGS}"
        return _open_stream(settings, options)
    if settings.kind == "input":
        options["protocol_whitelist"] = "fd,file"
        options["format_whitelist"] += f",{JPEGS}"
        # Unlike `pipe:`, `fd:` can seek in a file that the shell has redirected.
        return _open("fd:" if address == "-" else f"file:{address}", None, options)
    kind, name = device_of(address)
    form, pattern, usual = _DEVICES[sys.platform, kind]
    address, options = pattern.format(name or usual), {}
    if form == "alsa":
        address, channels = microphone(address)
        options["ch_layout"] = f"{channels}C"
    if kind == "camera" and settings.rate:
        options["framerate"] = f"{settings.rate:g}"
    return _open(address, form, options)


def open_url(settings: SourceSettings, form: str | None, options: dict[str, str]) -> InputContainer:
    options = options | {"protocol_whitelist": _NETWORK, "tls_verify": f"{settings.verify_tls:d}"}
    if trusted := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = trusted
    # By this ending, FFmpeg would take it for one of a series of files. A fragment is never sent.
    fragment = "#" if settings.address.lower().endswith((".jpg", ".jpeg")) else ""
    return _open(settings.address + fragment, form, options, (OPENING_S, SILENT_S))


def _open_stream(settings: SourceSettings, options: dict[str, str]) -> InputContainer:
    """RTSP goes over TCP if it can, which loses nothing. RTSPS never leaves its encrypted link.

    FFmpeg's own `prefer_tcp` turns to UDP only on status 461, and cameras refuse in other ways too.
    """
    try:
        return open_url(settings, None, options | {"rtsp_transport": "tcp"})
    except av.FFmpegError as refusal:
        is_rtsp = settings.address.lower().startswith("rtsp:")
        if not is_rtsp or isinstance(refusal, _WHATEVER_THE_TRANSPORT):
            raise
        udp = {"rtsp_transport": "udp", "buffer_size": str(_UDP_BUFFER_BYTES)}
        try:
            return open_url(settings, None, options | udp)
        except av.FFmpegError as error:
            raise (error if refusal.errno == errno.EPROTONOSUPPORT else refusal) from None


def _open(
    address: str,
    form: str | None,
    options: dict[str, str],
    timeout: tuple[float, float] | None = None,
) -> InputContainer:
    return av.open(
        address,
        format=form,
        container_options=options,
        options={"max_pixels": str(limits.MAX_PIXELS)},
        metadata_errors="replace",
        timeout=timeout,
    )
