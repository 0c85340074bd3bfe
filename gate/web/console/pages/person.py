"""One person: whether they can get in, and suspending, exporting or erasing them."""

from flask import Blueprint, Response, render_template
from flask.typing import ResponseReturnValue

from gate.access.rules import Refusal, has_ended, judge
from gate.errors import GateError, Remedy
from gate.operations.enrolment.photos import photos_of
from gate.operations.enrolment.weak_faces import why_face_is_weak
from gate.operations.log.queries import newest_events
from gate.operations.logins.roles import Action
from gate.operations.people import privacy
from gate.operations.people.changes import change_person
from gate.operations.people.directory import describe, hindrance
from gate.operations.people.finding import current
from gate.operations.people.guests import guests_of
from gate.parsing.errors import InputError
from gate.parsing.times import parse_span
from gate.values.events import EventFilter
from gate.values.people import Factor, Person, folded
from gate.web.application import site
from gate.web.console.answers import download, go, posted, showing_refusal, tell, typed
from gate.web.enrolling import models
from gate.web.permissions import needs
from gate.web.wording import moment

_LATEST = 6

page = Blueprint("person", __name__, url_prefix="/people/<int:person_id>")


@page.get("")
@needs(Action.WATCH)
def show(person_id: int) -> str:
    person, now = current(site(), person_id), site().now()
    details = describe(site(), person)
    host = details["host"] and current(site(), details["host"]["id"])
    kept_out = hindrance(site(), person, models()) or _kept_out_for_now(person, host)
    return render_template(
        "person.html",
        weak_face=why_face_is_weak(site(), person, models()),
        person=details,
        guests=[guest for guest in guests_of(site(), person) if not has_ended(guest, now)],
        suspended=person.suspended,
        kept_out=kept_out,
        photos=photos_of(site(), person),
        events=newest_events(site(), EventFilter(person_id), _LATEST)[0],
    )


@page.post("/suspend")
@needs(Action.MANAGE_PEOPLE)
def suspend(person_id: int) -> ResponseReturnValue:
    change_person(site(), person_id, suspended=True)
    return go("person.show", person_id=person_id)


@page.post("/resume")
@needs(Action.MANAGE_PEOPLE)
def resume(person_id: int) -> ResponseReturnValue:
    change_person(site(), person_id, suspended=False)
    return go("person.show", person_id=person_id)


@page.route("/move-out", methods=["GET", "POST"])
@needs(Action.MANAGE_PEOPLE)
def move_out(person_id: int) -> ResponseReturnValue:
    if posted():
        with showing_refusal():
            when = parse_span(typed("on") or "now", site().now(), site().zone, ahead=True).end
            change_person(site(), person_id, leaves=when)
            return go("person.show", person_id=person_id)
    return render_template("person_move_out.html", person=current(site(), person_id))


@page.post("/readmit")
@needs(Action.MANAGE_PEOPLE)
def readmit(person_id: int) -> ResponseReturnValue:
    change_person(site(), person_id, leaves=None)
    return go("person.show", person_id=person_id)


@page.post("/export")
@needs(Action.MANAGE_PEOPLE)
def export(person_id: int) -> Response:
    name = f"person-{person_id}.zip"
    return download(name, lambda path: privacy.export_person(site(), person_id, path))


@page.route("/withdraw", methods=["GET", "POST"])
@needs(Action.MANAGE_PEOPLE)
def withdraw(person_id: int) -> ResponseReturnValue:
    person = current(site(), person_id)
    if posted():
        privacy.forget_face(site(), [person_id])
        tell("Consent is withdrawn, and their face is destroyed.")
        return go("person.show", person_id=person_id)
    return render_template("person_withdraw.html", person=person)


@page.route("/erase", methods=["GET", "POST"])
@needs(Action.MANAGE_PEOPLE)
def erase(person_id: int) -> ResponseReturnValue:
    person = current(site(), person_id)
    if posted():
        with showing_refusal():
            if folded(typed("name")) != folded(person.name):
                raise InputError("That is not their name, so nobody was erased.")
            privacy.erase(site(), [person_id])
            tell("They were erased.")
            return go("people.show")
    return render_template("person_erase.html", person=person)


def _kept_out_for_now(person: Person, host: Person | None) -> GateError | None:
    reason = judge(person, {Factor.FACE, Factor.CARD}, site().situation(), host=host)
    if not isinstance(reason, Refusal):
        return None
    words = reason.words
    if reason is Refusal.NOT_STARTED and person.starts:
        words = f"Their access starts {moment(person.starts)}"
    remedies = {
        Refusal.NOT_STARTED: [Remedy("Change the start", "edit", person.id)],
        Refusal.OUTSIDE_HOURS: [Remedy("Change their hours", "edit", person.id)],
        Refusal.HOLIDAY: [Remedy("Change their hours", "edit", person.id)],
        Refusal.CLOCK_IN_DOUBT: [Remedy("Check the clock", "clock")],
    }
    return GateError(f"{person.name} can't enter just now. {words}.", *remedies.get(reason, ()))
