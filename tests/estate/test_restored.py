"""A gate that comes back from an old backup."""

from dataclasses import replace

import pytest

from gate.estate.joining import remove
from gate.estate.membership import read_shared
from gate.estate.person_versions import read_version
from gate.estate.recovery import give_versions, recover_people
from gate.operations.credentials.issuing import issue_pin, revoke_card
from gate.operations.modes.orders import set_lockdown
from gate.operations.people.changes import add_person, change_person
from gate.operations.people.finding import was_erased
from gate.operations.people.privacy import erase, forget_face
from gate.operations.people.typed import person_fields
from gate.site.link_status import CONNECTING
from gate.site.locks import link_lock
from gate.store.versions import Versions
from gate.values.people import Factor, Person
from gate.values.schedules import windows_text
from tests.daemon.rig import until
from tests.estate.test_replication import enter, locked
from tests.operations.roster.rig import imported, opening, person


@pytest.mark.parametrize("witness", ["broker", "follower"])
def test_a_restored_main_gate_takes_back_what_happened_since(estate, witness):
    main = estate.main
    (ana, _), (ben, _), (cy, _), (dee, _) = map(main.add, ("Ana", "Ben", "Cy", "Dee"))
    guest, guest_pin = main.add("Guest", uses=2)
    garage = estate.follower("garage")
    estate.settle(garage)
    backup = main.back_up()
    garage.disconnect()
    remove(main.site, "garage")
    footpath = estate.follower("footpath")
    change_person(main.site, ana.id, suspended=True)
    erase(main.site, [ben.id])
    issue_pin(main.site, cy.id)
    forget_face(main.site, [dee.id])
    _, eve_pin = main.add("Eve")
    estate.settle(footpath)
    assert [enter(main, guest_pin), enter(footpath, eve_pin)] == ["allowed"] * 2
    set_lockdown(main.site, True)
    until(lambda: locked(footpath) and footpath.person(guest).used)
    estate.settle(footpath)
    truth = main.roster()
    footpath.disconnect()

    main = estate.lose_main(backup)
    assert main.roster() != truth
    if witness == "follower":
        estate.replace_brokers_store(None)
        footpath.connect()
    main.connect()

    until(lambda: main.roster() == truth and main.person(guest).used == 1)
    assert locked(main)
    assert list(read_shared(main.store).gates.values()) == ["footpath"]
    if witness == "broker":
        footpath.connect()
    estate.settle(footpath)
    assert footpath.roster() == truth
    assert [event.name for event in main.events(gate="footpath", code="allowed")] == ["Eve"]


def test_an_edit_on_a_restored_main_gate_undoes_no_revocation(estate):
    main = estate.main
    ana, old_pin = main.add("Ana")
    footpath = estate.follower("footpath")
    estate.settle(footpath)
    backup = main.back_up()
    issue_pin(main.site, ana.id)
    change_person(main.site, ana.id, suspended=True)
    estate.settle(footpath)
    footpath.disconnect()
    main = estate.lose_main(backup)
    estate.replace_brokers_store(None)
    main.connect()
    for unit in "12345":
        change_person(main.site, ana.id, unit=unit)
    until(lambda: any("/people/" in topic for topic in estate.retained()))

    footpath.connect()

    until(lambda: footpath.person(ana).unit == "5")
    assert main.person(ana).suspended and footpath.person(ana).suspended
    assert [enter(node, old_pin) for node in (main, footpath)] == ["revoked_pin"] * 2
    assert main.events(code="record_merged", name="Ana")


def test_restores_under_running_links_lose_no_revocation_and_double_no_event(estate):
    main = estate.main
    (ana, _), (ben, _), (cy, cy_pin) = map(main.add, ("Ana", "Ben", "Cy"))
    footpath = estate.follower("footpath")
    estate.settle(footpath)
    enter(footpath, cy_pin)
    backups = {node: node.back_up() for node in (footpath, main)}
    change_person(main.site, ana.id, suspended=True)
    erase(main.site, [ben.id])
    main.add("Dee")
    enter(footpath, cy_pin)
    estate.settle(footpath)
    truth = main.roster()

    footpath.restore(backups[footpath])
    estate.settle(footpath)
    assert len(main.events(code="allowed")) == 2
    main.restore(backups[main])
    until(lambda: main.roster() == truth)

    change_person(main.site, ana.id, suspended=False)
    change_person(main.site, cy.id, suspended=True)
    estate.settle(footpath)
    assert (footpath.person(ana).suspended, footpath.person(cy).suspended) == (False, True)
    until(lambda: all(peer.in_step for node in backups for peer in node.status().peers))


@pytest.mark.parametrize("altered", [False, True])
def test_a_person_whom_the_main_gate_forgot_returns_only_as_it_signed_them(estate, altered):
    footpath = estate.follower("footpath")
    estate.settle(footpath)
    early = estate.main.back_up()
    ana, pin = estate.main.add("Ana")
    estate.settle(footpath)
    late = footpath.back_up()
    change_person(estate.main.site, ana.id, uses=100)
    until(lambda: footpath.person(ana).uses)
    footpath.disconnect()
    main = estate.lose_main(early)
    estate.replace_brokers_store(None)
    footpath.restore(late)
    if altered:
        footpath.store.people.save(replace(footpath.person(ana), uses=200), footpath.site.now())
    assert enter(footpath, pin) == "allowed"

    main.connect()
    footpath.connect()

    if altered:
        until(lambda: main.events(code="record_unproven"))
        assert (enter(footpath, pin), main.person(ana)) == ("suspended", None)
    else:
        assert until(lambda: main.person(ana)).uses == 100


@pytest.mark.parametrize(
    ("forgotten", "edited", "kept"),
    [
        (None, ("main", "mon 09:00-10:00"), ("main", "mon 09:00-10:00", False)),
        (("main", "mon 09:00-10:00"), None, ("main", "mon 09:00-10:00", False)),
        (
            ("main", "mon,tue 08:00-12:00"),
            ("all", "tue 11:00-15:00"),
            ("main", "tue 11:00-12:00", False),
        ),
        (("main", "always"), ("footpath", "always"), ("footpath", "always", True)),
        (("all", "mon"), ("all", "tue"), ("all", "tue 00:00-24:00", True)),
    ],
)
def test_a_person_limited_on_both_sides_of_a_restore_keeps_both_limits(
    site, forgotten, edited, kept
):
    def limited(limits):
        gates, hours = limits or ("main,footpath", "daily 06:00-22:00")
        return person_fields(site, {"gates": gates, "hours": hours})

    ana = add_person(site, Person("Ana", **limited(None)))
    give_versions(site.store)
    backed_up = Versions(site.store.database).get(ana.uid).history
    change_person(site, ana.id, unit="1", **limited(forgotten))
    theirs = read_version(site.store, ana.uid, (*backed_up, "forgotten"))
    change_person(site, ana.id, unit="2", **limited(edited))

    recover_people(site, [theirs], ())

    ana = site.store.people.get(ana.id)
    assert (
        ",".join(ana.gates) or "all",
        windows_text(ana.windows) or "always",
        ana.suspended,
    ) == kept


def test_a_spare_learns_whom_a_roster_must_not_bring_back(estate):
    main, roster = estate.main, "name,unit,card\nAna,1,0:11\nBo,2,0:12\n"
    estate.settle(estate.follower("footpath"))
    backup = main.back_up()
    imported(main.site, roster)
    bo = person(main.site, "Bo")
    erase(main.site, [bo.id])
    until(lambda: any(topic.endswith("/erased") for topic in estate.retained()))

    main = estate.lose_main(backup)
    main.connect()

    until(lambda: was_erased(main.site, "Bo", "2"))
    imported(main.site, roster)
    assert opening(main.site, "0:11", "0:12") == ["0:11"]


def test_someone_added_anew_on_a_spare_before_it_connects_waits_for_a_managers_choice(estate):
    main, roster = estate.main, "name,unit,card\nAna,1,0:11\n"
    footpath = estate.follower("footpath")
    estate.settle(footpath)
    backup = main.back_up()
    imported(main.site, roster)
    ana = person(main.site, "Ana")
    namesakes = [main.add("Bo", unit="2")[0] for _ in range(2)]
    until(lambda: footpath.store.people.count() == 3)
    main = estate.lose_main(backup)
    imported(main.site, roster)

    main.connect()

    until(lambda: len(main.events(code="record_duplicated")) == 2)
    assert [main.person(each).suspended for each in namesakes] == [False, False]
    assert not opening(main.site, "0:11")
    change_person(main.site, main.person(ana).id, suspended=False)
    assert opening(main.site, "0:11")
    revoke_card(main.site, 11)
    assert all(card.revoked for card in main.store.credentials.matching(Factor.CARD, "11"))


def test_a_restore_brings_back_no_word_of_how_the_link_was_doing(estate):
    main = estate.main
    estate.follower("garage")
    until(lambda: main.status().peers[0].in_step)
    spare = estate.lose_main(main.back_up())
    with link_lock(spare.state):
        (row,) = spare.gate.rows("estate", "status", status=1)
    assert (row["fault"], row["peers"][0]["answering"]) == (CONNECTING, False)


def test_a_link_that_runs_through_a_restore_says_again_how_it_is_doing(estate):
    main = estate.main
    backup = main.back_up()
    main.connect()
    until(lambda: main.status().fault is None)
    main.restore(backup)
    until(lambda: main.status().fault is None)
