"""The log and its snapshots."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from gate.store.chain import HEAD, LASTING, PERSONAL, START, Chain, End
from gate.store.database import Database, Parameters, seconds
from gate.store.keys import Key
from gate.store.people import People
from gate.values.events import Event, EventFilter, Outcome

Place = tuple[float, int]
"""An event's time and id, by which the log is ordered."""

EVENTS_PER_READ = 2000
"""Writers wait for a reader, so long reads are made in parts."""

_ANONYMOUS = dict.fromkeys(PERSONAL)
_IDS_PER_READ = 20_000
_ROWS_IN_CACHE = 500
"""A larger page of bare columns outgrows the processor's cache, and takes a third longer."""
_EVERYTHING = EventFilter()
_COLUMNS = (
    "events.*, people.name, people.uid AS person_uid,"
    " EXISTS (SELECT 1 FROM snapshots WHERE event_id = events.id) AS has_snapshot"
)
_WITH_PEOPLE = "LEFT JOIN people ON people.id = person_id"


class Events:
    def __init__(self, database: Database, key: Key, people: People, chain: Chain) -> None:
        self._db = database
        self._strangers_key = key.derive(b"snapshots")
        self._people = people
        self._chain = chain

    def append(self, event: Event, snapshot: bytes | None = None) -> int:
        """The event's id. One whose uid is already here is not added again."""
        with self._db.write():
            if known := self.id_of(event.uid):
                return known
            if event.person_id is not None:
                # They may have been erased, or have withdrawn, while this waited to be written.
                person = self._people.get(event.person_id)
                if person is None or (person.withdrawn and event.time < person.withdrawn):
                    event = replace(event, person_id=None, unit=None, score=None, detail=None)
                if person is None or (person.withdrawn and not person.consent):
                    snapshot = None
            event_id = self.extend([event])
            if snapshot is not None:
                sealed = self._key(event.person_id).seal(snapshot, f"the snapshot {event.uid}")
                picture = {"event_id": event_id, "time": seconds(event.time), "sealed": sealed}
                self._db.insert("snapshots", picture)
            return event_id

    def extend(self, events: Iterable[Event]) -> int:
        """New ones, made inside this write. Returns the id of the last."""
        newest, rows = self.last_id(), []
        # With no sound head the chain restarts after a gap, which stays visible.
        head = self._chain.end(HEAD) or End(newest + 1, b"")
        for event in events:
            row = _row(event) | {"id": (event_id := max(head.id, newest) + 1)}
            head = End(event_id, self._chain.link(head.link, row))
            rows.append(row | {"link": head.link, "seal": self._chain.seal(head.link, row)})
        if rows:
            self._db.insert_all("events", rows)
            self._chain.set_end(HEAD, head)
        return head.id

    def get(self, event_id: int) -> Event | None:
        sql = f"SELECT {_COLUMNS} FROM events {_WITH_PEOPLE} WHERE events.id = ?"
        return next(iter(self._read(sql, (event_id,))), None)

    def id_of(self, uid: str) -> int | None:
        found: int | None = self._db.value("SELECT id FROM events WHERE uid = ?", (uid,))
        return found

    def last_id(self) -> int:
        return int(self._db.value("SELECT ifnull(max(id), 0) FROM events"))

    def newest(
        self, wanted: EventFilter = _EVERYTHING, limit: int = 50, before: Event | None = None
    ) -> list[Event]:
        """Newest first. For the next page, give the last event of this one as `before`."""
        place = (before.time.timestamp(), before.id) if before else None
        return self._read(*_page(_COLUMNS, wanted, limit, place, "<"))

    def each(
        self, wanted: EventFilter = _EVERYTHING, after: Place | None = None
    ) -> Iterator[Event]:
        """Oldest first, in short reads, so that writers get their turn."""
        while rows := self._db.run(*_page(_COLUMNS, wanted, EVENTS_PER_READ, after, ">")):
            with self._db.decoding("an event"):
                events = [_event(row) for row in rows]
            yield from events
            after = (rows[-1]["time"], rows[-1]["id"])

    def columns(self, wanted: EventFilter, names: Sequence[str]) -> Iterator[list[tuple[Any, ...]]]:
        """As `each`, but a page at a time and as bare columns: time, id, then those named."""
        selected, after = ", ".join(f"events.{name}" for name in ("time", "id", *names)), None
        while rows := self._db.tuples(*_page(selected, wanted, _ROWS_IN_CACHE, after, ">")):
            yield list(zip(*rows, strict=True))
            after = rows[-1][:2]

    def place_before_last(self, wanted: EventFilter, count: int) -> Place | None:
        """That of the event before the last `count`, if there are more than that."""
        source, condition, values = _search(wanted)
        sql = f"SELECT time, id FROM {source} WHERE {condition} ORDER BY 1 DESC, 2 DESC LIMIT ?, 1"
        return next(((row[0], row[1]) for row in self._db.run(sql, (*values, count))), None)

    def after(
        self, event_id: int, wanted: EventFilter = _EVERYTHING, limit: int = EVENTS_PER_READ
    ) -> list[Event]:
        """In the order they were written."""
        _, condition, values = _search(wanted)
        sql = (
            f"SELECT {_COLUMNS} FROM events NOT INDEXED {_WITH_PEOPLE}"
            f" WHERE {condition} AND events.id > ? AND events.id <= ? ORDER BY events.id LIMIT ?"
        )
        found: list[Event] = []
        # A rare kind is looked for in short reads, since writers wait for each.
        first = max(event_id, self._db.value("SELECT ifnull(min(id), 1) - 1 FROM events"))
        for start in range(first, self.last_id(), _IDS_PER_READ):
            found += self._read(sql, (*values, start, start + _IDS_PER_READ, limit - len(found)))
            if len(found) == limit:
                break
        return found

    def count(self, wanted: EventFilter = _EVERYTHING) -> int:
        source, condition, values = _search(wanted)
        return int(self._db.value(f"SELECT count(*) FROM {source} WHERE {condition}", values))

    def tally(self, wanted: EventFilter) -> list[tuple[Outcome, str, str | None, int]]:
        """Outcome, reason, method and how many, the most frequent first."""
        source, condition, values = _search(wanted)
        sql = (
            f"SELECT outcome, reason, method, count(*) FROM {source} WHERE {condition}"
            " GROUP BY 1, 2, 3 ORDER BY 4 DESC"
        )
        return [(Outcome(row[0]), row[1], row[2], row[3]) for row in self._db.run(sql, values)]

    def count_people(self, wanted: EventFilter) -> int:
        source, condition, values = _search(wanted)
        sql = f"SELECT count(DISTINCT person_id) FROM {source} WHERE {condition}"
        return int(self._db.value(sql, values))

    def snapshot(self, event_id: int) -> bytes | None:
        with self._db.read():
            sql = "SELECT uid, person_id, sealed FROM snapshots JOIN events ON id = event_id"
            for uid, person_id, sealed in self._db.run(f"{sql} WHERE id = ?", (event_id,)):
                return self._key(person_id).unseal(sealed, f"the snapshot {uid}")
        return None

    def anonymise(self, person_id: int, limit: int = -1) -> int:
        """Clear the person from their events, and destroy the snapshots. Returns how many."""
        rows = self._db.run("SELECT * FROM events WHERE person_id = ? LIMIT ?", (person_id, limit))
        for row in rows:
            # An event that was tampered with keeps its broken seal.
            sound = self._chain.is_sealed(row)
            seal = self._chain.seal(row["link"], _ANONYMOUS) if sound else row["seal"]
            self._db.update("events", row["id"], _ANONYMOUS | {"seal": seal})
            self._db.run("DELETE FROM snapshots WHERE event_id = ?", (row["id"],))
        return len(rows)

    def prune(self, age: tuple[datetime, datetime] | None, keep: int, batch: int) -> int:
        """Remove up to `batch` of the first events: those past `keep`, or from before `age`.

        Only an unbroken run from the start can go, or the chain would break. An event dated after
        `age` had a wrong clock, and an altered one may have been backdated to be rid of it: both
        go only with a sound old event that follows them.
        """
        rows = self._db.run("SELECT * FROM events ORDER BY id LIMIT ?", (batch,))
        start = self._chain.end(START) or End(0, b"")
        surplus, previous, going = self.last_id() - keep, start.link, 0
        for count, row in enumerate(rows, 1):
            sound, previous = row["link"] == self._chain.link(previous, row), row["link"]
            if row["id"] <= surplus or (age and sound and row["time"] < age[0].timestamp()):
                going = count
            elif not age or (sound and row["time"] <= age[1].timestamp()):
                break
        if going:
            end = End(rows[going - 1]["id"], rows[going - 1]["link"])
            with self._db.write(urgent=True):
                self._db.run("DELETE FROM snapshots WHERE event_id <= ?", (end.id,))
                self._db.run("DELETE FROM events WHERE id <= ?", (end.id,))
                self._chain.set_end(START, max(end, self._chain.end(START) or end))
        return going

    def prune_snapshots(self, before: datetime | None, keep: int, batch: int) -> int:
        surplus = self._db.value("SELECT count(*) FROM snapshots") - keep
        rows = self._db.run("SELECT event_id, time FROM snapshots ORDER BY time LIMIT ?", (batch,))
        going = [
            event_id
            for place, (event_id, time_s) in enumerate(rows)
            if place < surplus or (before and time_s < before.timestamp())
        ]
        if going:
            with self._db.write(urgent=True):
                for event_id in going:
                    self._db.run("DELETE FROM snapshots WHERE event_id = ?", (event_id,))
        return len(going)

    def _key(self, person_id: int | None) -> Key:
        return self._strangers_key if person_id is None else self._people.key(person_id)

    def _read(self, sql: str, parameters: Parameters) -> list[Event]:
        with self._db.decoding("an event"):
            return [_event(row) for row in self._db.run(sql, parameters)]


def _page(
    columns: str, wanted: EventFilter, limit: int, edge: Place | None, beyond: str
) -> tuple[str, Parameters]:
    if edge:
        # The edge is the tighter bound, and SQLite would seek by only one of the two.
        wanted = replace(wanted, until=None) if beyond == "<" else replace(wanted, since=None)
    source, condition, values = _search(wanted)
    if edge:
        condition += f" AND (time, events.id) {beyond} (?, ?)"
        values += edge
    order = "DESC" if beyond == "<" else "ASC"
    sql = (
        f"SELECT {columns} FROM {source} {_WITH_PEOPLE} WHERE {condition}"
        f" ORDER BY time {order}, events.id {order} LIMIT ?"
    )
    return sql, (*values, limit)


def _search(wanted: EventFilter) -> tuple[str, str, list[object]]:
    """The table with its narrowest index, the condition and its values."""
    tests = [
        ("person", "person_id = ?", wanted.person_id),
        ("unit", "events.unit = ?", wanted.unit),
        ("outcome", "outcome = ?", wanted.outcome),
        ("time", "time >= ?", seconds(wanted.since)),
        ("time", "time < ?", seconds(wanted.until)),
        ("time", "gate = ?", wanted.gate),
    ]
    given = [test for test in tests if test[2] is not None] or [("time", "?", True)]
    return (
        f"events INDEXED BY events_by_{given[0][0]}",
        " AND ".join(condition for _, condition, _ in given),
        [value for _, _, value in given],
    )


def _row(event: Event) -> dict[str, object]:
    # Each value is as SQLite will give it back, since the chain is checked against that.
    return {column: getattr(event, column) for column in LASTING + PERSONAL} | {
        "time": seconds(event.time),
        "outcome": event.outcome.value,
        "clock_in_doubt": int(event.clock_in_doubt),
        "score": _storable(event.score),
    }


def _storable(score: float | None) -> float | None:
    # SQLite turns NaN into NULL and drops the sign of zero.
    return round(float(score), 4) + 0.0 if score is not None and abs(score) < 1e9 else None


def _event(row: sqlite3.Row) -> Event:
    return Event(
        time=datetime.fromtimestamp(row["time"], UTC),
        gate=row["gate"],
        outcome=Outcome(row["outcome"]),
        code=row["code"],
        reason=row["reason"],
        method=row["method"],
        actor=row["actor"],
        clock_in_doubt=bool(row["clock_in_doubt"]),
        other_faces=row["other_faces"],
        uid=row["uid"],
        person_id=row["person_id"],
        unit=row["unit"],
        score=row["score"],
        detail=row["detail"],
        id=row["id"],
        name=row["name"],
        person_uid=row["person_uid"],
        has_snapshot=bool(row["has_snapshot"]),
    )
