"""Who may enter when. Pure: values and the time in, a reason out."""

from collections.abc import Set
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo

from gate.access.clock import TOLERANCE_S
from gate.values.people import Factor, Listed, Person, Role
from gate.values.reasons import Reason
from gate.values.schedules import DAY_MINUTES, HOLIDAY, Mode, Orders, Window


class Admission(Reason):
    ALLOWED = "Allowed in"
    HELD_OPEN = "Allowed in while the gate was held open"
    OPENED_BY_MANAGER = "Opened by a manager"


class Waiting(Reason):
    SECOND_FACTOR_NEEDED = "A second credential is needed within ten seconds"
    FACE_NOT_ENOUGH = "This face alone is not enough: add a PIN or card within ten seconds"


class Refusal(Reason):
    LOCKDOWN = "The gate is in lockdown"
    MOVED_OUT = "This person has moved out"
    SUSPENDED = "A manager has suspended this person's access"
    OTHER_GATE = "This person's access doesn't include this gate"
    NOT_STARTED = "This person's access has not started yet"
    EXPIRED = "This person's access has expired"
    USED_UP = "This pass has been used as often as it allows"
    HOST_HAS_NO_ACCESS = "This guest's host may not enter here now, so neither may they"
    CLOCK_IN_DOUBT = "The gate is unsure of the time, so set hours and timed passes are paused"
    HOLIDAY = "This person's hours don't include holidays"
    OUTSIDE_HOURS = "It is outside this person's hours"
    NO_LONGER_ENROLLED = "This face is no longer enrolled"
    WRONG_PIN = "Nobody has this PIN"
    REVOKED_PIN = "This PIN has been replaced or cancelled"
    KEYPAD_DELAY = "The keypad is pausing after too many wrong PINs; faces and cards still work"
    UNKNOWN_CARD = "Nobody has this card"
    REVOKED_CARD = "This card has been cancelled"
    DIFFERENT_PEOPLE = "The two credentials belong to different people"
    USE_NOT_COUNTED = "The gate can't write to its disk, so passes with a use count are paused"
    RECORDS_UNREADABLE = "The gate can't read its records"


@dataclass(frozen=True, slots=True)
class Situation:
    """All that a decision depends on, besides the person."""

    now: datetime
    """In UTC; the last known time while the clock is in doubt."""
    zone: tzinfo
    clock_in_doubt: bool = False
    orders: Orders = Orders()  # noqa: RUF009 (frozen)
    gate: str = ""
    two_factors: bool = False


def judge(
    person: Person,
    shown: Set[Factor],
    situation: Situation,
    *,
    weak_face: bool = False,
    host: Person | None = None,
) -> Admission | Waiting | Refusal:
    """`weak_face` is for a match that is good enough only to confirm a PIN or card."""
    current = mode(situation)
    if current is Mode.LOCKDOWN:
        return Refusal.LOCKDOWN
    if refusal := _here_and_now(person, situation):
        return refusal
    if person.host_uid and (host is None or _here_and_now(host, situation)):
        return Refusal.HOST_HAS_NO_ACCESS
    if len(shown) < 2:
        if Factor.FACE in shown and weak_face:
            return Waiting.FACE_NOT_ENOUGH
        if situation.two_factors or held_to_two_factors(person, host) or not shown:
            return Waiting.SECOND_FACTOR_NEEDED
    return Admission.HELD_OPEN if current is Mode.HOLD_OPEN else Admission.ALLOWED


def held_to_two_factors(person: Person, host: Person | None) -> bool:
    """A guest is, if their host is."""
    return person.two_factors or bool(host and host.two_factors)


def mode(situation: Situation) -> Mode:
    orders, now = situation.orders, situation.now
    if orders.lockdown:
        return Mode.LOCKDOWN
    timed = bool(orders.hold_until and now < orders.hold_until and not set_back(orders, now))
    skipped = orders.skip_until is not None and now < orders.skip_until
    scheduled = not (situation.clock_in_doubt or skipped) and within(
        orders.hold_windows, now.astimezone(situation.zone), orders.holidays
    )
    return Mode.HOLD_OPEN if timed or scheduled else Mode.NORMAL


def set_back(orders: Orders, now: datetime) -> bool:
    """Whether the clock is now before a timed hold-open began, which would lengthen it."""
    return orders.hold_from is not None and (orders.hold_from - now).total_seconds() > TOLERANCE_S


def hold_open_end(situation: Situation) -> datetime | None:
    """When the hold-open under way will end, through any that follow it without a break."""
    moment = situation.now
    while mode(replace(situation, now=moment)) is Mode.HOLD_OPEN:
        timed_end = situation.orders.hold_until
        next_minute = moment.replace(second=0, microsecond=0) + timedelta(minutes=1)
        moment = timed_end if timed_end and moment < timed_end < next_minute else next_minute
    return moment if moment > situation.now else None


def longest_run(windows: tuple[Window, ...]) -> timedelta:
    """The longest that windows go on without a break, whichever days are holidays."""
    longest = 0
    # Two weeks, for a run that passes Sunday night.
    spans = sorted(
        (day * DAY_MINUTES + window.start_minute, day * DAY_MINUTES + window.end_minute)
        for day in range(14)
        for window in windows
        if day % 7 in window.days or HOLIDAY in window.days
    )
    began = ended = -1
    for start, end in spans:
        began, ended = began if start <= ended else start, max(ended, end)
        longest = max(longest, ended - began)
    return timedelta(minutes=longest)


def within(windows: tuple[Window, ...], local: datetime, holidays: Set[date]) -> bool:
    """By the wall clock, so that hours keep their place when daylight saving starts or ends."""
    minute = local.hour * 60 + local.minute
    for days_ago in (0, 1):
        day = local.date() - timedelta(days=days_ago)
        kind = HOLIDAY if day in holidays else day.weekday()
        since_midnight = minute + days_ago * DAY_MINUTES
        if any(kind in w.days and w.start_minute <= since_midnight < w.end_minute for w in windows):
            return True
    return False


def has_left(person: Person | Listed, now: datetime) -> bool:
    return person.leaves is not None and reached(person, now) >= person.leaves


def has_expired(person: Person | Listed, now: datetime) -> bool:
    return person.expires is not None and reached(person, now) >= person.expires


def has_ended(person: Person, now: datetime) -> bool:
    return standing(person, now) in (Refusal.MOVED_OUT, Refusal.EXPIRED, Refusal.USED_UP)


def standing(person: Person | Listed, now: datetime) -> Refusal | None:
    """What keeps them out at any hour and any gate."""
    if has_left(person, now):
        return Refusal.MOVED_OUT
    if person.suspended:
        return Refusal.SUSPENDED
    if has_expired(person, now):
        return Refusal.EXPIRED
    if person.starts is not None and now < person.starts:
        return Refusal.NOT_STARTED
    if person.uses is not None and person.used >= person.uses:
        return Refusal.USED_UP
    return None


def reached(person: Person | Listed, now: datetime) -> datetime:
    """The time, for their ends: a clock that goes back brings nobody back."""
    return max(now, person.passed or now, person.passed_here or now)


def _here_and_now(person: Person, situation: Situation) -> Refusal | None:
    if refusal := standing(person, situation.now):
        return refusal
    if person.gates and situation.gate not in person.gates:
        return Refusal.OTHER_GATE
    if situation.clock_in_doubt and _is_timed_pass(person):
        return Refusal.CLOCK_IN_DOUBT
    return _hours(person.windows, situation)


def _is_timed_pass(person: Person) -> bool:
    return person.role is Role.VISITOR and bool(person.expires or person.leaves)


def _hours(windows: tuple[Window, ...], situation: Situation) -> Refusal | None:
    if not windows:
        return None
    if situation.clock_in_doubt:
        return Refusal.CLOCK_IN_DOUBT
    local = situation.now.astimezone(situation.zone)
    if within(windows, local, situation.orders.holidays):
        return None
    return Refusal.HOLIDAY if within(windows, local, frozenset()) else Refusal.OUTSIDE_HOURS
