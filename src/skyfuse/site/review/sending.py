"""Sends a file, or a range of it, without holding a thread for as long as the reader takes."""

from pathlib import Path

from flask import Response, request, send_file
from werkzeug.wsgi import wrap_file


def sent(path: Path, mimetype: str) -> Response:
    if _wants_all(path.stat().st_size):
        del request.environ["HTTP_RANGE"]
    response = send_file(path, mimetype)
    if response.status_code == 206 and request.method == "GET":
        # Werkzeug yields a range piece by piece, so a paused player would keep its thread. Given
        # the file itself, waitress sends Content-Length bytes of it from its event loop.
        response.close()
        file = path.open("rb")
        file.seek(response.content_range.start or 0)
        response.response = wrap_file(request.environ, file)
    return response


def _wants_all(size: int) -> bool:
    """For these the whole file is a right answer by RFC 9110, and Werkzeug's 416 is not."""
    if not (wanted := request.range):
        return False
    return wanted.units != "bytes" or len(wanted.ranges) > 1 or wanted.ranges[0][0] < -size
