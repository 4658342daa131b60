"""Composes one window of video: a real or drawn backdrop, a camera, targets and nuisances."""

import cv2
import numpy as np

from skyfuse.pipeline.simulate import conditions
from skyfuse.pipeline.simulate.pictures import scenery
from skyfuse.pipeline.simulate.pictures.sprites import DECOYS
from skyfuse.pipeline.simulate.scenes import nuisances
from skyfuse.pipeline.simulate.scenes.flights import Flight, contrail, course, poses, send
from skyfuse.sensors.video.settings import FPS, STEPS
from skyfuse.vocabulary import DRONE

SIZE = (416, 288)
NEAR_PX = 22
"""A smaller target is put in the sky: against the ground, nothing tells it from a car."""
_NUISANCES = (
    (nuisances.snow, 0.12),
    (nuisances.moths, 0.18),
    (nuisances.smudges, 0.07),
    (nuisances.wires, 0.06),
    (nuisances.caption, 0.2),
)


def drawn_backdrop(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A picture [1, height, width], and where its sky is.

    Nothing drives over woods or roofs, so in a view without roads all counts as sky.
    """
    size = SIZE[0] * 3 // 2, SIZE[1] * 3 // 2
    picture = scenery.sky(size, rng)
    for x, y, radius in rng.random((rng.choice([0, 0, 5]), 3)):
        left, top = int(x * (size[0] - 96)), int(y * (size[1] - 96))
        scenery.blot(picture[top : top + 96, left : left + 96], 48 + 48j, 4 + 22 * radius**2, rng)
    horizon = int(size[1] * rng.choice([0, 1, 1, rng.uniform(0.3, 0.9), rng.uniform(0.3, 0.9)]))
    if horizon < size[1]:
        picture[horizon:] = scenery.land(size, rng, roads := rng.random() < 0.5)[horizon:]
        horizon = horizon if roads else size[1]
    return picture[None], np.repeat(np.arange(size[1])[:, None] < horizon, size[0], axis=1)


def find_sky(picture: np.ndarray) -> np.ndarray:
    """What is smooth, lighter than the rest, and reaches the top."""
    small = cv2.resize(picture, (96, 64), interpolation=cv2.INTER_AREA)
    rough = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    _, regions = cv2.connectedComponents((rough < 28).view(np.uint8), connectivity=4)
    light = [n for n in set(regions[0]) - {0} if small[regions == n].mean() > small.mean() + 4]
    sky = np.isin(regions, light) & (np.arange(64) < 48)[:, None]
    return cv2.resize(sky.view(np.uint8), picture.shape[::-1]) > 0


def compose(
    backdrop: np.ndarray, sky: np.ndarray, targets: list[str], rng: np.random.Generator
) -> tuple[np.ndarray, list[Flight]]:
    """From a photo or a video [frames, height, width]. Returns the frames and the flights."""
    if rng.random() < 0.5:
        backdrop, sky = backdrop[..., ::-1], sky[:, ::-1]
    frames, sky, drift = _film(backdrop, sky, rng)
    in_sky, on_ground = (
        np.argwhere(each[8:-8:4, 8:-8:4]) @ (4j, 4) + 8 + 8j for each in (sky, ~sky)
    )
    if len(on_ground) > 400 and rng.random() < 0.6:
        for name in rng.choice([*DECOYS, "vehicle", "vehicle"], rng.integers(1, 6)):
            size = np.exp(rng.uniform(np.log(7), np.log(90)))
            path = rng.choice(on_ground) + drift + course(name, size, STEPS, rng)
            send(frames, Flight(name, size, path), poses(name, size, rng), rng)
        if rng.random() < 0.5:
            nuisances.lights(frames, rng.choice(on_ground, rng.integers(1, 8)), drift, rng)
    flights = []
    if targets and rng.random() < 0.85:
        flights = _flights(frames, targets, in_sky, drift, rng)
    for nuisance, share in _NUISANCES:
        if rng.random() < share:
            nuisance(frames, rng)
    return _record(frames, flights, rng)


def _film(
    backdrop: np.ndarray, sky: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames of a fixed, panning or hand-held camera; their sky; and the backdrop's motion."""
    height, width = backdrop.shape[1:]
    zoom = min(width / SIZE[0], height / SIZE[1]) * np.exp(-rng.uniform(0.05, 0.9))
    spare = (np.array([width, height]) - zoom * np.array(SIZE)) * rng.random(2) ** (1, 1.5)
    drift = np.zeros(STEPS, complex)
    if len(backdrop) == 1 and rng.random() < 0.5:
        drift += complex(*rng.normal(0, (0.8, 0.3))) * (np.arange(STEPS) - STEPS / 2)
        drift += rng.exponential(2.5) * nuisances.wander(STEPS, rng.uniform(0.3, 2), rng)

    # From a car, or from a camera that zooms, everything streams outwards.
    growth = rng.uniform(0.004, 0.02) * (rng.random() < 0.2)

    def view(picture: np.ndarray, step: int) -> np.ndarray:
        now = zoom / (1 + growth * step)
        corner = spare + (zoom - now) * np.array(SIZE) / 2
        shift = zoom * np.array([drift[step].real, drift[step].imag])
        matrix = np.column_stack([np.eye(2) * now, corner - shift])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, SIZE, None, flags, cv2.BORDER_REFLECT)

    first = rng.integers(max(len(backdrop) - STEPS, 0) + 1)
    shown = np.minimum(first + np.arange(STEPS), len(backdrop) - 1)
    tones = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25) * rng.uniform(0.6, 1)
    frames = [cv2.LUT(view(backdrop[n], at), tones.astype(np.uint8)) for at, n in enumerate(shown)]
    return np.stack(frames), view(sky.view(np.uint8), STEPS // 2) > 0, drift


def _flights(
    frames: np.ndarray,
    targets: list[str],
    in_sky: np.ndarray,
    drift: np.ndarray,
    rng: np.random.Generator,
) -> list[Flight]:
    """One close-up, a few of any kind, or a crowd of one kind."""
    mode, open_sky = rng.random(), len(in_sky) > 300
    flights = []
    if open_sky and mode < 0.12:
        name = str(rng.choice([each for each in targets if each in ("bird", DRONE)] or targets))
        size = np.exp(rng.uniform(np.log(5 if name == "bird" else 9), np.log(26)))
        sprites = [poses(name, size, rng) for _ in range(2)]
        common = course(name, size, STEPS, rng)
        common = common.real - 1j * np.abs(common.imag) * np.sign(
            np.arange(STEPS) - STEPS / 2
        ) * rng.choice([1, 1, -0.3])
        for at in rng.choice(in_sky, rng.integers(6, 22)):
            path = at + drift + common + course(name, size, STEPS, rng) * rng.uniform(0.1, 0.6)
            flights.append(Flight(name, size * rng.uniform(0.75, 1.2), path))
            send(frames, flights[-1], sprites[rng.integers(2)], rng)
        return flights
    if len(in_sky) > 2800 and mode < 0.3 and "airplane" in targets:
        return _with_contrail(frames, rng.choice(in_sky), rng)
    close = mode > 0.65
    for name in rng.choice(targets, 1 if close else 4).tolist():
        low, high = (60, 330) if close else (5 if open_sky else NEAR_PX, 65)
        size = np.exp(rng.uniform(np.log(low), np.log(high)))
        at = complex(*(rng.uniform(0.25, 0.75, 2) if close else rng.uniform(0.1, 0.9, 2)) * SIZE)
        if open_sky and not close and (size < NEAR_PX or rng.random() < 0.6):
            at = rng.choice(in_sky)
        path = at + course(name, size, STEPS, rng) + drift * rng.choice([1, 1, 0.2])
        if all(np.abs(path - other.path).min() > 0.7 * (size + other.size_px) for other in flights):
            flights.append(Flight(name, size, path))
    for flight in flights:
        if rng.random() < 0.15:
            flight.path[
                slice(rng.integers(8, 22), None)
                if rng.random() < 0.5
                else slice(rng.integers(8, 22))
            ] = np.nan
        send(frames, flight, poses(flight.name, flight.size_px, rng), rng)
    return flights


def _with_contrail(frames: np.ndarray, place: complex, rng: np.random.Generator) -> list[Flight]:
    """An airliner so high that its trail is most of it, or all that can be seen."""
    speed = np.exp(rng.uniform(-2.5, 0.3) + 2j * np.pi * rng.random())
    path, length = place + speed * np.arange(STEPS), np.exp(rng.uniform(3, 5.7))
    way = contrail(frames, path, length, rng)
    if rng.random() < 0.45:
        size = rng.uniform(2, 9)
        send(frames, Flight("airplane", size, path), poses("airplane", size, rng), rng)
    return [Flight("airplane", 9, path, way)]


def _record(
    frames: np.ndarray, flights: list[Flight], rng: np.random.Generator
) -> tuple[np.ndarray, list[Flight]]:
    """A lens, a sensor's faults and noise, and now and then a slow camera."""
    frames = conditions.blur(frames, 0.4 + rng.exponential(0.25), rng)
    if rng.random() < 0.2:
        nuisances.bad_pixels(frames, rng)
    frames = conditions.noise(
        frames, rng.exponential(0.2 if rng.random() < 0.93 else 1.5) + 0.03, rng
    )
    if rng.random() < 0.12:
        every = rng.choice([FPS, FPS // 2, 5, 3])
        shown = ((np.arange(STEPS) + (late := rng.integers(every))) // every * every - late).clip(0)
        frames, flights = frames[shown], [each._replace(path=each.path[shown]) for each in flights]
    return frames, flights
