"""Who was at the gate just now. It is kept briefly, and in memory only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gate.config.settings import Settings
from gate.recognition.matcher import Matcher
from gate.values.faces import Floats
from gate.values.reasons import Reason
from gate.visits.approach import AWAY_S
from gate.visits.visit import VisitReason

# More than can stand at a gate within the window, so only a flood of pictures reaches it.
_MOST_REFUSED = 200


@dataclass(slots=True)
class DecidedVisit:
    """A decided visit, for as long as its face keeps looking at the camera."""

    reason: Reason
    decided_s: float
    asked_s: float

    def goes_on_at(self, time_s: float) -> bool:
        return time_s - self.asked_s <= AWAY_S


@dataclass(slots=True)
class _Refused:
    template: Floats
    decided: DecidedVisit
    tries: list[tuple[float, float]] = field(default_factory=list)
    """When each was made, and how much of a whole try it was."""


class _Spoof(NamedTuple):
    at_s: float
    template: Floats


class Recent:
    def __init__(self, settings: Settings, matcher: Matcher) -> None:
        self._settings = settings.visit
        self._lock_s = settings.liveness.spoof_lock_s
        self._spoofs: list[_Spoof] = []
        self._spoofed_s: dict[int, float] = {}
        self._matcher = matcher
        self._recognised: dict[int, DecidedVisit] = {}
        self._refused: list[_Refused] = []
        self._spoof: DecidedVisit | None = None

    def forget_old(self, time_s: float) -> None:
        start_s = time_s - self._settings.tries_window_s
        for refused in self._refused:
            refused.tries = [(at_s, share) for at_s, share in refused.tries if at_s > start_s]
        self._refused = [refused for refused in self._refused if refused.tries][-_MOST_REFUSED:]
        self._spoofs = [each for each in self._spoofs if time_s - each.at_s < self._lock_s]

    def note_spoof(self, named: int | None, templates: Sequence[Floats], time_s: float) -> None:
        """By any name that a look gives, and by likeness too: a picture is often a poor look."""
        self._spoofs = [*self._spoofs, _Spoof(time_s, templates[0])][-_MOST_REFUSED:]
        names = {named, *(self._matcher.match_photo(each).person_id for each in templates)}
        for name in names:
            if name is not None:
                self.note_spoof_of(name, time_s)

    def note_spoof_of(self, person_id: int, time_s: float) -> None:
        self._spoofed_s[person_id] = time_s

    def spoofed(self, person_id: int, template: Floats, time_s: float) -> bool:
        """Whether a picture of this person was refused a short while ago."""
        by_name = time_s - self._spoofed_s.get(person_id, -math.inf) < self._lock_s
        same = self._matcher.same_person
        return by_name or any(same(each.template, template) for each in self._spoofs)

    def cooling_down(self, person_id: int, since_s: float) -> DecidedVisit | None:
        """The person's last visit, if a face that has asked `since_s` is still part of it."""
        decided = self._recognised.get(person_id)
        if decided is None:
            return None
        too_soon = since_s - decided.decided_s < self._settings.cool_down_s
        return decided if too_soon or decided.goes_on_at(since_s) else None

    def note_recognised(self, person_id: int, decided: DecidedVisit) -> None:
        self._recognised[person_id] = decided

    def must_wait(self, template: Floats) -> bool:
        refused = self._find(template)
        return refused is not None and (
            sum(share for _, share in refused.tries) >= self._settings.tries
        )

    def still_refused(self, template: Floats, since_s: float) -> Reason | None:
        """Why this face was last refused, if it has not looked away since."""
        refused = self._find(template)
        # A picture that is waved about can look like a new face each time its track breaks.
        for decided in (refused and refused.decided, self._spoof):
            if decided and decided.goes_on_at(since_s):
                return decided.reason
        return None

    def note_refused(self, template: Floats, decided: DecidedVisit, share: float) -> None:
        refused = self._find(template)
        if refused is None:
            refused = _Refused(template, decided)
            self._refused.append(refused)
        refused.decided = decided
        if decided.reason is VisitReason.SPOOF:
            self._spoof = decided
        if share:
            refused.tries.append((decided.decided_s, share))

    def _find(self, template: Floats) -> _Refused | None:
        same = self._matcher.same_person
        return next((each for each in self._refused if same(each.template, template)), None)
