"""The people table, the only place where names are kept."""

import json
import re
import secrets
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from datetime import datetime

from gate.access.rules import has_expired, has_left
from gate.store.database import Database, Parameters, moment, seconds
from gate.store.errors import StoreError
from gate.store.keys import Key
from gate.store.notes import load_windows
from gate.values.ordering import ALL, Page
from gate.values.people import (
    FORMER_GUARDIAN,
    Consent,
    Listed,
    Person,
    Role,
    folded,
    last_end_passed,
    search_key,
    unaccented,
    unit_key,
)

ANY_UNIT = "\0"
"""For `once_known_as`, where the unit is not known. No real unit can be spelt so."""

_SALT_BYTES = 16
_MOST_WORDS = 20
_ENDS = ("expires", "leaves")


class People:
    def __init__(self, database: Database, key: Key) -> None:
        self._db = database
        self._key = key
        self._mark_key = key.derive(b"marks")

    def get(self, person_id: int) -> Person | None:
        return next(iter(self._where("id = ?", (person_id,))), None)

    def name_of(self, person_id: int) -> str | None:
        name: str | None = self._db.value("SELECT name FROM people WHERE id = ?", (person_id,))
        return name

    def by_uid(self, uid: str) -> Person | None:
        return next(iter(self._where("uid = ?", (uid,))), None)

    def named(self, name: str) -> list[Person]:
        return self._where("name_key = ?", (folded(name),))

    def containing(self, text: str) -> list[Person]:
        return self._where(*_search(text, None, ()))

    def in_unit(self, unit: str) -> list[Person]:
        return self._where("unit_key = ?", (unit_key(unit),))

    def host_of(self, guest: Person | Listed) -> Person | None:
        return self.by_uid(guest.host_uid) if guest.host_uid else None

    def guests_of(self, host: Person) -> list[Person]:
        return self._where("host_uid = ?", (host.uid,))

    def all(self) -> list[Person]:
        return self._where("1", ())

    def listing(
        self, text: str = "", unit: str | None = None, also: Collection[int] = (), page: Page = ALL
    ) -> list[Listed]:
        """By name: those whose name or unit holds each word, and those with the ids `also`."""
        condition, values = _search(text, unit, also)
        held = "SELECT count(*) FROM credentials WHERE person_id = people.id AND revoked IS NULL"
        rows = self._db.run(
            "SELECT id, name, unit, role, suspended, uses, used,"
            " (SELECT count(*) FROM faces WHERE person_id = people.id),"
            f" ({held} AND factor = 'pin'), ({held} AND factor = 'card'),"
            " host_uid, starts, expires, leaves, last_entry, passed, passed_here FROM people"
            f" WHERE {condition} ORDER BY name_key, id LIMIT ?, ?",
            (*values, *page),
        )
        with self._db.decoding("a person's row"):
            return [Listed._make((*row[:11], *map(moment, row[11:]))) for row in rows]

    def units(self) -> list[str]:
        sql = "SELECT unit FROM people WHERE unit IS NOT NULL GROUP BY unit_key"
        return [row[0] for row in self._db.run(sql)]

    def gates(self) -> list[str]:
        """Those that anyone is limited to."""
        sql = "SELECT DISTINCT value FROM people, json_each(gates) WHERE gates IS NOT NULL"
        return [row[0] for row in self._db.run(sql)]

    def count(self, text: str = "", unit: str | None = None, also: Collection[int] = ()) -> int:
        condition, values = _search(text, unit, also)
        return int(self._db.value(f"SELECT count(*) FROM people WHERE {condition}", values))

    def unit_spelling(self, unit: str) -> str:
        """The unit as it was first written, so that its other spellings are the same unit."""
        sql = "SELECT unit FROM people WHERE unit_key = ? LIMIT 1"
        return str(self._db.value(sql, (unit_key(unit),)) or unit)

    def ended_before(self, time: datetime) -> list[Person]:
        """Those whose access ended before then, and whom nobody has changed since."""
        return self._where(
            "changed < ?1 AND (leaves < ?1 OR expires < ?1 OR (used >= uses AND last_entry < ?1))",
            (seconds(time),),
        )

    def revision(self) -> int:
        """Rises with each change to a person, their credentials or faces, and each erasure."""
        return int(
            self._db.value(
                "SELECT max((SELECT ifnull(max(revision), 0) FROM people),"
                " (SELECT ifnull(max(revision), 0) FROM tombstones))"
            )
        )

    def changed_since(self, revision: int) -> list[int]:
        """The ids of those added, changed or erased. Take `revision()` before asking."""
        sql = (
            "SELECT id FROM people WHERE revision > ?1"
            " UNION ALL SELECT id FROM tombstones WHERE revision > ?1"
        )
        return [row[0] for row in self._db.run(sql, (revision,))]

    def erased_uids(self) -> list[str]:
        return [row[0] for row in self._db.run("SELECT uid FROM tombstones")]

    def is_erased(self, uid: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM tombstones WHERE uid = ?", (uid,)))

    def once_known_as(self, name: str, unit: str | None) -> list[str]:
        """The uids of all who ever had this name in this unit, the erased included."""
        sql = "SELECT uid FROM marks WHERE mark = ?"
        return [row[0] for row in self._db.run(sql, (self._mark(name, unit),))]

    def save(self, person: Person, now: datetime) -> Person:
        """Add or replace by uid. Counts and times of use are left as the store has them."""
        with self._db.write():
            if self.is_erased(person.uid):
                raise StoreError("That person has been erased. Add them anew if they are back.")
            row = _row(person) | {"revision": self._next_revision(), "changed": seconds(now)}
            before = self.by_uid(person.uid)
            row["passed_here"] = seconds(last_end_passed(before, person, now))
            if before is None:
                salt = secrets.token_bytes(_SALT_BYTES)
                person_id = self._db.insert("people", row | {"salt": salt})
            else:
                person_id = before.id
                self._db.update("people", person_id, row)
                if _loses_page(before, person, now):
                    self._close_page(person_id)
            self._add_marks([person])
            return self._where("id = ?", (person_id,))[0]

    def add_all(self, people: Sequence[Person], now: datetime) -> list[Person]:
        """As `save` of each, inside a write, for people whose uids were never here."""
        first, rows = self._next_revision(), []
        for revision, person in enumerate(people, first):
            passed = seconds(last_end_passed(None, person, now))
            own = {"revision": revision, "changed": seconds(now), "passed_here": passed}
            rows.append(
                _row(person) | own | {"passed": passed, "salt": secrets.token_bytes(_SALT_BYTES)}
            )
        self._db.insert_all("people", rows)
        self._add_marks(people)
        return self._where("id IN (SELECT id FROM people WHERE revision >= ?)", (first,))

    def touch(self, *person_ids: int) -> None:
        """Note that something of theirs has changed."""
        sql = "UPDATE people SET revision = ? WHERE id = ?"
        self._db.run_each(sql, list(enumerate(person_ids, self._next_revision())))

    def ends_between(self, start: datetime, end: datetime) -> list[Person]:
        """Those with an expiry or move-out in that span which is not yet noted as passed."""
        due = "{0} BETWEEN ?1 AND ?2 AND {0} > ifnull(passed_here, 0)"
        either = " UNION ".join(f"SELECT id FROM people WHERE {due.format(at)}" for at in _ENDS)
        return self._where(f"id IN ({either})", (seconds(start), seconds(end)))

    def note_ends(self, start: datetime, end: datetime) -> None:
        """Make facts of the ends in that span. Call it inside a write."""
        for person in self.ends_between(start, end):
            passed = last_end_passed(person, person, end)
            self._db.update("people", person.id, {"passed_here": seconds(passed)})

    def with_unshared_ends(self) -> list[Person]:
        """Those with an end that has passed here, which their record doesn't yet say."""
        return self._where("passed_here > ifnull(passed, 0)", ())

    def passed_after(self, time: datetime) -> list[Person]:
        return self._where("max(ifnull(passed, 0), ifnull(passed_here, 0)) > ?", (seconds(time),))

    def spend_use(self, person_id: int) -> bool:
        """False if none was left."""
        with self._db.write():
            sql = "UPDATE people SET used = used + 1 WHERE id = ? AND used < uses RETURNING id"
            return bool(self._db.run(sql, (person_id,)))

    def return_use(self, person_id: int) -> None:
        """For one that was spent on an entry which then didn't happen."""
        with self._db.write(urgent=True):
            sql = "UPDATE people SET used = used - 1 WHERE id = ? AND used > 0"
            self._db.run(sql, (person_id,))

    def note_entry(self, person_id: int, time: datetime, *, by_face: bool) -> None:
        with self._db.write():
            for column in ("last_entry", "face_used") if by_face else ("last_entry",):
                sql = f"UPDATE people SET {column} = max(ifnull({column}, 0), ?) WHERE id = ?"
                self._db.run(sql, (seconds(time), person_id))

    def key(self, person_id: int) -> Key:
        """What their crops, templates and snapshots are encrypted under."""
        salt = self._db.value("SELECT salt FROM people WHERE id = ?", (person_id,))
        if salt is None:
            raise StoreError(f"Nobody has the id {person_id}; they may just have been erased.")
        return self.key_from(salt)

    def key_from(self, salt: bytes) -> Key:
        return self._key.derive(b"person:" + salt)

    def destroy_key(self, person_id: int) -> None:
        self._db.update("people", person_id, {"salt": secrets.token_bytes(_SALT_BYTES)})

    def bury(self, uid: str, now: datetime) -> None:
        """Swap a person's row for a tombstone; one who was never here gets a tombstone too."""
        if self.is_erased(uid):
            return
        person = self.by_uid(uid) or self.save(Person("", uid=uid), now)
        tombstone = {"id": person.id, "uid": uid, "revision": self._next_revision()}
        self._db.insert("tombstones", tombstone | {"time": seconds(now)})
        self._db.run("DELETE FROM people WHERE id = ?", (person.id,))
        self._db.run("DELETE FROM roster_rows WHERE person_id = ?", (person.id,))
        self._db.run("DELETE FROM mail WHERE ? IN (person_id, about_id)", (person.id,))
        self._close_page(person.id)

    def forget_guardians(self, uids: Collection[str]) -> None:
        """Before erasing these, take their names out of the consent they gave for minors."""
        for guardian in filter(None, map(self.by_uid, uids)):
            others = [each for each in self.named(guardian.name) if each.uid not in uids]
            name = re.compile(rf"(?<!\w){re.escape(guardian.name)}(?!\w)", re.IGNORECASE)
            for ward in self._where("json_extract(consent, '$.guardian') IS NOT NULL", ()):
                given = ward.consent
                if not given or folded(given.guardian or "") != folded(guardian.name):
                    continue
                # A namesake who stays may be the one who signed.
                if others and ward.unit != guardian.unit:
                    continue
                text = name.sub("their guardian", given.text)
                consent = replace(given, text=text, guardian=FORMER_GUARDIAN)
                self.save(replace(ward, consent=consent), ward.changed or given.time)

    def _close_page(self, person_id: int) -> None:
        """Their links and sign-ins, those they hold as a guardian, and photos that wait."""
        self._db.run("DELETE FROM page_keys WHERE person_id = ?1 OR guardian_id = ?1", (person_id,))
        self._db.run("DELETE FROM face_requests WHERE person_id = ?", (person_id,))

    def _next_revision(self) -> int:
        return self.revision() + 1

    def _add_marks(self, people: Sequence[Person]) -> None:
        marks = [(self._mark(p.name, unit), p.uid) for p in people for unit in (p.unit, ANY_UNIT)]
        self._db.run_each("INSERT OR IGNORE INTO marks VALUES (?, ?)", marks)

    def _mark(self, name: str, unit: str | None) -> bytes:
        return self._mark_key.digest(f"{folded(name)}\n{unit_key(unit)}".encode())

    def _where(self, condition: str, parameters: Parameters) -> list[Person]:
        rows = self._db.run(f"SELECT * FROM people WHERE {condition} ORDER BY id", parameters)
        with self._db.decoding("a person's row"):
            return [_person(row) for row in rows]


def _loses_page(before: Person, after: Person, now: datetime) -> bool:
    """`before` counts too, since an end may have passed with nobody there to see it."""
    ended = any(has_left(each, now) or has_expired(each, now) for each in (before, after))
    used_up = before.uses is not None and before.used >= before.uses
    on_a_pass = after.role is Role.VISITOR and before.role is not Role.VISITOR
    return ended or used_up or on_a_pass or before.minor != after.minor


def _search(text: str, unit: str | None, also: Collection[int]) -> tuple[str, list[object]]:
    words = re.findall(r"[^\s,.-]+", unaccented(text))[:_MOST_WORDS] or [text.strip()]
    named = " AND ".join(["instr(search_key || ' ' || ifnull(unit_key, ''), ?)"] * len(words))
    condition = f"({named} OR unit_key = ? OR id IN (SELECT value FROM json_each(?)))"
    values: list[object] = [*words, unit_key(text), json.dumps(list(also))]
    return (
        (f"{condition} AND unit_key = ?", [*values, unit_key(unit)])
        if unit
        else (condition, values)
    )


def _row(person: Person) -> dict[str, object]:
    consent = person.consent and asdict(person.consent) | {"time": seconds(person.consent.time)}
    return {
        "uid": person.uid,
        "name": person.name,
        "name_key": folded(person.name),
        "search_key": search_key(person.name),
        "unit": person.unit,
        "unit_key": person.unit and unit_key(person.unit),
        "email": person.email,
        "phone": person.phone,
        "role": person.role.value,
        "minor": person.minor,
        "starts": seconds(person.starts),
        "expires": seconds(person.expires),
        "windows": _json([asdict(window) for window in person.windows]),
        "uses": person.uses,
        "two_factors": person.two_factors,
        "gates": _json(person.gates),
        "suspended": person.suspended,
        "leaves": seconds(person.leaves),
        "passed": seconds(person.passed),
        "host_uid": person.host_uid,
        "consent": _json(consent),
        "withdrawn": seconds(person.withdrawn),
    }


def _json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


def _person(row: sqlite3.Row) -> Person:
    consent = row["consent"] and json.loads(row["consent"])
    return Person(
        name=row["name"],
        unit=row["unit"],
        email=row["email"],
        phone=row["phone"],
        role=Role(row["role"]),
        minor=bool(row["minor"]),
        starts=moment(row["starts"]),
        expires=moment(row["expires"]),
        windows=load_windows(json.loads(row["windows"])) if row["windows"] else (),
        uses=row["uses"],
        two_factors=bool(row["two_factors"]),
        gates=tuple(json.loads(row["gates"])) if row["gates"] else (),
        suspended=bool(row["suspended"]),
        leaves=moment(row["leaves"]),
        passed=moment(row["passed"]),
        passed_here=moment(row["passed_here"]),
        host_uid=row["host_uid"],
        consent=Consent(**consent | {"time": moment(consent["time"])}) if consent else None,
        withdrawn=moment(row["withdrawn"]),
        uid=row["uid"],
        id=row["id"],
        revision=row["revision"],
        changed=moment(row["changed"]),
        used=row["used"],
        last_entry=moment(row["last_entry"]),
        face_used=moment(row["face_used"]),
    )
