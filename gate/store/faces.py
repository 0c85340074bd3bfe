"""Enrolled crops and the templates derived from them, each encrypted under its person's key."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

from gate.store.database import Database, Parameters, seconds
from gate.store.errors import StoreError
from gate.store.people import People
from gate.values.people import StoredFace

_PEOPLE_PER_READ = 200


class Template(NamedTuple):
    face_id: int
    person_id: int
    vector: bytes


class Faces:
    def __init__(self, database: Database, people: People) -> None:
        self._db = database
        self._people = people

    def add(self, person_id: int, face: StoredFace) -> int:
        """The new face's id. Refused without a consent record."""
        with self._db.write():
            key = self._people.key(person_id)
            if not self._db.value("SELECT consent FROM people WHERE id = ?", (person_id,)):
                raise StoreError("No face is stored without consent. Record it with --consent.")
            self._people.touch(person_id)
            row = {
                "uid": face.uid,
                "person_id": person_id,
                "added": seconds(face.added),
                "source": face.source,
                "sealed": key.seal(face.crop, f"the crop {face.uid}"),
            }
            return self._db.insert("faces", row)

    def get(self, face_id: int) -> StoredFace | None:
        return next(iter(self._where("faces.id = ?", (face_id,))), None)

    def of(self, person_id: int) -> list[StoredFace]:
        return self._where("person_id = ?", (person_id,))

    def ids(self, person_id: int) -> list[int]:
        sql = "SELECT id FROM faces WHERE person_id = ? ORDER BY id"
        return [row[0] for row in self._db.run(sql, (person_id,))]

    def sources(self, person_id: int) -> set[str]:
        sql = "SELECT source FROM faces WHERE person_id = ?"
        return {row[0] for row in self._db.run(sql, (person_id,))}

    def counts(self) -> dict[int, int]:
        """How many faces each enrolled person has."""
        sql = "SELECT person_id, count(*) FROM faces GROUP BY person_id"
        return {row[0]: row[1] for row in self._db.run(sql)}

    def revision(self) -> tuple[int, int]:
        """It differs once any face is added or removed, since no id is used twice."""
        count = self._db.value("SELECT count(*) FROM faces")
        return count, self._db.value("SELECT ifnull(max(id), 0) FROM faces")

    def unused_since(self, time: datetime) -> dict[int, datetime]:
        """Those whose face was last used or enrolled before then, with that moment."""
        rows = self._db.run(
            "SELECT person_id, max(max(added), ifnull(face_used, 0)) AS last"
            " FROM faces JOIN people ON people.id = person_id GROUP BY person_id HAVING last < ?",
            (seconds(time),),
        )
        return {row[0]: datetime.fromtimestamp(row[1], UTC) for row in rows}

    def remove(self, face_id: int) -> None:
        with self._db.write():
            self._db.run("DELETE FROM templates WHERE face_id = ?", (face_id,))
            for row in self._db.run(
                "DELETE FROM faces WHERE id = ? RETURNING person_id", (face_id,)
            ):
                self._people.touch(row[0])

    def put_template(self, face_id: int, stamp: str, vector: bytes) -> None:
        """Does nothing if the face has gone meanwhile. Templates don't raise the revision."""
        with self._db.write():
            person_id = self._db.value("SELECT person_id FROM faces WHERE id = ?", (face_id,))
            if person_id is not None:
                sealed = self._people.key(person_id).seal(vector, _template_place(face_id, stamp))
                sql = "INSERT OR REPLACE INTO templates VALUES (?, ?, ?)"
                self._db.run(sql, (face_id, stamp, sealed))

    def templates(self, stamp: str, person_ids: Iterable[int] | None = None) -> Iterator[Template]:
        """By person, everyone's unless told. Reads are short, so that writers get their turn."""
        ids = sorted(self.counts() if person_ids is None else set(person_ids))
        for start in range(0, len(ids), _PEOPLE_PER_READ):
            rows = self._db.run(
                "SELECT salt, faces.id, person_id, templates.sealed FROM people"
                " JOIN faces ON person_id = people.id"
                " JOIN templates ON face_id = faces.id AND stamp = ?"
                " WHERE people.id IN (SELECT value FROM json_each(?)) ORDER BY people.id",
                (stamp, json.dumps(ids[start : start + _PEOPLE_PER_READ])),
            )
            for salt, theirs in groupby(rows, lambda row: row[0]):
                key = self._people.key_from(salt)
                for _, face_id, person_id, sealed in theirs:
                    vector = key.unseal(sealed, _template_place(face_id, stamp))
                    yield Template(face_id, person_id, vector)

    def vectors(self, face: StoredFace) -> list[bytes]:
        """One face's templates, of every stamp."""
        key = self._people.key(face.person_id)
        rows = self._db.run("SELECT stamp, sealed FROM templates WHERE face_id = ?", (face.id,))
        return [key.unseal(sealed, _template_place(face.id, stamp)) for stamp, sealed in rows]

    def lacking_template(self, stamp: str, person_ids: Iterable[int] | None = None) -> list[int]:
        """The ids of the faces that have no template of this stamp yet."""
        sql = (
            "SELECT id FROM faces INDEXED BY faces_by_person WHERE NOT EXISTS"
            " (SELECT 1 FROM templates WHERE face_id = faces.id AND stamp = ?)"
        )
        if person_ids is None:
            return [row[0] for row in self._db.run(sql, (stamp,))]
        sql += " AND person_id IN (SELECT value FROM json_each(?))"
        return [row[0] for row in self._db.run(sql, (stamp, json.dumps(list(person_ids))))]

    def drop_other_templates(self, stamp: str) -> None:
        with self._db.write():
            self._db.run("DELETE FROM templates WHERE stamp != ?", (stamp,))

    def _where(self, condition: str, parameters: Parameters) -> list[StoredFace]:
        rows = self._db.run(
            "SELECT faces.*, salt FROM faces JOIN people ON people.id = person_id"
            f" WHERE {condition} ORDER BY faces.id",
            parameters,
        )
        return [
            StoredFace(
                self._people.key_from(row["salt"]).unseal(row["sealed"], f"the crop {row['uid']}"),
                added=datetime.fromtimestamp(row["added"], UTC),
                source=row["source"],
                uid=row["uid"],
                id=row["id"],
                person_id=row["person_id"],
            )
            for row in rows
        ]


def _template_place(face_id: int, stamp: str) -> str:
    return f"the {stamp} template of face {face_id}"
