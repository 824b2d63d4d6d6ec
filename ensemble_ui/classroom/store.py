"""The SQLite file that holds the classes. It is not created until the first class is opened.

Every call here may block on the disk or on another replica, so none may run on the server's event loop.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
lazy import sqlite3  # Some builds of Python lack it, and only a live class needs it.

from platformdirs import user_data_path

from ensemble_ui.classroom.schema import migrate_schema
from ensemble_ui.settings.form import UserFacingError

RECORDS_VARIABLE = "ENSEMBLE_PLAYGROUND_RECORDS"  # names the directory of the file
BUSY_TIMEOUT_SECONDS = 10
CHECKPOINT_DELAY_SECONDS = 1  # from a write until the main file holds it
CHECKPOINT_TIMEOUT_SECONDS = 1  # how long an erasure or a shutdown waits for readers

type Database = sqlite3.Connection


class StoreError(Exception):
    """The records file cannot be read or written."""


class Store:
    """Readers have a connection of their own, so they never wait for a writer."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "classes.sqlite3"
        self._connections: dict[str, Database] = {}
        self._locks = {"read": threading.Lock(), "write": threading.Lock()}
        self._checkpoint_timer: threading.Timer | None = None

    def create_file(self) -> None:
        # The file holds names and the key, so only its owner may read it.
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.path.touch(0o600)
        except OSError as error:
            raise UserFacingError(
                f"The records cannot be kept in {self.path.parent}: {error.strerror}. "
                "Start the app with --records and another folder."
            ) from None

    def check_writable(self) -> None:
        """Raise OSError if the file could not be written, without creating anything."""
        existing_path = next(path for path in (self.path, *self.path.parents) if path.exists())
        directory = self.path.parent if existing_path == self.path else existing_path
        if not (directory.is_dir() and os.access(directory, os.W_OK) and os.access(existing_path, os.W_OK)):
            raise PermissionError(
                f"{existing_path} cannot be written to. Start the app with --records and another folder."
            )

    @contextmanager
    def read(self) -> Iterator[Database]:
        with self._open_transaction("read", "BEGIN") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Database]:
        """Commit the changes to disk when the block ends, or roll them back if it raises."""
        with self._open_transaction("write", "BEGIN IMMEDIATE") as db:
            yield db
            self._schedule_checkpoint()

    def erase_deleted_rows(self) -> bool:
        """Return False if another program's read delays the erasure, which is then retried until it succeeds.

        `secure_delete` misses the copies of a row that page splits leave, and those in the write-ahead log.
        """
        with _convert_errors(), self._locks["write"]:
            self._connections["write"].execute("VACUUM")
            return self._run_checkpoint(CHECKPOINT_TIMEOUT_SECONDS)

    def export_backup(self) -> bytes:
        """Return a consistent copy of the file, including what is still in the write-ahead log."""
        with self.read() as db:
            return db.serialize()

    def close(self) -> None:
        """Merge the write-ahead log into the main file, even if another program has it open."""
        with self._locks["write"], self._locks["read"]:
            with suppress(StoreError), _convert_errors():
                self._run_checkpoint(CHECKPOINT_TIMEOUT_SECONDS)
            if self._checkpoint_timer:
                self._checkpoint_timer.cancel()
                self._checkpoint_timer = None
            while self._connections:
                self._connections.popitem()[1].close()

    def _schedule_checkpoint(self) -> None:
        """Keeps the main file complete even if the process is killed. The caller holds the write lock."""
        if self._checkpoint_timer is None and "write" in self._connections:
            self._checkpoint_timer = threading.Timer(CHECKPOINT_DELAY_SECONDS, self._run_scheduled_checkpoint)
            self._checkpoint_timer.daemon = True
            self._checkpoint_timer.start()

    def _run_scheduled_checkpoint(self) -> None:
        # A disk error is reported by the next write.
        with self._locks["write"], suppress(sqlite3.Error):
            self._checkpoint_timer = None
            self._run_checkpoint(0)

    def _run_checkpoint(self, timeout_seconds: int) -> bool:
        """Move the log into the main file and truncate it. If a reader prevents that, schedule a retry."""
        if (db := self._connections.get("write")) is None:
            return True
        db.execute(f"PRAGMA busy_timeout = {1000 * timeout_seconds}")
        try:
            is_busy = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            db.execute(f"PRAGMA busy_timeout = {1000 * BUSY_TIMEOUT_SECONDS}")
        if is_busy:
            self._schedule_checkpoint()
        return not is_busy

    @contextmanager
    def _open_transaction(self, mode: str, begin_statement: str) -> Iterator[Database]:
        with _convert_errors(), self._locks[mode], ExitStack() as stack:
            db = self._connections.get(mode)
            if db is None and self.path.exists():
                db = self._connections[mode] = _connect(self.path)
            # Until a class is opened, an empty database in memory answers every query.
            with db or stack.enter_context(closing(_connect(":memory:"))) as connection:
                connection.execute(begin_statement)
                yield connection


@contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"The class records cannot be used: {error}.") from error


def _connect(path: Path | str) -> Database:
    db = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        _prepare_connection(db)
    except BaseException:
        db.close()
        raise
    return db


def _prepare_connection(db: Database) -> None:
    """Set the pragmas, and create or migrate the schema."""
    db.row_factory = sqlite3.Row
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        db.execute(f"PRAGMA {pragma}")
    migrate_schema(db)


_get_cached_store = cache(Store)


def get_store() -> Store:
    return _get_cached_store(
        Path(os.environ.get(RECORDS_VARIABLE) or user_data_path("ensemble-playground", appauthor=False))
    )
