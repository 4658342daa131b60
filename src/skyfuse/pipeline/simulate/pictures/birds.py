"""Birds of random build, from swifts and gulls to eagles and herons, at any point of a beat."""

import numpy as np

from skyfuse.pipeline.simulate.pictures.solids import Workshop

_ALONG = np.array([0, 0.2, 0.42, 0.6, 0.78, 0.92, 1])
_POINTED = np.array([1, 0.95, 0.95, 0.8, 0.55, 0.28, 0.03])
_BROAD = np.array([0.9, 1.05, 1.05, 1, 0.9, 0.7, 0.35])


def bird(w: Workshop, beat: float) -> None:
    paint = w.u(0.7, 1) if w.chance(0.4) else w.u(0.05, 0.6)
    plumage = paint * w.u(0.6, 1)
    _body(w, paint, plumage)
    broad, chord, span = w.u(-0.3, 1.3), w.u(0.2, 0.42), w.u(0.75, 1.2)
    chords = chord * (_POINTED + np.clip(broad, 0, 1) * (_BROAD - _POINTED))
    stroke = w.u(0, 0.12) if w.chance(0.3) else w.u(0.5, 1.1)
    inner = w.u(0.05, 0.35) + stroke * np.sin(beat)
    outer = w.u(-0.35, 0.15) + 1.15 * stroke * np.sin(beat - 0.7)
    # The hand sweeps back on the upstroke.
    sweep = w.u(0.05, 0.75) * (1.2 - 0.6 * broad) + 0.6 * stroke * max(np.cos(beat), 0)
    hand = _ALONG[1:] > 0.45
    lift = np.where(hand, outer, inner)
    back = np.where(hand, sweep * (0.4 + _ALONG[1:] ** 2), -w.u(0, 0.4)).clip(max=1.35)
    steps = np.column_stack(
        [-np.sin(back), np.cos(back) * np.cos(lift), np.cos(back) * np.sin(lift)]
    )
    edge = np.vstack([[0, 0, 0], steps * np.diff(_ALONG)[:, None] * span]).cumsum(axis=0)
    edge += (0.15, 0.04, 0.03)
    w.wing(edge[:5], chords[:5], plumage, 0.04)
    tips = w.u(0, 0.3) if w.chance(0.5) else plumage
    if broad < 0.85:
        w.wing(edge[4:], chords[4:], tips, 0.04)
        return
    for finger in np.linspace(0, 0.8, 5):
        root = edge[4] - (finger * chords[4], 0, 0)
        tip = root + (edge[6] - edge[4]) * (1.1 - finger**2) + (0.06 - 0.2 * finger, 0, 0)
        w.wing([root, tip], (chords[4] / 4, chords[4] / 12), tips)


def _body(w: Workshop, paint: float, plumage: float) -> None:
    r, long_neck = w.u(0.065, 0.135), w.chance(0.18)
    head = w.u(0.5, 0.75) if long_neck else w.u(0.27, 0.38)
    neck = r * (0.35 if long_neck else 0.65)
    beak = [(head + w.u(0.09, 0.18), -0.01, 0.003), (head + 0.06, 0.01, 0.018)]
    front = [(head, 0.015, neck * 1.1), (0.22, 0, neck * 1.15), (0.08, -0.02, r)]
    w.hull([*beak, *front, (-0.1, -0.02, 0.9 * r), (-0.33, 0, 0.3 * r)], paint)
    length, fan, fork = w.u(0.14, 0.4), w.u(0.04, 0.22), w.u(-0.08, 0.07) - 0.15 * w.chance(0.12)
    root = [(-0.2, 0, 0), (-0.2, 0.6 * r, 0)]
    end = [(-0.25 - length - min(fork, 0.07), 0, -0.01), (-0.25 - length, fan, -0.03)]
    w.skin(np.array([root, end]), plumage, pair=True)
    if w.chance(0.6 if long_neck else 0.08):
        w.rod((-0.15, 0.02, -r / 2), (-w.u(0.4, 0.8), 0.02, -w.u(0.05, 0.25)), 0.01, 0.2, pair=True)
