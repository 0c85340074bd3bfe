"""Restoring onto a spare, and over data that has moved on or gone bad."""

import os
import shutil
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from gate.access.clock import witnessed_ago
from gate.access.kinds.kind import Presented
from gate.entry.doorkeeper import Doorkeeper, record
from gate.files import replacing
from gate.operations.backup.restoring import restore
from gate.operations.backup.saving import back_up
from gate.operations.credentials import issuing as credentials
from gate.operations.credentials.passes import issue_pass, revoke_pass
from gate.operations.logins import passwords as logins
from gate.operations.modes import orders as modes
from gate.operations.people import privacy
from gate.operations.people.changes import add_person, change_person, move_out
from gate.operations.people.consent import new_consent
from gate.operations.people.finding import was_erased
from gate.operations.people.guests import Occasion, add_guest
from gate.parsing.windows import parse_windows
from gate.site.machine_clock import machine_clock
from gate.site.site import init_site, open_site
from gate.store.backup import Backup, BackupError
from gate.store.errors import ReplacedError, StoreError
from gate.store.notes import Note
from gate.values.people import Factor, Person, StoredFace
from gate.values.schedules import Mode
from tests.daemon.rig import until
from tests.operations.roster.rig import imported, opening, person

WORDS = "plum kettle orbit river"
SETTINGS = "[wiring]\nhold_open_pin = 27\n"
ANA, BO, CARD = 1, 2, 4242


@pytest.fixture(scope="module", autouse=True)
def quick_passphrases():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gate.store.backup._SCRYPT_COST", 16)
        patch.setattr("gate.operations.backup.restoring._WAITERS_GIVE_UP_S", 0)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    init_site(folder / "state")
    (folder / "state/gate.toml").write_text(SETTINGS)
    with open_site(folder / "state") as site:
        add_person(site, Person("Ana Silva", "12", consent=new_consent(site, "signed")))
        site.store.faces.add(ANA, StoredFace(b"crop", site.now()))
        credentials.give_card(site, ANA, CARD)
        add_person(site, Person("Bo Lind", "7", uses=1))
        pins = {each: credentials.issue_pin(site, each) for each in (ANA, BO)}
        site.store.notes.set(Note[list[int]]("calibration", []), [1, 2])
        back_up(site, folder / "gate.backup", WORDS)
    backup = Backup.open(folder / "gate.backup", WORDS)
    return SimpleNamespace(state=folder / "state", backup=backup, pins=pins)


@pytest.fixture
def state(original, tmp_path):
    return shutil.copytree(original.state, tmp_path / "state")


def verdict(state, pin):
    with open_site(state) as site:
        return Doorkeeper(site).pin(pin).reason.code


def backed_up(site, path):
    back_up(site, path, WORDS)
    return Backup.open(path, WORDS)


@pytest.mark.parametrize("installed", [False, True])
def test_a_spare_comes_to_the_same_state(installed, original, tmp_path):
    spare = tmp_path / "spare"
    if installed:
        init_site(spare)
    restored = restore(spare, original.backup)
    assert (restored.people, restored.reapplied, restored.all_reapplied) == (2, {}, False)
    with open_site(spare) as site, open_site(original.state) as first:
        assert site.store.record(ANA) == first.store.record(ANA)
        assert site.settings == first.settings
        assert site.store.notes.get(Note[list[int]]("calibration", [])) == [1, 2]
        assert not list(site.store.chain.breaks())
        assert site.store.events.newest(limit=1)[0].code == "backup_restored"
    assert verdict(spare, original.pins[ANA]) == "allowed"
    assert not (spare / "restoring").exists()


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda site: change_person(site, ANA, suspended=True), "suspended"),
        (lambda site: move_out(site, [site.store.people.get(ANA)], site.now()), "moved_out"),
        (lambda site: change_person(site, ANA, expires=site.now()), "expired"),
        (lambda site: change_person(site, ANA, starts=site.now() + timedelta(9)), "not_started"),
        (lambda site: change_person(site, ANA, gates=("north",)), "other_gate"),
        (lambda site: change_person(site, ANA, uses=0), "used_up"),
        (lambda site: change_person(site, ANA, two_factors=True), "second_factor_needed"),
        (lambda site: credentials.revoke_pin(site, ANA), "revoked_pin"),
        (lambda site: credentials.issue_pin(site, ANA), "revoked_pin"),
        (lambda site: privacy.erase(site, [ANA]), "wrong_pin"),
        (lambda site: modes.set_lockdown(site, True), "lockdown"),
    ],
)
def test_access_that_ended_after_the_backup_stays_ended(change, code, original, state):
    with open_site(state) as site:
        change(site)
    restored = restore(state, original.backup)
    assert (sum(restored.reapplied.values()), restored.all_reapplied) == (1, True)
    assert verdict(state, original.pins[ANA]) == code
    # A second restore must not lose what the first carried over.
    restore(state, original.backup)
    assert verdict(state, original.pins[ANA]) == code


def test_a_lost_card_and_a_spent_pass_stay_so(original, state):
    with open_site(state) as site:
        credentials.revoke_card(site, CARD)
        assert Doorkeeper(site).pin(original.pins[BO]).granted
    restore(state, original.backup)
    assert verdict(state, original.pins[BO]) == "used_up"
    with open_site(state) as site:
        assert Doorkeeper(site).card(CARD).reason.code == "revoked_card"


@pytest.mark.parametrize(
    "remove",
    [
        lambda site: privacy.forget_face(site, [ANA]),
        lambda site: site.store.faces.remove(site.store.faces.ids(ANA)[0]),
    ],
)
def test_a_destroyed_face_does_not_come_back(remove, original, state):
    with open_site(state) as site:
        remove(site)
        consent = site.store.people.get(ANA).consent
    restore(state, original.backup)
    with open_site(state) as site:
        assert (site.store.faces.of(ANA), site.store.people.get(ANA).consent) == ([], consent)


def test_the_erased_leave_no_trace_and_their_ids_are_not_reused(original, state):
    with open_site(state) as site:
        privacy.erase(site, [ANA, add_person(site, Person("Cy Came Later", "3")).id])
        lost = add_person(site, Person("Di"))
    restore(state, original.backup)
    assert not any(b"Ana Silva" in path.read_bytes() for path in state.iterdir())
    with open_site(state) as site:
        assert was_erased(site, "Ana Silva", "12")
        assert was_erased(site, "Cy Came Later", "3")
        assert add_person(site, Person("Ed")).id > lost.id


def test_a_cancelled_hold_open_does_not_swing_the_gate_again(state, tmp_path):
    with open_site(state) as site:
        modes.schedule_hold_open(site, parse_windows("08:00-09:00"))
        modes.store_hold_open(site, site.now() + timedelta(hours=2))
        backup = backed_up(site, tmp_path / "held.backup")
        modes.end_hold_open(site)
        modes.schedule_hold_open(site, ())
    restore(state, backup)
    with open_site(state) as site:
        assert modes.current_mode(site).mode is Mode.NORMAL
        assert not site.store.notes.orders().hold_windows


def test_a_removed_console_login_stays_removed(state, tmp_path):
    with open_site(state) as site:
        logins.set_password(site, "former manager", WORDS)
        backup = backed_up(site, tmp_path / "logins.backup")
        logins.remove_login(site, "former manager")
    restore(state, backup)
    with open_site(state) as site:
        assert logins.password_hashes(site) == {}


def test_older_data_on_a_spare_takes_nothing_from_a_newer_backup(original, state, tmp_path):
    with open_site(state) as site:
        change_person(site, ANA, suspended=True)
        credentials.revoke_card(site, CARD)
        restore(tmp_path / "spare", backed_up(site, tmp_path / "older.backup"))
        change_person(site, ANA, suspended=False)
        credentials.give_card(site, ANA, CARD, found=True)
        site.store.faces.add(ANA, StoredFace(b"another", site.now()))
        modes.schedule_hold_open(site, parse_windows("08:00-09:00"))
        restored = restore(tmp_path / "spare", backed_up(site, tmp_path / "newer.backup"))
        with open_site(tmp_path / "spare") as spare:
            assert spare.store.record(ANA) == site.store.record(ANA)
    assert restored.reapplied == {}


def test_the_kept_copy_undoes_a_restore(original, state):
    with open_site(state) as site:
        pin = credentials.issue_pin(site, add_person(site, Person("Cy")).id)
    kept = restore(state, original.backup).kept
    assert verdict(state, pin) == "wrong_pin"
    restore(state, Backup.open(kept, WORDS))
    assert verdict(state, pin) == "allowed"


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("gate.key", None, "suspended"),
        ("gate.key", bytes(32), "suspended"),
        ("gate.toml", b"[broken", "suspended"),
        ("gate.db", b"not a database" * 500, "allowed"),
        ("gate.db", b"", "allowed"),
        ("gate.db", None, "allowed"),
    ],
)
def test_a_broken_gate_is_restored_with_what_can_be_saved(name, content, code, original, state):
    with open_site(state) as site:
        change_person(site, ANA, suspended=True)
    (state / name).unlink()
    if content is not None:
        (state / name).write_bytes(content)
    assert restore(state, original.backup).all_reapplied == (code == "suspended")
    assert verdict(state, original.pins[ANA]) == code


def test_a_restore_works_whichever_page_is_damaged(original, state):
    with open_site(state) as site:
        privacy.erase(site, [BO])
    sound, results = (state / "gate.db").read_bytes(), []
    for start in range(0, len(sound), 4096):
        (state / "gate.db").write_bytes(sound[:start] + b"\xff" * 4096 + sound[start + 4096 :])
        restored = restore(state, original.backup)
        results.append((restored.people, restored.all_reapplied))
        assert verdict(state, original.pins[ANA]) == "allowed"
    # Most pages don't matter; some hide other changes; a few hide the erasure, and it says so.
    assert set(results) == {(1, True), (1, False), (2, False)}
    assert results.count((1, True)) > 2 * results.count((2, False))


@pytest.mark.parametrize("last", ["gate.key", "gate.toml", "gate.db"])
def test_a_restore_cut_short_loses_no_revocation(last, original, state, monkeypatch):
    def failing(path, mode):
        if path == state / last:
            raise OSError("power cut")
        return replacing(path, mode)

    with open_site(state) as site:
        change_person(site, ANA, suspended=True)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="power cut"):
        patch.setattr("gate.operations.backup.restoring.replacing", failing)
        restore(state, original.backup)
    assert verdict(state, original.pins[ANA]) == "suspended"
    restore(state, original.backup)
    assert verdict(state, original.pins[ANA]) == "suspended"


def test_a_damaged_backup_changes_nothing(original, state, tmp_path):
    (tmp_path / "cut").write_bytes(original.backup.path.read_bytes()[:-5000])
    before = {path: path.read_bytes() for path in state.iterdir()}
    with pytest.raises(BackupError, match="cut short"):
        restore(state, Backup.open(tmp_path / "cut", WORDS))
    assert {path: path.read_bytes() for path in state.iterdir()} == before


def test_a_program_that_had_the_old_data_open_can_neither_read_nor_write_it(original, state):
    with open_site(state) as stale:
        restore(state, original.backup)
        with pytest.raises(StoreError):
            stale.store.people.all()
        with pytest.raises(StoreError):
            add_person(stale, Person("Lost"))


@pytest.mark.parametrize("wrong_by_days", [-9000, 9000])
def test_a_spares_wrong_date_revives_no_pass_and_deletes_nothing(wrong_by_days, original, tmp_path):
    def clock():
        now = machine_clock()
        wall_s = now.wall_s + wrong_by_days * 86400
        return replace(now, wall_s=wall_s, boot="spare", synchronised=False, battery=True)

    restore(tmp_path / "spare", original.backup, clock)
    with open_site(tmp_path / "spare", clock=clock) as site:
        assert site.now() >= original.backup.summary.made
        assert witnessed_ago(site.known_time(), timedelta(days=1)) < original.backup.summary.made


GROUP, DAEMON, MANAGER = 61000, 61001, 61002


@contextmanager
def acting_as(user):
    groups, umask = os.getgroups(), os.umask(0o077)
    os.setgroups([GROUP])
    os.setresgid(user, user, 0)
    os.setresuid(user, user, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups(groups)
        os.umask(umask)


@pytest.mark.skipif(os.geteuid() != 0, reason="changing user needs root")
def test_managers_and_the_daemon_can_use_what_the_other_made(original, state):
    # Everything is imported first, since other users may not be able to read this Python.
    restore(state, original.backup)
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        os.chown(shared, DAEMON, GROUP)
        shared.chmod(0o2770)
        (shared / "gate.toml").write_text(SETTINGS)
        with acting_as(DAEMON):
            init_site(shared)
        for maker, user in [(MANAGER, DAEMON), (DAEMON, MANAGER)]:
            with acting_as(maker), open_site(shared) as site:
                restore(shared, backed_up(site, shared / f"{maker}.backup"))
            with acting_as(maker), open_site(shared) as site, site.store.write():
                add_person(site, Person("Ana"))
                journal = (shared / "gate.db-journal").stat()
            assert (journal.st_gid, journal.st_mode & 0o777) == (GROUP, 0o660)
            with acting_as(user), open_site(shared) as site:
                pin = credentials.issue_pin(site, add_person(site, Person("Bo")).id)
                assert Doorkeeper(site).pin(pin).granted
                (shared / "gate.toml").write_text(SETTINGS)


def test_undoing_a_restore_returns_the_photos_of_someone_suspended(original, state):
    with open_site(state) as site:
        newcomer = add_person(site, Person("Cy", consent=new_consent(site, "signed"))).id
        for each in (ANA, newcomer):
            site.store.faces.add(each, StoredFace(b"later", site.now()))
            change_person(site, each, suspended=True)
    restore(state, Backup.open(restore(state, original.backup).kept, WORDS))
    with open_site(state) as site:
        assert [len(site.store.faces.ids(each)) for each in (ANA, newcomer)] == [2, 1]


def test_a_roster_after_a_restore_revives_nobody_who_came_and_went_since(original, state):
    names = ("Left", "Barred", "Loser", "Bo Lind", "Expired", "Erased", "Fine")
    cards = [f"0:{number}" for number in range(11, 18)]
    rows = zip(names, "1237456", cards, strict=True)
    roster = "name,unit,card,expires\n" + "".join(f"{','.join(row)},never\n" for row in rows)

    with open_site(state) as site:
        change_person(site, BO, uses=None)
        imported(site, roster)
        assert opening(site, *cards) == cards
        move_out(site, [person(site, "Left")], site.now())
        change_person(site, person(site, "Barred").id, suspended=True)
        credentials.revoke_card(site, 13)
        credentials.revoke_card(site, 14)
        change_person(site, person(site, "Expired").id, expires=site.now())
        privacy.erase(site, [person(site, "Erased").id])
    for _ in range(2):
        restore(state, original.backup)
        with open_site(state) as site:
            change_person(site, BO, uses=None)
            imported(site, roster)
            assert opening(site, *cards) == cards[-1:]


def test_a_guest_keeps_their_host_and_a_cancelled_pass_stays_so(state, tmp_path):
    with open_site(state) as site:
        guests = [add_guest(site, ANA, Occasion.VISIT, days=2).id for _ in range(2)]
        codes = [Presented(Factor.QR, issue_pass(site, guest).code) for guest in guests]
        backup = backed_up(site, tmp_path / "guests.backup")
        revoke_pass(site, guests[0])

    def admitted():
        restore(state, backup)
        with open_site(state) as site:
            return [Doorkeeper(site).present(code).granted for code in codes]

    assert admitted() == [False, True]
    for end in (partial(change_person, suspended=True), lambda s, who: privacy.erase(s, [who])):
        with open_site(state) as site:
            end(site, ANA)
        assert admitted() == [False, False]


def test_restores_under_traffic_call_nothing_damaged_and_lose_no_revocation(
    original, state, monkeypatch
):
    monkeypatch.setattr("gate.operations.backup.restoring._WAITERS_GIVE_UP_S", 1)
    done, errors, suspended = threading.Event(), [], []

    def traffic():
        while not done.wait(0.05):
            try:
                with open_site(state) as site:
                    for _ in range(3):
                        record(site, Doorkeeper(site).card(CARD))
                        with site.store.write():
                            made = add_person(site, Person("Barred", suspended=True))
                        suspended.append(made.uid)
            except StoreError as error:
                errors.append(error)

    threads = [threading.Thread(target=traffic) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(3):
            before = len(suspended)
            until(lambda before=before: len(suspended) > before)
            assert restore(state, original.backup).all_reapplied
    finally:
        done.set()
        for thread in threads:
            thread.join()
    for error in errors:
        if not isinstance(error, ReplacedError):
            raise error
    with open_site(state) as site:
        site.store.check()
        assert all(site.store.people.by_uid(uid).suspended for uid in suspended)
