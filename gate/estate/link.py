"""The link to the broker: a process of its own, so that nothing here can hold up the door."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from gate.config.settings import SETTINGS_FILE
from gate.errors import GateError
from gate.estate.broker_logins import LoginKeeper
from gate.estate.follower import Follower
from gate.estate.joining import connect
from gate.estate.link_log import LinkLog
from gate.estate.main_gate import MainGate
from gate.estate.membership import (
    FollowerMembership,
    MainMembership,
    broker_settings,
    device_id,
    read_membership,
)
from gate.estate.messages import BadMessageError
from gate.mqtt.home_assistant import HomeAssistant
from gate.mqtt.remote_open import open_remotely
from gate.site.link_status import LINK_STATUS, LinkStatus
from gate.site.site import Site, open_site
from gate.store.errors import StoreError
from gate.store.files import DATABASE_FILE
from gate.store.versions import writes_by_others

ACTOR = "estate"

_POLL_S = 0.1
_RETRY_S = 1.0


class Link:
    def __init__(self, state: Path, say: Callable[[str], None], stopping: threading.Event) -> None:
        self._state, self._stopping = state, stopping
        self._link_log = LinkLog(say)
        self._asker = ThreadPoolExecutor(1)
        self._last_event: int | None = None

    def run(self) -> None:
        """Until it is stopped or MQTT is off. A fault or a change of settings starts it afresh."""
        while not self._stopping.is_set():
            with ExitStack() as stack:
                site = None
                try:
                    files = self._files()
                    site = stack.enter_context(open_site(self._state, ACTOR))
                    membership = read_membership(site.store)
                    if broker_settings(site, membership).host is None:
                        return
                    self._serve(site, membership, files)
                except GateError as error:
                    self._link_log.status(site, LinkStatus(fault=str(error)))
                    self._stopping.wait(_RETRY_S)

    def _serve(
        self, site: Site, membership: MainMembership | FollowerMembership | None, files: object
    ) -> None:
        store, link_log = site.store, self._link_log
        settings, device = broker_settings(site, membership), device_id(store, membership)
        root = f"{settings.prefix}/{device}"
        if self._last_event is None:
            with suppress(StoreError):
                store.notes.remove(LINK_STATUS)
            self._last_event = store.events.last_id()
        with closing(connect(site, membership, device, f"{root}/availability")) as broker:
            link_log.connected_s = time.monotonic()
            broker.subscribe(f"{root}/open")
            home = HomeAssistant(site, broker, settings, device, self._asker, self._last_event)
            role: MainGate | Follower | None = None
            logins = None
            if isinstance(membership, MainMembership):
                logins = LoginKeeper(site, membership)
                role = MainGate(site, broker, membership, settings.prefix)
            elif membership:
                role = Follower(site, broker, membership, settings.prefix)
            seen = None
            while not self._stopping.is_set():
                messages = broker.listen(0 if role and role.busy else _POLL_S)
                if self._files() != files:
                    return
                # The first rises when another program writes, and the second when the link logs.
                writes = (writes_by_others(store.database), store.events.last_id())
                if writes != seen and read_membership(store) != membership:
                    return
                for heard in messages:
                    # An empty message only clears a topic.
                    if heard.topic == f"{root}/open" and heard.payload:
                        if why := open_remotely(site, heard):
                            link_log.ignored(site, why)
                    elif role and heard.payload:
                        try:
                            role.hear(heard)
                        except BadMessageError as error:
                            link_log.refused(site, str(error))
                if role:
                    role.tick(writes != seen)
                if logins:
                    logins.tick(writes != seen)
                seen = writes
                home.tick()
                self._last_event = home.last_event
                fault = broker.refusal or (logins.fault if logins else None)
                link_log.status(site, LinkStatus(fault=fault, peers=role.peers() if role else []))

    def _files(self) -> list[int]:
        """It differs after a restore, or an edit of gate.toml."""
        marks = []
        with suppress(FileNotFoundError):
            marks.append((self._state / DATABASE_FILE).stat().st_ino)
            marks.append((self._state / SETTINGS_FILE).stat().st_mtime_ns)
        return marks
