"""What the verifier is shown, and what becomes of its answers. Here, all that is red is a drone."""

from functools import partial

import cv2
import numpy as np
import pytest

from skyfuse.engine.answer import replay
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED
from skyfuse.engine.tokens import AGE, CHANGE, MEASURES, SIZE, TRAVEL, Tokens
from skyfuse.engine.verifier.head import Look
from skyfuse.engine.verifier.network import PATCHES
from skyfuse.engine.verifier.verifier import EVERY_S, FIRST_FOUND, SAVED, Verifier
from skyfuse.sensors.common.windows import Span, Window
from skyfuse.sensors.video.settings import FPS, KEY_STEP, KEYS, STEPS

DRONE = 2
RED, BLUE = (250, 30, 30), (30, 30, 250)


class Eye:
    def __init__(self):
        self.count = 0

    def __call__(self, picture, heeded):
        self.count += 1
        red = (picture[..., 0].astype(int) - picture[..., 2] > 100).astype(np.float32)
        places = cv2.resize(red, (PATCHES, PATCHES), interpolation=cv2.INTER_AREA) > 0
        log_odds = np.full(4, -9.0)
        log_odds[DRONE] = 9 if places[heeded].any() else -9
        return Look(np.ones(8), log_odds, 0.1 + 0.8 * places)


def box_at(thing, time_s):
    x, y, side, speed = thing
    return np.array([x + speed * time_s, y, side, side])


def window(start_s, painted):
    """Things are (x, y, side, speed), each with its colour."""

    def colour(step):
        frame = np.full((360, 640, 3), 200, np.uint8)
        for thing, paint in painted.items():
            x, y, w, h = np.rint(box_at(thing, start_s + step / FPS)).astype(int)
            frame[y : y + h, x : x + w] = paint
            frame[y + h // 3 : y + h // 2, x + w // 4 : x + w // 2] //= 2
        return frame

    frames = np.stack([colour(step)[..., 1] for step in range(STEPS)])
    colours = [partial(colour, step) if step % 6 == 0 else None for step in range(STEPS)]
    return Window(Span(start_s, start_s + 2, start_s), [frames], colours)


def tokens(start_s, believed, first=0):
    """Of things, each with the encoder's log odds that it is a drone."""
    times_s = start_s + np.arange(KEYS) * KEY_STEP / FPS
    boxes = np.array([[box_at(thing, at) for at in times_s] for thing in believed]).reshape(
        -1, KEYS, 4
    )
    log_odds, measures = np.full((len(boxes), 4), -6.0), np.zeros((len(boxes), MEASURES), "f4")
    log_odds[:, DRONE], measures[:, SIZE] = list(believed.values()), np.log(boxes[:, 0, 2:])
    measures[:, [0, AGE, TRAVEL, CHANGE]] = 1, start_s + 2, 2, 2.5
    span = Span(start_s, start_s + 2, start_s, bridging=start_s % 2 == 1)
    return Tokens("visible", span, first + np.arange(len(boxes)), log_odds, measures, boxes=boxes)


def watch(painted, believed, seconds=6, mask=None):
    verifier = Verifier(eye := Eye(), mask)
    starts = range(seconds - 1)
    return [
        verifier.verify(tokens(at, believed), partial(window, at, painted)) for at in starts
    ], eye


def test_a_speck_is_never_looked_at_nor_its_frames_asked_for():
    said = Verifier(eye := Eye()).verify(tokens(0, {(50, 50, 20, 9): 3}), pytest.fail)
    assert (eye.count, said.looks, said.tracks.tolist()) == (0, None, [0])


def test_each_track_keeps_its_own_answer_and_a_settled_one_costs_one_look():
    drone, car = (50, 50, 60, 9), (300, 250, 60, 9)
    said, eye = watch({drone: RED}, {drone: 3}, seconds=30)
    assert eye.count == 1 and all(each.looks[0, DRONE] == 9 for each in said)
    said, _ = watch({drone: RED, car: BLUE}, {drone: 3, car: 3})
    assert all(each.looks[:, DRONE].tolist() == [9, -9] for each in said)


def test_what_has_no_track_gets_one_that_follows_it_in_place_of_its_parts():
    drone, parts = (100, 60, 200, 20), [(110 + 60 * n, 80, 12, 20) for n in range(3)]
    speck = 560, 30, 10, 5
    said, _ = watch({drone: RED}, dict.fromkeys(parts, -3) | {speck: 3})
    for each in said:
        assert each.tracks.tolist() == [3, FIRST_FOUND]
        true = box_at(drone, each.span.start_s + 1)
        assert each.boxes[1, KEYS // 2] == pytest.approx(true, abs=14)
    assert said[-1].measures[1, TRAVEL] > 0.4


def test_a_mask_hides_that_too():
    drone, parts = (100, 60, 200, 20), [(110 + 60 * n, 80, 12, 20) for n in range(3)]
    said, _ = watch(
        {drone: RED}, dict.fromkeys(parts, -3), mask=lambda boxes: np.ones(len(boxes), bool)
    )
    assert all(each.tracks.max() < FIRST_FOUND for each in said)


def test_an_endless_stream_of_new_cars_keeps_to_the_ration():
    verifier, cars = Verifier(eye := Eye()), {(20 + 70 * n, 250, 50, 0): 2 for n in range(8)}
    shown = window(0, dict.fromkeys(cars, BLUE))
    for at in range(0, 200, 2):
        verifier.verify(tokens(at, cars, first=10 * at), lambda: shown)
    assert 200 / EVERY_S <= eye.count <= SAVED + 200 / EVERY_S


def test_doubtful_traffic_leaves_a_look_for_a_likely_target():
    verifier, cars = Verifier(Eye()), {(20 + 70 * n, 250, 50, 0): -1 for n in range(8)}
    shown = window(0, dict.fromkeys(cars, BLUE) | {(drone := (50, 50, 60, 0)): BLUE})
    for at in range(0, 40, 2):
        verifier.verify(tokens(at, cars, first=10 * at), lambda: shown)
    assert verifier.verify(tokens(40, {drone: 2} | cars, first=400), lambda: shown).looked[0] == 0


@pytest.mark.parametrize(
    ("paint", "believed", "alone", "verified"),
    [(BLUE, 3, "drone", "background"), (RED, -4, "background", "drone")],
)
def test_the_shipped_transformer_believes_it_over_the_encoder(paint, believed, alone, verified):
    thing, runtime = (50, 50, 90, 30), load(SHIPPED)
    said, _ = watch({thing: paint}, {thing: believed})
    without = [each._replace(looks=None) for each in said]
    assert [replay(runtime, [own]).verdict().label for own in (without, said)] == [alone, verified]
