"""Writes to a store from a thread of its own, and holds what it cannot write yet."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Hashable
from pathlib import Path

from invaders.game import BadInput
from invaders.logs.database import spare_of
from invaders.logs.merging import take_in_spare
from invaders.logs.store import Store

Write = Callable[[Store], None]

RETRY_SECONDS = 1.0
IDLE_SECONDS = 5.0  # then the store is closed, which leaves it as one file

log = logging.getLogger(__name__)


class Recorder:
    """`put` never waits for the disk.

    What is still held at `close` goes to a spare store in the user's data folder, and is merged in
    at the next start. So a write must not count on an earlier one being in the same store.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.spare = spare_of(path)
        self.trouble: str | None = None  # why the last write failed
        self._held: dict[Hashable, Write] = {}
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def held(self) -> int:
        return len(self._held)

    def put(self, key: Hashable, write: Write) -> None:
        """Queue a write, in place of any with the same key that is still waiting."""
        with self._changed:
            self._held[key] = write
            self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """Wait until nothing is held. Returns whether that came about."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._held, seconds)

    def close(self, seconds: float = 3) -> bool:
        """Returns whether everything is on some disk."""
        self.wait(seconds)
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(10 * seconds)
        if self._held:
            try:
                with Store(self.spare, RETRY_SECONDS) as spare:
                    self._write_held(spare)
                log.warning("held games are kept in %s until the next start", self.spare)
            except (sqlite3.Error, OSError, BadInput) as error:
                log.error("%d held writes are lost: %s", self.held, error)
        return not self._held

    def _run(self) -> None:
        while self._await_work():
            try:
                with Store(self.path, RETRY_SECONDS) as store:
                    opened = self._identity()
                    while self._await_work(IDLE_SECONDS) and self._identity() == opened:
                        self._write_held(store)
                        # So that the file is whole even if it is moved without its -wal file.
                        store.db.execute("PRAGMA wal_checkpoint(PASSIVE)")
                        if self.trouble:
                            log.warning("%s takes writes again", self.path)
                        self.trouble = None
                        take_in_spare(self.path)
            except Exception as error:  # whatever the cause, people play on and nothing is dropped
                if str(error) != self.trouble:
                    log.error("cannot write to %s: %s", self.path, error)
                self.trouble = str(error)
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, RETRY_SECONDS)

    def _identity(self) -> int | None:
        return self.path.stat().st_ino if self.path.exists() else None

    def _await_work(self, seconds: float | None = None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._closing, seconds)
            return bool(self._held) and not self._closing

    def _write_held(self, store: Store) -> None:
        with self._changed:
            batch = dict(self._held)
        with store.transaction():
            for write in batch.values():
                write(store)
        with self._changed:
            self._held = {key: new for key, new in self._held.items() if batch.get(key) is not new}
            self._changed.notify_all()
