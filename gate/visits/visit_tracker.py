"""From frames to decided visits. Its only clock is the frames' own."""

import math
from dataclasses import replace

from gate.config.settings import Settings
from gate.liveness.bands import Bands
from gate.liveness.known_view import VIEW_FILE, ViewAlarm
from gate.liveness.light import Dips
from gate.liveness.policy import Cues, Liveness, Unproven
from gate.liveness.texture import Texture
from gate.liveness.view_watch import ViewWatch
from gate.networks.helper import HelperThread
from gate.networks.pack import Pack
from gate.recognition.match import MOST_LOOKS
from gate.recognition.matcher import Matcher
from gate.values.faces import Face, Frame
from gate.values.reasons import Reason
from gate.vision.landmarks import square_around
from gate.vision.tracker import Track, Tracker
from gate.vision.zone import asks
from gate.visits.approach import Nearing
from gate.visits.attempt import Attempt
from gate.visits.looks import Looks
from gate.visits.origin import LiveCamera, Origin
from gate.visits.recent import DecidedVisit, Recent
from gate.visits.visit import Visit, VisitReason

NO_LEAD_IN = "The recording begins with a face, so it was not checked for being a replay"

# Faces that need no decision soon are followed only this often; less so once all are decided.
_REST_S, _LONG_REST_S = 0.19, 0.32
# A new track this near a lost one, in sides of its square, takes over its attempt.
_SAME_PLACE = 0.8
# Two faces this near would hide each other, so the second is another mesh on the first.
_SAME_FACE = 0.36


class VisitTracker:
    def __init__(self, settings: Settings, pack: Pack, matcher: Matcher, origin: Origin) -> None:
        self._settings = settings
        self._matcher = matcher
        self._light = origin.light if isinstance(origin, LiveCamera) else None
        self._views: ViewWatch | None = None
        self._dips: Dips | None = None
        liveness = settings.liveness
        if liveness.enabled and liveness.scene:
            file = origin.state / VIEW_FILE if isinstance(origin, LiveCamera) else None
            self._views = ViewWatch(settings.zone, file)
            self._dips = Dips(self._light, liveness) if self._light else None
        self._cues = Cues(Texture(pack), self._views, self._dips) if liveness.enabled else None
        self._tracker = Tracker(pack, settings.zone)
        self._nearing = Nearing(settings.zone)
        self._helper = HelperThread()
        self._recent = Recent(settings, matcher)
        self._attempts: list[Attempt] = []
        self._decided: dict[int, DecidedVisit] = {}
        self._followed_s = -math.inf
        self.bands = Bands()
        """For visits that begin from now on."""
        self.faces: list[Face] = []
        """Every face in view, in the zone or not."""

    @property
    def view_alarm(self) -> ViewAlarm | None:
        return self._views.alarm if self._views else None

    @property
    def prompting(self) -> bool:
        """Whether the lamp and beeper should ask for a blink or a turn of the head."""
        return any(attempt.prompting for attempt in self._attempts)

    @property
    def stirred_s(self) -> float:
        """When something last moved in the zone. It lags while faces are followed."""
        return self._tracker.stirred_s

    def recall_spoof(self, person_id: int, time_s: float) -> None:
        """One from before this tracker began."""
        self._recent.note_spoof_of(person_id, time_s)

    def wants(self, time_s: float) -> bool:
        """False if `see` would pass over a frame of this time, which then needs no decoding."""
        dipping = self._dips is not None and self._dips.under_way(time_s)
        return dipping or not self._resting(time_s)

    def see(self, frame: Frame) -> list[Visit]:
        """The visits that this frame decides."""
        time_s = frame.time_s
        self._recent.forget_old(time_s)
        spoilt = self._dips and self._dips.watch(frame)
        if spoilt or self._resting(time_s):
            return []
        visits = self._end([each for each in self._attempts if each.lapsed(time_s)], time_s)
        tracks = self._tracker.follow(frame)
        self.faces, self._followed_s = [track.face for track in tracks], time_s
        self._watch_view(frame, self.faces)
        self._update_decided(tracks, time_s)
        for track in tracks:
            if track.id not in self._decided and (attempt := self._attempt(track, tracks, time_s)):
                attempt.follow(track, time_s, other_faces=_companions(track, tracks))
                visits += self._judge(attempt, time_s)
        self._nearing.note([t for t in tracks if not asks(t.face, self._settings.zone)], time_s)
        return visits

    def watch_view(self, frame: Frame) -> list[Visit]:
        """In place of `see` while faces aren't wanted. It refuses what is undecided."""
        # A first view must hold no person, so faces are found for it, though never matched.
        learning = self._views and self._views.learning
        tracks = self._tracker.follow(frame) if learning else []
        self._watch_view(frame, [track.face for track in tracks])
        return self.finish(frame.time_s)

    def finish(self, time_s: float | None = None) -> list[Visit]:
        """Refuse what is undecided, as no more frames are coming for now.

        Given the time during a pause, it forgets refused faces when it would have anyway.
        """
        if time_s is not None:
            self._recent.forget_old(time_s)
        self.faces = []
        return self._end(list(self._attempts), self._followed_s)

    def _watch_view(self, frame: Frame, faces: list[Face]) -> None:
        if self._views:
            self._views.watch(frame, faces, lit=bool(self._light and self._light.is_on))

    def _resting(self, time_s: float) -> bool:
        if not self.faces or any(attempt.urgent for attempt in self._attempts):
            return False
        rest_s = _LONG_REST_S if len(self._decided) == len(self.faces) else _REST_S
        return 0 <= time_s - self._followed_s < rest_s

    def _update_decided(self, tracks: list[Track], time_s: float) -> None:
        lasting = {}
        for track in tracks:
            if (decided := self._decided.get(track.id)) and decided.goes_on_at(time_s):
                lasting[track.id] = decided
                if asks(track.face, self._settings.zone):
                    decided.asked_s = time_s
        self._decided = lasting

    def _attempt(self, track: Track, tracks: list[Track], time_s: float) -> Attempt | None:
        """The track's own, one that lost its track at this place, or a new one."""
        in_view = {each.id for each in tracks}
        own = (each for each in self._attempts if each.track.id == track.id)
        orphaned = (
            each
            for each in self._attempts
            if each.track.id not in in_view and _gap(each.track, track) < _SAME_PLACE
        )
        attempt = next(own, None) or next(orphaned, None)
        if attempt is None and asks(track.face, self._settings.zone):
            settings, cues = self._settings, self._cues
            liveness = Liveness(cues, settings.liveness, self.bands, time_s) if cues else None
            attempt = Attempt(settings, Looks(self._matcher, self._helper), liveness, track, time_s)
            attempt.recall(self._nearing.faces(track))
            self._attempts.append(attempt)
        return attempt

    def _judge(self, attempt: Attempt, time_s: float) -> list[Visit]:
        looks = attempt.looks
        if looks.templates and self._recent.must_wait(looks.templates[0]):
            return self._decide(attempt, VisitReason.TOO_MANY_TRIES, time_s)
        reason = attempt.verdict(time_s)
        person_id = looks.match.person_id
        if reason is not VisitReason.SPOOF and person_id is not None:
            decided = self._recent.cooling_down(person_id, attempt.first_s)
            if decided:
                self._close(attempt, decided)
                return []
        return self._decide(attempt, reason, time_s) if reason else []

    def _end(self, attempts: list[Attempt], time_s: float) -> list[Visit]:
        visits = []
        for attempt in attempts:
            if attempt.is_visit:
                visits += self._decide(attempt, attempt.outcome(), time_s, lapsed=True)
            else:
                self._remove(attempt)
        return visits

    def _decide(
        self, attempt: Attempt, reason: Reason, time_s: float, *, lapsed: bool = False
    ) -> list[Visit]:
        """The visit, unless it only repeats a refusal across a broken track."""
        visit = self._visit(attempt, reason, time_s)
        decided = DecidedVisit(visit.reason, time_s, attempt.asked_s)
        self._close(attempt, decided)
        templates = attempt.looks.templates
        if reason is VisitReason.SPOOF and templates:
            self._recent.note_spoof(visit.pictured_id, templates, time_s)
        if visit.person_id is not None:
            self._recent.note_recognised(visit.person_id, decided)
        elif templates:
            last = self._recent.still_refused(templates[0], attempt.first_s)
            repeated = last is not None and (lapsed or last is reason)
            share = len(templates) / MOST_LOOKS if repeated else 1.0
            waiting = reason is VisitReason.TOO_MANY_TRIES
            self._recent.note_refused(templates[0], decided, 0 if waiting else share)
            if repeated:
                return []
        return [visit]

    def _visit(self, attempt: Attempt, reason: Reason, time_s: float) -> Visit:
        visit = attempt.visit(reason, time_s)
        if visit.person_id is None or visit.needs_second_factor:
            return visit
        if self._recent.spoofed(visit.person_id, attempt.looks.templates[-1], time_s):
            return attempt.visit(Unproven.SPOOFED_LATELY, time_s)
        return replace(visit, detail=NO_LEAD_IN) if self._views and self._views.waived else visit

    def _close(self, attempt: Attempt, decided: DecidedVisit) -> None:
        self._remove(attempt)
        decided.asked_s = attempt.asked_s
        # The face that took over has had no decision of its own.
        if not attempt.looks.taken_over:
            self._decided[attempt.track.id] = decided

    def _remove(self, attempt: Attempt) -> None:
        self._attempts.remove(attempt)
        if attempt.liveness:
            attempt.liveness.stop_dip()


def _companions(track: Track, tracks: list[Track]) -> int:
    return sum(_gap(track, other) >= _SAME_FACE for other in tracks)


def _gap(one: Track, other: Track) -> float:
    return square_around(one.face.mesh).gap(square_around(other.face.mesh))
