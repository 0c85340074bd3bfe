"""The log's entries, and questions about them. Every datetime is in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from gate.values.people import new_uid

_METHODS = {
    "pin": "PIN",
    "qr": "QR pass",
    "exit": "exit button",
    "command": "by hand",
    "fire": "fire alarm",
}


def method_words(code: str | None) -> str:
    return " + ".join(_METHODS.get(part, part) for part in (code or "").split("+") if part)


class Outcome(StrEnum):
    GRANTED = "granted"
    DENIED = "denied"
    CHANGED = "changed"
    """A manager, or retention, changed something."""
    ALARM = "alarm"
    NOTED = "noted"
    """Anything else: a start, a recovery, the first of two factors."""


@dataclass(frozen=True, slots=True)
class Event:
    """No text here may hold a person's name: erasure finds people by `person_id` alone."""

    time: datetime
    gate: str
    outcome: Outcome
    code: str
    reason: str
    method: str | None = None
    """How entry was asked for: "face", "pin", "face+pin", "exit", "command"..."""
    actor: str | None = None
    """The manager behind it."""
    clock_in_doubt: bool = False
    other_faces: int = 0
    uid: str = field(default_factory=new_uid)

    # Erasure clears these.
    person_id: int | None = None
    unit: str | None = None
    score: float | None = None
    detail: str | None = None

    # Filled in when the event is read.
    id: int = 0
    name: str | None = None
    person_uid: str | None = None
    has_snapshot: bool = False


@dataclass(frozen=True, slots=True)
class EventFilter:
    person_id: int | None = None
    unit: str | None = None
    outcome: Outcome | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Not included."""
    gate: str | None = None
