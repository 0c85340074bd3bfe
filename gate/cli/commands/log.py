"""Reading the log."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gate.cli.options import STATE, State
from gate.cli.output import report, table, warn
from gate.cli.program import Json

app = typer.Typer()
PANEL = "Records"
_COLUMNS = ("id", "time", "outcome", "name", "unit", "method", "reason")
_ON_SCREEN, _IN_JSON = 50, 1000
_BAR_WIDTH = 40
_LARGEST = 2**62


@app.command(rich_help_panel=PANEL)
def log(
    person: Annotated[str | None, typer.Option(metavar="NAME", help="A whole name or id.")] = None,
    unit: Annotated[str | None, typer.Option(help="Everyone of this unit.")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="granted, denied, changed, alarm or noted.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help='"2h", "yesterday", "3 May 18:00".')
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date includes that day.")
    ] = None,
    on: Annotated[str | None, typer.Option(metavar="DAY", help="One whole day.")] = None,
    gate: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of an estate's gates.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=_LARGEST,
            metavar="N",
            help=f"The newest N: {_ON_SCREEN} unless told, {_IN_JSON} with --json, all with 0.",
        ),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for more.")] = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every match for a spreadsheet.")
    ] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Show who came in, who was refused and why, and what managers changed.

    Example: gate log --unit 12 --outcome denied --since yesterday
    """
    from gate.operations.log import queries as records
    from gate.operations.log.cursor import EventCursor
    from gate.operations.log.export import export_csv, latest
    from gate.site.site import open_site

    if csv and (follow or limit):
        raise typer.BadParameter("--csv saves every match; leave out --follow and --limit.")
    with open_site(state) as site:
        wanted = records.event_filter(
            site,
            person=person,
            unit=unit,
            outcome=outcome,
            since=since,
            until=until,
            on=on,
            gate=gate,
        )
        if csv:
            count = export_csv(site, wanted, csv)
            report(
                {"file": csv, "events": count}, f"Saved {count} events in {csv}.", as_json=as_json
            )
            return
        most = (_IN_JSON if as_json else _ON_SCREEN) if limit is None else limit
        cursor = EventCursor.at_end(site, wanted)
        events, more = latest(site, wanted, most)
        # What was written meanwhile is left out, or --follow would show it twice.
        rows = (records.event_row(site, e) for e in events if e.id <= cursor.last_id)
        if more and limit is None and not follow:
            warn(f"These are the newest {most} events. Add --limit 0 for all.")
        empty = "No events yet." if follow else "No events match."
        for_screen = partial(_for_screen, here=site.gate)
        table(rows if as_json else map(for_screen, rows), _COLUMNS, as_json=as_json, empty=empty)
        if follow:
            with suppress(KeyboardInterrupt):
                sys.stdout.flush()
                for event in cursor.for_ever():
                    row = records.event_row(site, event)
                    cells = map(for_screen(row).get, _COLUMNS)
                    report(row, "  ".join(str(cell) for cell in cells if cell), as_json=as_json)


@app.command(rich_help_panel=PANEL)
def snapshot(
    event: Annotated[int, typer.Argument(min=1, max=_LARGEST, help="Its id in `gate log`.")],
    file: Annotated[Path | None, typer.Argument(help="event-ID.jpg unless told.")] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Save the picture taken with an event.

    Example: gate snapshot 1042 visitor.jpg
    """
    from gate.operations.log.queries import save_snapshot
    from gate.site.site import open_site

    file = file or Path(f"event-{event}.jpg")
    with open_site(state) as site:
        save_snapshot(site, event, file)
    report({"id": event, "file": file}, f"Saved {file}.", as_json=as_json)


@app.command(rich_help_panel=PANEL)
def summary(
    day: Annotated[str, typer.Argument(help='"yesterday", "monday", "3 May", "30d".')] = "today",
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Sum up one day: entries, refusals and their reasons, alarms, changes, busy hours.

    A period, such as 30d, gives its `gate report`.

    Example: gate summary yesterday
    """
    from gate.cli.commands.report import report as report_period
    from gate.operations.log import queries as records
    from gate.site.site import open_site

    with open_site(state) as site:
        if records.is_period(site, day):
            report_period(day, as_json=as_json, state=state)
            return
        row = records.summary(site, records.parse_day(site, day))
    report(row, *_summary_lines(row), as_json=as_json)


@app.command("verify-log", rich_help_panel=PANEL)
def verify_log(as_json: Json = False, state: State = STATE) -> None:
    """Check that no event has been edited or removed, and list any that were lost.

    Example: gate verify-log
    """
    from gate.operations.log.verification import verify
    from gate.site.site import open_site

    with open_site(state) as site:
        row = verify(site)
    lines = row["breaks"] or [f"The log is intact, up to event {row['last_event']}."]
    if row["gaps"]:
        lines = [f"Nothing was altered up to event {row['last_event']}, but the log has gaps:"]
    report(row, *lines, *row["gaps"], as_json=as_json)
    if not row["intact"]:
        warn("The log was changed outside Gate. Keep a copy, and compare it with a backup.")
        raise typer.Exit(1)


def _for_screen(row: dict[str, Any], here: str) -> dict[str, Any]:
    notes = (
        row["gate"] != here and f"at {row['gate']}",
        row["detail"],
        row["actor"] and f"by {row['actor']}",
        row["other_faces"] and f"{row['other_faces']} more in view",
        row["clock_in_doubt"] and "clock in doubt",
        row["snapshot"] and "snapshot",
    )
    aside = "; ".join(filter(None, notes))
    reason = f"{row['reason']} ({aside})" if aside else row["reason"]
    return row | {"time": row["time"][:19].replace("T", " "), "reason": reason}


def _summary_lines(row: dict[str, Any]) -> Iterator[str]:
    from gate.values.events import method_words

    row = row | {"methods": {method_words(code): n for code, n in row["methods"].items()}}
    yield (
        "{day}. Entries: {entries}. Exits: {exits}. Different people: {people}. Refusals: {denied}."
    ).format_map(row)
    for title, field in (
        ("Opened by", "methods"),
        ("Refusals", "refusals"),
        ("Alarms", "alarms"),
        ("Changes", "changes"),
    ):
        if row[field]:
            yield from ("", title)
            yield from (f"{count:>7}  {what}" for what, count in row[field].items())
    if busiest := max(hour["entries"] + hour["denied"] for hour in row["hours"]):
        yield from ("", "HOUR      IN  REFUSED")
        for hour in row["hours"]:
            entries, denied = hour["entries"], hour["denied"]
            scale = min(1, _BAR_WIDTH / busiest)
            if entries or denied:
                bar = "#" * round(entries * scale) + "x" * round(denied * scale)
                yield f"{hour['start'][11:16]}{entries:>7}{denied:>9}  {bar}"
