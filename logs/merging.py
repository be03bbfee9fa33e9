"""Join stores."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from invaders.game import BadInput
from invaders.logs.database import open_to_read
from invaders.logs.forgetting import erase, scrub
from invaders.logs.progress import track
from invaders.logs.reader import Reader
from invaders.logs.store import Store


class Merged(NamedTuple):
    added: int
    completed: int
    forgotten: int  # visits removed from the target, as a source had forgotten them
    games: int


def merge(sources: Sequence[Path], target: Path) -> Merged:
    """Add the sources' games to `target`, all or nothing. Models stay with their own store."""
    for source in sources:
        open_to_read(source).close()
        if target.exists() and source.samefile(target):
            raise BadInput(f"{source} is both a source and --store; list only the other files")
    added = completed = forgotten = 0
    with Store(target) as store:
        with store.transaction():
            for source in sources:
                with Reader(source) as reader:
                    gone = [row[0] for row in reader.db.execute("SELECT visit FROM forgotten")]
                    forgotten += erase(store, gone)
                    new, better = _copy(reader, store.db)
                    added, completed = added + new, completed + better
        if forgotten:
            scrub(store)
        games = store.db.execute("SELECT count(*) FROM games").fetchone()[0]
    return Merged(added, completed, forgotten, games)


def _copy(reader: Reader, db: sqlite3.Connection) -> tuple[int, int]:
    source = reader.db
    _insert(db, "settings", source.execute("SELECT * FROM settings"))
    _insert(db, "learners (id, json)", source.execute("SELECT id, json FROM learners"))
    db.executemany(
        _keep_more_complete(db, "visits", "revision"), source.execute("SELECT * FROM visits")
    )
    _insert(db, "answers", source.execute("SELECT * FROM answers"))
    added = completed = 0
    offer = _keep_more_complete(db, "games", "game_ticks", "revision")
    games = source.execute("SELECT * FROM games")
    for game in track(games, f"Merging {reader.path.name}", reader.totals()[0]):
        if db.execute(offer, game).rowcount:
            had = db.execute("DELETE FROM chunks WHERE game = ?", (game["id"],)).rowcount
            _insert(
                db, "chunks", source.execute("SELECT * FROM chunks WHERE game = ?", (game["id"],))
            )
            added, completed = added + (not had), completed + bool(had)
    return added, completed


def _insert(db: sqlite3.Connection, table: str, rows: sqlite3.Cursor) -> None:
    places = ", ".join("?" * len(rows.description))
    db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", rows)


def _keep_more_complete(db: sqlite3.Connection, table: str, *completeness: str) -> str:
    """SQL that takes a row unless the copy in `db` is at least as great in these columns."""
    names = [column["name"] for column in db.execute(f"PRAGMA table_info({table})")]
    updates = ", ".join(f"[{name}] = excluded.[{name}]" for name in names if name != "id")
    theirs = ", ".join(f"excluded.{name}" for name in completeness)
    return (
        f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
        f" ON CONFLICT (id) DO UPDATE SET {updates} WHERE ({theirs}) > ({', '.join(completeness)})"
    )
