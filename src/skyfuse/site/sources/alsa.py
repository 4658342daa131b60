"""Asks ALSA what a microphone offers. FFmpeg would demand 16-bit stereo of every one."""

import ctypes
import os
import sysconfig
from functools import cache
from pathlib import Path

import av

_CAPTURE, _S16_LE = 1, 2
_NONBLOCK, _NO_AUTO_CHANNELS = 0x1, 0x20000
"""With the second, `plughw` shows the card's own channels, and not all that it could mix."""
_ANY_NUMBER = 32
"""A sound server offers this many channels or more, whatever the microphone behind it has."""
_QUIET = ctypes.CFUNCTYPE(None)(lambda: None)


def microphone(name: str) -> tuple[str, int]:
    """The device to open, and its number of channels. An OSError says why there is none."""
    alsa, device = _library(), ctypes.c_void_p()
    mode = _NONBLOCK | _NO_AUTO_CHANNELS
    _check(alsa.snd_pcm_open(ctypes.byref(device), os.fsencode(name), _CAPTURE, mode))
    try:
        offer = ctypes.create_string_buffer(alsa.snd_pcm_hw_params_sizeof())
        _check(alsa.snd_pcm_hw_params_any(device, offer))
        least, most = ctypes.c_uint(), ctypes.c_uint()
        _check(alsa.snd_pcm_hw_params_get_channels_min(offer, ctypes.byref(least)))
        _check(alsa.snd_pcm_hw_params_get_channels_max(offer, ctypes.byref(most)))
        has_16_bits = alsa.snd_pcm_hw_params_test_format(device, offer, _S16_LE) == 0
    finally:
        alsa.snd_pcm_close(device)
    channels = most.value if most.value < _ANY_NUMBER else max(least.value, 2)
    return name if has_16_bits else f"plug:'{name}'", channels


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, os.strerror(-status))


@cache
def _library() -> ctypes.CDLL:
    """PyAV brings its own ALSA library, which would look for its files where it was built."""
    folders = (f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", "/usr/lib64", "/usr/lib")
    plugins = [Path(each, "alsa-lib") for each in folders]
    os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
    os.environ.setdefault("ALSA_PLUGIN_DIR", str(next(filter(Path.is_dir, plugins), plugins[-1])))
    alsa = ctypes.CDLL(av._core.__file__)
    # It would also write a line to standard error for each attempt on an absent microphone.
    alsa.snd_lib_error_set_handler(_QUIET)
    return alsa
