"""What one visit's frames show of texture and of movement."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import count
from statistics import fmean
from typing import NamedTuple

import cv2

from gate.liveness.cells import Cells
from gate.liveness.drift import ViewDrift
from gate.liveness.known_view import KnownView
from gate.liveness.movement import MovementGauge, lead, turn
from gate.liveness.scene import Surroundings
from gate.liveness.sheet import Sheet
from gate.liveness.texture import Texture
from gate.values.faces import Face, Floats

GLIMPSE_EVERY_S = 0.095
"""Often enough to catch a blink."""

# The newest frames show a blink. The one that they are laid over shows slow changes.
_RECENT = 5
_MOST_BEND = 0.04
# A view that drifts may be a print that fills it, and a face that grows may be a zoomed one. Their
# parts must then move by more than the pixel grid alone can make them jump.
_JUMP_PX, _GROWTHS = 0.55, (0.01, 0.03)
# The finest detail of a small, sharp picture seems to shift as it slides over the pixels.
_ALIASED_PX, _SMALL_EYES_PX = 0.09, 40
_NEGLIGIBLE, _UNLIKE = 3.0, 4.5

_numbers = count()


class Glimpse:
    def __init__(self, face: Face, texture: Callable[[], float]) -> None:
        self.face = face
        self.texture = texture
        self.number = next(_numbers)
        self.cells = Cells(face.image)
        self.measurement: Floats | None = None
        self.lead = 0j
        """The nose's, added up since the first frame, for turns too large to compare."""
        self.unlike: set[int] = set()
        """The numbers of earlier frames since which parts of the face have moved."""
        self.spread_px = cv2.norm(cv2.meanStdDev(face.mesh[:, None])[1][:2])
        """Of the landmarks about their middle."""
        self._surroundings: Surroundings | None = None

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.face)

    @cached_property
    def drift(self) -> ViewDrift:
        return ViewDrift(self.cells)

    def surroundings(self, view: KnownView) -> Surroundings:
        if self._surroundings is None:
            self._surroundings = Surroundings(view, self.cells, self.face.box)
        return self._surroundings

    def differs(self, other: "Glimpse", *, fixed_view: bool) -> bool:
        """Whether the two are more than one picture seen twice."""
        if other.number in self.unlike or self.number in other.unlike:
            return True
        return self.drift.swayed(other.drift, self.face.box, alone=fixed_view)


class Sign(NamedTuple):
    """What two frames of one track show of texture and of movement."""

    glimpses: tuple[Glimpse, Glimpse]
    texture: float
    slight: float
    deliberate: float


class Evidence:
    def __init__(self, texture: Texture) -> None:
        self._texture = texture
        self._textures: list[float] = []
        self._unscored: list[Glimpse] = []
        self._unstudied: list[Glimpse] = []
        self._kept: list[Glimpse] = []
        self._last: Glimpse | None = None
        self._gauge: MovementGauge | None = None
        self._signs: list[Sign] = []
        self._strongest = [0.0, 0.0]

    def forget_frames(self, *, but_the_newest: bool = False) -> None:
        """No movement counts from the frames so far."""
        newest = self._unstudied[-1] if self._unstudied else self._last
        self._unstudied, self._kept, self._signs, self._strongest = [], [], [], [0.0, 0.0]
        self._last, self._gauge = newest if but_the_newest else None, None

    @property
    def textures(self) -> list[float]:
        """Each frame's log-odds. It waits for the networks."""
        # Only the numbers are kept, since a glimpse holds its whole frame.
        self._textures += [glimpse.texture() for glimpse in self._unscored]
        self._unscored = []
        return self._textures

    @property
    def texture(self) -> float:
        """The networks' log-odds, pooled over the visit."""
        return fmean(self.textures)

    def add(self, face: Face) -> Glimpse:
        """Its movement is left until `study`, which a stranger's frames never get."""
        self._unscored.append(glimpse := Glimpse(face, self._texture.begin(face)))
        self._unstudied = [*self._unstudied[1 - _RECENT :], glimpse]
        return glimpse

    def study(self, usable: Callable[[Glimpse], bool] = lambda _: True) -> None:
        """Each new frame once, against the earlier ones that are `usable`."""
        for glimpse in self._unstudied:
            if self._measure(glimpse):
                self._compare(glimpse, usable)
                self._kept = [*self._kept, glimpse]
                # The track's first frame stays for turns, and the underlay for slow changes.
                lasting = (self._kept[0], next(g for g in self._kept if g.measurement is not None))
                self._kept = [g for g in self._kept if g in lasting or g in self._kept[-_RECENT:]]
            self._last = glimpse
        self._unstudied = []

    def signs(self, least: float = 0, *, fixed_view: bool = False) -> list[Sign]:
        """Those that are new, and deliberate or at `least` that slight.

        Two photographs shown by turns move too, so a sign waits for a third frame unlike both.
        """
        ready, waiting = [], []
        for sign in self._signs:
            # One odd frame must be 1.4 times as strong as movement that two frames show.
            second = min(sign.slight, self._strongest[1])
            slight = math.hypot(sign.slight, second) / math.sqrt(2)
            if (slight >= least or sign.deliberate >= 1) and self._has_third(sign, fixed_view):
                ready.append(sign._replace(texture=min(self.texture, sign.texture), slight=slight))
            else:
                waiting.append(sign)
        self._signs = sorted(waiting, key=lambda sign: (sign.deliberate >= 1, sign.slight))[-1:]
        return ready

    def _has_third(self, sign: Sign, fixed_view: bool) -> bool:
        return any(
            all(third.differs(each, fixed_view=fixed_view) for each in sign.glimpses)
            for third in reversed(self._kept)
            if third not in sign.glimpses
        )

    def _measure(self, glimpse: Glimpse) -> bool:
        """Over the underlay, or over the last frame once the face has gone too far from that."""
        last, gauge = self._last, self._gauge
        measured = gauge.measure(glimpse.sheet) if gauge else None
        if last is None:
            return False
        outworn = gauge is None or measured is None or gauge.bend > _MOST_BEND
        if outworn and (gauge is None or last.measurement is not gauge.first):
            fresh = MovementGauge(last.sheet)
            if (anew := fresh.measure(glimpse.sheet)) is not None:
                for each in self._kept:
                    each.measurement = None
                self._kept = self._kept if last in self._kept else [last]
                self._gauge, last.measurement, measured = fresh, fresh.first, anew
        if measured is None:
            return False
        before = self._kept[-1]
        assert before.measurement is not None
        glimpse.measurement = measured
        glimpse.lead = before.lead + lead(measured) - lead(before.measurement)
        return True

    def _compare(self, after: Glimpse, usable: Callable[[Glimpse], bool]) -> None:
        assert self._gauge
        assert after.measurement is not None
        measured = {each: each.measurement for each in self._kept if each.measurement is not None}
        moved = self._gauge.compare(list(measured.values()), after.measurement)
        rows = {before: row for row, before in enumerate(measured)}
        slights, blinks = moved.scores()
        after.unlike = {before.number for before, row in rows.items() if slights[row] >= _UNLIKE}
        if not usable(after):
            return

        def turned(before: Glimpse) -> float:
            return turn(before.face.pose, after.face.pose, after.lead - before.lead)

        def strength(before: Glimpse) -> tuple[bool, float]:
            slight, blink = (
                (slights[row], blinks[row]) if (row := rows.get(before, -1)) >= 0 else (0, 0)
            )
            return max(blink, turned(before)) >= 1, slight

        if before := max(filter(usable, self._kept), key=strength, default=None):
            slight = blink = 0.0
            if (row := rows.get(before)) is not None:
                if slights[row] > _NEGLIGIBLE:
                    slights, blinks = moved.scores(_doubt(before, after))
                slight, blink = slights[row], blinks[row]
            self._strongest = sorted([*self._strongest, slight], reverse=True)[:2]
            texture = (before.texture() + after.texture()) / 2
            self._signs.append(Sign((before, after), texture, slight, max(blink, turned(before))))


def _doubt(before: Glimpse, after: Glimpse) -> float:
    """In eye distances, from how the face grew and the view moved."""
    low, high = _GROWTHS
    jumps = (abs(math.log(after.spread_px / before.spread_px)) - low) / (high - low)
    jumps = 1 if jumps >= 1 else max(jumps, before.drift.adrift(after.drift) ** 2)
    aliased_px = _ALIASED_PX * min(_SMALL_EYES_PX / after.sheet.eyes_px, 1) ** 2
    return max(_JUMP_PX * jumps, aliased_px) / after.sheet.eyes_px
