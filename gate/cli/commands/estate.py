"""gate estate: the broker, and several gates run as one."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.options import STATE, State
from gate.cli.output import confirm, report, say, warn
from gate.cli.program import Json, Yes
from gate.daemon.stopping import stop_flag

if TYPE_CHECKING:
    from gate.site.link_status import OtherGate

app = typer.Typer()
estate = typer.Typer(
    help="Link to an MQTT broker, and run several gates as one.", no_args_is_help=True
)
app.add_typer(estate, name="estate", rich_help_panel="Setting up")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The other gate, such as footpath.")]
AtGate = Annotated[
    str | None,
    typer.Option("--gate", metavar="NAME", help="From the main gate: do it at this other gate."),
]

_OFF = "MQTT is off. Set host under [mqtt] in gate.toml, or run `gate estate join`."


@estate.command()
def invite(
    name: Name,
    broker: Annotated[
        str | None,
        typer.Option(metavar="HOST[:PORT]", help="The broker, as the other gate reaches it."),
    ] = None,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """On the gate that holds the people: print the code with which another gate joins.

    Example: gate estate invite footpath
    """
    from gate.estate import joining
    from gate.site.site import open_site

    with open_site(state) as site:
        code = joining.invite(site, name, broker)
    report(
        {"name": name, "code": code},
        "On the other gate, run `gate estate join` and paste this code.",
        "It unlocks everyone's faces and PINs: keep it secret, and delete it once used.",
        "Then run `gate backup`: one made before the first invitation lacks the estate's keys.",
        "",
        code,
        as_json=as_json,
    )


@estate.command()
def join(
    code: Annotated[
        str | None, typer.Argument(help="Left out, it is asked for or read from standard input.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase this gate's own people for the main gate's.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Follow the gate that printed the code: take its people, and send it this gate's events.

    Example: gate estate join < invitation.txt
    """
    from gate.estate import joining
    from gate.site.locks import link_is_running
    from gate.site.site import open_site

    with open_site(state) as site:
        if code is None and sys.stdin.isatty():
            code = typer.prompt("Code", hide_input=True, err=True)
        membership = joining.read_code(
            code or sys.stdin.buffer.read(1 << 16).decode(errors="replace")
        )
        if replace and (own := joining.people_here(site)):
            confirm(f"Replace the people here ({own:,}) with the main gate's?", yes=yes)
        people, erased = joining.join(site, membership, replace=replace)
    lines = [
        f'This gate is now "{membership.name}", and follows "{membership.main}". '
        f"People there: {people:,}."
    ]
    if erased:
        lines.append(f"People erased here: {erased:,}.")
    if not link_is_running(state):
        lines.append("They come once `gate estate run` starts, which an installed gate sees to.")
    row = {"name": membership.name, "follows": membership.main, "people": people, "erased": erased}
    report(row, *lines, as_json=as_json)


@estate.command()
def remove(name: Name, yes: Yes = False, as_json: Json = False, state: State = STATE) -> None:
    """On the main gate: shut out a gate that was stolen or retired, and change the estate key.

    Example: gate estate remove footpath --yes
    """
    from gate.estate import joining
    from gate.estate.broker_logins import own_broker
    from gate.site.site import open_site

    with open_site(state) as site:
        joining.follower_ids(site, name)
        confirm(f'Remove "{name}"? It erases its people when it next reaches the broker.', yes=yes)
        joining.remove(site, name)
        own_login = own_broker(site) is not None
    report(
        {"removed": name},
        f'"{name}" is removed, and can read nothing more. The other gates get a new key.',
        "If it was stolen, issue new PINs and cards.",
        *([] if own_login else ["Then change the password that it had for the broker."]),
        as_json=as_json,
    )


@estate.command()
def leave(yes: Yes = False, as_json: Json = False, state: State = STATE) -> None:
    """On a follower whose main gate is gone for good: keep the people, and manage them here.

    Example: gate estate leave --yes
    """
    from gate.estate import joining
    from gate.site.site import open_site

    with open_site(state) as site:
        confirm("Leave? Revocations at the main gate will no longer reach this one.", yes=yes)
        joining.leave(site)
        people = joining.people_here(site)
    report({"people": people}, f"This gate stands alone. People: {people:,}.", as_json=as_json)


@estate.command()
def status(as_json: Json = False, state: State = STATE) -> None:
    """Show the broker and the other gates. Exits with 1 on trouble with any of them.

    Example: gate estate status
    """
    from gate.estate.status import describe_link
    from gate.site.site import open_site

    with open_site(state) as site:
        link = describe_link(site)
    facts = [
        ("This gate", f"{link.gate} ({link.role})"),
        ("Broker", f"{link.broker}, {'with' if link.tls else 'without'} TLS"),
        ("Link", link.fault or "connected"),
        ("Topics", f"{link.topics}/..."),
        *(("Other gate", f"{peer.name}: {_standing(peer)}") for peer in link.peers),
    ]
    lines = [f"{label:<12}{text}" for label, text in facts] if link.broker else [link.fault or _OFF]
    report(link.model_dump(), *lines, as_json=as_json)
    if link.trouble:
        raise typer.Exit(1)


@estate.command()
def run(state: State = STATE) -> None:
    """Keep up the link to the broker, beside `gate run`. On an installed gate systemd does this.

    Example: gate estate run
    """
    from gate.estate.membership import uses_broker
    from gate.site.locks import link_lock
    from gate.site.site import open_site

    with open_site(state) as site:
        on = uses_broker(site)
    if on:
        from gate.estate.link import Link

        stopping = stop_flag()
        with link_lock(state):
            Link(state, warn, stopping).run()
        if stopping.is_set():
            return
    say(_OFF)


def _standing(peer: "OtherGate") -> str:
    if not peer.joined:
        return "invited, and not heard from yet"
    if not peer.answering:
        return "not answering"
    return peer.trouble or ("in step" if peer.in_step else "catching up")
