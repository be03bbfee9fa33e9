"""A director in a process of its own, where it cannot slow a frame or take the kiosk down."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

from invaders.dda import Visit, make_director
from invaders.dda.policy import Expectation
from invaders.game import Difficulty
from invaders.logs.records import FALLBACK
from invaders.study.learning import Learner, LearnerKey

LOAD_SECONDS = 120  # of silence, before the process is killed and started again
HANG_SECONDS = 10

log = logging.getLogger(__name__)


class Decision(NamedTuple):
    difficulty: Difficulty
    director: str
    model: str | None = None
    probability: float | None = None
    expected: Expectation = Expectation()


class RemoteDirector:
    """Requests are served in order, by a thread that waits on the process."""

    def __init__(self, key: LearnerKey, store: Path, seed: int) -> None:
        self.key = key
        self._store, self._seed = store, seed
        self._process: BaseProcess | None = None
        self._closed = False
        self._thread = ThreadPoolExecutor(1, "director")
        self.loaded = self.learn()
        self.fallback = Decision(_safe_difficulty(key), FALLBACK)

    def choose(self, visit: Visit) -> "Future[Decision | None]":
        """The future holds None if the director failed."""
        return self._thread.submit(self._ask, visit)

    def learn(self) -> "Future[None]":
        """Catch up with the games in the store."""
        return self._thread.submit(self._ask, None)

    def close(self, seconds: float = 2) -> None:
        """Learning that is cut short is made up at the next start."""
        if self.loaded.done():
            with contextlib.suppress(TimeoutError):
                self._thread.submit(lambda: None).result(seconds)
        self._closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._kill()
        self._thread.shutdown()

    def _ask(self, visit: Visit | None) -> Any:
        try:
            if self._process is None:
                self._start()
            self._pipe.send(visit)
            return self._reply(HANG_SECONDS)
        except (OSError, EOFError) as error:
            if not self._closed:
                log.error("director of %s: %s", self.key.arm.name, str(error) or "it stopped")
            self._kill()
            return None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._seed += 1  # so that a restart does not repeat its draws
        process = context.Process(target=_serve, args=(theirs, self.key, self._store, self._seed))
        process.start()
        self._process = process
        theirs.close()
        if self._closed:
            raise EOFError
        self._reply(LOAD_SECONDS)

    def _reply(self, silence: float) -> Any:
        while self._pipe.poll(silence):
            done, content = self._pipe.recv()
            if done:
                return content
            if content:
                log.error("director of %s: %s", self.key.arm.name, content)
        raise TimeoutError(f"no reply for {silence} s")

    def _kill(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()


def _safe_difficulty(key: LearnerKey) -> Difficulty:
    name = "fixed" if key.arm.director == "fixed" else "easiest"
    return make_director(name, key.arm.difficulties()).choose(Visit()).difficulty


def _serve(pipe: Connection, key: LearnerKey, store: Path, seed: int) -> None:
    """Sends (False, error or None) as a sign of life, then (True, result) for each request."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"  # torch must leave a core for the frames
    with contextlib.suppress(EOFError, OSError), _reporting(pipe):
        learner = Learner(key, store, seed)
        pipe.send((True, None))
        while True:
            visit, decision = pipe.recv(), None
            with _reporting(pipe):
                if visit is None:
                    for error in learner.catch_up():
                        pipe.send((False, error and repr(error)))
                else:
                    director = learner.director
                    difficulty, probability = director.choose(visit)
                    decision = Decision(difficulty, director.name, director.model, probability)
                    # If this fails, the choice still stands.
                    decision = decision._replace(expected=director.expectation(visit, difficulty))
            pipe.send((True, decision))


@contextlib.contextmanager
def _reporting(pipe: Connection) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        pipe.send((False, repr(error)))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
