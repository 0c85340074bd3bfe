"""How alerts are doing. Their process leaves word here, so asking loads none of it."""

from gate.site.locks import alerts_are_running
from gate.site.site import Site
from gate.store.notes import Note

ALERTS_OFF = "Alerts are off. Set urls or heartbeat_url under [alerts] in gate.toml."
NOT_SENDING = (
    "Nothing is sending alerts. Start that with `sudo systemctl start gate-alerts`, "
    "or with `gate alerts run`."
)

ALERT_TROUBLES = Note[list[str]]("alert_troubles", [])


def alerts_trouble(site: Site) -> str | None:
    """Why people may not be told. None while all is well, or alerts are off."""
    if not site.settings.alerts.on:
        return None
    if not alerts_are_running(site.state):
        return NOT_SENDING
    return " ".join(site.store.notes.get(ALERT_TROUBLES)) or None


def keep_troubles(site: Site, troubles: list[str]) -> None:
    if troubles != site.store.notes.get(ALERT_TROUBLES):
        site.store.notes.set(ALERT_TROUBLES, troubles)
