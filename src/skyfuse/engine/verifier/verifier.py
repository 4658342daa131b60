"""Chooses what the verifier looks at in one camera's stream, and adds its answers to the tokens.

Looks are dear, so they are rationed by the stream's own clock: a recording gets the same ones on
any machine. An answer stays with its track. What has no track is followed, and gets one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from skyfuse.engine.masks import Mask
from skyfuse.engine.tokens import CHANGE, CONTEXT_S, Tokens, joined, of_the_verifier
from skyfuse.engine.verifier import regions
from skyfuse.engine.verifier.head import Look, Looker
from skyfuse.engine.verifier.regions import alike, around, extents
from skyfuse.sensors.common.windows import WINDOW_S, Window
from skyfuse.sensors.video.detections import MOVING
from skyfuse.sensors.video.parts import within
from skyfuse.sensors.video.settings import CROP_PX, KEY_S, KEY_STEP, KEYS
from skyfuse.sensors.video.tracker import REMEMBERED_S

SMALLEST_PX = {"visible": 32, "thermal": 64}
"""Of a box. The verifier cannot recognise what is smaller. In thermal, much of a box is glow."""
EVERY_S, SAVED, RESERVE = 8.0, 7, 3
"""A camera earns a look so often, and saves up so many. The last are kept for likely targets."""
FRAME_S, CROWD = 10.0, 3
"""The least time between two looks at the whole frame; and so many small tracks that move may be
the parts of something large."""
LIKELY, POSSIBLE, HINT = 0.0, -1.5, -2.0
"""In log odds: the encoder's from which a track is, or may be, about to become an event; and the
verifier's from which a frame is worth a closer look. Hardly any backdrop reaches that."""
FIRST_FOUND = 2**19
"""The number of the first track that the verifier starts. The tracker's own count from 0."""


@dataclass
class Verified:
    """What the verifier last said of one track."""

    look: Look
    extent_px: float
    first_s: float
    looked_s: float
    seen_s: float
    box: np.ndarray | None = None
    origin: complex = 0j
    travel: float = 0.0
    """These three are of a track that the verifier started. The box is that at `seen_s`."""


class Verifier:
    def __init__(self, look: Looker, mask: Mask | None = None) -> None:
        self._look, self._mask = look, mask
        self._verified: dict[int, Verified] = {}
        self._saved, self._now_s, self._frame_s = float(SAVED), math.inf, -math.inf
        self._count = FIRST_FOUND

    def verify(self, tokens: Tokens, window: Callable[[], Window]) -> Tokens:
        """`window` is called only if its frames are needed."""
        span, self._tokens, self._window = tokens.span, tokens, cache(window)
        self._saved = min(self._saved + max(span.end_s - self._now_s, 0) / EVERY_S, SAVED)
        self._now_s, self._tried = span.end_s, set[int]()
        self._smallest_px = SMALLEST_PX[tokens.sensor]
        for track, own in list(self._verified.items()):
            if span.end_s - own.seen_s > REMEMBERED_S:
                del self._verified[track]
            elif own.box is not None and (key := round((own.seen_s - span.first_s) / KEY_S)) >= 0:
                self._follow(track, key, own.box)
        self._spend(span.still, span.bridging)
        tokens = self._wholes()
        for track in tokens.tracks[tokens.looked].tolist():
            if self._verified[track].box is None:
                self._verified[track].seen_s = span.end_s
        del self._window
        return tokens

    def _spend(self, still: bool, bridging: bool) -> None:
        """On likely targets first, then on the whole frame, and then on what else may be one."""
        while self._saved >= 1 and self._look_at_next(LIKELY):
            pass
        if bridging:
            return
        tokens = self._wholes()
        unexplained = extents(tokens.boxes)[_moving(tokens) & (tokens.belief < 0)]
        is_large = unexplained.max(initial=0) >= self._smallest_px or len(unexplained) >= CROWD
        is_due = self._now_s - self._frame_s >= FRAME_S and self._saved >= RESERVE + 1
        if still or (is_large and is_due):
            self._look_at_frame()
        while self._saved >= RESERVE + 1 and self._look_at_next(POSSIBLE) and still:
            pass
        if self._saved >= RESERVE + 1:
            self._look_at_next(-math.inf)

    def _said(self) -> list[Verified | None]:
        """A track may pass to another outline, of which the answer then says nothing."""
        both = zip(self._tokens.tracks.tolist(), extents(self._tokens.boxes).tolist(), strict=True)
        said = ((self._verified.get(track), extent) for track, extent in both)
        return [own if own and regions.of_a_size(own.extent_px, px) else None for own, px in said]

    def _wholes(self) -> Tokens:
        """The window's tokens with their answers, less the parts of what has been recognised."""
        said, boxes = self._said(), self._tokens.boxes
        tokens = self._tokens.with_looks([own.look if own else None for own in said])
        whole = np.array([bool(own and own.look.flies > 0) for own in said], bool)
        if boxes is None or not whole.any():
            return tokens
        lesser = (extents(boxes)[:, None] < extents(boxes)) | ~whole[:, None]
        return tokens.only(~(within(boxes) & whole & lesser).any(axis=1))

    def _look_at_next(self, least: float) -> bool:
        """At a new track that the encoder believes so far, or else at one on which they differ."""
        tokens, wanted = self._wholes(), []
        is_new = (tokens.flies > least) & ((tokens.flies > POSSIBLE) | _moving(tokens))
        is_new[tokens.looked] = False
        for row in np.flatnonzero(extents(tokens.boxes) >= self._smallest_px).tolist():
            track = int(tokens.tracks[row])
            in_doubt = least < LIKELY and row in tokens.looked and self._in_doubt(tokens, row)
            if (is_new[row] or in_doubt) and track not in self._tried:
                wanted.append((is_new[row], tokens.belief[row], track, row))
        if wanted:
            *_, track, row = max(wanted)
            self._tried.add(track)
            self._look_at(track, np.asarray(tokens.boxes)[row])
        return bool(wanted)

    def _in_doubt(self, tokens: Tokens, row: int) -> bool:
        """The longer the two have differed, the longer until the next look."""
        own, flies = self._verified[int(tokens.tracks[row])], tokens.flies[row] > LIKELY
        same = own.look.log_odds.argmax() == tokens.log_odds[row].argmax()
        wait_s = min(2 * max(own.looked_s - own.first_s, WINDOW_S), CONTEXT_S)
        settled = (own.look.flies > 0) == flies and (same or not flies)
        return not settled and self._now_s - own.looked_s >= wait_s

    def _look_at(self, track: int, boxes: np.ndarray) -> None:
        key, frame = self._frame(np.isfinite(boxes[:, 0]))
        look, box = self._see(frame, boxes[key])
        if look.flies <= 0 or (track < FIRST_FOUND and alike(box, boxes[key])):
            self._note(track, look, boxes[key])
            return
        if track in self._verified:
            self._verified[track].looked_s = self._now_s
        if alike(box, boxes[key]):
            self._place(look, key, box)
        else:
            self._look_closer(key, frame, box)

    def _look_at_frame(self) -> None:
        self._frame_s, (key, frame) = self._now_s, self._frame(np.ones(KEYS, bool))
        look, box = self._see(frame, np.array([0, 0, *frame.shape[1::-1]]))
        if look.flies > HINT:
            self._look_closer(key, frame, box)

    def _look_closer(self, key: int, frame: np.ndarray, box: np.ndarray) -> None:
        """At what showed in a look at something else, unless that has been looked at itself."""
        tokens = self._wholes()
        known = any(alike(box, own) for own in np.asarray(tokens.boxes)[tokens.looked, key])
        if self._saved >= 1 and box[2:].max() >= self._smallest_px and not known:
            look, box = self._see(frame, box)
            if look.flies > 0:
                self._place(look, key, box)

    def _frame(self, shown: np.ndarray) -> tuple[int, np.ndarray]:
        """The latest of some key frames that there is in colour, or else the latest."""
        window = self._window()
        frames, colours = (
            window.frames(),
            window.colours if self._tokens.sensor == "visible" else (),
        )
        keys = [key for key in np.flatnonzero(shown).tolist() if key * KEY_STEP < len(frames)]
        for key in reversed(keys):
            # A live clock may have slipped by a frame.
            for colour in filter(None, colours[max(key * KEY_STEP - 1, 0) : key * KEY_STEP + 2]):
                return key, colour()
        key = max(keys, default=int(shown.argmax()))
        return key, frames[min(key * KEY_STEP, len(frames) - 1)]

    def _see(self, frame: np.ndarray, box: np.ndarray) -> tuple[Look, np.ndarray]:
        """The answer for what lies in a box, and the box of what it is about."""
        self._saved -= 1
        picture = regions.picture_of(frame, region := around(box, frame.shape))
        picture = picture if picture.ndim == 3 else picture[..., None].repeat(3, axis=2)
        look = self._look(picture, regions.patches_of(box, region))
        return look, regions.located(look.places, picture, region)

    def _place(self, look: Look, key: int, box: np.ndarray) -> None:
        """Gives an answer to the track that it is about, and starts one if there is none."""
        tokens, boxes = self._tokens, np.asarray(self._tokens.boxes)
        if box[2:].max() < self._smallest_px:
            return
        # One that was lost a while ago may be found again in its place.
        known = {track: own.box for track, own in self._verified.items() if own.box is not None}
        known |= {int(tokens.tracks[row]): boxes[row, key] for row in np.argsort(-tokens.flies)}
        track = next((track for track, own in known.items() if alike(box, own)), self._count)
        self._count = max(self._count, track + 1)
        self._note(track, look, known[track] if track < FIRST_FOUND else box)
        if track >= FIRST_FOUND:
            self._follow(track, key, box)

    def _note(self, track: int, look: Look, box: np.ndarray) -> None:
        now_s = self._now_s
        own = self._verified.setdefault(track, Verified(look, 0, now_s, now_s, now_s))
        own.look, own.extent_px, own.looked_s = look, box[2:].max(), now_s
        self._tried.add(track)
        if track >= FIRST_FOUND and look.flies <= 0:
            del self._verified[track]
            self._tokens = self._tokens.only(self._tokens.tracks != track)

    def _follow(self, track: int, key: int, box: np.ndarray) -> None:
        """Gives a track of the verifier's own its token in this window."""
        tokens, own = self._tokens, self._verified[track]
        frames, boxes = self._window().frames()[::KEY_STEP], np.full((KEYS, 4), np.nan, np.float32)
        boxes[: len(frames)] = regions.followed(frames, key := min(key, len(frames) - 1), box)
        last = np.flatnonzero(np.isfinite(boxes[:, 0]))[-1]
        own.origin = own.origin if own.box is not None else complex(*(box[:2] + box[2:] / 2))
        own.box, own.seen_s = boxes[last], tokens.span.first_s + last * KEY_S
        away = np.nanmax(np.abs((boxes[:, :2] + boxes[:, 2:] / 2) @ (1, 1j) - own.origin))
        own.travel = max(own.travel, away / box[2:].max())
        self._tokens = tokens.only(tokens.tracks != track)
        if not (self._mask and self._mask(boxes[None])[0]):
            crop = regions.picture_of(frames[key], around(box, frames[key].shape), CROP_PX)
            life = self._now_s - own.first_s + WINDOW_S, own.travel
            self._tokens = joined(self._tokens, of_the_verifier(tokens, track, life, boxes, crop))


def _moving(tokens: Tokens) -> np.ndarray:
    """In a still picture, anything may be."""
    return (tokens.measures[:, CHANGE] > math.log1p(MOVING)) | tokens.span.still
