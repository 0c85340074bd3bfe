"""Putting a backup in a state folder, whatever is there now."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from gate.access.clock import TOLERANCE_S, first_time, vouched
from gate.config.settings import SETTINGS_FILE
from gate.errors import GateError
from gate.files import replacing
from gate.operations.alerts.status import ALERT_TROUBLES
from gate.operations.backup.copies import KEPT_PREFIX, STAGING, remove_copies, staging_lock
from gate.operations.backup.revocations import Revocations, is_same_gate
from gate.operations.backup.saving import LAST_BACKUP, SMALL_FILES, BackupChange, small_files
from gate.operations.control import ControlError, NotRunningError, ask
from gate.operations.residents.upkeep import keep_only_what_stands
from gate.site.link_status import LINK_STATUS
from gate.site.machine_clock import machine_clock
from gate.site.site import Site, open_site
from gate.store.backup import Backup, BackupError, FileKey, Summary, check_is_backup, write_backup
from gate.store.carrying import lock_out_writers
from gate.store.database import Database
from gate.store.errors import BusyError, DamagedError, StoreError
from gate.store.files import DATABASE_FILE, FOLDER_MODE, SHARED_MODE
from gate.store.store import PATIENCE_S, Store, open_store
from gate.values.clock import Clock, KnownTime

_WAITERS_GIVE_UP_S = 0.5
"""SQLite tries a locked file again every tenth of a second at most."""


@dataclass
class Restored:
    people: int = 0
    lockdown: bool = False
    settings_changed: bool = False
    kept: Path | None = None
    """What was there before, as a backup under the same passphrase, unless it held the erased."""
    reapplied: dict[str, int] = field(default_factory=dict)
    all_reapplied: bool = False
    """False where this gate's own later data wasn't there, or was damaged."""


def open_backup(path: Path, ask_passphrase: Callable[[], str]) -> Backup:
    """Nobody is asked for the passphrase of a file that is no backup."""
    check_is_backup(path)
    return Backup.open(path, ask_passphrase())


def restore(state: Path, backup: Backup, clock: Clock = machine_clock) -> Restored:
    """Until its last step nothing in the folder is replaced. Restart the daemon afterwards."""
    result = Restored()
    with _staging(state) as staging, ExitStack() as held:
        site = held.enter_context(_unpack(backup, staging, clock))
        path, old, old_file = state / DATABASE_FILE, None, None
        if path.exists():
            # Closing any handle on the file drops SQLite's locks, so this one is closed last.
            old_file = held.enter_context(path.open("r+b"))
            old = _hold_old_store(state, site.store, held)
        _set_time(site, old, backup.summary.made)

        holds_erased = False
        if old:
            revocations = Revocations(old, site)
            revocations.reapply()
            result.reapplied, result.all_reapplied = +revocations.reapplied, revocations.complete
            holds_erased = revocations.old_holds_erased
        if ended := keep_only_what_stands(site.store, old):
            result.reapplied["endings of residents' links, sign-ins and waiting photos"] = ended
        if old_file and not holds_erased:
            result.kept = _keep(site, state, old_file, backup)
        with site.store.write(urgent=True):
            # They tell of programs as they ran when the backup was made.
            site.store.notes.remove(LINK_STATUS)
            site.store.notes.remove(ALERT_TROUBLES)
            site.store.notes.set(LAST_BACKUP, backup.summary.made.timestamp())
            made = f"made {site.spoken(backup.summary.made)}"
            site.log_change(BackupChange.BACKUP_RESTORED, detail=made)
        result.people = site.store.people.count()
        result.lockdown = site.store.notes.orders().lockdown
        settings = {small_files(folder).get(SETTINGS_FILE) for folder in (state, staging)}
        result.settings_changed = len(settings - {None}) > 1

        _swap(staging, state)
        if old_file:
            _retire(old_file)
        if holds_erased:
            remove_copies(state, but=backup.path)
    return result


def restart_daemon(state: Path) -> str:
    """What became of it, in words."""
    try:
        if ask(state, "restart")["supervised"]:
            return "The daemon is restarting."
    except NotRunningError:
        return "No daemon is running."
    except ControlError as error:
        return f"The daemon could not be restarted. {error}"
    return "The daemon has stopped. Start it again with `gate run`."


@contextmanager
def _staging(state: Path) -> Iterator[Path]:
    """An empty folder inside the state folder, for one restore at a time."""
    staging = state / STAGING
    for folder in (state, staging):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid == os.geteuid() and not any(folder.iterdir()):
            folder.chmod(FOLDER_MODE)
    with staging_lock(state):
        for left_over in staging.iterdir():
            left_over.unlink()
        yield staging


def _unpack(backup: Backup, staging: Path, clock: Clock) -> Site:
    for name, mode in SMALL_FILES.items():
        if name in backup.summary.files:
            with replacing(staging / name, mode) as draft:
                draft.write_bytes(backup.summary.files[name])
    with replacing(staging / DATABASE_FILE, SHARED_MODE) as draft, draft.open("wb") as out:
        backup.extract_database(out)
    try:
        with closing(open_store(staging)) as store:
            store.check()
        return open_site(staging, clock=clock)
    except GateError as error:
        cause = str(error).replace(f"{staging}/", "")
        raise BackupError(f"Nothing was restored. Inside {backup.path}: {cause}") from None


def _hold_old_store(state: Path, restored: Store, held: ExitStack) -> Store | None:
    """Locked against writers, so that no revocation falls between reading it and replacing it."""
    try:
        try:
            old = open_store(state)
        except BusyError:
            raise
        except StoreError:
            # If only the key is lost, the backup has it.
            old = Store(Database(state / DATABASE_FILE, PATIENCE_S), restored.key)
        held.callback(old.close)
        lock_out_writers(old)
    except DamagedError:
        return None
    return old


def _set_time(site: Site, old: Store | None, made: datetime) -> None:
    """Go by this machine's clock and not the backup's machine's, but never from before it."""
    reading, leaps = site.clock(), site.store.notes.known_time().leaps
    then = KnownTime(made.timestamp(), reading.boot, reading.uptime_s, False, leaps=leaps)
    here, witnessed = first_time(reading), False
    if old:
        with suppress(DamagedError):
            here, witnessed = replace(site, store=old).known_time(), is_same_gate(old, site.store)
    if here.time_s < then.time_s - TOLERANCE_S:
        here = then
    elif not witnessed:
        # The time since the backup ages nothing, in case this machine's date is wrong.
        here = replace(here, leaps=vouched(then, reading, here.time_s).leaps)
    site.keep_time(here)


def _keep(site: Site, state: Path, database: BinaryIO, backup: Backup) -> Path:
    now = site.now()
    path = state / f"{KEPT_PREFIX}{now:%Y%m%d-%H%M%S-%f}.backup"
    summary = Summary(now, site.gate, backup.summary.files | small_files(state))
    with replacing(path, SHARED_MODE) as draft, draft.open("wb") as out:
        write_backup(out, FileKey.new(backup.passphrase), summary, database)
    return path


def _retire(old_file: BinaryIO) -> None:
    """Whoever still has it open now meets a fault, and not yesterday's people."""
    # Not empty, which SQLite takes for a new database.
    old_file.seek(0)
    old_file.write(b"replaced" * 512)
    old_file.truncate()
    # Those who wait for its lock must give up first, or they would delete the new file's journal.
    time.sleep(_WAITERS_GIVE_UP_S)


def _swap(staging: Path, state: Path) -> None:
    """The database goes last: after a power cut, a second try still finds its revocations."""
    (state / f"{DATABASE_FILE}-journal").unlink(missing_ok=True)
    for name, mode in (SMALL_FILES | {DATABASE_FILE: SHARED_MODE}).items():
        if (staging / name).exists():
            with replacing(state / name, mode) as draft:
                (staging / name).replace(draft)
