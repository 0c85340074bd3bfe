"""Who is on the books, as plain rows for a table, JSON or the console."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from gate.access.kinds import KINDS, counted
from gate.access.rules import Refusal, held_to_two_factors, standing
from gate.errors import GateError, Remedy
from gate.operations.credentials.cards import card_holders
from gate.operations.enrolment.weak_faces import why_face_is_weak
from gate.parsing.text import tidy
from gate.site.site import Site
from gate.values.ordering import ALL, Page, natural_order
from gate.values.people import Factor, Listed, Person, Role
from gate.values.schedules import windows_text

Row = dict[str, Any]


def status(site: Site, person: Person | Listed, now: datetime) -> str:
    """active, moved_out, suspended, expired, not_started, used_up or host_has_no_access."""
    refusal = _barred(site, person, now)
    return refusal.code if refusal else "active"


def list_people(site: Site, text: str = "", unit: str | None = None, page: Page = ALL) -> list[Row]:
    """By name. `ends` is the earlier of their expiry and their move-out."""
    now, with_passes = site.now(), site.store.credentials.holders(Factor.QR)
    return [
        {
            "id": person.id,
            "name": person.name,
            "unit": person.unit,
            "role": person.role,
            "status": status(site, person, now),
            "photos": person.photos,
            "pin": person.pins > 0,
            "cards": person.cards,
            "qr": person.id in with_passes,
            "ends": site.local(_ends(person)),
            "last_entry": site.local(person.last_entry),
        }
        for person in site.store.people.listing(*_search(site, text, unit), page)
    ]


def count_people(site: Site, text: str = "", unit: str | None = None) -> int:
    return site.store.people.count(*_search(site, text, unit))


def unit_names(site: Site) -> list[str]:
    return sorted(site.store.people.units(), key=natural_order)


def list_units(site: Site, names: Sequence[str] | None = None) -> list[Row]:
    """Each unit, or those named, with how many of each role may enter and how many may not."""
    now, listing = site.now(), site.store.people.listing
    people = listing() if names is None else [p for name in names for p in listing(unit=name)]
    units: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for person in people:
        if person.unit:
            units[person.unit]["inactive" if standing(person, now) else person.role] += 1
    return [
        {
            "unit": unit,
            "residents": units[unit][Role.RESIDENT],
            "staff": units[unit][Role.STAFF],
            "visitors": units[unit][Role.VISITOR],
            "inactive": units[unit]["inactive"],
        }
        for unit in sorted(units, key=natural_order)
    ]


def describe(site: Site, person: Person) -> Row:
    """All their details. A PIN or a pass's code is never shown."""
    consent, host = person.consent, site.store.people.host_of(person)
    return {
        "id": person.id,
        "name": person.name,
        "unit": person.unit,
        "email": person.email,
        "phone": person.phone,
        "role": person.role.value,
        "status": status(site, person, site.now()),
        "minor": person.minor,
        "host": host and {"id": host.id, "name": host.name},
        "starts": site.local(person.starts),
        "expires": site.local(person.expires),
        "moves_out": site.local(person.leaves),
        "hours": windows_text(person.windows) or None,
        "uses_left": None if person.uses is None else max(0, person.uses - person.used),
        "two_factors": person.two_factors,
        "gates": list(person.gates),
        "photos": len(site.store.faces.ids(person.id)),
        "credentials": [
            {
                "factor": held.factor.value,
                "card": KINDS[held.factor].show(held.secret),
                "issued": site.local(held.issued),
                "revoked": site.local(held.revoked),
                "last_used": site.local(held.last_used),
            }
            for held in site.store.credentials.of(person.id)
        ],
        "consent": consent
        and {
            "text": consent.text,
            "time": site.local(consent.time),
            "recorded_by": consent.recorded_by,
            "notice": consent.notice,
            "guardian": consent.guardian,
        },
        "consent_ended": site.local(person.withdrawn),
        "last_entry": site.local(person.last_entry),
    }


_REMEDIES = {
    Refusal.SUSPENDED: ("Lift the suspension", "resume"),
    Refusal.MOVED_OUT: ("Undo the move-out", "readmit"),
    Refusal.EXPIRED: ("Give a later end", "edit --expires TIME"),
    Refusal.USED_UP: ("Allow more entries", "edit --uses N"),
}
_WAYS_IN = (("Issue a PIN", "pin issue"), ("Give a card", "card add"), ("Add photos", "photos add"))


def needs_two_factors(site: Site, person: Person) -> bool:
    host = site.store.people.host_of(person)
    return site.settings.access.two_factors or held_to_two_factors(person, host)


def hindrance(site: Site, person: Person, models: Path | None = None) -> GateError | None:
    """What a manager may have overlooked that keeps them out, to be shown and not raised.

    Given the `models`, that includes a face which is not enough by itself.
    """
    barred = _barred(site, person, site.now())
    if barred is Refusal.HOST_HAS_NO_ACCESS:
        return GateError(f"{person.name} can't enter while their host can't.")
    if barred and (remedy := _REMEDIES.get(barred)):
        return GateError(f"{person.name} can't enter. {barred.words}.", Remedy(*remedy, person.id))
    if person.gates and site.gate not in person.gates:
        return GateError(f"{person.name} may not use this gate, which is called {site.gate}.")
    kinds = {held.factor for held in site.store.credentials.of(person.id) if not held.revoked}
    count = len(counted(kinds)) + bool(site.store.faces.ids(person.id))
    remedies = [Remedy(*way, person.id) for way in _WAYS_IN]
    if count < 1 + needs_two_factors(site, person):
        lack = "one credential and needs two" if count else "no credential yet"
        return GateError(f"{person.name} has {lack}.", *remedies)
    if models and not kinds and (why := why_face_is_weak(site, person, models)):
        lack = "can't enter by face alone, and has no PIN or card"
        return GateError(f"{person.name} {lack}. {why}.", *remedies)
    return None


def dormant(site: Site, since: datetime) -> list[Row]:
    """Credentials that would open the gate but have not since then, the longest idle first."""
    now = site.now()
    active = {each.id: each for each in site.store.people.listing() if not standing(each, now)}
    idle = [
        (last, person_id, "face")
        for person_id, last in site.store.faces.unused_since(since).items()
    ]
    for held in site.store.credentials.unused_since(since):
        last = max(held.issued, held.last_used or held.issued)
        idle.append((last, held.person_id, KINDS[held.factor].describe(held.secret)))
    return [
        {
            "id": person_id,
            "name": active[person_id].name,
            "unit": active[person_id].unit,
            "credential": what,
            "idle_days": (now - last).days,
        }
        for last, person_id, what in sorted(idle)
        if person_id in active
    ]


def _barred(site: Site, person: Person | Listed, now: datetime) -> Refusal | None:
    if (refusal := standing(person, now)) or not person.host_uid:
        return refusal
    host = site.store.people.host_of(person)
    return Refusal.HOST_HAS_NO_ACCESS if host is None or standing(host, now) else None


def _search(site: Site, text: str, unit: str | None) -> tuple[str, str | None, list[int]]:
    return tidy(text, "name"), unit and tidy(unit, "unit"), [*card_holders(site, text)]


def _ends(person: Listed) -> datetime | None:
    if person.expires and person.leaves:
        return min(person.expires, person.leaves)
    return person.expires or person.leaves
