"""Listing, adding and changing people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from gate.cli.options import MODELS, STATE, Models, State
from gate.cli.output import report, table, warn
from gate.cli.people_options import Who, minutes, text_option
from gate.cli.program import Json
from gate.errors import GateError

if TYPE_CHECKING:
    from gate.operations.people.editing import TypedDetails
    from gate.site.site import Site
    from gate.values.people import Person

app = typer.Typer()
PANEL = "People"


Unit = Annotated[str | None, text_option("Their home, or the one they visit or work for.", "UNIT")]
RoleName = Annotated[str | None, text_option("resident (the default), staff or visitor.", "ROLE")]
Starts = Annotated[
    str | None, text_option('When access starts: "fri 14:00", "2027-05-03".', "TIME")
]
Expires = Annotated[
    str | None,
    text_option('When it ends: "3h", "18:00", "never". A date includes that day.', "TIME"),
]
Hours = Annotated[
    str | None, text_option('"mon-fri 08:00-17:30; sat,hol 9am-1pm", "always".', "HOURS")
]
Uses = Annotated[str | None, text_option('Entries allowed from now on, or "unlimited".', "N")]
Gates = Annotated[
    str | None, text_option('The gates they may use: "main,footpath", "all".', "NAMES")
]
Email = Annotated[str | None, text_option("Their e-mail address.", "ADDRESS")]
Phone = Annotated[str | None, text_option("Their phone number.", "NUMBER")]
NewPlace = Annotated[
    bool, typer.Option("--new-place", help="The unit or gate is new, though like an existing one.")
]
TwoFactors = Annotated[
    bool | None, typer.Option("--two-factors/--one-factor", help="Ask for two of face, PIN, card.")
]
Minor = Annotated[
    bool | None, typer.Option("--minor/--adult", help="A minor's face needs a guardian's consent.")
]


@app.command(rich_help_panel=PANEL)
def people(
    text: Annotated[
        str, typer.Argument(help="Parts of a name, or a card's number.", show_default=False)
    ] = "",
    unit: Annotated[str | None, text_option("Only this unit.", "UNIT")] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """List people, with what they hold and whether they may enter.

    Example: gate people --unit 12
    """
    from gate.operations.people.directory import list_people
    from gate.site.site import open_site

    with open_site(state) as site:
        rows = list_people(site, text, unit)
    for row in () if as_json else rows:
        holds = {"face": row["photos"], "pin": row["pin"], "card": row["cards"], "qr": row["qr"]}
        row["holds"] = " ".join(kind for kind, held in holds.items() if held)
        row["ends"], row["last_entry"] = minutes(row["ends"]), minutes(row["last_entry"])
    columns = ("id", "name", "unit", "role", "status", "holds", "ends", "last_entry")
    empty = "Nobody matches." if text or unit else "Nobody yet. Use `gate enroll` or `gate add`."
    table(rows, columns, as_json=as_json, empty=empty)


@app.command(rich_help_panel=PANEL)
def units(as_json: Json = False, state: State = STATE) -> None:
    """List the units, and how many people each has.

    Example: gate units
    """
    from gate.operations.people.directory import list_units
    from gate.site.site import open_site

    with open_site(state) as site:
        columns = ("unit", "residents", "staff", "visitors", "inactive")
        table(list_units(site), columns, as_json=as_json, empty="Nobody has a unit yet.")


@app.command(rich_help_panel=PANEL)
def show(who: Who, as_json: Json = False, state: State = STATE, models: Models = MODELS) -> None:
    """Show one person's details, credentials and consent.

    Example: gate show "Ana Silva"
    """
    from gate.operations.people.finding import find_person
    from gate.site.site import open_site

    with open_site(state) as site:
        _show(site, find_person(site, who), as_json, models=models)


@app.command(rich_help_panel=PANEL)
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Their name, in quotes.")],
    unit: Unit = None,
    role: RoleName = None,
    pin: Annotated[bool, typer.Option("--pin", help="Issue a PIN, and show it once.")] = False,
    card: Annotated[
        list[str] | None, text_option("Give them this card. Repeat for more.", "NUMBER")
    ] = None,
    facility: Annotated[
        str | None, text_option("The cards' facility, if their numbers lack it.", "CODE")
    ] = None,
    qr: Annotated[
        Path | None, text_option("Issue a QR pass and a PIN, and save the pass here.", "FILE.png")
    ] = None,
    host: Annotated[
        str | None, text_option("They enter only while this person may.", "NAME")
    ] = None,
    starts: Starts = None,
    expires: Expires = None,
    hours: Hours = None,
    uses: Uses = None,
    gates: Gates = None,
    two_factors: TwoFactors = None,
    minor: Minor = None,
    email: Email = None,
    phone: Phone = None,
    new_place: NewPlace = False,
    namesake: Annotated[
        bool, typer.Option("--namesake", help="They share their name with another in the unit.")
    ] = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Add a resident, worker or visitor. Nobody needs a face; `gate enroll` adds one.

    A visitor's access lasts a day, unless --expires says otherwise.

    Example: gate add "Bo Lind" --unit 12 --role visitor --pin --expires sunday --uses 2
    """
    from gate.operations.people.editing import add_typed
    from gate.operations.people.finding import find_person
    from gate.site.site import open_site

    with open_site(state) as site, _asking_about_near_names():
        added = add_typed(
            site,
            _typed(context),
            pin=pin,
            qr=qr,
            cards=card or (),
            facility=facility,
            host_id=find_person(site, host).id if host else None,
            namesake=namesake,
            new_place=new_place,
        )
        _show(site, added.person, as_json, added.pin, qr)
    if added.default_end:
        warn("A visitor gets a day. For longer, give --expires a time, or never.")


@app.command(rich_help_panel=PANEL)
def edit(
    context: typer.Context,
    who: Who,
    name: Annotated[str | None, text_option("A new name.", "TEXT")] = None,
    unit: Unit = None,
    role: RoleName = None,
    starts: Starts = None,
    expires: Expires = None,
    hours: Hours = None,
    uses: Uses = None,
    gates: Gates = None,
    two_factors: TwoFactors = None,
    minor: Minor = None,
    email: Email = None,
    phone: Phone = None,
    new_place: NewPlace = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Change a person's details, or when they may enter.

    Example: gate edit "Cy Okoro" --hours "mon-fri 08:00-17:00" --expires "31 Dec 2027"
    """
    from gate.operations.people.editing import edit_typed
    from gate.operations.people.finding import find_person
    from gate.site.site import open_site

    if not (details := _typed(context)):
        raise typer.BadParameter("Say what to change, such as --unit 14.")
    with open_site(state) as site, _asking_about_near_names():
        person = edit_typed(site, find_person(site, who).id, details, new_place=new_place)
        _show(site, person, as_json)


def _typed(context: typer.Context) -> "TypedDetails":
    """The options that were given, which bear the details' names."""
    from gate.operations.people.editing import TypedDetails

    given = {name: context.params[name] for name in TypedDetails.__annotations__}
    return cast(TypedDetails, {name: text for name, text in given.items() if text is not None})


@contextmanager
def _asking_about_near_names() -> Iterator[None]:
    from gate.operations.people.near_names import NearNameError

    try:
        yield
    except NearNameError as near:
        raise GateError(f"{near} Write that, or add --new-place if this is another.") from None


def _show(
    site: "Site",
    person: "Person",
    as_json: bool,
    pin: str | None = None,
    qr: Path | None = None,
    models: Path | None = None,
) -> None:
    from gate.operations.people.directory import describe, hindrance

    row = describe(site, person)
    lines = [f"{label + ':':<13}{text}" for label, text in _details(row) if text is not None]
    if pin:
        row["pin"] = pin
        lines.append(f"Their PIN is {pin}. It is not shown again.")
    if qr:
        row["qr_file"] = str(qr)
        lines.append(f"Their QR pass is in {qr}. Whoever has that picture can use it.")
    report(row, person.label, *lines, as_json=as_json)
    if advice := hindrance(site, person, models):
        warn(advice)


def _details(row: dict[str, Any]) -> Iterator[tuple[str, object]]:
    from gate.access.kinds import KINDS

    yield "Role", row["role"] + ", a minor" * row["minor"]
    yield "Host", row["host"] and row["host"]["name"]
    yield "E-mail", row["email"]
    yield "Phone", row["phone"]
    yield "Status", row["status"].replace("_", " ")
    for field in ("starts", "expires", "moves_out", "last_entry"):
        yield field.replace("_", " ").capitalize(), minutes(row[field])
    yield "Hours", row["hours"]
    yield "Uses left", row["uses_left"]
    yield "Gates", ", ".join(row["gates"]) or None
    yield "Needs", "two of face, PIN and card" if row["two_factors"] else None
    yield "Photos", row["photos"] or None
    for held in row["credentials"]:
        dates = (field for field in ("issued", "last_used", "revoked") if held[field])
        history = ", ".join(f"{field.replace('_', ' ')} {minutes(held[field])}" for field in dates)
        yield KINDS[held["factor"]].label, ", ".join(filter(None, (held["card"], history)))
    if consent := row["consent"]:
        given = f"{consent['text']} (notice {consent['notice']})"
        yield "Consent", f"{given}, recorded {minutes(consent['time'])} by {consent['recorded_by']}"
        yield "Guardian", consent["guardian"]
    else:
        yield "Consent", row["consent_ended"] and f"ended {minutes(row['consent_ended'])}"
