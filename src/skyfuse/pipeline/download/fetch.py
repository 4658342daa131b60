"""Fetches one file. It outlasts throttling, and goes on from where a transfer broke off."""

from pathlib import Path

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from skyfuse.files import file_digest
from skyfuse.vocabulary import SkyfuseError

TIMEOUT_S = 30
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 300.0
PATIENCE_S = 3600.0
"""GitHub's raw host throttles anonymous clients for up to half an hour."""
QUICK_TRIES = 3
"""For a server that cannot be reached at all: `make` then runs the demo without a long wait."""
BUSY = (408, 429, 500, 502, 503, 504)


class DownloadError(SkyfuseError):
    """A public recording cannot be fetched as it is listed."""


def fetch(session: requests.Session, url: str, sha256: str, path: Path) -> None:
    if path.exists() and file_digest(path) == sha256:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    furthest = failures = 0

    def hopeless(state: RetryCallState) -> bool:
        nonlocal furthest, failures
        if _response(state) is not None:
            failures = 0
            return state.idle_for + state.upcoming_sleep > PATIENCE_S
        size = part.stat().st_size if part.exists() else 0
        failures = 0 if size > furthest else failures + 1
        furthest = max(furthest, size)
        return failures >= QUICK_TRIES

    try:
        Retrying(
            retry=retry_if_exception(_may_pass),
            wait=_pause_s,
            stop=hopeless,
            before_sleep=_tell,
            reraise=True,
        )(_transfer, session, url, part)
    except requests.RequestException as error:
        raise DownloadError(f"{path.name} could not be downloaded: {error}") from error
    if file_digest(part) != sha256:
        part.unlink()
        raise DownloadError(f"{url} does not have the checksum listed for it.")
    part.replace(path)


def _transfer(session: requests.Session, url: str, part: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == 416:  # There is no more than we have.
            return
        response.raise_for_status()
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            file.writelines(response.iter_content(2**16))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in BUSY or "Retry-After" in error.response.headers
    return isinstance(error, requests.RequestException)


def _response(state: RetryCallState) -> requests.Response | None:
    assert state.outcome
    return getattr(state.outcome.exception(), "response", None)


def _pause_s(state: RetryCallState) -> float:
    """Growing pauses for a busy server, and never less than it asks for."""
    if (response := _response(state)) is None:
        return FIRST_PAUSE_S
    try:
        asked_s = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        asked_s = 0
    return max(asked_s, min(FIRST_PAUSE_S * 2 ** (state.attempt_number - 1), LONGEST_PAUSE_S))


def _tell(state: RetryCallState) -> None:
    if (response := _response(state)) is not None:
        tqdm.write(
            f"The server is busy ({response.status_code}). Waiting {state.upcoming_sleep:.0f} s."
        )
