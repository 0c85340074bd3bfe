"""Who one visit's face is, from a few of its frames."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from gate.networks.helper import HelperThread
from gate.recognition.match import FEWEST_LOOKS, MOST_LOOKS, Look, Match, MatchReason
from gate.recognition.matcher import Matcher
from gate.values.faces import Face, Floats
from gate.vision.quality import assess

# A face that no look has named gets time to come nearer, or into better light.
_LATER_S = 0.35
_MUCH_BETTER = 1.2


class Looks:
    """At most MOST_LOOKS in all. Each is scored once, and then all as one template."""

    def __init__(self, matcher: Matcher, helper: HelperThread) -> None:
        self._matcher, self._helper = matcher, helper
        self._begun: list[tuple[Face, Callable[[], Floats]]] = []
        self._early: tuple[Face, float] | None = None
        self._faces: list[Face] = []
        self._looks: list[Look] = []
        self._best: tuple[Face, float] | None = None
        self._looked_s = -math.inf
        self.match = Match(None, 0.0, MatchReason.TOO_FEW_LOOKS)
        self.swapped = False
        """Whether some look is of another face than the first, or of a hand before it."""

    @property
    def templates(self) -> list[Floats]:
        return [look.template for look in self._looks]

    @property
    def named(self) -> bool:
        return self.match.person_id is not None

    @property
    def promising(self) -> bool:
        """Whether no look has been taken yet, or some but too few have pointed to a person."""
        return self.match.reason is MatchReason.TOO_FEW_LOOKS

    @property
    def incomplete(self) -> bool:
        """Whether the very next look may name the face."""
        return self.promising and len(self._looks) < FEWEST_LOOKS

    @property
    def spent(self) -> bool:
        return len(self._looks) >= MOST_LOOKS

    @property
    def hopeless(self) -> bool:
        """Whether more looks could no longer name anyone."""
        if self.named:
            return False
        outnumbered = not self.promising and 2 * len(self._looks) > MOST_LOOKS
        return outnumbered or self.spent or self.match.reason is MatchReason.IDENTITY_FLIPPED

    @property
    def taken_over(self) -> bool:
        """Whether an enrolled face has taken the place of the one that the visit began with."""
        if not self.swapped:
            return False
        first, newest = self._looks[0], self._looks[-1]
        same = self._matcher.same_person(first.template, newest.template)
        return not same and newest.points_to not in (None, first.points_to)

    def keep(self, face: Face, weight: float) -> None:
        """A frame from before the face has stood. One of these becomes the first look."""
        # Movement is mostly shown against the first frame, which then needs no look of its own.
        if self._early is None or weight > _MUCH_BETTER * self._early[1]:
            self._early = face, weight

    def expect(self, face: Face) -> None:
        """Begin on the looks that offering this frame is sure to take."""
        if self.incomplete:
            for each in (self._early[0], face) if self._early else (face,):
                self.begin(each)

    def begin(self, face: Face) -> None:
        """It must be looked at before any frame that wasn't begun: one network serves both."""
        self._begun.append((face, self._helper.begin(partial(self._matcher.describe, face))))

    def offer(self, face: Face, weight: float, time_s: float) -> None:
        """Look, when it is time to, at the best frame since the last look."""
        at_once = self.incomplete
        if self._early:
            self.look_at(*self._early)
            self._early = None
        if self._best is None or weight >= self._best[1]:
            self._best = face, weight
        if at_once or time_s - self._looked_s >= _LATER_S:
            self.look_at(*self._best)
            self._best, self._looked_s = None, time_s

    def confirm(self, faces: Sequence[Face]) -> bool:
        """Whether each of these frames, by itself, is of the person whom the whole visit names."""
        taken = [self.look_at(face) for face in faces]
        theirs = (look is not None and look.points_to == self.match.person_id for look in taken)
        return self.named and len(taken) >= FEWEST_LOOKS and all(theirs)

    def look_at(self, face: Face, weight: float | None = None) -> Look | None:
        """None once the visit's looks are spent."""
        for seen, look in zip(self._faces, self._looks, strict=True):
            if seen is face:
                return look
        if self.spent:
            return None
        weight = assess(face).weight if weight is None else weight
        begun = next((result for each, result in self._begun if each is face), None)
        template = begun() if begun else self._matcher.describe(face)
        look = self._matcher.look(template, weight)
        if self._looks and not self._matcher.same_person(self._looks[0].template, look.template):
            self.swapped = True
        self._faces.append(face)
        self._looks.append(look)
        self.match = self._matcher.match_looks(self._looks)
        return look
