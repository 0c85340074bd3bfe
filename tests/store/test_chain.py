from dataclasses import replace

import pytest

from gate.entry.doorkeeper import Doorkeeper, record
from gate.operations.log.housekeeping import housekeep
from gate.operations.people.privacy import erase
from gate.store.chain import HEAD, LASTING, PERSONAL
from gate.values.events import Event, EventFilter, Outcome
from tests.sites import enrol


@pytest.fixture
def ana(site):
    """With eight events, of which 3 to 8 are entries a day apart."""
    person = enrol(site, "Ana", "12")
    for _ in range(6):
        site.clock.wait(days=1)
        record(site, Doorkeeper(site).face(person.id, score=0.7), b"jpeg")
    return person


def breaks(site):
    return list(site.store.chain.breaks())


@pytest.mark.parametrize("column", [*LASTING[1:], *PERSONAL, "link", "seal"])
def test_an_edit_to_any_column_is_found(site, ana, column):
    assert not breaks(site)
    value = b"9" if column in ("link", "seal") else 9
    site.store.database.update("events", 5, {column: value})
    assert breaks(site)[0] == "Event 5 has been altered."


@pytest.mark.parametrize(
    ("which", "found"),
    [
        ("id = 5", "Event 5 is missing."),
        ("id < 3", "Events 1 to 2 are missing."),
        ("id > 6", "Events 7 to 8 are missing."),
        ("1", "Events 1 to 8 are missing."),
    ],
)
def test_a_removal_is_found_and_later_events_do_not_hide_it(site, ana, which, found):
    site.store.database.run(f"DELETE FROM events WHERE {which}")
    assert breaks(site) == [found]
    record(site, Doorkeeper(site).face(ana.id))
    assert breaks(site) == [found]


def test_moving_the_head_back_to_hide_a_removal_is_found(site, ana):
    database, notes = site.store.database, site.store.notes
    link = database.value("SELECT link FROM events WHERE id = 6")
    database.run("DELETE FROM events WHERE id > 6")
    notes.set(HEAD, notes.get(HEAD) | {"id": 6, "link": link.hex()})
    assert breaks(site)
    record(site, Doorkeeper(site).face(ana.id))
    assert breaks(site)


def test_taking_a_name_out_by_hand_does_not_pass_for_erasure(site, ana):
    site.store.database.update("events", 5, dict.fromkeys(PERSONAL))
    assert breaks(site) == ["Event 5 has been altered."]


def test_erasure_does_not_mend_an_edit(site, ana):
    site.store.database.update("events", 5, {"score": 0.9})
    erase(site, [ana.id])
    assert breaks(site) == ["Event 5 has been altered."]


def test_the_chain_survives_erasure_and_retention(site, ana):
    erase(site, [ana.id])
    site.clock.wait(days=362, hours=2)
    housekeep(site)
    assert [event.id for event in site.store.events.each()] == [6, 7, 8, 9]
    assert not breaks(site)
    site.clock.wait(days=9)
    housekeep(site)
    assert not site.store.events.count()
    enrol(site, "Bo")
    assert not breaks(site)


def test_retention_does_not_dispose_of_backdated_events(site, ana):
    site.store.database.run("UPDATE events SET time = 0 WHERE id < 4")
    housekeep(site)
    assert breaks(site) == [f"Event {number} has been altered." for number in (1, 2, 3)]


@pytest.mark.parametrize("score", [float("nan"), float("-inf"), -0.0, 1, 1e-9])
def test_an_odd_score_does_not_look_like_an_edit(site, ana, score):
    record(site, Doorkeeper(site).face(ana.id, score=score))
    assert not breaks(site)


@pytest.mark.parametrize(
    "text", ["", "a\0b", '"], "", [', "\\/\n\t\x1f\x7f", "é\u2028\U0001f511", "[1]"]
)
def test_no_text_looks_like_an_edit(site, text):
    fields = dict.fromkeys(("method", "actor", "unit", "detail"), text)
    event = Event(site.now(), text, Outcome.NOTED, text, text, **fields)
    site.store.events.append(replace(event, uid=event.uid + text))
    assert not breaks(site)


def test_a_long_log_is_checked_across_its_pages(site):
    with site.store.write():
        site.store.events.extend(
            Event(site.now(), "a", Outcome.NOTED, "b", "c") for _ in range(600)
        )
    assert not breaks(site)
    site.store.database.run("DELETE FROM events WHERE id = 251")
    site.store.database.update("events", 501, {"reason": "d"})
    assert breaks(site) == ["Event 251 is missing.", "Event 501 has been altered."]


def test_an_event_written_twice_is_kept_once(site, ana):
    decision = Doorkeeper(site).face(ana.id)
    assert record(site, decision) == record(site, decision) == site.store.events.last_id()


def test_pages_skip_and_repeat_nothing_when_events_share_a_time(site, ana, monkeypatch):
    monkeypatch.setattr("gate.store.events.EVENTS_PER_READ", 2)
    for _ in range(5):
        record(site, Doorkeeper(site).face(ana.id))
    events = site.store.events
    wanted = EventFilter(since=events.get(4).time, until=site.now().replace(year=2030))
    assert [event.id for event in events.each(wanted)] == list(range(4, 14))
    first = events.newest(replace(wanted, person_id=ana.id), 3)
    assert [event.id for event in first + events.newest(wanted, 99, first[-1])] == list(
        range(13, 3, -1)
    )
