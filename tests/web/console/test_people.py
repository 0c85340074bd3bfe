import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import cv2
import numpy as np
import zxingcpp
from numpy.random import default_rng

from gate.networks.pack import Pack
from gate.operations.people.directory import describe
from gate.operations.people.finding import current
from gate.site.site import open_site
from gate.values.people import StoredFace
from gate.vision.finder import FaceFinder
from gate.vision.stored_face import pack_face
from gate.web.console.pages.people import PEOPLE_A_PAGE
from gate_tools.evaluate.covered import with_mask
from tests.recognition.test_matching import store_crops
from tests.scenes import portrait, scene
from tests.web.clients import ApiClient, ConsoleClient, add, form_values, log, logged, words


def details(gate, person_id=1):
    with open_site(gate.state) as site:
        return describe(site, current(site, person_id))


def shown_pin(page):
    return re.search(r'class="secret[^>]*>(\d+)<', page.text)[1]


def test_a_new_persons_pin_is_shown_once(admin, gate):
    pin = shown_pin(admin.post("/people/new", name="Ana", unit="4", pin="yes"))
    assert pin not in admin.read("/people/1")
    assert logged(gate)[-1].actor == "caretaker at the console"


def test_a_refused_form_keeps_what_was_typed_and_asks_about_a_namesake(admin, gate):
    add(gate, "Ana", unit="4")
    refused = admin.post("/people/new", name="Ana", unit="4", email="ana@example.org")
    assert refused.status_code == 400 and "someone else of the same name" in words(refused)
    admin.post("/people/new", **form_values(refused) | {"namesake": "yes"})
    assert details(gate, 2)["email"] == "ana@example.org"


def test_an_edit_changes_only_what_was_touched_and_an_end_reads_as_it_was_given(admin, gate):
    add(gate, "Ana", expires="2040-03-10", hours="mon-fri 8am-6pm", uses="3")
    assert "the end of Sat 10 Mar 2040" in admin.read("/people/1")
    assert "the end of Sat 10 Mar 2040" in admin.read("/people")
    before, form = details(gate), form_values(admin.get("/people/1/edit"))
    assert form["expires"] == "2040-03-10"
    admin.post("/people/1/edit", **form | {"hours": "sat 9am-1pm", "token": admin.token})
    admin.post("/people/1/edit", **form | {"unit": "7", "token": admin.token})
    assert details(gate) == before | {"hours": "sat 09:00-13:00", "unit": "7"}


def test_the_page_says_why_someone_cannot_get_in_and_offers_the_remedy(admin, gate):
    add(gate, "Ana")
    assert "has no credential yet. Issue a PIN" in admin.read("/people/1")
    assert "can get in" in words(admin.post("/people/1/pin"))
    assert "suspended this person's access. Lift" in words(admin.post("/people/1/suspend"))
    admin.post("/people/1/resume")
    assert "Undo the move-out" in words(admin.post("/people/1/move-out"))
    assert "can get in" in words(admin.post("/people/1/readmit"))
    add(gate, "Bo", pin=True, starts="2040-01-01")
    assert "starts Sun 1 Jan 2040" in admin.read("/people/2")
    admin.post("/lockdown")
    assert "can't enter just now. The gate is in lockdown" in admin.read("/people/1")


def test_a_lost_fob_is_found_by_its_number_cancelled_and_given_again_deliberately(admin, gate):
    add(gate, "Ana", cards=["18:54919"]), add(gate, "Bo")
    assert "1 person" in admin.read("/people", find="18:54919")
    card = form_values(admin.get("/people/1"))["card"]
    assert "is cancelled" in words(admin.post("/people/1/cards/cancel", card=card))
    assert "back in safe hands" in words(admin.post("/people/2/cards/new", card="18:54919"))
    assert details(gate, 2)["credentials"] == []
    admin.post("/people/2/cards/new", card="18:54919", found="yes")
    assert details(gate, 2)["credentials"][0]["card"] == card


def test_a_guests_pass_ends_and_pauses_with_their_host(admin, gate):
    add(gate, "Ana", unit="4", pin=True)
    made = admin.post("/guests/new", name="Courier", host=1, uses="1", **{"for": "2h"})
    guest = details(gate, 2)
    picture = b64decode(re.search(r'src="data:image/png;base64,([^"]+)', made.text)[1])
    (code,) = zxingcpp.read_barcodes(cv2.imdecode(np.frombuffer(picture, np.uint8), 0))
    with open_site(gate.state) as site:
        assert {held.secret for held in site.store.credentials.of(2)} == {
            shown_pin(made),
            code.text,
        }
    assert guest["expires"] and "data:image/png" not in admin.get("/people/2").text
    assert (guest["role"], guest["unit"], guest["uses_left"]) == ("visitor", "4", 1)
    assert "Courier" in words(admin.post("/people/1/suspend"))
    assert "while their host can't" in admin.read("/people/2")
    admin.post("/people/2/pass/cancel")
    assert all(held["revoked"] for held in details(gate, 2)["credentials"])


def test_a_guest_with_no_last_day_gets_a_day_and_is_told(admin):
    assert "has a day" in words(admin.post("/people/new", name="Bo", role="visitor"))


def test_the_limits_on_residents_passes_are_set(admin):
    assert admin.post("/guests/limits", passes="many", days=7).status_code == 400
    saved = form_values(admin.post("/guests/limits", passes=0, days=7))
    assert (saved["passes"], saved["days"]) == ("0", "7")


def test_a_household_moves_out_only_as_it_was_shown(admin, gate):
    add(gate, "Ana", unit="4/B")
    assert "1 resident" in admin.read("/units") and "Ana" in admin.read("/unit", name="4/b")
    add(gate, "Bo", unit="4/B")
    assert "not as it was shown" in words(admin.post("/unit/move-out", name="4/B", person=1))
    admin.post("/unit/move-out", name="4/B", person=[1, 2])
    assert [details(gate, each)["status"] for each in (1, 2)] == ["moved_out"] * 2


def test_export_gives_an_archive_and_erasure_asks_for_the_name(admin, gate):
    add(gate, "Ana")
    assert b"Ana" in ZipFile(BytesIO(admin.post("/people/1/export").data)).read("person.json")
    assert not list(gate.state.glob(".download*"))
    assert "nobody was erased" in words(admin.post("/people/1/erase", name="Bo"))
    admin.post("/people/1/erase", name=" ana")
    assert admin.get("/people/1").status_code == 404 and "Ana" not in admin.read("/log")


def test_people_come_a_page_at_a_time(admin, gate):
    names = [add(gate, f"Person {n:03}").name for n in range(PEOPLE_A_PAGE + 2)]
    pages = admin.read("/people") + admin.read("/people", start=PEOPLE_A_PAGE)
    assert re.findall(r"Person \d+", pages) == names


def test_photos_need_consent_explain_each_refusal_and_can_be_withdrawn(gate, pack, orl):
    admin = ConsoleClient(gate.use(pack)).signed_in()
    add(gate, "Ana"), add(gate, "Bo")

    def send(person_id, *files, **form):
        photos = [(BytesIO(content), f"{n}.jpg") for n, content in enumerate(files)]
        return words(admin.post(f"/people/{person_id}/photos", photos=photos, **form))

    face = (orl / "s3/1.pgm").read_bytes()
    assert "without consent" in send(1, face)
    done = send(1, face, b"text", consent="signed form")
    assert "1 photo was added" in done and "1.jpg" in done and "Save it again as a JPEG" in done
    assert admin.get("/people/1/photos/1").mimetype == "image/jpeg"
    assert admin.get("/people/2/photos/1").status_code == 404
    assert "already enrolled as someone else: Ana" in send(2, face, consent="signed form")
    admin.post("/people/1/withdraw")
    assert (details(gate)["photos"], details(gate)["consent"]) == (0, None)


def test_an_upload_past_the_limit_is_refused_unread(admin, gate):
    add(gate, "Ana")
    claimed = {"CONTENT_LENGTH": "61000000", "CONTENT_TYPE": "multipart/form-data; boundary=b"}
    answer = admin.client.post("/people/1/photos", environ_overrides=claimed)
    assert answer.status_code == 413 and "60 MB" in words(answer)


def test_a_refused_visit_adds_a_face_only_to_whom_it_resembles_and_never_a_spoof(gate, pack, orl):
    admin = ConsoleClient(gate.use(pack)).signed_in()
    for name, number in (("Ana", 3), ("Bo", 7)):
        photos = [((orl / f"s{number}/{n}.pgm").open("rb"), f"{n}.pgm") for n in (1, 2)]
        admin.post(f"/people/{add(gate, name).id}/photos", photos=photos, consent="signed")
    snapshot = cv2.imencode(".jpg", scene((portrait(orl, 3, 3), 320, 240, 170)))[1].tobytes()
    visit, spoof = (log(gate, "denied", code, "face", snapshot) for code in ("stranger", "spoof"))
    assert "This was a resident" in admin.read(f"/events/{visit}")
    assert "This was a resident" not in admin.read(f"/events/{spoof}")
    assert "never that of a spoof" in words(admin.post(f"/events/{spoof}/face", person=1))
    assert "not the same person" in words(admin.post(f"/events/{visit}/face", person=2))
    assert "1 photo was added" in words(admin.post(f"/events/{visit}/face", person=1))
    assert [details(gate, each)["photos"] for each in (1, 2)] == [3, 2]


def test_whoever_enrols_a_twin_is_told_that_a_face_alone_no_longer_opens(gate, pack, orl):
    admin, api = ConsoleClient(gate.use(pack)).signed_in(), ApiClient(gate)
    add(gate, "Ana"), add(gate, "Eva")

    def form(number):
        photo = BytesIO((orl / f"s1/{number}.pgm").read_bytes()), "me.jpg"
        return {"photos": photo, "consent": "signed form", "twin": "yes"}

    assert "look-alike" not in words(admin.post("/people/1/photos", **form(1)))
    assert "Eva is a look-alike of Ana" in words(admin.post("/people/2/photos", **form(3)))
    (warning,) = api("POST", "people/2/photos", status=201, data=form(4))["warnings"]
    assert "neither gets in by face alone" in warning


def test_a_look_alike_with_no_pin_or_card_is_not_said_to_get_in(gate, pack, orl):
    admin, lack = ConsoleClient(gate.use(pack)).signed_in(), "Ana can't enter by face alone"
    gate("enroll", "Ana", orl / "s1/1.pgm", orl / "s1/2.pgm", "--consent", "form")
    assert "can get in" in admin.read("/people/1")
    gate("enroll", "Eva", orl / "s1/3.pgm", orl / "s1/4.pgm", "--consent", "form", "--twin")
    page = admin.read("/people/1")
    assert "can get in" not in page and lack in page and "Looks like another" in page
    assert lack in gate("show", "Ana").stderr
    page = words(admin.post("/people/2/pin"))
    assert "can get in" in page and "Looks like another" in page
    gate("erase", "Eva", "--yes")
    assert lack not in gate("show", "Ana").stderr and "can get in" in admin.read("/people/1")
    gate.configure('[recognition]\nrecogniser = "sparse"')
    assert lack in gate("show", "Ana").stderr


def test_the_page_says_when_every_photo_has_the_mouth_covered(gate, pack, orl):
    admin = ConsoleClient(gate.use(pack)).signed_in()
    (bare,) = FaceFinder(Pack.open(pack)).in_photo(scene((portrait(orl, 1), 320, 240, 150)))
    with open_site(gate.state) as site:
        person = store_crops(site, [replace(bare, image=with_mask(bare, default_rng(1)))])
        assert "can't enter by face alone" in admin.read("/people/1")
        assert "with the mouth covered" in gate("show", "1").stderr
        page = words(admin.post("/people/1/pin"))
        assert "can get in" in page and "with the mouth covered" in page
        site.store.faces.add(person.id, StoredFace(pack_face(bare), site.now(), "bare"))
    assert "covered" not in admin.read("/people/1")
