"""Alters real recordings into hard scenes, to be scored on. Training uses none of this code.

Frames are grey, [time, height, width], and boxes are [time, (x, y, w, h)], NaN where none is known.
"""

import cv2
import numpy as np

from skyfuse.pipeline.simulate import conditions
from skyfuse.pipeline.simulate.video import bird_outlines
from skyfuse.sensors.video.contrast import border_level
from skyfuse.sensors.video.settings import FPS

FLAKES, BIRDS, MOTHS, BAD_PIXELS = 40, 8, 5, 6
_SHIFT = 4


def slowed(frames: np.ndarray, fps: float) -> np.ndarray:
    return frames[np.arange(0, len(frames), FPS / fps).astype(int)]


def erased(frames: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """With each box painted over in the sky around it."""
    frames = frames.copy()
    for frame, (x, y, w, h) in zip(frames, boxes, strict=True):
        if np.isfinite(x):
            left, top = max(int(x) - 12, 0), max(int(y) - 12, 0)
            part = frame[top : int(y + h) + 12, left : int(x + w) + 12]
            mask, corner = np.zeros_like(part), np.array([x - left, y - top])
            cv2.rectangle(mask, (corner - 4).astype(int), (corner + (w, h) + 4).astype(int), 1, -1)
            part[:] = cv2.inpaint(part, mask, 2, cv2.INPAINT_TELEA)
    return frames


def hovering(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One frame throughout, with 2 grey levels of noise."""
    return conditions.noise(np.repeat(frames[None, len(frames) // 2], len(frames), 0), 1 / 3, rng)


def stopping(frames: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Then the last frame for so long, with noise."""
    held = np.repeat(frames[-1:], round(seconds * FPS), 0)
    return np.concatenate([frames, conditions.noise(held, 1 / 3, rng)])


def with_mark(frames: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """The first frame for so long, with noise, and a cross of 14 px that stands out."""
    frame, (y, x) = frames[0].copy(), rng.integers(10, np.subtract(frames.shape[1:], 10))
    cv2.drawMarker(frame, (int(x), int(y)), (30 if frame[y, x] > 110 else 230,), 0, 14, 2)
    return conditions.noise(np.repeat(frame[None], round(seconds * FPS), 0), 1 / 3, rng)


def crossing(frames: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a mirror image of the target, which it meets halfway. Returns that one's boxes too."""
    frames, mirrored = frames.copy(), boxes.copy()
    halfway = boxes[len(boxes) // 2]
    mirrored[:, 0] = 2 * halfway[0] + halfway[2] - boxes[:, 0] - boxes[:, 2]
    inside = (mirrored[:, 0] >= 0) & (mirrored[:, 0] + mirrored[:, 2] < frames.shape[2])
    mirrored[~inside] = np.nan
    for frame, box, left in zip(frames, boxes, mirrored[:, 0], strict=True):
        if np.isfinite(left):
            x, y, w, h = box.clip(0).round().astype(int)
            part = frame[y : y + h, x : x + w][:, ::-1].astype(np.float32)
            there = frame[y : y + h, round(left) :][:, : part.shape[1]]
            if part.size and there.shape == part.shape:
                window = np.outer(*(np.hanning(side + 2)[1:-1] ** 0.3 for side in part.shape))
                there[:] = (there + (part - border_level(part)) * window).clip(0, 255)
    return frames, mirrored


def night_mode(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half the brightness, a softer focus, and 3 grey levels of noise."""
    return conditions.noise(conditions.blur(frames // 2, 0.7, rng), 0.5, rng)


def inside_4k(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Somewhere on a field of its own usual grey, with just enough grain to be no bar."""
    height, width = frames.shape[1:]
    size = max(height, 2160), max(width, 3840)
    field = conditions.noise(np.full((1, *size), np.median(frames[0]), np.uint8), 0.2, rng)
    large = np.repeat(field, len(frames), axis=0)
    top, left = rng.integers(np.subtract(size, (height, width)) + 1)
    large[:, top : top + height, left : left + width] = frames
    return large


def _paths(
    frames: np.ndarray, velocity: np.ndarray, sway: float, hertz: float, rng: np.random.Generator
) -> np.ndarray:
    """[time, objects, (x, y)] in OpenCV's fractions of a pixel. What leaves comes in opposite."""
    size, time_s = frames.shape[:0:-1], np.arange(len(frames))[:, None, None] / FPS
    turns = hertz * rng.uniform(0.5, 1.5, velocity.shape) * time_s + rng.random(velocity.shape)
    places = rng.random(velocity.shape) * size + velocity * time_s
    return ((places + sway * np.sin(2 * np.pi * turns)) % size * 2**_SHIFT).astype(int)


def snowing(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Round flakes of 2 to 6 px, which cross the picture in three to eight seconds."""
    frames, radii = frames.copy(), rng.uniform(1, 3, FLAKES)
    velocity = np.column_stack([rng.normal(8, 8, FLAKES), frames.shape[1] * radii / 8.5])
    for frame, places in zip(frames, _paths(frames, velocity, 5, 0.5, rng), strict=True):
        for place, radius in zip(places.tolist(), radii * 2**_SHIFT, strict=True):
            cv2.circle(frame, place, int(radius), (245,), -1, cv2.LINE_AA, _SHIFT)
    return frames


def with_moths(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bright flickering ovals that loop about in a dimmed picture."""
    frames, radii = frames // 3, rng.uniform(2, 5, MOTHS) * 2**_SHIFT
    paths = _paths(frames, rng.normal(0, 25, (MOTHS, 2)), 40, 0.7, rng)
    for frame, places in zip(frames, paths, strict=True):
        for place, radius in zip(places.tolist(), radii, strict=True):
            axes, angle = (int(radius), int(radius * rng.uniform(0.4, 1))), rng.uniform(0, 180)
            cv2.ellipse(frame, place, axes, angle, 0, 360, (255,), -1, cv2.LINE_AA, _SHIFT)
    return conditions.blur(frames, 0.8, rng)


def with_birds(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flat drawn birds of 12 to 24 px, in whichever of dark and light stands out."""
    frames, spans = frames.copy(), rng.uniform(6, 12, BIRDS) * 2**_SHIFT
    velocity = rng.normal((rng.choice([-40, 40]), 0), 10, (BIRDS, 2))
    paths, shade = _paths(frames, velocity, 6, 0.3, rng), 30 if frames[0].mean() > 110 else 220
    tempo, phase = rng.uniform(0.7, 1.3, BIRDS), rng.random(BIRDS)
    for step, (frame, places) in enumerate(zip(frames, paths, strict=True)):
        for place, span, time_s in zip(places, spans, tempo * step / FPS + phase, strict=True):
            for outline in bird_outlines(time_s):
                points = (place + span * np.array(outline)).astype(np.int32)
                cv2.fillPoly(frame, [points], (shade,), cv2.LINE_AA, _SHIFT)
    return frames


def with_bad_pixels(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Squares of 1 or 2 px, of which half are stuck and half blink."""
    frames = frames.copy()
    for number, (y, x) in enumerate(rng.integers(frames.shape[1:], size=(BAD_PIXELS, 2))):
        lit = np.arange(len(frames)) // rng.integers(2, 12) % 2 < 1 + number % 2
        side = rng.integers(1, 3)
        frames[lit, y : y + side, x : x + side] = rng.choice([0, 255, 255])
    return frames


def short_pass(
    sound: np.ndarray, other: np.ndarray, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """The middle 3 s of a sound, fading in and out, 14 dB over half a minute of another."""
    part = sound[max(len(sound) - 3 * rate, 0) // 2 :][: 3 * rate]
    whole = np.resize(other[:, other.std(axis=0).argmax()], 30 * rate)[:, None]
    whole = np.repeat(whole * part.std() / (whole.std() + 1e-12) / 5, part.shape[1], axis=1)
    start = rng.integers(5 * rate, 22 * rate)
    whole[start : start + len(part)] += part * (4 * np.hanning(len(part))).clip(max=1)[:, None]
    return whole


def under_hum(sound: np.ndarray, hertz: float, rate: int) -> np.ndarray:
    """Mains with twelve harmonics, as loud as the sound."""
    order = np.arange(1, 13)
    hum = np.sin(2 * np.pi * hertz / rate * np.arange(len(sound))[:, None] * order) @ (1 / order)
    return conditions.add_noise(sound, hum[:, None], 0)


def clipped(sound: np.ndarray) -> np.ndarray:
    """At a quarter of its own root mean square."""
    sound = sound - sound.mean(axis=0)
    return sound.clip(-sound.std() / 4, sound.std() / 4)


def accelerating(degrees: np.ndarray, rate: float) -> np.ndarray:
    """By 0.125 m/s², at 60 GHz."""
    return degrees + 9000 * (np.arange(len(degrees)) / rate) ** 2
