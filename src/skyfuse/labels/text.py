"""The text of a file that another program wrote, or that someone has edited."""

from pathlib import Path

from charset_normalizer import from_bytes

from skyfuse.vocabulary import SkyfuseError

LARGEST_BYTES = 2**28


def decoded(content: bytes) -> str:
    best = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return str(best or "")


def read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_BYTES:
        raise SkyfuseError(f"{path} is past the limit of {LARGEST_BYTES >> 20} MiB for labels")
    return decoded(path.read_bytes())


def number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None
    if not abs(value) < 1e9:
        raise ValueError(f"{text!r} is out of range")
    return value
