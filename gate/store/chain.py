"""The keyed hash chain over the log.

An event's `link` covers the link before it and the fields that never change. Its `seal` covers
its link and the personal fields, and is made anew when erasure clears them. The chain's two ends
are signed notes, so events cut from either end are missed too.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from operator import eq
from typing import Any, NamedTuple

from gate.store.database import Database
from gate.store.errors import DamagedError
from gate.store.keys import Key
from gate.store.notes import Note, Notes

LASTING = (
    *("id", "uid", "time", "gate", "outcome", "code", "reason"),
    *("method", "actor", "clock_in_doubt", "other_faces"),
)
PERSONAL = ("person_id", "unit", "score", "detail")

EndNote = Note[dict[str, Any]]
START, HEAD = EndNote("log_start", {}), EndNote("log_head", {})

# Writers wait for each page, and a larger one outgrows the processor's cache.
# Events of a kind share all but three lasting fields, so those are read and spelled as one.
_PAGE = (
    f"SELECT id, uid, time, json_array({', '.join(LASTING[3:])}), {', '.join(PERSONAL)}, link, seal"
    " FROM events WHERE id > ? ORDER BY id LIMIT 250"
)

Fields = Mapping[str, Any] | sqlite3.Row


class End(NamedTuple):
    """The newest event, or the last one that retention removed."""

    id: int
    link: bytes


class Chain:
    def __init__(self, database: Database, key: Key, notes: Notes) -> None:
        self._db = database
        self._key = key.derive(b"log")
        self._notes = notes

    def link(self, previous: bytes, event: Fields) -> bytes:
        return self._key.digest(b"link:" + previous + _spelled(event, LASTING))

    def seal(self, link: bytes, event: Fields) -> bytes:
        return self._key.digest(b"seal:" + link + _spelled(event, PERSONAL))

    def end(self, which: EndNote) -> End | None:
        """None if it has been tampered with."""
        try:
            note = self._notes.get(which)
            end = End(int(note["id"]), bytes.fromhex(note["link"]))
            return end if note == self._signed(which, end) else None
        except (DamagedError, KeyError, TypeError, ValueError):
            return None

    def set_end(self, which: EndNote, end: End) -> None:
        self._notes.set(which, self._signed(which, end))

    def breaks(self) -> Iterator[str]:
        """Each place where the log is not as it was written. Writers go on meanwhile."""
        with self._db.read():
            head, last = self.end(HEAD), self.end(START)
            first = self._db.value("SELECT min(id) FROM events")
        if head is None or last is None:
            yield "The record of where the log starts or ends has been altered."
        last = last or End(0, b"")
        if first is not None and first <= last.id:
            yield f"Event {first} was put in before the start of the log."
        while True:
            with self._db.read():
                # Retention may have moved the start past us.
                last = max(last, self.end(START) or last)
                rows = self._db.tuples(_PAGE, (last.id,))
            if not rows:
                break
            yield from self._faults(last, rows)
            last = End(rows[-1][0], rows[-1][-2])
        if head and last.id < head.id:
            yield _missing(last.id + 1, head.id)

    def is_sealed(self, row: Fields) -> bool:
        return bool(row["seal"] == self.seal(row["link"], row))

    def _faults(self, last: End, rows: list[tuple[Any, ...]]) -> Iterator[str]:
        """As `link` and `seal` of each, but a page at once, which is several times as fast."""
        ids, uids, times, kinds, *personal, links, seals = zip(*rows, strict=True)
        lasting = (
            f"[{event_id}, {encode_basestring_ascii(uid)}, {time_s!r}, {_respelled(kind)}".encode()
            for event_id, uid, time_s, kind in zip(ids, uids, times, kinds, strict=True)
        )
        linked = map(b"link:%b%b".__mod__, zip([last.link, *links], lasting, strict=False))
        sealed = map(b"seal:%b%b".__mod__, zip(links, _all_spelled(personal), strict=True))
        sound_links = map(eq, self._key.digests(list(linked)), links)
        sound_seals = map(eq, self._key.digests(list(sealed)), seals)
        for before, event_id, sound_link, sound_seal in zip(
            [last.id, *ids], ids, sound_links, sound_seals, strict=False
        ):
            if event_id != before + 1:
                yield _missing(before + 1, event_id - 1)
            elif not (sound_link and sound_seal):
                yield f"Event {event_id} has been altered."

    def _signed(self, which: EndNote, end: End) -> dict[str, object]:
        signature = self._key.digest(f"{which.name}:{end.id}:".encode() + end.link)
        return {"id": end.id, "link": end.link.hex(), "signature": signature.hex()}


def _spelled(event: Fields, columns: tuple[str, ...]) -> bytes:
    return json.dumps([event[column] for column in columns]).encode()


@lru_cache(1024)
def _respelled(array: str) -> str:
    """SQLite's JSON as the end of a longer array in Python's."""
    return json.dumps(json.loads(array))[1:]


def _all_spelled(columns: list[tuple[object, ...]]) -> list[bytes]:
    """As `_spelled` of each row. No text can hold the separator, whose quotes it would escape."""
    separated = [each for event in zip(*columns, strict=True) for each in (event, "")][:-1]
    return (
        json.dumps(separated, check_circular=False)[1:-1]
        .replace('], "", [', "]\n[")
        .encode()
        .split(b"\n")
    )


def _missing(first: int, last: int) -> str:
    return (
        f"Event {first} is missing." if first == last else f"Events {first} to {last} are missing."
    )
