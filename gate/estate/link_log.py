"""What the link writes down about itself. None of it may stop the link, or fill the log."""

import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress

from gate.estate.reasons import LinkEvent
from gate.mqtt.remote_open import REMOTE_ACTOR, RemoteRefusal
from gate.site.link_status import CONNECTING, LINK_STATUS, SILENT_S, LinkStatus, OtherGate
from gate.site.site import Site
from gate.store.errors import StoreError
from gate.values.events import Outcome
from gate.values.reasons import Reason

_EACH_A_MINUTE = 10
_UNWRITTEN = 1000
_STATUS_EVERY_S = 0.5
_ENDS = {
    LinkEvent.GATE_SILENT: LinkEvent.GATE_BACK,
    LinkEvent.GATE_OUTDATED: LinkEvent.GATE_UPGRADED,
    LinkEvent.CLOCKS_DISAGREE: LinkEvent.CLOCKS_AGREE,
}


class LinkLog:
    """It outlasts connections, so that a fault is logged once however often it is retried."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._fault: str | None = CONNECTING
        self._alarmed = False
        self._kept_s = self._minute_s = float("-inf")
        self._raised: set[tuple[str, LinkEvent]] = set()
        self._unwritten = deque[tuple[Outcome, Reason, dict[str, str]]](maxlen=_UNWRITTEN)
        self._counts = Counter[Reason]()
        self.connected_s = 0.0

    def status(self, site: Site | None, status: LinkStatus) -> None:
        if status.fault != self._fault:
            self._say(status.fault or "The link is connected.")
            self._fault = status.fault
        if site is None:
            return
        # A link that keeps dropping is one fault, and the other gates need time to be heard.
        waited = time.monotonic() - self.connected_s > SILENT_S
        if status.fault and not self._alarmed:
            self._alarmed = True
            self._log(site, Outcome.ALARM, LinkEvent.LINK_FAULT, detail=status.fault)
        elif waited and self._alarmed and not status.fault:
            self._alarmed = False
            self._log(site, Outcome.NOTED, LinkEvent.LINK_RECOVERED)
        for peer in status.peers:
            if peer.answering:
                self._track(site, peer, LinkEvent.GATE_SILENT, False)
                self._track(site, peer, LinkEvent.GATE_OUTDATED, peer.outdated)
                self._track(site, peer, LinkEvent.CLOCKS_DISAGREE, bool(peer.clock_ahead_min))
            elif waited and peer.joined:
                self._track(site, peer, LinkEvent.GATE_SILENT, True)
        self._write(site)
        with suppress(StoreError):
            due = time.monotonic() - self._kept_s > _STATUS_EVERY_S
            if due and status != site.store.notes.get(LINK_STATUS):
                self._kept_s = time.monotonic()
                site.store.notes.set(LINK_STATUS, status)

    def refused(self, site: Site, why: str) -> None:
        self._log(site, Outcome.ALARM, LinkEvent.MESSAGE_REFUSED, detail=why)

    def ignored(self, site: Site, why: RemoteRefusal) -> None:
        self._log(site, Outcome.DENIED, why, method="command", actor=REMOTE_ACTOR)

    def _track(self, site: Site, peer: OtherGate, alarm: LinkEvent, on: bool) -> None:
        if on == ((peer.name, alarm) in self._raised):
            return
        self._raised ^= {(peer.name, alarm)}
        if on:
            detail = f"{peer.name}: {peer.trouble}" if peer.trouble else peer.name
            self._log(site, Outcome.ALARM, alarm, detail=detail)
        else:
            self._log(site, Outcome.NOTED, _ENDS[alarm], detail=peer.name)

    def _log(self, site: Site, outcome: Outcome, why: Reason, **fields: str) -> None:
        if self._has_room(why):
            self._unwritten.append((outcome, why, fields))
            self._write(site)

    def _write(self, site: Site) -> None:
        """What a locked or full store doesn't take now is tried again."""
        with suppress(StoreError):
            while self._unwritten:
                outcome, why, fields = self._unwritten[0]
                site.append(site.event(outcome, why, **fields))
                self._unwritten.popleft()

    def _has_room(self, why: Reason) -> bool:
        if time.monotonic() - self._minute_s > 60:
            self._minute_s = time.monotonic()
            self._counts.clear()
        self._counts[why] += 1
        return self._counts[why] <= _EACH_A_MINUTE
