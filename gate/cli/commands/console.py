"""The console, its logins and the API's tokens."""

from typing import Annotated

import typer

from gate.cli.options import MODELS, STATE, Models, Port, State
from gate.cli.output import report, say, table
from gate.cli.program import Json
from gate.cli.secret import ask_secret
from gate.operations.logins.roles import LoginRole

app = typer.Typer()
PANEL = "Setting up"


@app.command(rich_help_panel="Records")
def console(
    port: Port = None,
    as_json: Json = False,
    state: State = STATE,
    models: Models = MODELS,
) -> None:
    """Serve the console, where the property is run from a browser, and the API.

    Example: gate console --port 8080
    """
    from gate.web.console.app import serve_console

    def ready(url: str) -> None:
        report({"url": url}, f"The console: {url}", as_json=as_json)

    serve_console(state, models, port, ready)


@app.command("console-network", rich_help_panel=PANEL)
def console_network(
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Another name or address that phones will use."),
    ] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Make a new certificate.")] = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Open the console to the network: make its certificate, and show its address as a QR code.

    Example: gate console-network
    """
    import segno

    from gate.site.site import open_site
    from gate.web.console.reaching import open_to_network

    with open_site(state) as site:
        urls, certificate, is_new = open_to_network(site, name or (), renew=renew)
        expires = site.local(certificate.expires)
    row = {"url": urls[0], "urls": urls, "fingerprint": certificate.fingerprint}
    if not as_json:
        segno.make(urls[0], micro=False).terminal(compact=True)
    report(
        {**row, "new": is_new, "expires": expires},
        f"The console: {' or '.join(urls)}",
        f"The certificate is {'new' if is_new else 'as before'}, and lasts until "
        f"{certificate.expires:%Y-%m-%d}. Its SHA-256 fingerprint is",
        f"  {certificate.fingerprint}",
        'A phone warns of it once: go on, and follow "Trust this gate" on the sign-in page.',
        "A running console moves there by itself. To start one: "
        "`sudo systemctl enable --now gate-console`.",
        as_json=as_json,
    )


@app.command("console-password", rich_help_panel=PANEL)
def console_password(
    login: Annotated[str | None, typer.Argument(help="Your user name, unless told.")] = None,
    role: Annotated[
        LoginRole | None,
        typer.Option(
            case_sensitive=False,
            help="Unless told, the first login is an admin, later ones are guards, and an "
            "existing one keeps its role.",
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="End this login.")] = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Give someone a password for the console, by prompt or GATE_CONSOLE_PASSWORD.

    Example: gate console-password caretaker --role manager
    """
    from gate.operations.logins.passwords import remove_login, set_password
    from gate.site.site import open_site

    if role and remove:
        raise typer.BadParameter("Give --role or --remove, not both.")
    with open_site(state) as site:
        name = site.actor if login is None else login
        if remove:
            name = remove_login(site, name)
            words = f"{name} can no longer sign in to the console."
        else:
            password = ask_secret("Password", "GATE_CONSOLE_PASSWORD", twice=True)
            account = set_password(site, name, password, role)
            name, role = account.name, account.role
            words = f"{name} can now sign in to the console, with the role {role}."
    report({"login": name, "removed": remove, "role": role}, words, as_json=as_json)


@app.command("api-token", rich_help_panel=PANEL)
def api_token(
    name: Annotated[str | None, typer.Argument(help="What will use it. None lists them.")] = None,
    role: Annotated[
        LoginRole, typer.Option(case_sensitive=False, help="What it may do.")
    ] = LoginRole.GUARD,
    revoke: Annotated[bool, typer.Option("--revoke", "--remove", help="End this token.")] = False,
    as_json: Json = False,
    state: State = STATE,
) -> None:
    """Make a token for the API, shown this once. It ends any other of that name.

    Example: gate api-token intercom --role guard
    """
    from gate.operations.logins.tokens import list_tokens, make_token, revoke_token
    from gate.site.site import open_site

    if revoke and name is None:
        raise typer.BadParameter("Name the token to revoke.")
    with open_site(state) as site:
        if name is None:
            columns = ("name", "role", "made")
            table(list_tokens(site), columns, as_json=as_json, empty="There are no tokens.")
        elif revoke:
            name = revoke_token(site, name)
            report({"name": name, "revoked": True}, f"{name} no longer works.", as_json=as_json)
        else:
            account, token = make_token(site, name, role)
            report({"name": account.name, "role": role, "token": token}, token, as_json=as_json)
            if not as_json:
                say(f"That token has the role {role}. It is not shown again.")
