"""gate invite and gate residents: the page where residents look after themselves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.options import MODELS, STATE, Models, Port, State
from gate.cli.output import emit, report, say, table, warn
from gate.cli.people_options import Who, minutes
from gate.cli.program import Json

if TYPE_CHECKING:
    from gate.operations.residents.invitations import Invitation
    from gate.site.site import Site

app = typer.Typer()
residents = typer.Typer(
    help="The page where residents look after themselves.", no_args_is_help=True
)
app.add_typer(residents, name="residents", rich_help_panel="People")

Batch = Annotated[
    int, typer.Argument(min=0, max=10**9, help="From `gate residents waiting --save DIR`.")
]
NoMail = Annotated[bool, typer.Option("--no-mail", help="Send no e-mail, though it is set up.")]


@app.command(rich_help_panel="People")
def invite(
    who: Who,
    guardian: Annotated[
        str | None, typer.Option(metavar="NAME", help="The adult who acts for a minor.")
    ] = None,
    qr: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also save the link's QR code.")
    ] = None,
    no_mail: NoMail = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Make a one-time link to someone's own page, and e-mail it if e-mail is set up.

    Example: gate invite "Ana Silva"
    """
    import segno

    from gate.files import replacing
    from gate.operations.people.finding import find_person
    from gate.operations.residents import invitations
    from gate.site.site import open_site

    if qr and qr.suffix.lower() != ".png":
        raise typer.BadParameter("Give --qr a file that ends in .png.")
    with open_site(state) as site:
        with site.changing_people():
            person, adult = find_person(site, who), guardian and find_person(site, guardian)
            made = invitations.invite(
                site, person.id, adult.id if adult else None, mail=not no_mail
            )
            if qr:
                with replacing(qr, 0o600) as draft:
                    draft.write_bytes(made.png())
        if not as_json:
            segno.make_qr(made.url).terminal(compact=True)
        holder = made.resident.holder
        report(
            _invitation_row(site, made),
            made.url,
            f"That link opens the page of {person.label} once, until {site.spoken(made.expires)}.",
            f"It is on its way to {holder.email}."
            if made.mailed
            else f"Give it to {holder.name} alone. It is not shown again.",
            as_json=as_json,
        )


@residents.command("invite-all")
def invite_all(
    slips: Annotated[Path, typer.Argument(metavar="DIR", help="For slips and a mail merge.")],
    no_mail: NoMail = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Invite every adult resident who is signed in on no phone.

    Example: gate residents invite-all slips
    """
    from gate.operations.residents import invitations
    from gate.operations.roster.slips import Handout, save_slips
    from gate.site.site import open_site

    with open_site(state) as site:
        slips.mkdir(mode=0o700, parents=True, exist_ok=True)
        made = invitations.invite_all(site, invitations.not_signed_in(site), mail=not no_mail)
        tell = warn if as_json else say
        if not made:
            tell("Every adult resident is signed in already.")
            return
        files = save_slips(site, [Handout(each.resident.person, "", each) for each in made], slips)
        for each in made if as_json else ():
            emit(_invitation_row(site, each))
        tell(
            f"Invited: {len(made):,}, of whom by e-mail: {sum(each.mailed for each in made):,}.",
            f"Print {files[0]} for a slip to each household, or mail from {files[1]}. "
            "Only you can read them; delete both afterwards.",
        )


@residents.command()
def enable(
    url: Annotated[str, typer.Argument(help="The page's address as phones will see it.")],
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Switch the page on.

    Example: gate residents enable https://gate.example.org
    """
    from gate.operations.residents.switching import enable_page
    from gate.site.site import open_site
    from gate.web.server import url_of

    with open_site(state) as site:
        enable_page(site, url)
        page = site.settings.residents
    listens = url_of(page.address, page.port, secure=bool(page.certificate))
    report(
        {"enabled": True, "url": page.url, "listens": listens},
        f"The residents' page is on. Have {page.url} lead to {listens}",
        "Once installed, systemd serves it. Otherwise start `gate residents run`.",
        as_json=as_json,
    )


@residents.command()
def disable(as_json: Json = False, state: State = STATE) -> None:
    """Switch the page off. Passes go on working, and sign-ins wait for it to be on again.

    Example: gate residents disable
    """
    from gate.operations.residents.switching import disable_page
    from gate.site.site import open_site

    with open_site(state) as site:
        disable_page(site)
    report({"enabled": False}, "The residents' page is off.", as_json=as_json)


@residents.command()
def run(
    port: Port = None,
    as_json: Json = False,
    state: State = STATE,
    models: Models = MODELS,
) -> None:
    """Serve the page until it is switched off. Once installed, systemd does this.

    Example: gate residents run
    """
    from gate.operations.residents.standing import PageOffError, check_served
    from gate.site.site import open_site

    with open_site(state) as site:
        try:
            check_served(site)
        except PageOffError as off:
            # No fault, or systemd would start it again and again.
            warn(off)
            return
    from gate.web.residents.app import serve_residents

    def ready(url: str) -> None:
        report({"url": url}, f"The residents' page listens on {url}", as_json=as_json)

    serve_residents(state, models, port, ready)


@residents.command()
def waiting(
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the photos there, to look at.")
    ] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """List whose photos wait for approval. With --save it gives the batch numbers too.

    Example: gate residents waiting --save photos
    """
    from gate.operations.residents.approval import save_waiting, waiting_faces
    from gate.site.site import open_site

    rows = []
    with open_site(state) as site:
        for person, request in waiting_faces(site):
            sent = site.local(request.time)
            row: dict[str, object] = {"id": person.id, "name": person.name, "unit": person.unit}
            row |= {"photos": request.photos, "sent": sent if as_json else minutes(sent)}
            if save:
                row |= {"batch": request.batch, "files": save_waiting(site, request, save)}
            rows.append(row)
    columns = ("id", "name", "unit", "photos", "sent", *(("batch",) if save else ()))
    table(rows, columns, as_json=as_json, empty="No photos are waiting.")
    if rows and not as_json:
        say(
            f"Look at them in {save}, then `gate residents approve ID BATCH`, and delete the files."
            if save
            else "See them in the console, or add --save DIR."
        )


@residents.command()
def approve(
    who: Who,
    batch: Batch,
    twin: Annotated[
        bool, typer.Option("--twin", help="They are the twin of someone enrolled.")
    ] = False,
    as_json: Json = False,
    state: State = STATE,
    models: Models = MODELS,
) -> None:
    """Enrol the photos that a resident sent, once you have seen that they are of that person.

    Example: gate residents approve "Ana Silva" 481516
    """
    from gate.operations.people.finding import find_person
    from gate.operations.residents import approval
    from gate.site.site import open_site

    with open_site(state) as site:
        done = approval.approve(site, models, find_person(site, who).id, batch, twin=twin)
    warn(*done.refusals, *done.warnings)
    report(
        {"id": done.person.id, "added": len(done.added), "photos": done.photos},
        f"The face of {done.person.label} is enrolled. Photos: {done.photos}.",
        as_json=as_json,
    )


@residents.command()
def decline(who: Who, batch: Batch, as_json: Json = False, state: State = STATE) -> None:
    """Destroy the photos that a resident sent. Their page asks them for others.

    Example: gate residents decline "Ana Silva" 481516
    """
    from gate.operations.people.finding import find_person
    from gate.operations.residents import approval
    from gate.site.site import open_site

    with open_site(state) as site:
        person = find_person(site, who)
        approval.decline(site, person.id, batch)
    row = {"id": person.id, "declined": True}
    report(row, f"The photos that {person.label} sent are destroyed.", as_json=as_json)


@residents.command("sign-out")
def sign_out(who: Who, as_json: Json = False, state: State = STATE) -> None:
    """End someone's sign-ins on every phone, and cancel their unused links.

    Example: gate residents sign-out "Ana Silva"
    """
    from gate.operations.people.finding import find_person
    from gate.operations.residents.sign_ins import sign_out_everywhere
    from gate.site.site import open_site

    with open_site(state) as site:
        person = find_person(site, who)
        ended = sign_out_everywhere(site, person.id)
    report(
        {"id": person.id, "ended": ended},
        f"{person.label} now has no sign-in or link. Ended: {ended}.",
        "Guest passes that they made go on working.",
        as_json=as_json,
    )


def _invitation_row(site: "Site", made: "Invitation") -> dict[str, object]:
    person, guardian = made.resident.person, made.resident.guardian
    return {
        "id": person.id,
        "name": person.name,
        "unit": person.unit,
        "guardian": guardian and guardian.name,
        "url": made.url,
        "expires": site.local(made.expires),
        "mailed": made.mailed,
    }
