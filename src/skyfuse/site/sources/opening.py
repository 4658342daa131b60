"""Opens a stream, standard input or a device with FFmpeg's libraries."""

import ctypes
import os
import ssl
import sys
import sysconfig
from functools import cache
from pathlib import Path

import av
from av.container import InputContainer

from skyfuse.read import limits
from skyfuse.read.media import FORMATS, NO_FPS
from skyfuse.site.addresses import device_of
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.pulse import SILENT_S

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
_QUIET = ctypes.CFUNCTYPE(None)(lambda: None)


@cache
def _prepare_alsa() -> None:
    """PyAV brings its own ALSA library, which would look for its files where it was built."""
    folders = (f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", "/usr/lib64", "/usr/lib")
    plugins = [Path(each, "alsa-lib") for each in folders]
    os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
    os.environ.setdefault("ALSA_PLUGIN_DIR", str(next(filter(Path.is_dir, plugins), plugins[-1])))
    # It would also write a line to standard error for each attempt on an absent microphone.
    ctypes.CDLL(av._core.__file__).snd_lib_error_set_handler(_QUIET)


def open_live(settings: SourceSettings) -> InputContainer:
    """Its errors quote the address, so only their `strerror` may be shown."""
    address, form, timeout = settings.address, None, None
    options = {"framerate": str(NO_FPS), "format_whitelist": FORMATS}
    if settings.kind == "stream":
        timeout, options["protocol_whitelist"] = (OPENING_S, SILENT_S), _NETWORK
        options |= {"format_whitelist": f"{FORMATS},rtsp,hls,{JPEGS}", "rtsp_transport": "tcp"}
        options["tls_verify"] = str(int(settings.verify_tls))
        if trusted := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = trusted
    elif settings.kind == "input":
        # Unlike `pipe:`, `fd:` can seek in a file that the shell has redirected.
        address = "fd:" if address == "-" else f"file:{address}"
        options["protocol_whitelist"] = "fd,file"
        options["format_whitelist"] += f",{JPEGS}"
    else:
        kind, name = device_of(address)
        form, pattern, usual = _DEVICES[sys.platform, kind]
        address, options = pattern.format(name or usual), {}
        if form == "alsa":
            _prepare_alsa()
        if kind == "camera" and settings.rate:
            options["framerate"] = f"{settings.rate:g}"
    return av.open(
        address,
        format=form,
        container_options=options,
        options={"max_pixels": str(limits.MAX_PIXELS)},
        metadata_errors="replace",
        timeout=timeout,
    )
