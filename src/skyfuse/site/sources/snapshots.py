"""A camera that serves one JPEG for each request, such as `snapshot.jpg`, is asked again."""

import errno
import time
from collections.abc import Iterator
from typing import Any

import av

from skyfuse.read.media import JPEG
from skyfuse.site.settings import SourceSettings
from skyfuse.site.sources.liveness import SILENT_S
from skyfuse.site.sources.opening import open_url
from skyfuse.vocabulary import RecordingError

REQUESTS_A_SECOND = 10.0
FAILING_S = 3.0
"""A busy camera refuses a request now and then. It is down once all have failed for this long."""
_LARGEST_BYTES = 2**26
_END_OF_IMAGE = b"\xff\xd9"
_OPTIONS = {"raw_packet_size": str(2**16), "headers": "Cache-Control: no-cache\r\n"}


def pictures(settings: SourceSettings, answered: bytes) -> Iterator[bytes]:
    """Each new picture after the one that was first `answered`, for ever."""
    asked = worked = time.monotonic()
    while True:
        time.sleep(max(asked + 1 / (settings.rate or REQUESTS_A_SECOND) - time.monotonic(), 0))
        asked = time.monotonic()
        try:
            picture = _fetch(settings)
        except (av.FFmpegError, RecordingError):
            if time.monotonic() - worked > FAILING_S:
                raise
            continue
        worked = time.monotonic()
        if picture != answered:
            yield (answered := picture)


def to_the_close(packets: Iterator[Any]) -> Iterator[Any]:
    """An answer that states no length ends with its connection, which to FFmpeg is an error."""
    try:
        yield from filter(lambda packet: packet.size, packets)
    except av.FFmpegError as error:
        if error.errno != errno.EIO:
            raise


def _fetch(settings: SourceSettings) -> bytes:
    """Through FFmpeg, so that logins and certificates work as they do for a stream."""
    body, due = bytearray(), time.monotonic() + SILENT_S
    with open_url(settings, "data", _OPTIONS) as file:
        for packet in to_the_close(file.demux()):
            body += bytes(packet)
            if len(body) > _LARGEST_BYTES or time.monotonic() > due:
                break
    # The first half may hold a thumbnail, with an end of its own.
    if not body.startswith(JPEG) or body.find(_END_OF_IMAGE, len(body) // 2) < 0:
        raise RecordingError("it no longer answers with a whole JPEG picture")
    return bytes(body)
