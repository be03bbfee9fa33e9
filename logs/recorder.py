"""Writes to a store from a thread of its own, and holds what it cannot write yet."""

import logging
import threading
from collections.abc import Callable, Hashable
from pathlib import Path

from invaders.logs.store import Store

Write = Callable[[Store], None]

RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


class Recorder:
    """`put` never waits for the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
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

    def close(self, seconds: float = 5) -> bool:
        written = self.wait(seconds)
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(seconds)
        return written

    def _run(self) -> None:
        while self._await_work():
            try:
                # Opened anew after each failure: a file that was read-only stays so while open.
                with Store(self.path, timeout=RETRY_SECONDS) as store:
                    while self._await_work():
                        self._write_held(store)
            except Exception as error:  # whatever the cause, people play on and nothing is dropped
                if str(error) != self.trouble:
                    log.error("cannot write to %s: %s", self.path, error)
                self.trouble = str(error)
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, RETRY_SECONDS)

    def _await_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._closing)
            return not self._closing

    def _write_held(self, store: Store) -> None:
        with self._changed:
            batch = dict(self._held)
        with store.transaction():
            for write in batch.values():
                write(store)
        if self.trouble:
            log.warning("writing to %s again; %d held writes are stored", self.path, len(batch))
        self.trouble = None
        with self._changed:
            self._held = {key: new for key, new in self._held.items() if batch.get(key) is not new}
            self._changed.notify_all()
