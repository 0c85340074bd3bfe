import csv
import io
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.entry.doorkeeper import Doorkeeper, record
from gate.operations.credentials.issuing import give_card, issue_pin
from gate.operations.log import export
from gate.operations.log import queries as log
from gate.operations.log.spreadsheet import unguarded, write_csv
from gate.operations.people.changes import change_person
from gate.operations.people.directory import dormant
from gate.parsing.errors import InputError
from gate.values.events import Event, EventFilter, Outcome
from tests.sites import at, enrol, make_site


@pytest.fixture
def site(tmp_path):
    """It is Wednesday noon. Ana and Bo came on Monday night and Tuesday morning; Bo is refused."""
    with make_site(tmp_path / "state") as site:
        people = enrol(site, "Ana", "12B"), enrol(site, "Bo", "7", suspended=True)
        for time in ("2027-05-03 23:59", "2027-05-04 00:00", "2027-05-05 11:00"):
            site.clock.wait_until(time)
            for person in people:
                record(site, Doorkeeper(site).face(person.id))
        site.clock.wait(hours=1)
        yield site


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ({"on": "yesterday"}, [7, 8]),
        ({"since": "2h"}, [9, 10]),
        ({"since": "yesterday", "person": "bo"}, [8, 10]),
        ({"until": "monday", "outcome": "Granted"}, [5]),
        ({"since": "mon 23:00", "until": "1am", "outcome": "refused"}, [6, 8]),
        ({"since": "3d", "until": "2h", "unit": "12b"}, [1, 2, 5, 7]),
        ({"unit": "99"}, []),
    ],
)
def test_filters_as_people_type_them(site, typed, ids):
    wanted = log.event_filter(site, **typed)
    for limit in (0, 50):
        assert [event.id for event in export.latest(site, wanted, limit)[0]] == ids


@pytest.mark.parametrize(
    "typed", [{"outcome": "maybe"}, {"since": "1h", "until": "2h"}, {"on": "today", "since": "2h"}]
)
def test_a_filter_that_makes_no_sense_is_refused(site, typed):
    with pytest.raises(InputError):
        log.event_filter(site, **typed)


def test_a_limit_keeps_the_newest_and_says_that_there_is_more(site):
    events, more = export.latest(site, EventFilter(), 3)
    assert ([event.id for event in events], more) == ([8, 9, 10], True)
    assert not export.latest(site, EventFilter(), 10)[1]


def test_a_summary_covers_the_propertys_day(site):
    day = log.summary(site, log.parse_day(site, "yesterday"))
    assert (day["granted"], day["denied"], day["people"], day["methods"]) == (1, 1, 1, {"face": 1})
    assert day["refusals"] == {"A manager has suspended this person's access": 1}
    counts = {"granted": 1, "entries": 1, "denied": 1}
    assert day["hours"][0] == {"start": "2027-05-04T00:00:00-04:00", **counts}
    assert len(log.summary(site, at("2027-11-07 12:00").date())["hours"]) == 25


def test_dormant_lists_each_unused_credential_that_still_works(site):
    pin = issue_pin(site, 1)
    for number in (77, 78):
        give_card(site, 1, number)
    site.clock.wait(days=100)
    keeper = Doorkeeper(site)
    record(site, keeper.card(77))
    record(site, keeper.pin(pin))
    rows = dormant(site, at("2027-06-01"))
    assert [(row["name"], row["credential"], row["idle_days"]) for row in rows] == [
        ("Ana", "face", 100),
        ("Ana", "card 78 (0:78)", 100),
    ]


def test_the_csv_is_private_keeps_accents_and_runs_no_formula(site, tmp_path):
    change_person(site, 1, name='=HYPERLINK("x") Zoë')
    path = tmp_path / "log.csv"
    assert export.export_csv(site, EventFilter(person_id=1), path) == 6
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert {row["name"] for row in rows} == {'\'=HYPERLINK("x") Zoë'}
    assert path.stat().st_mode & 0o077 == 0


def test_the_csv_has_every_column_of_every_event_across_pages_and_a_change_of_clocks(site):
    start, kinds = at("2027-03-14 01:55:00.9"), ("=1", 'a,"b"\n', None)
    with site.store.write():
        site.store.events.extend(
            Event(
                start + timedelta(seconds=n // 2 * 2),
                *("-x", Outcome.NOTED, "code", "Why", kinds[n % 3], kinds[n % 2]),
                clock_in_doubt=n % 2 == 1,
                other_faces=n % 2,
                person_id=(1, None, 99)[n % 3],
                score=(1.0, -0.5, None)[n % 3],
            )
            for n in range(1100)
        )
    wanted, fast, plain = EventFilter(outcome=Outcome.NOTED), io.StringIO(), io.StringIO()
    assert export.write_events(site, wanted, fast) == 1100
    rows = (log.event_row(site, event) for event in site.store.events.each(wanted))
    write_csv(plain, fast.getvalue().splitlines()[0].split(","), rows)
    assert fast.getvalue() == plain.getvalue()


@given(st.text("=+-@';\t\n\" a1", max_size=8))
def test_no_cell_starts_a_formula_and_each_reads_back(text):
    out = io.StringIO(newline="")
    write_csv(out, ["a", "b"], [{"a": text, "b": -1}])
    cell, number = list(csv.reader(io.StringIO(out.getvalue(), newline="")))[1]
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in cell.split(";"))
    assert (unguarded(cell), number) == (text, "-1")
