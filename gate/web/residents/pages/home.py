"""A resident's first page, and their entries."""

from flask import Blueprint, Response, make_response, render_template, request

from gate.access.rules import Refusal, standing
from gate.operations.enrolment.photos import photos_of
from gate.operations.enrolment.weak_faces import why_face_is_weak
from gate.operations.people.directory import needs_two_factors
from gate.operations.residents import own_access, own_face
from gate.web.application import LARGEST_ID, site
from gate.web.enrolling import models
from gate.web.residents.admission import phone_secret, remember_phone, resident
from gate.web.residents.pages.passes import OCCASIONS

ENTRIES_A_PAGE = 50
_LATEST = 4

page = Blueprint("home", __name__)


@page.get("/")
def show() -> Response:
    person = resident().person
    not_started = standing(person, site().now()) is Refusal.NOT_STARTED
    text = render_template(
        "home.html",
        not_started=not_started,
        occasions=OCCASIONS if own_access.may_host(site(), person) and not not_started else {},
        guests=own_access.present_guests(site(), person),
        photos=photos_of(site(), person),
        face_needs_more=needs_two_factors(site(), person)
        or why_face_is_weak(site(), person, models()),
        agreed=own_face.has_agreed(person),
        asked=own_face.face_request(site(), person),
        has_pin=own_access.has_pin(site(), person),
        fobs=own_access.fobs_of(site(), person),
        events=own_access.entries_of(site(), person, _LATEST),
    )
    remember_phone(answer := make_response(text), phone_secret())
    return answer


@page.get("/entries")
def entries() -> str:
    before = request.args.get("before", 0, int)
    edge = before if 0 < before < LARGEST_ID else None
    events = own_access.entries_of(site(), resident().person, ENTRIES_A_PAGE + 1, edge)
    more = len(events) > ENTRIES_A_PAGE
    return render_template("entries.html", events=events[:ENTRIES_A_PAGE], more=more)
