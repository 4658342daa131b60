"""What a receiver is, and how a delivery to one can fail."""

import re
import smtplib
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Literal, Protocol

from skyfuse.site.alerts.message import Alert

ANSWER_S = 30.0
"""How long a receiver has to answer. After that its reply counts as lost."""
LONGEST_RETRY_AFTER_S = 3600
_REFUSALS = (400, 413, 415, 422)
_MAIL_REFUSALS = (552, 554)

Failure = Literal["unreachable", "rejecting", "failed", "refused", "partial"]
"""It does not answer; it takes no alert now; it failed, perhaps because of this alert; it refuses
this alert; or only some of its recipients got it."""


class Undelivered(Exception):
    """Its text is the cause, and holds no address."""

    def __init__(self, cause: str, failure: Failure, retry_after_s: float = 0.0) -> None:
        super().__init__(cause)
        self.failure, self.retry_after_s = failure, retry_after_s


class Receiver(Protocol):
    name: str
    """It holds no secret, and stays when a password changes."""

    def send(self, alert: Alert, snapshot: bytes | None) -> None:
        """Raises Undelivered."""


def deliver(
    receiver: Receiver, alert: Alert, snapshot: bytes | None, doubt_picture: bool
) -> str | None:
    """Returns why it went without its picture, if it did.

    With `doubt_picture`, a failure that names no cause may be the picture's too.
    """
    try:
        receiver.send(alert, snapshot)
    except Undelivered as error:
        if not (snapshot and error.failure in ("refused", "failed" if doubt_picture else "")):
            raise
        receiver.send(alert, None)
        return str(error)
    return None


def from_status(status: int, retry_after: str | None) -> Undelivered:
    cause = f"it answers {status} {responses.get(status, '')}".rstrip()
    if 300 <= status < 400:
        cause += ", so give the address that takes the alert itself"
    failure: Failure = "refused" if status in _REFUSALS else "rejecting"
    return Undelivered(cause, "failed" if status == 500 else failure, _seconds(retry_after or ""))


def from_error(error: BaseException) -> Undelivered:
    """By its innermost cause, since the libraries' own messages quote the address."""
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    for each in reversed(chain):
        match each:
            case ssl.SSLCertVerificationError():
                why = f"its certificate is not trusted ({each.verify_message.rstrip('.')})"
                return Undelivered(f"{why}: see alerts.ca_file", "unreachable")
            case ssl.SSLError():
                return Undelivered(f"TLS fails: {each.reason or 'no reason given'}", "unreachable")
            case smtplib.SMTPAuthenticationError():
                return Undelivered("the mail server refuses the login", "rejecting")
            case smtplib.SMTPRecipientsRefused():
                return Undelivered("the mail server refuses a recipient", "rejecting")
            case smtplib.SMTPResponseException(smtp_code=code):
                why = f"the mail server answers {code}"
                return Undelivered(why, "refused" if code in _MAIL_REFUSALS else "rejecting")
            case TimeoutError():
                return Undelivered("it does not answer in time", "unreachable")
            case ConnectionResetError() | BrokenPipeError():
                return Undelivered("it closes the connection without an answer", "failed")
            case OSError(strerror=str(why)):
                return Undelivered(why, "unreachable")
    return Undelivered(f"sending fails with {type(chain[-1]).__name__}", "failed")


def _seconds(retry_after: str) -> float:
    """HTTP allows a number of seconds, or a date."""
    seconds = 0.0
    with suppress(ValueError):
        if re.fullmatch(r"\s*\d+(\.\d+)?\s*", retry_after):
            seconds = float(retry_after)
        else:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0), LONGEST_RETRY_AFTER_S)
