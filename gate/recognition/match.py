"""Who a face is, or why it is nobody. Pure rules on scores, the same for every recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gate.recognition.crc import unit
from gate.values.faces import Floats
from gate.values.reasons import Reason

FEWEST_LOOKS = 2
"""So many looks must each point to a person before a visit is theirs."""
MOST_LOOKS = 8
"""A visit gets no more looks than this."""

_GOOD_WEIGHT = 0.7


class MatchReason(Reason):
    MATCHED = "Face recognised"
    LOOK_ALIKE = "Looks like another enrolled person, so needs a PIN or card as well"
    RISK_UNSUPPORTED = "This recogniser can't hold the risk that is set, so needs a PIN or card too"
    ENROLLED_COVERED = "Enrolled only with the mouth covered, so needs a PIN or card as well"
    STRANGER = "Face not recognised"
    NOBODY_ENROLLED = "No face is enrolled"
    TOO_FEW_PEOPLE = "Too few people are enrolled for this recogniser to tell strangers from them"
    LEARNING = "The recogniser is still learning a change to the people enrolled"
    AMBIGUOUS = "Face is too like two enrolled people"
    TOO_FEW_LOOKS = "Face was not seen clearly for long enough"
    IDENTITY_FLIPPED = "Face matched different people during one visit"


@dataclass(frozen=True, slots=True)
class Match:
    person_id: int | None
    score: float
    """Of the likeliest person, on the recogniser's own scale; 0 when nobody was compared."""
    reason: MatchReason

    @property
    def needs_second_factor(self) -> bool:
        return self.person_id is not None and not self.opens

    @property
    def opens(self) -> bool:
        """Whether the face is enough on its own."""
        return self.reason is MatchReason.MATCHED


class Candidate(NamedTuple):
    """The person whom one look is most like."""

    person_id: int
    score: float
    lead: float
    """Over the runner-up; infinite when there is none."""


class Threshold(NamedTuple):
    """What a candidate must exceed."""

    score: float
    lead: float
    caution: float
    """How much more the poorest look must score: blur and noise give strangers luckier scores."""
    slack: float = 0.0
    """How much less one look of a visit may score, and still point to the person."""


class Look(NamedTuple):
    """One frame of a visit, scored when it was taken."""

    template: Floats
    weight: float
    """Its quality, from 0 to 1."""
    alone: Match
    """Whom it passes for by itself, given the slack. That bears a visit out, and opens nothing."""

    @property
    def points_to(self) -> int | None:
        return self.alone.person_id


class Resemblance(NamedTuple):
    """The enrolled person whom a newcomer could be taken for."""

    person_id: int
    score: float
    same: bool
    """Too alike to be two people; otherwise they are look-alikes."""


def best_candidates(scores: Floats, people: Sequence[int]) -> list[Candidate]:
    """One for each row of (probes, people), which is overwritten."""
    candidates = []
    for row in scores:
        best = int(row.argmax())
        score, row[best] = float(row[best]), -np.inf
        candidates.append(Candidate(people[best], score, score - float(row.max())))
    return candidates


def judge_look(
    candidate: Candidate, threshold: Threshold, weight: float = 1, *, lenient: bool = False
) -> Match:
    """`weight` is the look's quality, from 0 to 1. `lenient` allows the threshold's slack."""
    least = threshold.score + threshold.caution * max(1 - weight / _GOOD_WEIGHT, 0)
    least -= threshold.slack if lenient else 0
    # Put this way round so that a score that is no number fails.
    if not candidate.score > least:
        return Match(None, candidate.score, MatchReason.STRANGER)
    if not candidate.lead > threshold.lead:
        return Match(None, candidate.score, MatchReason.AMBIGUOUS)
    return Match(candidate.person_id, candidate.score, MatchReason.MATCHED)


def pool(looks: Sequence[Look]) -> tuple[Floats, float]:
    """One template for a visit, as long as a look's is, and its quality. Good looks count more."""
    templates = np.array([look.template for look in looks])
    weights = np.array([look.weight for look in looks], np.float32)
    shares = (weights + 1e-6) / (weights + 1e-6).sum()
    template: Floats = unit(shares @ templates) * (shares @ np.vecdot(templates, templates) ** 0.5)
    return template, float(shares @ weights)


def judge_visit(pooled: Match, looks: Sequence[Look]) -> Match:
    """The pooled template names the person, if the looks bear it out one by one.

    Otherwise one lucky frame, or a photo shown for a moment, could carry the whole visit.
    """
    if len({look.points_to for look in looks} - {None}) > 1:
        return Match(None, pooled.score, MatchReason.IDENTITY_FLIPPED)
    if pooled.person_id is None:
        return pooled
    theirs = [look.weight for look in looks if look.points_to == pooled.person_id]
    if len(theirs) >= FEWEST_LOOKS and 2 * sum(theirs) >= sum(look.weight for look in looks) > 0:
        return pooled
    return Match(None, pooled.score, MatchReason.TOO_FEW_LOOKS)
