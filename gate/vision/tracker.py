"""Following faces from frame to frame."""

import math
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from gate.config.zone import ZoneSettings
from gate.networks.pack import Pack
from gate.values.faces import Face, Floats, Frame, Image
from gate.vision.alignment import five_point_placement
from gate.vision.detection import whole
from gate.vision.finder import FaceFinder, distinct
from gate.vision.geometry import Square, cut
from gate.vision.landmarks import MARGIN, Fit, box_around, face_of
from gate.vision.motion import MotionGate
from gate.vision.zone import near_width_px

# While faces are followed, newcomers are searched for this often.
_SEARCH_EVERY_S = 0.3
# Movement that has shown no face for so long is leaves or rain, and is searched only this often.
_RESTLESS_AFTER_S, _RESTLESS_EVERY_S = 5.0, 0.19
# The square of a face that is nearly twice as far as the zone, in widths of a near one.
_FARTHEST = 1.0
# A face that is unseen for longer, or changes by more, may be another one.
_MAX_UNSEEN_S = 1.0
_MAX_GAP = 0.4
_MAX_GROWTH = 1.4
# Two people in one place and light rarely look this alike, and one person moments apart nearly
# always does. Slow footage gets more room, since a head turns further between its frames.
_MIN_LIKENESS, _MIN_SLOW_LIKENESS, _SLOW_S = 0.8, 0.7, 0.15
# A track remembers a few looks, so that a blink or a passing hand doesn't break it twice.
_LOOKS_KEPT = 3
_LOOK_PX = 32


@dataclass(frozen=True, slots=True)
class Track:
    """One face, seen in every frame since it got its id. An id is never used again."""

    id: int
    face: Face


class _Sighting(NamedTuple):
    track: Track
    square: Square
    looks: list[Floats]


class Tracker:
    """In doubt a face gets a new id: a broken track costs a moment, a mixed one a wrong opening."""

    def __init__(self, pack: Pack, zone: ZoneSettings) -> None:
        self._finder = FaceFinder(pack)
        self._zone = zone
        self._motion = MotionGate(zone)
        self._ids = count(1)
        self._seen: list[_Sighting] = []
        self._sure = 0
        self._seen_s = self._searched_s = self._calm_s = -math.inf

    @property
    def stirred_s(self) -> float:
        return self._motion.stirred_s

    def follow(self, frame: Frame) -> list[Track]:
        """Every face in the frame, in the zone or not, the widest first."""
        image, finder = frame.image, self._finder
        fits = distinct(finder.landmarks.follow(image, seen.square) for seen in self._seen)
        # A mesh that turns doubtful may have slipped half off a face that moved fast.
        lost = len(fits) < len(self._seen) or sum(fit.sure for fit in fits) < self._sure
        since_s = abs(frame.time_s - self._searched_s)
        restless = frame.time_s - self._calm_s > _RESTLESS_AFTER_S
        due = since_s >= (_SEARCH_EVERY_S if fits else _RESTLESS_EVERY_S if restless else 0)
        if (lost or due) and self._motion.opens(frame, regardless=lost):
            self._searched_s = frame.time_s
            fits = self._search(image, fits)
        if fits or since_s > _SEARCH_EVERY_S:
            self._calm_s = frame.time_s
        unseen_s, self._seen_s = abs(frame.time_s - self._seen_s), frame.time_s
        if unseen_s > _MAX_UNSEEN_S:
            self._seen = []
        least = _MIN_SLOW_LIKENESS if unseen_s > _SLOW_S else _MIN_LIKENESS
        self._seen = [self._link(image, fit, fits, least) for fit in fits]
        self._sure = sum(fit.sure for fit in fits)
        return sorted((seen.track for seen in self._seen), key=lambda track: -track.face.box.width)

    def _search(self, image: Image, fits: list[Fit]) -> list[Fit]:
        finder, near_px = self._finder, near_width_px(image, self._zone)
        found = finder.far(image, whole(image))
        large = [each for each in found if each.square.side >= MARGIN * near_px]
        small = [each for each in found if each not in large]
        fits = finder.confirm(image, large, fits)
        if any(fit.sure and box_around(fit.mesh).width >= near_px for fit in fits):
            # Small finds are mostly furniture. With someone waiting they get no second try, and
            # the far detector misses only a face so large that it leaves no room for another.
            companions = [each for each in small if each.square.side >= _FARTHEST * near_px]
            return finder.confirm(image, companions, fits, persist=False)
        fits = finder.confirm(image, small, fits)
        return finder.confirm(image, finder.near(image, whole(image)), fits)

    def _link(self, image: Image, own: Fit, everyone: list[Fit], least: float) -> _Sighting:
        """A face keeps an id only if it and that track could belong to nothing but each other."""
        face, square = face_of(image, own.mesh), own.square
        look = _look(face, square)
        nearby = [seen for seen in self._seen if seen.square.gap(square) < _MAX_GAP]
        if len(nearby) == 1:
            track, last, looks = nearby[0]
            if (
                sum(last.gap(fit.square) < _MAX_GAP for fit in everyone) == 1
                and 1 / _MAX_GROWTH < square.side / last.side < _MAX_GROWTH
                and max(look @ earlier for earlier in looks) >= least
            ):
                return _Sighting(Track(track.id, face), square, [look, *looks][:_LOOKS_KEPT])
        return _Sighting(Track(next(self._ids), face), square, [look])


def _look(face: Face, square: Square) -> Floats:
    """The pattern of light and dark in the features and in the whole head, as a unit vector."""
    features = cut(face.image, five_point_placement(face, _LOOK_PX), _LOOK_PX)[10:30, 8:24]
    head = cut(face.image, square.placement(_LOOK_PX), _LOOK_PX, cv2.BORDER_REPLICATE)
    return np.concatenate([_pattern(features), _pattern(head)]) / np.float32(math.sqrt(2))


def _pattern(part: Image) -> Floats:
    levels = np.log(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY) + np.float32(8))
    detail = cv2.GaussianBlur(levels, (3, 3), 0.6) - cv2.blur(levels, (9, 9))
    return np.asarray(cv2.normalize(detail, detail), np.float32).ravel()
