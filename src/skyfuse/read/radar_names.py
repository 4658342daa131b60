"""What a radar file's variables, columns and titles are called, and the rate that they state."""

import math
import re
from collections.abc import Mapping, Sequence

from skyfuse.vocabulary import RecordingError

_PULSES = r"prf|pulse(repetition)?(rate|freq(uency)?)|(chirp|frame|slowtime)(rate|fs)"
_SAMPLES = r"fs|sr|srate|rate|fsamp(le)?|sampl(e|ing)(rate|freq(uency)?)"
_STEP = r"pri|prt|dt|ts|timestep|sampl(e|ing)(period|interval|time)"
_UNITS = {"hz": 1, "khz": 1e3, "mhz": 1e6, "s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6}
_UNIT = f"(?P<unit>{'|'.join(_UNITS)})?"
_RATE = re.compile(f"((?P<pulses>{_PULSES})|{_SAMPLES}|(?P<step>{_STEP})){_UNIT}")
_CLOCK = re.compile(f"(t|time|timestamps?|elapsed|(?=sec)){_UNIT}")
_PARTS = (r"i|re|real|inphase", r"q|im|imag|imaginary|quadrature")
_STATEMENT = re.compile(
    r"([a-z][a-z_ ()\[\]]*?)[\s:=,;\"]*(\d[\d.,]*(?:e[-+]?\d+)?) ?([a-zµ]*)", re.I
)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower().replace("µ", "u"))


def names_a_rate(name: str) -> bool:
    return bool(_RATE.fullmatch(_plain(name)))


def clock_unit_s(name: str) -> float | None:
    """If a column of this name holds times."""
    match = _CLOCK.fullmatch(_plain(name))
    return _UNITS[match["unit"] or "s"] if match else None


def i_and_q(names: Sequence[str]) -> list[str] | None:
    """Two names in that order, if they are those of a return's two parts."""
    for ordered in (list(names), list(names)[::-1]) if len(names) == 2 else ():
        both = zip(_PARTS, map(_plain, ordered), strict=True)
        if all(
            re.fullmatch(f"(ch|raw|data)?({part})(data|ch|channel|v|mv)?", n) for part, n in both
        ):
            return ordered
    return None


def statements(title: str) -> dict[str, float]:
    """The rates in a line such as "gain 3, sample rate = 5 kHz"."""
    found = {}
    for words, number, unit in _STATEMENT.findall(title):
        unit = _plain(unit) if _plain(unit) in _UNITS else ""
        # A comma before three digits groups thousands.
        digits = re.sub(r",(?=\d{3}(\D|$))", "", number.rstrip(".,")).replace(",", ".")
        endings = ("".join(words.split()[start:]) + unit for start in range(len(words.split())))
        if (name := next(filter(names_a_rate, endings), None)) and digits.count(".") < 2:
            found[name] = float(digits)
    return found


def stated_rate(values: Mapping[str, float]) -> float | None:
    """In steps a second. Beside a pulse rate, a sample rate is that within one pulse."""
    rates: dict[bool, dict[str, float]] = {True: {}, False: {}}
    for name, value in values.items():
        if match := _RATE.fullmatch(_plain(name)):
            if not 0 < value < math.inf:
                raise RecordingError(f"its {name} is {value:g}, which is no rate: give --rate")
            scaled = value * _UNITS[match["unit"] or "s"]
            of_pulses = bool(match["pulses"] or match["step"] in ("pri", "prt"))
            rates[of_pulses][name] = 1 / scaled if match["step"] else scaled
    if not (stated := rates[True] or rates[False]):
        return None
    if max(stated.values()) > 1.01 * min(stated.values()):
        listed = ", ".join(f"{name}: {rate:g} Hz" for name, rate in stated.items())
        raise RecordingError(f"it states several rates ({listed}): give --rate")
    return next(iter(stated.values()))
