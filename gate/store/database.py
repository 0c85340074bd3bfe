"""One connection to the SQLite file: its settings, transactions and faults."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from gate.store.errors import BusyError, DamagedError, ReplacedError, StoreError, UnwritableError
from gate.store.files import Reserve

Parameters = Sequence[object] | Mapping[str, object]

_PRAGMAS = (
    # EXTRA also syncs the journal's removal, which is the moment of commit.
    "synchronous = EXTRA",
    "secure_delete = ON",
    "temp_store = MEMORY",
    # Spilling takes the exclusive lock early, which would keep the door from reading.
    "cache_spill = 16384",
)
_UNWRITABLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
)


def seconds(time: datetime | None) -> float | None:
    """Times are stored as seconds since 1970."""
    return None if time is None else time.timestamp()


def moment(time_s: float | None) -> datetime | None:
    return None if time_s is None else datetime.fromtimestamp(time_s, UTC)


def _insert(table: str, row: Mapping[str, object]) -> str:
    return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"


class Database:
    def __init__(self, path: Path, patience_s: float) -> None:
        self.path = path
        self._reserve = Reserve(path.parent)
        self._depth = 0
        self._inode = self._inode_now()
        try:
            # mode=rw, so that a missing file is never made anew.
            self.connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw", patience_s, isolation_level=None, uri=True
            )
        except sqlite3.Error as error:
            raise self._explained(error) from error
        self.connection.row_factory = sqlite3.Row
        try:
            for pragma in _PRAGMAS:
                self.run(f"PRAGMA {pragma}")
        except StoreError:
            self.connection.close()
            raise

    def run(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        """Rows are fetched at once, since an open cursor would lock writers out."""
        if not self.connection.in_transaction:
            self._check_not_replaced()
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explained(error) from error

    def tuples(self, sql: str, parameters: Parameters) -> list[tuple[Any, ...]]:
        """As `run`, for long reads, in which rows with names cost more."""
        self.connection.row_factory = None
        try:
            return cast(list[tuple[Any, ...]], self.run(sql, parameters))
        finally:
            self.connection.row_factory = sqlite3.Row

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    def insert(self, table: str, row: Mapping[str, object]) -> int:
        return int(self.value(f"{_insert(table, row)} RETURNING rowid", tuple(row.values())))

    def insert_all(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Rows with the same keys in the same order."""
        if rows:
            self.run_each(_insert(table, rows[0]), [tuple(row.values()) for row in rows])

    def run_each(self, sql: str, parameters: Sequence[Parameters]) -> None:
        try:
            self.connection.executemany(sql, parameters)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def update(self, table: str, row_id: int, changes: Mapping[str, object]) -> None:
        columns = ", ".join(f"{column} = ?" for column in changes)
        self.run(f"UPDATE {table} SET {columns} WHERE id = ?", (*changes.values(), row_id))

    def rewrite(self, table: str) -> None:
        """Wipe the stale copies of rows that SQLite leaves in pages it has rearranged."""
        with self.write(urgent=True):
            self.run(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
            self.run(f"DELETE FROM {table}")
            self.run(f"INSERT INTO {table} SELECT * FROM kept")
            self.run("DROP TABLE kept")

    @contextmanager
    def read(self) -> Iterator[None]:
        """Several queries that see one state. Writers wait, so keep it short."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def write(self, *, urgent: bool = False) -> Iterator[None]:
        """All or nothing; it nests. An urgent write ends access, and may use the reserve."""
        outermost = not self._depth
        try:
            # A deferred BEGIN fails at once if another writer commits before its first write.
            with self._transaction("BEGIN IMMEDIATE"):
                if outermost:
                    self._make_room(urgent)
                yield
        finally:
            if outermost and urgent:
                with suppress(OSError):
                    self._reserve.take_what_is_left()

    def _make_room(self, urgent: bool) -> None:
        try:
            if urgent:
                self._reserve.give_if_needed()
            else:
                self._reserve.take()
        except OSError as error:
            raise self._unwritable(error.strerror) from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        nested = self._depth > 0
        if nested and not self.connection.in_transaction:
            raise self._unwritable("an earlier fault undid this change")
        self.run("SAVEPOINT inner" if nested else begin)
        self._depth += 1
        try:
            yield
            self.run("RELEASE inner" if nested else "COMMIT")
        except BaseException:
            # After some faults SQLite has rolled back by itself.
            if self.connection.in_transaction:
                for undo in ("ROLLBACK TO inner", "RELEASE inner") if nested else ("ROLLBACK",):
                    self.run(undo)
            raise
        finally:
            self._depth -= 1

    @contextmanager
    def decoding(self, what: str) -> Iterator[None]:
        """SQLite notices damage to its pages, but not to the values in them."""
        try:
            yield
        except (ValueError, TypeError, LookupError, OverflowError, OSError) as error:
            raise self.damaged(f"{what} is unreadable") from error

    def _inode_now(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def _check_not_replaced(self) -> None:
        """The old file would take the new one's journal for its own."""
        if self._inode_now() not in (None, self._inode):
            raise ReplacedError(f"A restore has just replaced {self.path}. Try again.")

    def _explained(self, error: Exception) -> StoreError:
        self._check_not_replaced()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return BusyError(f"Another program has {self.path} locked. Close it, and try again.")
        if code in _UNWRITABLE:
            return self._unwritable(error)
        return self.damaged(error)

    def _unwritable(self, cause: object) -> UnwritableError:
        return UnwritableError(
            f"{self.path} can't be written: {cause}. Free some space, and check that the disk "
            "is writable and that you are in the group that owns the folder."
        )

    def damaged(self, cause: object) -> DamagedError:
        self._check_not_replaced()
        return DamagedError(
            f"The database {self.path} is damaged: {cause}. "
            "Run `gate restore FILE` with your newest backup."
        )
