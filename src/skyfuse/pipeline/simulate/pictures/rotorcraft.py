"""Helicopters and multirotors of random build."""

import numpy as np

from skyfuse.pipeline.simulate.pictures.solids import Workshop


def helicopter(w: Workshop, beat: float) -> None:
    r, paint, nose, back = w.u(0.11, 0.23), w.u(0.15, 1), w.u(0.42, 0.8), w.u(-0.5, -0.2)
    wide, boom, rise = w.u(0.7, 1.05), w.u(0.03, 0.09), w.u(-0.06, 0.16)
    tandem, end = w.chance(0.05), -w.u(1, 1.25)
    if tandem:
        back = -0.9
    front = [(nose, -0.4 * r, 0.15 * r), (nose - 0.08, -0.3 * r, 0.55 * r)]
    cabin = [(0.5 * nose, 0, 0.95 * r), (0, 0, r), (0.7 * back, 0.1 * r, 0.85 * r)]
    w.hull([*front, *cabin, (back - 0.08, 0.4 * r, boom)], paint, wide)
    w.egg((0.6 * nose, 0, 0.22 * r), 0.28 * nose, 0.75 * r, w.u(0, 0.35), wide * 1.1)
    w.egg((w.u(-0.15, 0), 0, r), w.u(0.15, 0.42), r * w.u(0.3, 0.65), w.u(0.15, 1), 1.2)
    top, blades, chord = 1.3 * r + w.u(0.04, 0.2), int(w.u(2, 5.9)), w.u(0.025, 0.075)
    smear, reach = w.u(0, 1) ** 3 * 1.2, w.u(0.9, 1.2)
    for x in (0.4, -0.8) if tandem else (0,):
        w.rod((x, 0, 0), (x, 0, top + 0.03), 0.09 if x < 0 else 0.03, 0.2)
        w.rotor((x, 0, top), reach, chord, blades, 2.3 * beat + x, smear, w.u(0.05, 0.4))
    if not tandem:
        z, tail = 0.4 * r + rise, w.u(0.15, 1) if w.chance(0.4) else paint
        w.hull([(back, 0.4 * r, 1.2 * boom), (end, z, 0.55 * boom)], tail, 0.8)
        fin = [(end + 0.03, 0, z - w.u(0, 0.17)), (end + 0.12, 0, z)]
        fin.append((end - w.u(0, 0.22), 0, z + w.u(0.15, 0.42)))
        w.wing(fin, (0.05, w.u(0.12, 0.25), 0.09), tail, 0.1, pair=False)
        x = end + w.u(0.1, 0.4)
        w.wing([(x, 0, z - 0.02), (x, w.u(0.12, 0.26), z - 0.02)], (0.09, 0.07), tail)
        if w.chance(0.25):
            w.egg((end, 0, z), 0.12, 0.11, tail, 0.3)
        else:
            hub = (end - 0.04, 0.05, z + w.u(0, 0.35))
            w.rotor(hub, w.u(0.14, 0.22), 0.03, int(w.u(2, 5)), 7 * beat, 2 * smear, 0.2, (0, 2))
    low, y = -r - w.u(0.06, 0.13), r * w.u(0.9, 1.3)
    if w.chance(0.5):
        gear = w.u(0, 0.7)
        w.rod((0.75 * nose, y, low), (0.7 * back, y, low), 0.014, gear, pair=True)
        for x in (0.45 * nose, 0.4 * back):
            w.rod((x, y / 2, -r / 2), (x, y, low), 0.013, gear, pair=True)
    elif w.chance(0.55):
        w.egg((-0.1, y, -0.6 * r), 0.15, 0.05, paint)
        for x in (0.6 * nose, -0.12):
            w.egg((x, y * (x < 0), -r - 0.04), 0.04, 0.04, 0.05, 0.6)


def drone(w: Workshop, beat: float) -> None:
    """Folding camera drones, shell-bodied ones, heavy frames, racers and guarded toys."""
    build = w.rng.choice(["folding", "shell", "frame", "racer"], p=[0.3, 0.3, 0.28, 0.12])
    arms = int(w.rng.choice([4, 4, 6, 6, 8])) if build == "frame" else 4
    paint = w.u(0.7, 1) if build == "shell" and w.chance(0.7) else w.u(0.08, 0.8)
    thick = w.u(0.07, 0.13) if build == "shell" else w.u(0.015, 0.07)
    rise, stretch = w.u(-0.03, 0.2), w.u(0.8, 1.1)
    _drone_body(w, build, paint)
    motor, motors = w.u(0.04, 0.11), w.u(0.05, 1)
    disc = np.sin(np.pi / arms) * w.u(0.6, 0.95)
    smear, blades = w.u(0, 1) ** 1.5 * 3, 3 if build == "racer" else 2
    props, seen = w.u(0.05, 1), w.chance(0.8)
    foot = w.u(0.1, 0.32) * (build == "folding" or w.chance(0.2))
    guards = w.chance(0.4 if build == "racer" else 0.08) * w.u(0.02, 0.18)
    turned = 0.5 * (arms == 4 or w.chance(0.5))
    for angle in (np.arange(arms) + turned) * 2 * np.pi / arms:
        x, y = stretch * np.cos(angle), np.sin(angle)
        z = rise - 0.15 * (build == "folding" and x < 0)
        w.rod((0.2 * x, 0.1 * y, z - rise), (x, y, z), thick, paint)
        w.rod((x, y, z - 0.06), (x, y, z + 0.15), motor, motors)
        if seen:
            w.rotor((x, y, z + 0.17), disc, 0.1, blades, 5 * beat + w.u(0, 7), smear, props)
        if foot and (x > 0 or build != "folding"):
            w.rod((x, y, z), (x, y, z - 0.08 - foot), 0.035, paint)
        if guards:
            around = np.linspace(0, 2 * np.pi, 11)
            ring = np.column_stack([x + disc * np.cos(around), y + disc * np.sin(around)])
            rims = ((1, z + 0.2), (1.02, z + 0.2 - guards))
            w.skin(np.array([np.insert(k * ring, 2, at, axis=1) for k, at in rims]), paint)


def _drone_body(w: Workshop, build: str, paint: float) -> None:
    if build == "folding":
        length, girth = w.u(0.4, 0.62), w.u(0.15, 0.24)
        w.egg((0, 0, 0), length, girth, paint, w.u(1, 1.35))
        w.egg((0.85 * length, 0, -0.7 * girth), 0.11, 0.11, w.u(0, 0.3))
        return
    if build == "racer":
        w.box((0, 0, 0.08), (w.u(0.3, 0.55), 0.17, w.u(0.07, 0.15)), paint)
        w.box((w.u(-0.1, 0.3), 0, 0.28), (w.u(0.1, 0.3), 0.14, w.u(0.03, 0.13)), w.u(0, 1))
        return
    girth = w.u(0.08 if build == "frame" else 0.14, 0.26)
    w.egg((0, 0, 0), w.u(0.25, 0.45), girth, paint, w.u(1.1, 1.8))
    if w.chance(0.8):
        drop, size = w.u(0.25, 0.55), w.u(0.08, 0.2)
        w.rod((0.08, 0, 0), (0.08, 0, -drop), 0.05, paint)
        w.box((0.1, 0, -drop), (size, size * w.u(0.8, 1.5), size * w.u(0.6, 1)), w.u(0, 0.8))
    if build == "frame" and w.chance(0.5):
        w.rod((-0.15, 0.1, 0), (-0.15, 0.1, 0.42), 0.015, paint)
        w.egg((-0.15, 0, 0.43), 0.08, 0.03, w.u(0, 1), 3)
    if w.chance(0.85):
        low, y, leg = -w.u(0.3, 0.9), w.u(0.25, 0.6), w.u(0.012, 0.04)
        for x in (0.22, -0.22) if build == "shell" or w.chance(0.4) else (0,):
            w.rod((x, 0.18, -0.05), (1.3 * x, y, low), leg, paint, pair=True)
        if w.chance(0.8):
            reach = 0.3 if build == "shell" else w.u(0.3, 0.7) + 0.6 * w.chance(0.15)
            w.rod((reach, y, low), (-reach, y, low), leg, paint, pair=True)
