"""Standing controls: what no signal at all is called."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from skyfuse.engine.observer import Observer
from skyfuse.engine.runtime import Runtime
from skyfuse.engine.tokens import Tokens
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.read import Source, from_array
from skyfuse.sensors.common.windows import WINDOW_S, windows
from skyfuse.sensors.front_ends import FRONT_ENDS
from skyfuse.vocabulary import BACKGROUND, SENSORS, Sensor

NOISY_TRIALS = 4
STATIC_RETURNS, STATIC_S = 30, 10


def uninformative(runtime: Runtime) -> Iterator[Sequence[list[Tokens]]]:
    """Simulated blank input and mere noise, from every set of sensors."""
    rng = np.random.default_rng(0)
    for strength in (0, *[1] * NOISY_TRIALS):
        heard = [
            _observed(runtime, _nothing(sensor, strength, WINDOW_S, rng)) for sensor in SENSORS
        ]
        for size in range(1, len(SENSORS) + 1):
            yield from combinations(heard, size)


def static_returns(runtime: Runtime) -> Iterator[Sequence[list[Tokens]]]:
    """A radar that sees nothing, of which there is no recording."""
    rng = np.random.default_rng(1)
    return (
        [_observed(runtime, _nothing("radar", 1, STATIC_S, rng))] for _ in range(STATIC_RETURNS)
    )


def _observed(runtime: Runtime, source: Source) -> list[Tokens]:
    front_end = runtime.info.features.front_end(source.sensor)
    cut = list(windows(front_end.read(source), front_end.rate))
    return Observer(runtime, source.sensor, 0, None).observe(cut)


def _nothing(sensor: Sensor, strength: float, seconds: float, rng: np.random.Generator) -> Source:
    rate = FRONT_ENDS[sensor].rate
    count = round(seconds * rate)
    if sensor == "audio":
        samples = strength * rng.normal(0, 0.01, count)
    elif sensor == "radar":
        samples = strength * np.degrees(simulate_phase(BACKGROUND, count, rng))
    else:
        samples = (128 + strength * rng.normal(0, 3, (count, 256, 320))).astype(np.uint8)
    return from_array(samples, rate, sensor)
