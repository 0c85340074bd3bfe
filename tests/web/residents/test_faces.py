"""From a resident's photos, through a manager's approval, to a face that the gate knows."""

import json
from io import BytesIO
from zipfile import ZipFile

import cv2
import numpy as np
import pytest

from gate.operations.enrolment.refusals import EnrolmentError
from gate.operations.people.changes import change_person
from gate.operations.people.finding import PersonError
from gate.operations.residents import approval, own_face
from tests.conftest import Gate
from tests.web.clients import ConsoleClient, form_values, words
from tests.web.residents.phones import URL, jpeg, selfie


@pytest.fixture
def sent(place, pack, orl):
    """Has someone send photos of that ORL subject."""
    place.use(pack)

    def send(phone, subject, numbers=(1, 3)):
        files = [(BytesIO(jpeg(selfie(orl, subject, n))), "photo.jpg") for n in numbers]
        phone.agree()
        return phone.post("face", photos=files)

    return send


def batch_of(place, person):
    return own_face.face_request(place.site, person).batch


def test_each_frame_gets_advice_but_none_is_looked_at_without_consent(place, pack, orl):
    place.use(pack)
    phone, good = place.phone(place.add("Ana").person), selfie(orl, 1)

    def advice(frame):
        headers = {"X-Token": phone.token, "Origin": URL}
        return phone.send("POST", "face/advice", data=frame, headers=headers).json["advice"]

    assert "without consent" in advice(jpeg(good))
    phone.agree()
    assert advice(jpeg(good)) is None
    assert "No face" in advice(jpeg(np.full_like(good, 128)))
    assert "Hold still" in advice(jpeg(cv2.GaussianBlur(good, (0, 0), 6)))
    assert "truncated" in advice(jpeg(good)[:2000])
    for other in (
        b"",
        cv2.imencode(".png", good)[1].tobytes(),
        jpeg(np.zeros((2001, 900, 3), "u1")),
    ):
        assert "must be a JPEG" in advice(other)


def test_a_face_waits_for_a_manager_who_sees_it(place, pack, sent):
    ana = place.add("Ana", unit="4").person
    phone = place.phone(ana)
    assert "wait for a manager's approval" in words(sent(phone, 1))
    assert place.site.store.faces.ids(ana.id) == []
    with ZipFile(BytesIO(phone.post("data").data)) as archive:
        assert "faces/waiting-2.jpg" in archive.namelist()
        assert len(json.loads(archive.read("person.json"))["phones"]) == 1

    gate = Gate(place.site.state, pack)
    assert "Faces to approve" not in ConsoleClient(gate, "night", "guard").signed_in().read("/")
    manager = ConsoleClient(gate, role="manager").signed_in()
    assert "Faces to approve Ana" in manager.read("/")
    review = manager.get(f"/people/{ana.id}/approval")
    assert review.text.count("data:image/jpeg") == 2
    approved = manager.post(
        review.request.path, batch=form_values(review)["batch"], verdict="approve"
    )
    assert "Approved: 2 photos of Ana" in words(approved)
    assert len(place.site.store.faces.ids(ana.id)) == 2 and "Opens the gate" in phone.read()


def test_photos_swapped_after_the_manager_looked_are_not_approved(place, pack, sent):
    phone = place.phone(ana := place.add("Ana").person)
    sent(phone, 1)
    seen = batch_of(place, ana)
    sent(phone, 2)
    with pytest.raises(PersonError, match="not waiting"):
        approval.approve(place.site, pack, ana.id, seen)
    approval.decline(place.site, ana.id, batch_of(place, ana))
    assert "declined" in phone.read() and place.site.store.faces.ids(ana.id) == []


def test_only_the_manager_learns_that_a_face_is_a_neighbours(place, pack, sent):
    ana, bo = (place.add(name).person for name in ("Ana", "Bo"))
    sent(place.phone(ana), 1)
    approval.approve(place.site, pack, ana.id, batch_of(place, ana))
    answer = words(sent(place.phone(bo), 1))
    assert "wait for a manager" in answer and "Ana" not in answer
    with pytest.raises(EnrolmentError, match="already enrolled as someone else: Ana"):
        approval.approve(place.site, pack, bo.id, batch_of(place, bo))
    assert approval.approve(place.site, pack, bo.id, batch_of(place, bo), twin=True).photos == 2
    page = place.phone(ana).read()
    assert "only together with a PIN or fob" in page and "Opens the gate." not in page


def test_a_face_is_not_said_to_open_alone_for_someone_who_needs_two_factors(place, pack, sent):
    sent(phone := place.phone(ana := place.add("Ana").person), 1)
    approval.approve(place.site, pack, ana.id, batch_of(place, ana))
    change_person(place.site, ana.id, two_factors=True)
    assert "only together with a PIN or fob" in phone.read()


@pytest.mark.parametrize("numbers", [(), range(1, 7)])
def test_no_photos_or_too_many_are_refused(place, sent, numbers):
    assert "from 1 to 5" in words(sent(place.phone(place.add("Ana").person), 1, numbers))
