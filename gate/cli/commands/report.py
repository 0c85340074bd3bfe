"""The report for a period, and the alarms that wait to be acknowledged."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli import output
from gate.cli.options import STATE, State
from gate.cli.program import Json

if TYPE_CHECKING:
    from gate.operations.log.report import PeriodReport
    from gate.site.site import Site

app = typer.Typer()
_STEP_LABELS = {"hour": "%a %H:%M", "day": "%a %Y-%m-%d", "month": "%B %Y"}


@app.command(rich_help_panel="Records")
def report(
    period: Annotated[
        str | None, typer.Argument(help='Its start: "7d", "3 May". 30 days unless told.')
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="The start, as `gate log` takes it.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Now unless told. A date includes that day.")
    ] = None,
    gate: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of an estate's gates.")
    ] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Report on a period: traffic, refusals by cause, who is often refused, alarms, time down.

    Example: gate report --since "1 Jan" --until "31 Mar"
    """
    from gate.operations.log.report import make_report, parse_period
    from gate.site.site import open_site

    if period and since:
        raise typer.BadParameter("Give the start once, with or without --since.")
    with open_site(state) as site:
        made = make_report(site, *parse_period(site, period or since or "30d", until), gate)
        output.report(made.row(site), *_lines(site, made), as_json=as_json)


@app.command(rich_help_panel="The gate")
def alarms(
    acknowledging: Annotated[
        bool, typer.Option("--acknowledge", help="Say that these have been seen to.")
    ] = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """List the alarms that nobody has acknowledged yet, or acknowledge them.

    Example: gate alarms --acknowledge
    """
    from gate.operations.log.alarms import acknowledge, standing_alarms
    from gate.site.site import open_site

    with open_site(state) as site:
        rows = [
            alarm.row(site) | {"acknowledged": acknowledging and acknowledge(site, alarm.last.id)}
            for alarm in standing_alarms(site)
        ]
    columns = ("last", "gate", "count", "reason", "detail")
    output.table(rows, columns, as_json=as_json, empty="No alarm is waiting.")
    if rows and acknowledging and not as_json:
        output.say("These are now acknowledged.")


def _lines(site: "Site", made: "PeriodReport") -> Iterator[str]:
    from gate.operations.log.report_downtime import spoken_length
    from gate.values.events import method_words

    whole = made.whole
    yield f"{made.gate or 'Gate report'}: {site.spoken(whole.start)} to {site.spoken(whole.end)}"
    if made.log_begins:
        yield f"The log begins on {site.spoken(made.log_begins)}."
    yield (
        f"Entries: {whole.count('entries')}. Exits: {whole.count('exits')}. "
        f"Refusals: {whole.count('denied')}. Alarms: {whole.count('alarm')}. "
        f"Time down: {spoken_length(made.down)}."
    )
    often = [
        (f"{each.name}{f', unit {each.unit}' if each.unit else ''}: {each.reason}", each.refusals)
        for each in made.often_refused
    ]
    for title, counts in (
        (
            "Let in by",
            [(method_words(code), n) for code, n in whole.by_cause("entries").most_common()],
        ),
        ("Refusals by cause", whole.by_cause("denied").most_common()),
        ("Often refused", often),
        ("Alarms", whole.by_cause("alarm").most_common()),
    ):
        if counts:
            yield from ("", title, *(f"{count:>8}  {what}" for what, count in counts))
    if made.outages:
        yield from ("", "Time down")
    for each in made.outages:
        length = f"{'at most ' if each.at_most else ''}{spoken_length(each.length)}"
        yield f"  {site.spoken(each.start)}  {each.gate}  {each.cause}, {length}"
    yield from ("", f"{made.step.upper():<16}      IN     OUT REFUSED")
    for step in made.steps:
        label = step.start.astimezone(site.zone).strftime(_STEP_LABELS[made.step])
        figures = (f"{step.count(what):>8}" for what in ("entries", "exits", "denied"))
        yield f"{label:<16}{''.join(figures)}"
