"""gate alerts: telling people when something is wrong."""

import typer

from gate.cli.options import STATE, State
from gate.cli.output import report, say, warn
from gate.cli.program import Json
from gate.daemon.stopping import stop_flag
from gate.errors import GateError

app = typer.Typer()
alerts = typer.Typer(help="Tell people of a forced, faulty or dead gate.", no_args_is_help=True)
app.add_typer(alerts, name="alerts", rich_help_panel="Setting up")


@alerts.command()
def test(as_json: Json = False, state: State = STATE) -> None:
    """Send a message to every address in gate.toml, and a heartbeat. Exits with 1 if one fails.

    Example: gate alerts test
    """
    from gate.config.settings import load_settings
    from gate.operations.alerts.status import ALERTS_OFF, NOT_SENDING
    from gate.site.locks import alerts_are_running

    settings = load_settings(state).alerts
    if not settings.on:
        raise GateError(ALERTS_OFF)
    from gate.alerts.trial import try_everything

    failed = False
    for name, fault in try_everything(settings):
        failed |= fault is not None
        row = {"destination": name, "sent": fault is None, "fault": fault}
        report(row, fault or f"{name}: sent.", as_json=as_json)
    if not alerts_are_running(state):
        warn(NOT_SENDING)
    if failed:
        raise typer.Exit(1)


@alerts.command()
def run(state: State = STATE) -> None:
    """Send alerts, e-mail and heartbeats, beside `gate run`. Once installed, systemd does this.

    Example: gate alerts run
    """
    from gate.alerts.progress import forget_progress
    from gate.operations.alerts.status import ALERTS_OFF
    from gate.site.last_good_settings import usable_settings
    from gate.site.locks import alerts_lock

    settings, _, mistake = usable_settings(state)
    if mistake:
        warn(mistake)
    if settings.alerts.on:
        from gate.alerts.service import AlertService

        stopping = stop_flag()
        with alerts_lock(state):
            say("Sending alerts.")
            AlertService(state, settings, warn).run(stopping)
        if stopping.is_set():
            return
    elif mistake:
        return
    forget_progress(state)
    say(ALERTS_OFF)
