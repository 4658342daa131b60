"""What a lesson does where its examples look like a class that the network knows."""

import numpy as np

from skyfuse.engine.lesson import ReplayExamples
from skyfuse.teach.fitting import Taught, fit_head
from skyfuse.vocabulary import SENSORS

CLASSES = ["background", "bird", "drone"]
BIRD, UNSURE, DRONE = [0.02, 0.93, 0.05], [0.4, 0.3, 0.3], [0.02, 0.28, 0.7]


def among_specks(count, shares, seed, away=0.0):
    """Specks look alike whatever they are. Only the network's opinion tells them apart."""
    points = np.random.default_rng(seed).normal(away, 0.08, (count, 16)).astype(np.float32)
    return points, np.tile(shares, (count, 1))


def taught_as_nothing(shares):
    count = 48
    names, sensors = np.full(count, "background"), np.tile(np.equal(SENSORS, "thermal"), (count, 1))
    own = *among_specks(count, shares, 0), names, np.full(count, 12 / count), names, names, sensors
    known = map(
        np.vstack, zip(among_specks(200, BIRD, 1), among_specks(200, DRONE, 2), strict=True)
    )
    return fit_head(
        "track", Taught(*own), ReplayExamples(np.zeros(0), np.zeros(0), *known), CLASSES
    )


def called(head, label, shares, away=0.0):
    return (
        head.shift(*among_specks(100, shares, 3, away)).argmax(1) == CLASSES.index(label)
    ).mean()


def test_birds_taught_as_nothing_go_and_the_drones_that_look_like_them_stay():
    head = taught_as_nothing(BIRD)
    assert (called(head, "background", BIRD), called(head, "drone", DRONE)) == (1, 1)
    assert called(head, "bird", BIRD, away=0.5) == 1


def test_examples_that_the_network_is_unsure_of_move_no_class():
    birds = among_specks(100, BIRD, 3)
    left = [taught_as_nothing(own).moved(*birds)[:, 1].mean() for own in (BIRD, UNSURE)]
    assert left[0] < 0.05 and left[1] > 0.85
