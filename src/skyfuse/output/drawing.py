"""Boxes and labels on an RGB picture."""

import cv2
import numpy as np

from skyfuse.output.palette import colour

MAX_SIDE_PX = 1920
FONT = cv2.FONT_HERSHEY_SIMPLEX


def drawn_size(width: int, height: int) -> tuple[int, int]:
    """Video stores colour at half size, so both sides are even."""
    scale = min(MAX_SIDE_PX / max(width, height), 1.0)
    return 2 * max(round(width * scale / 2), 1), 2 * max(round(height * scale / 2), 1)


def draw_box(picture: np.ndarray, box: np.ndarray, label: str, text: str) -> None:
    line = 1 + max(picture.shape) // 640
    # The line stays outside the box, or it would hide a speck.
    left, top = (round(value) - 2 * line for value in box[:2])
    right, bottom = (round(value) + 2 * line for value in box[:2] + box[2:])
    cv2.rectangle(picture, (left, top), (right, bottom), _rgb(label), line)
    if text:
        draw_tag(picture, text, label, left, above=top, below=bottom)


def draw_tag(picture: np.ndarray, text: str, label: str, left: int, above: int, below: int) -> int:
    """Draw text on the class's colour, above one row or else below another. Returns its bottom."""
    size = max(0.4, max(picture.shape) / 1600)
    (width, height), descent = cv2.getTextSize(text, FONT, size, 1)
    width, height = width + 6, height + descent + 4
    left = max(min(left, picture.shape[1] - width), 0)
    bottom = above if above >= height else below + height
    cv2.rectangle(picture, (left, bottom - height), (left + width, bottom), _rgb(label), cv2.FILLED)
    origin = (left + 3, bottom - descent - 2)
    cv2.putText(picture, text, origin, FONT, size, (255, 255, 255), 1, cv2.LINE_AA)
    return bottom


def _rgb(label: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour(label)[1:]))
