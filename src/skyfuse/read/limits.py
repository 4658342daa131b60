"""The limits on a recording. docs/inputs.md states each one."""

import math

from skyfuse.vocabulary import RecordingError

MIN_DURATION_S = 0.5
MIN_SIDE_PX = 16
MAX_PIXELS = 40_000_000
MAX_FPS = 500
MAX_TRACKS = 16
MAX_CHANNELS = 128
MIN_SOUND_HZ = 1_000
MAX_SOUND_HZ = 768_000
MIN_RADAR_HZ = 500
MAX_RADAR_HZ = 200_000
MAX_RADAR_STEPS = 10_000_000
MAX_ARRAY_BYTES = 2**29
MAX_TEXT_BYTES = 2**26


def check_duration(duration_s: float) -> None:
    if duration_s < MIN_DURATION_S:
        raise RecordingError(
            f"too short to judge: {duration_s:.3g} s, and {MIN_DURATION_S} s are needed"
        )


def check_rate(rate: float) -> None:
    if not 0 < rate < math.inf:
        raise RecordingError(f"the rate must be a positive number, not {rate}")


def check_picture(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or min(width, height) < MIN_SIDE_PX:
        raise RecordingError(
            f"its picture of {width} x {height} pixels is past the limit: at least "
            f"{MIN_SIDE_PX} a side and at most {MAX_PIXELS // 10**6} million in all"
        )


def check_fps(fps: float) -> None:
    if not 0.01 <= fps <= MAX_FPS:
        raise RecordingError(
            f"a rate of {fps:g} frames a second is past the limit of 0.01 to {MAX_FPS}"
        )


def check_tracks(count: int) -> None:
    if count > MAX_TRACKS:
        raise RecordingError(f"its {count} tracks are past the limit of {MAX_TRACKS}")


def check_sound(rate: float, channels: int) -> None:
    if not 1 <= channels <= MAX_CHANNELS:
        raise RecordingError(f"its {channels} channels are past the limit of 1 to {MAX_CHANNELS}")
    if not MIN_SOUND_HZ <= rate <= MAX_SOUND_HZ:
        raise RecordingError(
            f"its rate of {rate:g} Hz is past the limit of {MIN_SOUND_HZ} to {MAX_SOUND_HZ} Hz"
        )


def check_radar(rate: float) -> None:
    if not MIN_RADAR_HZ <= rate <= MAX_RADAR_HZ:
        raise RecordingError(
            f"its rate of {rate:g} Hz is past the limit for radar, of {MIN_RADAR_HZ} to "
            f"{MAX_RADAR_HZ} Hz. If that is not its rate, give --rate"
        )


def check_steps(count: int) -> None:
    if count > MAX_RADAR_STEPS:
        raise RecordingError(
            f"it is past the limit for radar, of {MAX_RADAR_STEPS // 10**6} million time steps"
        )


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise RecordingError(
            f"its {size / 2**20:.0f} MiB of radar data are past the limit of {limit >> 20} MiB"
        )
