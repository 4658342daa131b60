"""Small skies with known targets in them."""

import cv2
import numpy as np

from skyfuse.sensors.video.settings import STEPS


def sky(paths, radius=2, pan=0.0, trees=False, frames=STEPS, grey=230):
    """Noisy frames of 256 x 320. Each path maps a frame's number to a target's (x, y)."""
    rng = np.random.default_rng(0)
    world = np.tile(np.linspace(60, 110, 256, dtype=np.float32)[:, None], (1, 700))
    if trees:
        world[170:] += cv2.GaussianBlur(rng.normal(0, 120, (86, 700)).astype("f4"), (0, 0), 1.5)
    made = []
    for index in range(frames):
        frame = cv2.getRectSubPix(world, (320, 256), (159.5 + pan * index, 127.5))
        frame = (frame + rng.normal(0, 1.5, frame.shape)).clip(0, 255).astype(np.uint8)
        for path in paths:
            centre = tuple(round(16 * value) for value in path(index))
            cv2.circle(frame, centre, 16 * radius, grey, -1, cv2.LINE_AA, 4)
        made.append(frame)
    return np.stack(made)
