"""Join stores."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from invaders.game import BadInput
from invaders.logs.chunks import Chunk, DamagedLog, unpack
from invaders.logs.database import open_to_read, spare_of
from invaders.logs.forgetting import erase, scrub
from invaders.logs.progress import track
from invaders.logs.reader import Reader
from invaders.logs.records import WARM_UP_NUMBER
from invaders.logs.store import Store, insert_sql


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
    sources = [*sources, *filter(_is_store, map(spare_of, sources))]
    added = completed = forgotten = 0
    with Store(target) as store:
        with store.transaction():
            for source in sources:
                with Reader(source) as reader:
                    forgotten += erase(store, sorted(reader.forgotten_visits()))
                    new, better = _copy(reader, store.db)
                    added, completed = added + new, completed + better
        if forgotten:
            scrub(store)
        query = "SELECT count(*) FROM games WHERE number > ?"
        games = store.db.execute(query, (WARM_UP_NUMBER,)).fetchone()[0]
    return Merged(added, completed, forgotten, games)


def take_in_spare(store: Path) -> None:
    if _is_store(spare := spare_of(store)):
        merge([spare], store)
        spare.unlink()


def _is_store(spare: Path) -> bool:
    """A disk that was full may have left a spare with nothing in it."""
    try:
        open_to_read(spare).close()
    except BadInput:
        return False
    return True


def _copy(reader: Reader, db: sqlite3.Connection) -> tuple[int, int]:
    source = reader.db
    _insert(db, "settings", source.execute("SELECT * FROM settings"))
    _insert(db, "learners", source.execute("SELECT id, json FROM learners"))
    visits = source.execute("SELECT * FROM visits")
    db.executemany(_keep_more_complete("visits", visits, "revision"), visits)
    _insert(db, "answers", source.execute("SELECT * FROM answers"))
    added = completed = 0
    games = source.execute("SELECT * FROM games")
    offer = _keep_more_complete("games", games, "game_ticks", "revision")
    total = source.execute("SELECT count(*) FROM games").fetchone()[0]
    for game in track(games, f"Merging {reader.path.name}", total):
        if db.execute(offer, game).rowcount or _mends(db, source, game):
            had = db.execute("DELETE FROM chunks WHERE game = ?", (game["id"],)).rowcount
            _insert(
                db, "chunks", source.execute("SELECT * FROM chunks WHERE game = ?", (game["id"],))
            )
            if game["number"] != WARM_UP_NUMBER:
                added, completed = added + (not had), completed + bool(had)
    return added, completed


def _mends(db: sqlite3.Connection, source: sqlite3.Connection, game: sqlite3.Row) -> bool:
    """Whether the two hold the same copy of a game, but only the source's log can be read."""
    query = (
        f"SELECT {', '.join(Chunk._fields)} FROM chunks JOIN games ON id = game"
        " WHERE id = ? AND revision = ? ORDER BY 1"
    )
    ours, theirs = (
        [Chunk(*row) for row in each.execute(query, (game["id"], game["revision"]))]
        for each in (db, source)
    )
    return ours != theirs and not _readable(ours) and _readable(theirs)


def _readable(chunks: list[Chunk]) -> bool:
    try:
        for chunk in chunks:
            unpack(chunk)
    except DamagedLog:
        return False
    return True


def _insert(db: sqlite3.Connection, table: str, rows: sqlite3.Cursor) -> None:
    db.executemany(insert_sql(table, _names(rows), "OR IGNORE"), rows)


def _keep_more_complete(table: str, rows: sqlite3.Cursor, *completeness: str) -> str:
    """SQL that takes one of `rows` unless the target's copy is as great in these columns."""
    names = _names(rows)
    updates = ", ".join(f"[{name}] = excluded.[{name}]" for name in names if name != "id")
    theirs = ", ".join(f"excluded.{name}" for name in completeness)
    return (
        f"{insert_sql(table, names)}"
        f" ON CONFLICT (id) DO UPDATE SET {updates} WHERE ({theirs}) > ({', '.join(completeness)})"
    )


def _names(rows: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in rows.description]
