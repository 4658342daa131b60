"""Solid things that stand out and do not fly: vehicles, people, masts and odd heaps."""

import numpy as np

from skyfuse.pipeline.simulate.pictures.solids import Workshop


def vehicle(w: Workshop, beat: float) -> None:
    paint, wide, tall = w.u(0.05, 1), w.u(0.28, 0.45), w.u(0.13, 0.2)
    if w.chance(0.25):
        w.box((-0.2, 0, 0.2), (0.8, wide * 0.8, w.u(0.25, 0.4)), w.u(0.4, 1))
        w.box((0.8, 0, 0.1), (0.17, wide * 0.8, 0.25), paint)
    else:
        outline = ((1, 0.1), (0.98, 0.8), (0.5, 1), (-0.3, 1), (-0.97, 1), (-1, 0.1))
        w.hull([(x, 0, 1.2 * tall * k) for x, k in outline], paint, wide / tall / 1.2)
        x, length = w.u(-0.3, 0), w.u(0.45, 0.65)
        w.egg((x, 0, 1.4 * tall), length, 1.2 * tall, w.u(0, 0.25), 0.7 * wide / tall)
        w.box((x, 0, 2.5 * tall), (0.6 * length, 0.7 * wide, 0.02), paint)
    for x in (0.62, -0.6):
        w.egg((x, wide * 0.9, -tall), 0.16, 0.16, 0.03, 0.5)
    w.egg((1, wide * 0.65, 0), 0.04, 0.06, 1, 1.5)
    if w.chance(0.7):
        w.box((w.u(-0.2, 0.2), w.u(-0.3, 0.3), -tall - 0.16), (1.05, wide * 1.1, 0.005), 0.03)


def person(w: Workshop, beat: float) -> None:
    top, trousers, stride = w.u(0, 1), w.u(0, 0.7), w.u(0, 0.4) * np.sin(beat)
    w.box((0, 0, 0.35), (0.12, w.u(0.17, 0.25), 0.36), top)
    w.egg((0.02, 0, 0.86), 0.12, 0.14, w.u(0, 0.7), 0.8)
    for side in (-1, 1):
        w.rod((0, 0.1 * side, 0), (side * stride, 0.12 * side, -1), 0.1, trousers)
        w.rod((0, 0.26 * side, 0.65), (-side * stride, 0.32 * side, 0), 0.065, top)
    if w.chance(0.5):
        w.box((w.u(-0.6, 0.6), w.u(-0.3, 0.3), -1), (w.u(0.2, 0.9), 0.22, 0.005), 0.03)


def mast(w: Workshop, beat: float) -> None:
    """The top of a street lamp, an aerial, a sign or a pylon. Its pole runs on below."""
    paint, thick = w.u(0, 0.8), w.u(0.03, 0.12)
    w.rod((0, 0, w.u(0, 0.6)), (0, 0, -3), thick, paint)
    for _ in range(w.rng.integers(1, 4)):
        z, reach, both = w.u(-0.5, 0.4), w.u(0.2, 1), w.chance(0.6)
        end = (0, reach, z + w.u(0, 0.3) * w.chance(0.5))
        w.rod((0, 0, z), end, thick * w.u(0.4, 1), paint, pair=both)
        for side in ((1, -1) if both else (1,)) if w.chance(0.7) else ():
            w.box(np.multiply(end, (1, side, 1)), (0.1, reach / 4, 0.07 + abs(z) / 3), w.u(0, 1))


def heap(w: Workshop, beat: float) -> None:
    for _ in range(w.rng.integers(1, 7)):
        at = w.rng.normal(0, 0.35, 3)
        if w.chance(0.5):
            w.box(at, w.rng.uniform(0.05, 0.6, 3), w.u(0, 1))
        else:
            w.rod(at, w.rng.normal(0, 0.6, 3), w.u(0.03, 0.25), w.u(0, 1))
