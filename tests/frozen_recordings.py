"""The recordings that each model format's stored answers are for. Never change what they hold.

They share no code with the simulators, which are free to change, and RandomState's stream is fixed.
"""

import cv2
import numpy as np

from making import write_sound, write_video

RATE = 16000
TIME = np.arange(6 * RATE) / RATE
BLUE = (110, 160, 230)


def propellers(rng):
    sound = rng.normal(0, 0.5, len(TIME))
    for hertz in (171, 178, 186, 192):
        wander = np.interp(TIME, np.linspace(0, 6, 40), rng.normal(1, 0.015, 40))
        turns = 2 * np.pi * np.cumsum(hertz * wander) / RATE
        sound += sum(np.sin(n * turns + rng.uniform(0, 6)) / n**0.6 for n in range(1, 21))
    return sound / 30


def _rotor(rng):
    rumble = np.convolve(rng.normal(0, 1, len(TIME)), np.hanning(9), "same")
    return rumble * (0.3 + np.exp(5 * (np.cos(2 * np.pi * 21 * TIME) - 1))) / 20


def _quadcopter(t):
    strokes = [((-9, 0), (9, 0)), ((-2, 2), (2, 2)), ((-2, 3), (2, 3))]
    strokes += [((x, 0), (x, -3)) for x in (-9, 9)]
    return (120 + 12 * t + 9 * np.sin(2 * t), 90 + 8 * np.cos(1.3 * t)), strokes


def _gull(t):
    tip = 8 * np.sin(2 * np.pi * 4 * t)
    return (50 + 35 * t, 80 + 3 * t), [((0, 0), (side * 10, tip)) for side in (-1, 1)]


def _frames(target, sky, shade, rng):
    for index in range(180):
        frame = np.full((256, 320, len(sky)), sky) + np.linspace(0, 20, 256)[:, None, None]
        frame = (frame + rng.normal(0, 2, (256, 320, 1))).clip(0, 255).astype(np.uint8)
        centre, strokes = target(index / 30)
        for stroke in strokes:
            a, b = (np.add(stroke, centre) * 16).astype(int).tolist()
            cv2.line(frame, a, b, (shade,) * 3, 2, cv2.LINE_AA, 4)
        yield frame.squeeze()


def _phase(hertz, harmonics, slope, rng):
    turns = 2 * np.pi * hertz * np.arange(1000) / 1000
    wave = sum(np.sin(n * turns + rng.uniform(0, 6)) / n**slope for n in range(1, harmonics + 1))
    return 40 + 5 * wave + rng.normal(0, 0.2, 1000)


def write_all(folder):
    rng = np.random.RandomState(0)
    write_sound(folder / "propellers.wav", propellers(rng), rate=RATE)
    write_sound(folder / "rotor.wav", _rotor(rng), rate=RATE)
    write_sound(folder / "hiss.wav", rng.normal(0, 0.05, len(TIME)), rate=RATE)
    for name, scene in {
        "thermal-quadcopter": (_quadcopter, (60,), 230),
        "visible-gull": (_gull, BLUE, 30),
        "thermal-empty": (lambda t: ((0, 0), []), (60,), 0),
    }.items():
        write_video(folder / f"{name}.mkv", np.stack(list(_frames(*scene, rng))))
    np.savetxt(folder / "blades.txt", _phase(83, 5, 0.5, rng))
    np.savetxt(folder / "wings.txt", _phase(8, 12, 1.5, rng))
    np.savetxt(folder / "still.txt", _phase(1, 0, 1, rng))
