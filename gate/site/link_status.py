"""How the link to the broker is doing. It leaves word here, so asking loads none of it."""

from pydantic import BaseModel

from gate.site.locks import link_is_running
from gate.site.site import Site
from gate.store.notes import Note

SILENT_S = 45.0
"""A gate that has not been heard for this long is taken to be away."""
CONNECTING = "The link is connecting."


class OtherGate(BaseModel):
    name: str
    joined: bool
    answering: bool = False
    in_step: bool = False
    outdated: bool = False
    """It runs the first release, or has not been heard since this gate left that."""
    clock_ahead_min: int = 0
    """0 while the two clocks agree well enough, and below that where its clock is behind."""

    @property
    def trouble(self) -> str | None:
        if self.outdated:
            return (
                "It runs an older release. Guests' passes work at no follower until it is upgraded."
            )
        if minutes := self.clock_ahead_min:
            return (
                f"Its clock is {abs(minutes):,} minutes {'ahead of' if minutes > 0 else 'behind'} "
                "this gate's. Correct the one that is wrong."
            )
        return None


class LinkStatus(BaseModel):
    fault: str | None = None
    peers: list[OtherGate] = []

    @property
    def trouble(self) -> str | None:
        away = ", ".join(peer.name for peer in self.peers if peer.joined and not peer.answering)
        remedy = "Check their power and network."
        troubles = [f"Other gates aren't answering: {away}. {remedy}"] if away else []
        troubles += [
            f'The gate "{peer.name}": {peer.trouble}' for peer in self.peers if peer.trouble
        ]
        return self.fault or " ".join(troubles) or None


LINK_STATUS = Note[LinkStatus]("estate_status", LinkStatus(fault=CONNECTING))


def link_status(site: Site) -> LinkStatus | None:
    """None while MQTT is off."""
    if site.settings.mqtt.host is None and not site.follows:
        return None
    if not link_is_running(site.state):
        return LinkStatus(
            fault="The link isn't running. Start it with `sudo systemctl start gate-estate`, "
            "or with `gate estate run`."
        )
    return site.store.notes.get(LINK_STATUS)
