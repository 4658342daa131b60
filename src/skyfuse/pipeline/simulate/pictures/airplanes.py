"""Airliners, light planes and fighters of random build."""

import numpy as np

from skyfuse.pipeline.simulate.pictures.solids import Workshop


def airplane(w: Workshop, beat: float) -> None:
    (_airliner, _airliner, _airliner, _light_plane, _fighter)[w.rng.integers(5)](w, beat)


def _tail(w: Workshop, x: float, z: float, height: float, paint: float, t_tail: bool) -> None:
    sweep, chord, span = w.u(0.4, 1) * height, w.u(0.22, 0.36), w.u(0.28, 0.42)
    fin = [(x + chord, 0, z), (x + chord - sweep, 0, z + height)]
    w.wing(fin, (chord, chord * w.u(0.35, 0.65)), w.u(0.1, 1), pair=False)
    x, z = (fin[1][0], fin[1][2]) if t_tail else (x + 0.2, z)
    w.wing([(x, 0, z), (x - sweep * 0.8, span, z + 0.03)], (0.2, 0.08), paint)


def _airliner(w: Workshop, beat: float) -> None:
    r, paint, wings = w.u(0.075, 0.125), w.u(0.5, 1), w.u(0.3, 0.9)
    nose = [(1, -0.3 * r, 0.1 * r), (0.93, -0.2 * r, 0.6 * r), (0.78, 0, r)]
    cabin = [(x, 0, r) for x in (0.5, 0.2, -0.1, -0.45)]
    w.hull([*nose, *cabin, (-0.75, 0.3 * r, 0.65 * r), (-1, 0.55 * r, 0.15 * r)], paint)
    if w.chance(0.4):
        w.hull([(0.8, -0.4 * r, 0.4 * r), (0.1, -0.4 * r, 0.85 * r), (-0.6, 0, r / 2)], w.u(0, 0.6))
    propellers, rear = w.chance(0.2), w.chance(0.2)
    span, chord, x = w.u(0.85, 1.15), w.u(0.3, 0.48), w.u(0.15, 0.33)
    sweep, z, rise = w.u(0.4, 0.75), -0.5 * r, w.u(0.06, 0.16)
    if propellers:
        sweep, z, rise, chord = w.u(0, 0.15), r, 0.02, 0.7 * chord

    def edge(share: float) -> np.ndarray:
        return np.array([x - sweep * span * share, span * share, z + rise * share])

    w.wing([edge(0), edge(0.35), edge(1)], chord * np.array([1, 0.58, 0.2]), wings)
    if w.chance(0.5):
        tip = np.add(edge(1.02), (-0.08, 0, w.u(0.05, 0.12)))
        w.wing([edge(1), tip], (0.07, 0.03), w.u(0.1, 1))
    girth, engines = w.u(0.04, 0.07), w.u(0.1, 1)
    if rear and not propellers:
        w.egg((-0.55, r + girth, 0.5 * r), 0.13, girth, engines)
    else:
        for share in (0.36, 0.65) if w.chance(0.3) else (0.33,):
            w.egg(np.add(edge(share), (0.04, 0, -girth)), 0.11, girth, engines)
            for side in (1, -1) if propellers else ():
                hub = np.add(edge(share), (0.16, 0, -girth)) * (1, side, 1)
                w.rotor(hub, 0.15, 0.025, 4, 9 * beat, 1, 0.1, (1, 2))
    _tail(w, -0.9, 0.6 * r, w.u(0.27, 0.42), wings, rear or (propellers and w.chance(0.6)))
    if w.chance(0.35):
        for forward, y in ((0.75, 0.005), (-0.1, 0.17)):
            w.rod((forward, y, 0), (forward, y, -r - 0.08), 0.008, 0.3, pair=True)
            w.egg((forward, y, -r - 0.09), 0.035, 0.028, 0.05)


def _light_plane(w: Workshop, beat: float) -> None:
    glider = w.chance(0.12)
    r, paint, span = w.u(0.1, 0.16), w.u(0.3, 1), w.u(1.9, 2.4) if glider else w.u(1.1, 1.45)
    front = [(0.85, 0, 0.2 * r), (0.75, 0, 0.7 * r), (0.45, 0, r), (0.25, 0.3 * r, 1.25 * r)]
    w.hull([*front, (-0.1, 0.2 * r, r), (-0.95, 0.4 * r, 0.2 * r)], paint, 0.8)
    w.egg((0.28, 0, 0.9 * r), 0.17, 0.65 * r, 0.15)
    chord, taper = w.u(0.26, 0.4) * (0.6 if glider else 1), w.u(0.5, 1)
    high = w.chance(0.5)
    for z in (1.7 * r, -0.7 * r) if w.chance(0.1) else (1.4 * r if high else -0.6 * r,):
        edge = [(0.42, 0, z), (0.42, span / 2, z + 0.03), (0.36, span, z + 0.08)]
        w.wing(edge, (chord, chord, chord * taper), paint, 0.07)
    if high:
        w.rod((0.3, r, -r), (0.3, span / 2, 1.5 * r), 0.01, paint, pair=True)
    _tail(w, -0.95, 0.5 * r, w.u(0.25, 0.4), paint, glider or w.chance(0.15))
    if not glider:
        w.rotor((0.85, 0, 0), 0.24, 0.035, 2, 9 * beat, w.u(0, 2), 0.1, (1, 2))
    if not glider and w.chance(0.7):
        for x, y in ((0.65, 0.005), (0.15, 0.28)):
            w.rod((x, 0, -r / 2), (x, y, -r - 0.13), 0.012, paint, pair=True)
            w.egg((x, y, -r - 0.15), 0.07, 0.045, w.u(0, 1), 0.6)


def _fighter(w: Workshop, beat: float) -> None:
    r, paint, span, chord = w.u(0.07, 0.11), w.u(0.2, 0.8), w.u(0.55, 0.8), w.u(0.5, 1.05)
    stations = [(1, -0.02, 0.005), (0.65, 0, 0.7 * r), (0.1, 0, r), (-0.6, 0, r), (-0.95, 0, r / 2)]
    w.hull(stations, paint, w.u(1, 1.7))
    w.egg((0.5, 0, 0.7 * r), 0.18, 0.6 * r, w.u(0, 0.6))
    x = w.u(0.1, 0.3)
    w.wing([(x, 0, 0), (x - chord * w.u(0.6, 0.95), span, 0)], (chord, 0.13), paint, 0.025)
    if chord < 0.85:
        w.wing([(-0.6, 0, 0), (-0.9, 0.38, -0.02)], (0.33, 0.1), paint, 0.025)
    y = w.u(0.08, 0.14) * w.chance(0.5)
    w.wing([(-0.45, y, r / 2), (-0.8, 1.8 * y, w.u(0.3, 0.45))], (0.42, 0.13), paint, 0.025)
