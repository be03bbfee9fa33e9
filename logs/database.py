"""Opening a store's SQLite file, without harm to a file that is not one."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs

from invaders.game import BadInput
from invaders.logs import migrations

_NOT_A_STORE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


def default_store() -> Path:
    return platformdirs.user_data_path("invaders-dda", appauthor=False) / "games.sqlite"


def spare_of(store: Path) -> Path:
    """Where a kiosk leaves the games that it could not write to `store` before it stopped."""
    name = hashlib.sha256(os.fsencode(store.resolve())).hexdigest()[:16]
    return default_store().with_name(f"held-{name}.sqlite")


def open_to_read(path: Path, timeout: float = 30) -> sqlite3.Connection:
    """One consistent view of the store, in today's format whatever its own."""
    if not path.is_file():
        raise BadInput(f"there is no store at {path}; play a game first, or name one with --store")
    with _closed_on_error(_open_unchanged(path, timeout)) as db:
        db.executescript("PRAGMA temp_store = MEMORY; BEGIN")
        if _is_blank(db, path):
            raise BadInput(f"{path} is empty, not a store; name another with --store")
        migrations.view_as_migrated(db)
        db.execute("PRAGMA query_only = ON")
    return db


def check_writable_as_store(path: Path, timeout: float = 30) -> bool:
    """Refuse a path that holds something else. Returns whether a store is already there."""
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise BadInput(f"{path} cannot be a store; name a file, such as games.sqlite")
    if not path.exists():
        return False
    with closing(_open_unchanged(path, timeout)) as db:
        return not _is_blank(db, path)


def open_to_write(path: Path, timeout: float = 30) -> sqlite3.Connection:
    """Makes the store, or brings it to today's format, in one transaction."""
    exists = check_writable_as_store(path, timeout)
    if exists and not os.access(path, os.W_OK):
        # SQLite would leave read-only -wal and -shm files, which outlast the fault.
        raise PermissionError(f"{path} is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _closed_on_error(_connect(path, "mode=rwc", timeout)) as db:
        # FULL syncs each commit, which is what survives a power cut in WAL mode.
        db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        if not exists:
            _use_write_ahead_log(db, timeout)
        if not migrations.is_up_to_date(db):
            with db:
                db.execute("BEGIN IMMEDIATE")
                _is_blank(db, path)  # refuses what a newer program has made of it meanwhile
                migrations.migrate(db)
        # Only now, so that a step can rebuild a table without deleting what refers to it.
        db.execute("PRAGMA foreign_keys = ON")
    return db


@contextmanager
def _closed_on_error(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    try:
        yield db
    except BaseException:
        db.close()
        raise


def _use_write_ahead_log(db: sqlite3.Connection, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError:  # another process may be making the store at this moment
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _open_unchanged(path: Path, timeout: float) -> sqlite3.Connection:
    if Path(f"{path}-wal").exists():
        mode = "mode=ro"  # closing must not fold the write-ahead file into the store
    elif os.access(path, os.W_OK) and os.access(path.absolute().parent, os.W_OK):
        mode = "mode=rw"  # only this mode removes its -wal and -shm files again
    else:
        mode = "immutable=1"
    return _connect(path, mode, timeout)


def _connect(path: Path, mode: str, timeout: float) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    db = sqlite3.connect(uri, timeout, uri=True, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


def _is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Whether the file is still empty. Anything but that or a store of ours is refused."""
    try:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in _NOT_A_STORE:
            raise
        raise BadInput(f"{path} is not a store ({error}); name another file") from None
    if (application, version, tables) == (0, 0, 0):
        return True
    if application != migrations.APPLICATION_ID:
        raise BadInput(f"{path} is not a store, but another program's; name another file")
    if newer := migrations.newer_part(db):
        raise BadInput(f"{path} is from a newer version ({newer}); upgrade invaders-dda")
    return False
