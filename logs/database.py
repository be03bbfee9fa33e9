"""Opening a store's SQLite file, without harm to a file that is not one."""

import hashlib
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import platformdirs

from invaders.game import BadInput

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"IDDA")
_SCHEMA = Path(__file__).with_name("schema.sql")
_NOT_A_STORE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


def default_store() -> Path:
    return platformdirs.user_data_path("invaders-dda", appauthor=False) / "games.sqlite"


def spare_of(store: Path) -> Path:
    """Where a kiosk leaves the games that it could not write to `store` before it stopped."""
    name = hashlib.sha256(os.fsencode(store.resolve())).hexdigest()[:16]
    return default_store().with_name(f"held-{name}.sqlite")


def open_to_read(path: Path, timeout: float = 30) -> sqlite3.Connection:
    if not path.is_file():
        raise BadInput(f"there is no store at {path}; play a game first, or name one with --store")
    db = _open_unchanged(path, timeout)
    if _is_blank(db, path):
        db.close()
        raise BadInput(f"{path} is empty, not a store; name another with --store")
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
    exists = check_writable_as_store(path, timeout)
    if exists and not os.access(path, os.W_OK):
        # SQLite would leave read-only -wal and -shm files, which outlast the fault.
        raise PermissionError(f"{path} is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    db = _connect(path, "mode=rwc", timeout)
    try:
        # FULL syncs each commit, which is what survives a power cut in WAL mode.
        db.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
        )
        if not exists:
            _create(db, path, timeout)
    except BaseException:
        db.close()
        raise
    return db


def _create(db: sqlite3.Connection, path: Path, timeout: float) -> None:
    script = (
        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA.read_text('utf-8')}"
        f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"
    )
    deadline = time.monotonic() + timeout
    while _is_blank(db, path):
        try:
            db.executescript(script)
        except sqlite3.OperationalError:  # another process may be making it at this moment
            db.rollback()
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
    db = _connect(path, mode, timeout)
    db.execute("PRAGMA query_only = ON")
    return db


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
        db.close()
        if error.sqlite_errorcode not in _NOT_A_STORE:
            raise
        raise BadInput(f"{path} is not a store ({error}); name another file") from None
    if (application, version, tables) == (0, 0, 0):
        return True
    if application != APPLICATION_ID or version > FORMAT:
        db.close()
        if application != APPLICATION_ID:
            raise BadInput(f"{path} is not a store, but another program's; name another file")
        raise BadInput(f"{path} is from a newer version (format {version}); upgrade invaders-dda")
    return False
