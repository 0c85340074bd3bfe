"""Frames in, and messages for the door's process out. A camera and a recording share it."""

import math
import time
from contextlib import suppress
from datetime import timedelta
from itertools import count

from gate.daemon.vision.messages import (
    Delivery,
    InView,
    PromptWanted,
    SeenFace,
    SeenPass,
    Send,
    SentReason,
    ViewHealth,
)
from gate.daemon.vision.snapshots import snapshot_jpeg
from gate.hardware.readers.camera_codes import PassScanner
from gate.networks.pack import Pack
from gate.operations.commissioning.liveness import stored_bands
from gate.site.site import Site
from gate.site.stored_matcher import Watch, open_matcher
from gate.store.errors import BusyError
from gate.values.events import EventFilter, Outcome
from gate.values.faces import Frame
from gate.values.reasons import Reason
from gate.visits.origin import LiveCamera, Origin
from gate.visits.visit import Visit, VisitReason
from gate.visits.visit_tracker import VisitTracker

_STILL_AFTER_S = 2.0
_SCAN_EVERY_S = 0.13
_REFRESH_S, _STILL_REFRESH_S = 0.25, 5.0
_BACKLOG_S = 0.02
_VIEW_JUDGED_S = 60.0
"""An alarm may stand from before a crash. By then it has been raised again, or is over."""

# The door's process numbers its own requests upwards.
_snapshot_ids = count(-1, -1)


class FrameWatcher:
    def __init__(
        self, site: Site, pack: Pack, origin: Origin, send: Send, watch: Watch = iter
    ) -> None:
        self._site, self._send = site, send
        self._live = isinstance(origin, LiveCamera)
        self._matcher = open_matcher(site, pack, watch)
        # The pages that held everyone's templates are not read again.
        site.store.database.run("PRAGMA shrink_memory")
        self.visit_tracker = VisitTracker(site.settings, pack, self._matcher, origin)
        if self._live:
            self._recall_spoofs()
        self._scanner = PassScanner()
        self._refreshed_s = self._scanned_s = -math.inf
        self._in_view = 0
        self._view_alarm: Reason | None = None
        self._tell_view_s = time.monotonic() + _VIEW_JUDGED_S
        self.still = False
        """Whether nobody is in view, and nothing has moved for a while."""

    def _recall_spoofs(self) -> None:
        """Or cutting the power would end the lock on a face."""
        site, now = self._site, self._site.now()
        since = now - timedelta(seconds=site.settings.liveness.spoof_lock_s)
        refused = EventFilter(outcome=Outcome.DENIED, since=since, gate=site.gate)
        for event in site.store.events.each(refused):
            if event.code == VisitReason.SPOOF.code and event.person_id is not None:
                ago_s = max((now - event.time).total_seconds(), 0)
                self.visit_tracker.recall_spoof(event.person_id, time.monotonic() - ago_s)

    @property
    def refresh_due(self) -> bool:
        """Asking the store costs more than looking at an empty frame."""
        every_s = _STILL_REFRESH_S if self.still else _REFRESH_S
        return time.monotonic() - self._refreshed_s >= every_s

    def refresh(self) -> None:
        began_s = time.monotonic()
        # A decision reads revocations itself, and refuses while the database is locked.
        with suppress(BusyError):
            self._matcher.refresh()
            self.visit_tracker.bands = stored_bands(self._site)
        # The matcher takes in many changes a few at a time.
        if time.monotonic() - began_s < _BACKLOG_S:
            self._refreshed_s = began_s

    def wants(self, time_s: float) -> bool:
        """False if a frame of this time would be passed over, and so needs no decoding."""
        return self.visit_tracker.wants(time_s)

    def see(self, frame: Frame) -> None:
        tracker = self.visit_tracker
        visits = tracker.see(frame)
        self.still = not tracker.faces and frame.time_s - tracker.stirred_s > _STILL_AFTER_S
        if tracker.prompting:
            self._send(PromptWanted())
        seen_s = frame.time_s if self._live else time.monotonic()
        self._tell(visits, seen_s)
        due = abs(frame.time_s - self._scanned_s) >= _SCAN_EVERY_S
        if due and (not self.still or self._scanner.looking):
            self._scanned_s = frame.time_s
            for code in self._scanner.see(frame):
                self._send(SeenPass(code, seen_s))

    def watch_view(self, frame: Frame) -> None:
        """In place of `see`, while the scan button hasn't been pressed."""
        self.still, self._scanner = True, PassScanner()
        self._tell(self.visit_tracker.watch_view(frame), frame.time_s)

    def finish(self) -> None:
        """No more frames are coming for now."""
        now_s = time.monotonic()
        self._tell(self.visit_tracker.finish(now_s if self._live else None), now_s)

    def _tell(self, visits: list[Visit], seen_s: float) -> None:
        tracker = self.visit_tracker
        if len(tracker.faces) != self._in_view:
            self._in_view = len(tracker.faces)
            self._send(InView(self._in_view))
        overdue = time.monotonic() > self._tell_view_s
        if overdue or tracker.view_alarm is not self._view_alarm:
            self._view_alarm = alarm = tracker.view_alarm
            self._tell_view_s = math.inf
            self._send(ViewHealth(SentReason.of(alarm) if alarm else None))
        numbered = [(next(_snapshot_ids), visit) for visit in visits]
        for snapshot_id, visit in numbered:
            self._send(_seen(visit, seen_s, snapshot_id))
        for snapshot_id, visit in numbered:
            kept = self._site.settings.retention.snapshots_days
            self._send(Delivery(snapshot_id, snapshot_jpeg(visit.snapshot) if kept else None))


def _seen(visit: Visit, seen_s: float, snapshot_id: int) -> SeenFace:
    return SeenFace(
        visit.person_id,
        visit.pictured_id,
        SentReason.of(visit.reason),
        visit.reason is VisitReason.SPOOF,
        # One of NumPy's own numbers would bring NumPy with it.
        float(visit.score),
        bool(visit.needs_second_factor),
        visit.other_faces,
        visit.detail or (visit.reason.words if visit.needs_second_factor else ""),
        seen_s,
        snapshot_id,
    )
