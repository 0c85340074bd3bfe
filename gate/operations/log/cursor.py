"""A place in the log, for whatever follows it: a terminal, a broker, another gate, alerts."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gate.site.site import Site
from gate.store.errors import BusyError
from gate.store.events import EVENTS_PER_READ
from gate.values.events import Event, EventFilter

_POLL_S = 0.25


@dataclass
class EventCursor:
    site: Site
    last_id: int
    """The last event dealt with. Keep it to go on after a restart."""
    wanted: EventFilter = field(default_factory=EventFilter)

    @classmethod
    def at_end(cls, site: Site, wanted: EventFilter | None = None) -> "EventCursor":
        return cls(site, site.store.events.last_id(), wanted or EventFilter())

    def unread(self, limit: int = EVENTS_PER_READ) -> Iterator[Event]:
        """In the order they were written. Each counts as dealt with once the next is asked for."""
        with self.site.store.read():
            newest = self.site.store.events.last_id()
            events = self.site.store.events.after(self.last_id, self.wanted, limit)
        for event in events:
            yield event
            self.last_id = event.id
        if len(events) < limit:
            # Also back, to the end of a log that a restore has shortened.
            self.last_id = newest

    def for_ever(self) -> Iterator[Event]:
        while True:
            before = self.last_id
            try:
                yield from self.unread()
            except BusyError:
                continue
            if self.last_id == before:
                time.sleep(_POLL_S)
