import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from gate.access.rules import Refusal, standing
from gate.entry.doorkeeper import Doorkeeper, record
from gate.operations.backup.copies import download_folder
from gate.operations.backup.restoring import restore
from gate.operations.backup.saving import back_up
from gate.operations.credentials.issuing import give_card, issue_pin
from gate.operations.credentials.passes import issue_pass
from gate.operations.log.housekeeping import housekeep
from gate.operations.modes.clock import set_clock
from gate.operations.people.changes import add_person, change_person
from gate.operations.people.finding import was_erased
from gate.operations.people.guests import Occasion, add_guest
from gate.operations.people.privacy import UnfinishedError, erase, export_person, forget_face
from gate.operations.roster.records import read_records, write_record
from gate.store.backup import Backup
from gate.store.errors import UnwritableError
from gate.store.mail import Mail, MailQueue
from gate.store.resident_keys import PageKey
from gate.values.events import EventFilter, Outcome
from gate.values.people import Person
from tests.operations.roster.rig import imported
from tests.sites import at, codes, enrol, make_site, recorded
from tests.store.test_faults import fill

ENTRIES = EventFilter(outcome=Outcome.GRANTED)


def on_disk(site):
    return b"".join(path.read_bytes() for path in site.state.glob("gate.db*"))


def visit(site, person):
    return record(site, Doorkeeper(site).face(person.id, score=0.8), os.urandom(6000))


def test_erasure_leaves_no_name_or_key_in_the_file_however_its_pages_were_rearranged(site):
    draw = random.Random(0)
    with site.store.write():
        everyone = [enrol(site, f"Zq{draw.getrandbits(40):x} Resident") for _ in range(400)]
        for person in draw.sample(everyone, 300):
            change_person(site, person.id, name=person.name + " Married" * draw.randint(1, 9))
    salts = dict(map(tuple, site.store.database.run("SELECT id, salt FROM people")))
    gone = draw.sample(everyone, 120)
    erase(site, [person.id for person in gone])
    stored = on_disk(site)
    for person in everyone:
        traces = (person.name[2:12].encode(), salts[person.id])
        assert [trace in stored for trace in traces] == [person not in gone] * 2


@pytest.mark.parametrize("destroy", [erase, forget_face])
def test_crops_templates_and_snapshots_are_overwritten_and_events_lose_the_person(site, destroy):
    ana, bo = enrol(site, "Ana", "12", crop=os.urandom(9000)), enrol(site, "Bo")
    anas, bos = visit(site, ana), visit(site, bo)
    tables = ("faces", "templates", "snapshots")
    sealed = [site.store.database.value(f"SELECT sealed FROM {table}") for table in tables]
    pieces = [blob[place : place + 16] for blob in sealed for place in range(0, len(blob) - 16, 16)]
    before = on_disk(site)
    assert sum(piece in before for piece in pieces) > 0.9 * len(pieces)
    site.clock.wait(seconds=1)
    destroy(site, [ana.id])
    after, events = on_disk(site), site.store.events
    assert not any(piece in after for piece in pieces)
    event = events.get(anas)
    assert (event.name, event.unit, event.score, event.has_snapshot) == (None, None, None, False)
    assert not events.count(EventFilter(person_id=ana.id))
    assert events.snapshot(bos)
    assert not list(site.store.chain.breaks())


@pytest.mark.parametrize("destroy", [erase, forget_face])
def test_a_decision_written_late_brings_back_neither_name_nor_snapshot(site, destroy):
    ana = enrol(site, "Ana", "12")
    decision = Doorkeeper(site).face(ana.id)
    site.clock.wait(seconds=1)
    destroy(site, [ana.id])
    event = site.store.events.get(record(site, decision, b"jpeg"))
    assert (event.person_id, event.unit, event.has_snapshot) == (None, None, False)


def test_someone_who_withdraws_their_face_keeps_their_pin_and_is_photographed_no_more(site):
    ana, keeper = enrol(site, "Ana"), Doorkeeper(site)
    pin = issue_pin(site, ana.id)
    forget_face(site, [ana.id])
    assert not keeper.face(ana.id).granted
    event = site.store.events.get(record(site, keeper.pin(pin), b"jpeg"))
    assert (event.outcome, event.name, event.has_snapshot) == (Outcome.GRANTED, "Ana", False)


def test_the_erased_open_nothing_and_are_known_to_a_roster_under_each_name_they_had(site):
    ana, keeper = enrol(site, "Ana Silva", "12"), Doorkeeper(site)
    pin = issue_pin(site, ana.id)
    give_card(site, ana.id, 77)
    change_person(site, ana.id, name="Ana Lind", unit="14")
    assert not was_erased(site, "Ana Lind", "14")
    erase(site, [ana.id])
    assert not any(d.granted for d in (keeper.face(ana.id), keeper.pin(pin), keeper.card(77)))
    assert was_erased(site, "ana silva", "12")
    assert was_erased(site, "Ana Lind", "14")
    assert not was_erased(site, "Ana Lind", "15")


def held(site):
    store = site.store
    snapshots = sum(event.has_snapshot for event in store.events.each())
    return store.events.count(ENTRIES), snapshots, store.people.count(), len(store.faces.counts())


@pytest.fixture
def lived_in(site):
    visit(site, enrol(site, "Stays"))
    enrol(site, "Leaves", leaves=at("2027-05-10"))
    enrol(site, "Expires", expires=at("2027-05-10"))
    visit(site, enrol(site, "One visit", uses=1))
    enrol(site, "Suspended", suspended=True)
    assert held(site) == (2, 2, 5, 5)
    return site


def test_retention_lets_each_kind_of_record_go_in_its_time(lived_in):
    site = lived_in
    for day, expected in (
        ("2027-06-02 11:00", (2, 2, 5, 5)),
        ("2027-06-02 13:30", (2, 0, 4, 4)),
        ("2027-06-10", (2, 0, 2, 2)),
        ("2028-05-03", (0, 0, 2, 2)),
        ("2030-05-04", (0, 0, 2, 0)),
    ):
        site.clock.wait_until(day)
        housekeep(site)
        assert held(site) == expected
    assert {event.actor for event in site.store.events.each()} == {"retention"}


@pytest.mark.parametrize("believed_by", ["nobody", "a manager", "a time server", "a battery"])
def test_a_jump_forward_makes_retention_delete_nothing(lived_in, believed_by):
    site = lived_in
    site.clock.jump(days=300 if believed_by == "a battery" else 9000)
    site.clock.change(synchronised=believed_by == "a time server")
    if believed_by == "a manager":
        set_clock(site)
    elif believed_by == "a battery":
        site.clock.reboot()
        site.clock.change(battery=True)
    for _ in range(3):
        housekeep(site)
        site.clock.wait(days=9)
    assert site.known_time().in_doubt == (believed_by == "nobody")
    assert held(site) == (2, 2, 5, 5)


def test_retention_pauses_in_doubt_and_events_with_a_wrong_date_do_not_stall_it(site):
    ana = enrol(site, "Ana")
    set_clock(site, at("2072-05-03 12:00"))
    visit(site, ana)
    set_clock(site, at("2027-05-03 12:05"))
    visit(site, ana)
    site.clock.reboot()
    housekeep(site)
    site.clock.wait(days=400)
    housekeep(site)
    assert site.store.events.count(ENTRIES) == 2
    set_clock(site, site.now())
    housekeep(site)
    assert held(site)[:2] == (0, 0)


def test_a_lease_entered_late_leaves_time_to_correct_it(site):
    enrol(site, "Typo", expires=at("2017-05-03"))
    housekeep(site)
    assert site.store.people.count() == 1


def test_the_state_folder_is_bounded_whatever_the_clock_says(tmp_path):
    limits = "[retention]\nmax_events = 1000\nmax_snapshots = 10"
    with make_site(tmp_path / "state", limits) as site:
        keeper = Doorkeeper(site)
        site.clock.reboot()
        with site.store.write():
            for _ in range(1100):
                recorded(site, keeper.card(5), b"jpeg")
        housekeep(site)
        assert (len(codes(site)), held(site)[1]) == (1000, 10)


def test_an_idle_gate_writes_once_an_hour(lived_in):
    site, writes = lived_in, 0
    for _ in range(6 * 60):
        before = site.store.database.connection.total_changes
        site.clock.wait(minutes=1)
        housekeep(site)
        site.situation()
        writes += site.store.database.connection.total_changes != before
    assert writes == 6


def test_an_export_has_and_erasure_takes_all_that_is_stored_about_someone(site, tmp_path):
    roster = "name,unit,card,email,phone\nAna Silva,12,0:77,ana@example.org,+1 555 010 0199\n"
    (row,) = imported(site, roster)
    guest = add_guest(site, row.person_id, Occasion.VISIT, "Bo")
    issued = issue_pass(site, row.person_id)
    write_record(site, row.person_id, read_records(site)[row.person_id]._replace(pin=issued.pin))
    mail = MailQueue(site.store.database, site.store.key)
    mail.add(Mail(row.person_id, "Your link", "a secret link"), None, at("2028-01-01"))
    ana = site.store.people.get(row.person_id)
    with site.store.write():
        site.store.page_keys.add("cookie", PageKey(ana.id, None, site.now(), device="A fine phone"))

    export_person(site, ana.id, tmp_path / "ana.zip")
    with ZipFile(tmp_path / "ana.zip") as archive:
        text = archive.read("person.json").decode()
    details = json.loads(text)
    assert (details["email"], details["phone"]) == ("ana@example.org", ana.phone)
    assert (details["roster"]["cards"], details["mail_waiting"]) == ([77], ["Your link"])
    assert [each["name"] for each in details["guests"]] == [guest.name]
    assert [each["device"] for each in details["phones"]] == ["A fine phone"]
    assert not any(secret in text for secret in (issued.pin, issued.code, "a secret link"))

    erase(site, [ana.id])
    for detail in (ana.name, ana.email, ana.phone, "A fine phone"):
        assert detail.encode() not in on_disk(site)
    assert not (read_records(site) or mail.ids())
    guest = site.store.people.get(guest.id)
    assert (guest.host_uid, standing(guest, at("2020-01-01"))) == (None, Refusal.MOVED_OUT)


@pytest.mark.parametrize("destroy", [erase, forget_face])
def test_erasure_reaches_an_export_that_a_killed_page_left(site, destroy):
    ana, left = add_person(site, Person("Ana")), site.state / ".download-abc"
    left.mkdir()
    export_person(site, ana.id, left / "ana.zip")
    destroy(site, [ana.id])
    assert not left.exists()


@pytest.fixture
def backed_up(site, tmp_path, monkeypatch):
    """Ana is enrolled. It makes a backup of that name, and opens it."""
    monkeypatch.setattr("gate.store.backup._SCRYPT_COST", 16)
    add_person(site, Person("Ana Silva"))

    def make(name):
        back_up(site, tmp_path / name, "four random words")
        return Backup.open(tmp_path / name, "four random words")

    return make


@pytest.mark.parametrize("killed_in", ["_set_time", "write_backup", "_swap"])
def test_erasure_reaches_what_a_killed_restore_left(site, backed_up, killed_in):
    backup, state = backed_up("gate.backup"), site.state
    before = set(state.iterdir())
    script = f"""
import os, pathlib
from gate.operations.backup import restoring
from gate.store import backup
backup._SCRYPT_COST, step = 16, restoring.{killed_in}
restoring.{killed_in} = lambda *rest: ({killed_in != "_swap"} and step(*rest), os._exit(9))
opened = backup.Backup.open(pathlib.Path({str(backup.path)!r}), {backup.passphrase!r})
restoring.restore(pathlib.Path({str(state)!r}), opened)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert b"Ana Silva" in (state / "restoring/gate.db").read_bytes()
    (state / "mine").mkdir()
    shutil.copy(backup.path, state / "mine/any name")
    erase(site, [1])
    assert set(state.rglob("*")) == before | {state / "mine"}


def test_a_restore_keeps_no_copy_of_someone_whom_the_backup_has_erased(site, backed_up, tmp_path):
    backup, spare = backed_up("gate.backup"), shutil.copytree(site.state, tmp_path / "spare")
    assert restore(spare, backup, site.clock).kept
    erase(site, [1])
    assert restore(spare, backed_up("later.backup"), site.clock).kept is None
    assert not list(spare.glob("*.backup"))


def test_an_erasure_spoils_nobody_elses_download(site):
    ana, bo = add_person(site, Person("Ana")), add_person(site, Person("Bo"))
    with download_folder(site.state) as folder:
        export_person(site, bo.id, folder / "bo.zip")
        erase(site, [ana.id])
        assert (folder / "bo.zip").exists()
    assert not folder.exists()


def test_a_new_table_is_not_forgotten_by_export_erasure_and_restore(site):
    """Before naming one here, see to it in privacy.py, Store.erase and backup/revocations.py."""
    personal = {"people", "credentials", "faces", "templates", "events", "snapshots"}
    personal |= {"roster_rows", "mail", "page_keys", "face_requests"}
    impersonal = {"notes", "tombstones", "marks", "versions", "event_counts"}
    sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE '%sqlite%'"
    assert {row[0] for row in site.store.database.run(sql)} == personal | impersonal


def erase_on_a_full_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder], check=True)
    with make_site(folder / "state") as site:
        keeper, people = Doorkeeper(site), [enrol(site, "Ana"), enrol(site, "Bo")]
        with site.store.write():
            for person in people * 360:
                record(site, keeper.face(person.id), os.urandom(30_000))
        for destroy, person in zip((erase, forget_face), people, strict=True):
            fill(folder)
            destroy(site, [person.id])
            assert not keeper.face(person.id).granted
        assert held(site) == (720, 0, 1, 0)
        assert not list(site.store.chain.breaks())


def test_a_full_disk_stops_no_erasure_however_many_snapshots_it_takes(tmp_path):
    private_mounts = ["unshare", "--mount"] + ["--map-root-user"] * (os.getuid() != 0)
    trial = [*private_mounts, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs leave to mount a small disk in a private namespace")
    code = (
        "from pathlib import Path; from tests.operations.people import test_privacy as tests;"
        f"tests.erase_on_a_full_disk(Path({str(tmp_path)!r}))"
    )
    command, root = [*private_mounts, sys.executable, "-c", code], Path(__file__).parents[3]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("destroy", [erase, forget_face])
def test_access_ends_first_and_the_daemon_finishes_what_the_disk_stopped(
    site, destroy, monkeypatch
):
    def full(*_):
        raise UnwritableError("The disk is full.")

    ana = enrol(site, "Ana")
    visit(site, ana)
    with monkeypatch.context() as patch, pytest.raises(UnfinishedError, match="some of their data"):
        patch.setattr(site.store.events, "anonymise", full)
        destroy(site, [ana.id])
    assert not Doorkeeper(site).face(ana.id).granted and held(site)[1] == 1
    housekeep(site)
    assert held(site) == (1, 0, int(destroy is forget_face), 0)
