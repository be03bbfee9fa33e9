"""What goes wrong at a kiosk."""

import os
import signal
import sqlite3
import sys
import time
from pathlib import Path

import pygame
import pytest
from soak import kill_repeatedly
from support import QUICK_ARM, Booth, differences, eventually, games, sql

from invaders.game.sound import Speaker
from invaders.kiosk import remote
from invaders.logs import store as store_module
from invaders.logs.database import open_to_write

DIRECTORS = """
import os, time
class Fine:
    def __init__(self, space, seed): pass
    def probabilities(self, visit): return [1.0]
    def learn(self, visit): pass
class Raises(Fine):
    def probabilities(self, visit): raise RuntimeError("boom")
class Hangs(Fine):
    def probabilities(self, visit):
        while not visit.games: pass
        return [1.0]
class Nonsense(Fine):
    def probabilities(self, visit): return [float("nan")]
class Exits(Fine):
    def probabilities(self, visit): os._exit(1)
class NeverLoads(Fine):
    def __init__(self, space, seed): raise OSError("no weights")
class Slow(Fine):
    def __init__(self, space, seed): time.sleep(2)
class CannotLearn(Fine):
    def learn(self, visit): raise KeyError
"""


def booth_with(director):
    Path("faulty.py").write_text(DIRECTORS)
    return Booth(arms=[QUICK_ARM | {"director": f"faulty:{director}"}])


@pytest.mark.parametrize("director", ["Raises", "Nonsense", "Exits", "NeverLoads"])
def test_a_failing_director_gives_a_fallback(director, caplog):
    with booth_with(director) as booth:
        booth.whole_visit("calm")
    assert [(g["director"], g["probability"], g["model"], g["arm"]) for g in games()] == [
        ("fallback", None, None, "quick")
    ]
    assert "director of quick" in caplog.text


def test_a_hung_director_is_passed_over_and_then_restarted(monkeypatch):
    monkeypatch.setattr(remote, "HANG_SECONDS", 2)
    with booth_with("Hangs") as booth:
        booth.start_game()
        booth.cabinet.directors[0].learn().result(60)
        booth.lose()
        booth.answer("mood_after", "calm")
        booth.app.visitor.director.learn().result(60)
        booth.answer("again", "again")
        booth.lose()
    assert [game["director"] for game in games()] == ["fallback", "faulty:Hangs"]


@pytest.mark.parametrize("director", ["Slow", "CannotLearn"])
def test_slow_loading_or_failed_learning_is_no_fallback(director):
    with booth_with(director) as booth:
        booth.whole_visit("calm", "sad")
    assert [game["director"] for game in games()] == [f"faulty:{director}"] * 2


@pytest.mark.parametrize("fault", ["locked", "full", "read-only"])
def test_people_play_on_and_held_games_are_written_when_the_store_clears(fault, monkeypatch):
    with Booth() as booth:
        recorder = booth.cabinet.recorder
        assert recorder.wait(10)
        other = sqlite3.connect("store.sqlite", isolation_level=None)
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            # SQLite's own errors for these two, which root cannot get from file modes.
            pragma = "max_page_count = 1" if fault == "full" else "query_only = ON"

            def hampered(*arguments):
                db = open_to_write(*arguments)
                db.execute(f"PRAGMA {pragma}")
                return db

            monkeypatch.setattr(store_module, "open_to_write", hampered)
            recorder.put("reopen", lambda store: store.db.execute(f"PRAGMA {pragma}"))
            recorder.put("big", lambda store: store.save_settings("x" * 100_000))
        booth.whole_visit("calm", "sad")
        assert eventually(lambda: recorder.trouble) and recorder.held and games() == []
        assert booth.app._footer() == "! Not saving"
        other.close()
        monkeypatch.setattr(store_module, "open_to_write", open_to_write)
        recorder.put("reopen", lambda store: None)
        assert recorder.wait(20) and eventually(lambda: recorder.trouble is None)
    assert [game["mood_after"] for game in games()] == ["calm", "sad"] and differences() == []


@pytest.fixture
def held_at_exit():
    with Booth() as booth:
        booth.start_game()
        booth.lose()
        booth.until("mood_after")
        assert booth.cabinet.recorder.wait(10)
        other = sqlite3.connect("store.sqlite", isolation_level=None)
        other.execute("BEGIN IMMEDIATE")
        booth.answer("mood_after", "sad")
        booth.until("title")
        booth.whole_visit("calm")
    other.close()
    assert [game["reward"] for game in games()] == [None]


def test_games_held_at_exit_are_merged_and_reach_the_store_at_the_next_start(held_at_exit, cli):
    cli("merge", "store.sqlite", "--store", "all")
    with Booth() as booth:
        assert booth.cabinet.admit()[0].arm_draw == 2
        eventually(lambda: not booth.cabinet.recorder.spare.exists())
    assert [game["reward"] for game in games()] == [-1, 1] and differences() == []
    assert games("all") == games()


def test_games_held_at_exit_can_be_forgotten(held_at_exit, cli, own_folders):
    cli("forget", "--since", "2000-01-01", "--store", "store.sqlite")
    assert games() == [] and not list(own_folders.rglob("held-*"))


def test_a_store_that_is_moved_away_is_whole_and_a_new_one_begins():
    with Booth() as booth:
        booth.whole_visit("sad")
        eventually(lambda: not booth.cabinet.recorder.held and stored_ticks())
        time.sleep(0.5)
        Path("store.sqlite").rename("taken.sqlite")
        booth.whole_visit("calm")
    assert [game["mood_after"] for game in games("taken.sqlite") + games()] == ["sad", "calm"]


def stored_ticks():
    try:
        return sql("file:store.sqlite?mode=ro", "SELECT max(game_ticks) FROM games")[0][0] or 0
    except sqlite3.Error:
        return 0


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM] if sys.platform != "win32" else [])
def test_a_process_stopped_in_mid_game_leaves_an_interrupted_game_that_replays(spawn, how):
    Path("study.toml").write_text(
        'name = "s"\nquestions = {skill = false, mood_before = false}\n'
        '[[arms]]\nname = "a"\ndirector = "fixed"'
    )
    process = spawn("kiosk", "study.toml", "--bot", "safe", "--store", "store.sqlite")
    seen = eventually(lambda: stored_ticks() >= 60 and stored_ticks())
    time.sleep(0.2)
    process.send_signal(how)
    assert process.wait(20) == (0 if how == signal.SIGTERM else -how)
    (game,) = games()
    assert (game["end"], game["reward"]) == ("interrupted", None)
    assert game["game_ticks"] >= seen and differences() == []


def test_kills_at_random_moments_lose_nothing(tmp_path):
    assert kill_repeatedly(3, tmp_path, "dqn")["finished"] >= 3


def test_it_is_silent_without_a_sound_device(monkeypatch):
    speaker = Speaker()
    assert speaker._sounds["shot"].get_length() > 0.05
    pygame.mixer.quit()
    speaker.play("shot")
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    with Booth() as booth:
        assert not booth.app.stage.speaker._sounds
        booth.whole_visit("calm")
    assert len(games()) == 1


def test_it_plays_with_nowhere_to_write_but_the_store(spawn):
    Path("file").touch()
    nowhere = str(Path("file/folder").absolute())
    folders = dict.fromkeys(["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"], nowhere)
    arguments = (
        "--bot",
        "safe",
        "--games",
        1,
        "--fast",
        "--director",
        "random",
        "--store",
        "store.sqlite",
    )
    assert spawn("play", *arguments, env=os.environ | folders).wait(120) == 0
    assert len(games()) == 1


def test_it_opens_no_network_connection(spawn):
    Path("watchful.py").write_text(
        "import sys\n"
        "def watch(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.bind', 'socket.getaddrinfo'):\n"
        "        open('network', 'w').write(event)\n"
        "sys.addaudithook(watch)\n"
        "from invaders.dda.bandit.policy import Bandit\n"
    )
    arguments = "--bot", "safe", "--games", 2, "--fast", "--director", "watchful:Bandit"
    assert spawn("play", *arguments, "--store", "store.sqlite").wait(120) == 0
    assert {game["director"] for game in games()} == {"watchful:Bandit"}
    assert not Path("network").exists()
