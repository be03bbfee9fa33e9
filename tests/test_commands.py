"""The experiments and the other commands, small."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from conftest import ROOT
from support import differences, games, on_disk

from invaders.cli import app
from invaders.dda import SPACES, Visit, make_director
from invaders.lab.training.shipped import RIVALS

OWN = "own_director"


@pytest.fixture
def own():
    shutil.copy(ROOT / f"examples/{OWN}.py", ".")


def experiment(cli, *arguments):
    return json.loads(cli("experiment", *arguments, "--json", "--jobs", 1, "--out", "out"))


def plots():
    return {path.stem for path in Path("out").glob("*.png") if path.stat().st_size > 5000}


def test_every_command_has_help_with_an_example(cli):
    top = typer.main.get_command(app).commands
    for command in [
        *([name] for name in top),
        *(["experiment", name] for name in top["experiment"].commands),
    ]:
        assert f"Example: invaders {command[0]}" in cli(*command, "--help")


def test_help_imports_nothing_heavy():
    code = (
        "import sys, invaders.cli; print({'numpy', 'torch', 'pygame', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bots --persona saef", "did you mean 'safe'"),
        ("bots --persona safe --difficulty players_lives=0", "players_lives must be"),
        ("bots --persona safe --difficulty players_lives", "name=whole number"),
        ("bots --persona safe --space grid4", "unknown space"),
        ("bots --persona safe --director nope", "unknown director"),
        ("bots --persona safe --director json:JSONDecoder", "probabilities(visit)"),
        ("bots --persona safe --jobs 0", "jobs must be"),
        ("bots --persona safe --store .", "name a file"),
        ("play --games 3", "add --bot"),
        ("play --language xx", "unknown language"),
        ("kiosk none.toml", "cannot read"),
        ("merge none.sqlite", "no store"),
        ("experiment newcomers --director nope:Nope", "cannot load"),
        ("experiment landscape --space full --games 1000000", "games in all"),
        ("experiment tune gp-plian", "did you mean 'gp-plain'"),
        ("train --only dqm", "did you mean 'dqn'"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(cli, arguments, message, own_folders):
    error = cli(*arguments.split(), code=2)
    assert message in error and error.count("\n") == 1
    assert not on_disk() and not on_disk(own_folders)


def test_an_unknown_game_changes_nothing(cli):
    cli("bots", "--persona", "safe", "--games", 1, "--store", "s")
    before = on_disk()
    assert "no game 'zz'" in cli("replay", "zz", "--store", "s", code=2)
    assert on_disk() == before


def test_own_director_persona_and_taste_work_everywhere(cli, own):
    cli("check-director", f"{OWN}:Nudge")
    mine = "--director", f"{OWN}:Nudge", "--games", 3, "--store", "store.sqlite"
    cli("bots", "--persona", f"{OWN}:Sweeper", *mine)
    cli("play", "--bot", f"{OWN}:Sweeper", "--taste", f"{OWN}:LongGames", "--fast", *mine)
    stored = games()
    assert {game["director"] for game in stored} == {f"{OWN}:Nudge"} and differences() == []
    assert all((game["reward"] == 1) == (game["enemies_killed"] >= 20) for game in stored[:3])
    assert all((game["reward"] == 1) == (game["time_elapsed"] > 60_000) for game in stored[3:])


def test_a_director_that_prints_or_raises_spoils_no_output(cli):
    Path("loud.py").write_text(
        "from invaders.dda.baselines import Random\n"
        "class Prints(Random):\n    def learn(self, visit): print('hello')\n"
        "class Raises(Random):\n    def __init__(self, space, seed): 1 / 0\n"
    )
    bots = "bots", "--persona", "safe", "--games", 2, "--store", "s", "--json", "--director"
    assert "ZeroDivisionError('division by zero') at loud.py:5" in cli(*bots, "loud:Raises", code=2)
    assert json.loads(cli(*bots, "loud:Prints"))["games"] == 2


def test_landscape(cli, own):
    result = experiment(
        cli, "landscape", "--space", "grid3", "--games", 40, "--persona", f"safe,{OWN}:Sweeper"
    )
    assert [row["enemy_shoot_interval"] for row in result["like_rates"]] == [40, 80, 120]
    assert result["like_rates"][0]["safe"] < result["like_rates"][2]["safe"] and plots() == {
        "landscape"
    }


def test_adapt(cli):
    options = (
        "--space",
        "grid9",
        "--persona",
        "safe",
        "--games",
        40,
        "--runs",
        2,
        "--truth-games",
        60,
    )
    result = experiment(cli, "adapt", "--rivals", "dqn,random", *options)
    dqn, random = result["regret"]
    assert dqn["regret_all"] < 10 < random["regret_all"] and random["regret_all_ci"] > 0
    assert [row["rank"] for row in result["extremes"]] == [1, 2, 3, 7, 8, 9]
    assert plots() == {"likes-grid9", "q-grid9"}


def test_newcomers_does_not_depend_on_the_cores(cli, own):
    options = (
        "newcomers",
        "--bounds",
        "--space",
        "grid9",
        "--players",
        110,
        "--games",
        3,
        "--rivals",
        "staircase",
    )
    result = experiment(cli, *options, "--director", f"{OWN}:Nudge")
    assert [row["director"] for row in result["newcomers"]] == [
        f"{OWN}:Nudge",
        "staircase",
        "best-fixed",
        "best fixed in hindsight",
        "own best",
    ]
    assert plots() == {"newcomers"}
    assert result == json.loads(
        cli("experiment", *options, "--director", f"{OWN}:Nudge", "--json", "--jobs", 2)
    )


def test_site(cli):
    rows = experiment(cli, "site", "--rivals", "easiest", "--visits", 3, "--players", 3)["site"]
    assert len(rows) == 10 and {row["gain"] for row in rows} == {0}


def test_power_asks_for_more_visits_for_a_smaller_effect(cli):
    def needed(interval):
        Path("s.toml").write_text(
            'name = "s"\n[[arms]]\nname = "a"\ndirector = "fixed"\nspace = "full"\n'
            '[[arms]]\nname = "b"\ndirector = "fixed"\n'
            f"difficulty = {{enemy_shoot_interval = {interval}}}"
        )
        return experiment(cli, "power", "s.toml", "--visits", 700)["visits_needed"]

    assert needed(15) < needed(40) and needed(80) is None


def test_flow_ladder(cli):
    result = experiment(cli, "flow-ladder", "--trials", 15)
    failure = {row["policy"]: row["failure"] for row in result["policies"]}
    assert len(failure) == 5 and failure["flow, improved"] < failure["random"]
    lost = [rung["lost"] for rung in result["ladder"]]
    assert len(lost) == 20 and lost == sorted(lost) and plots() == {"speed-failure"}


def test_train_repeats_from_its_seed_and_makes_usable_models(cli, monkeypatch):
    monkeypatch.setattr("invaders.lab.training.objectives.LONG_VISIT", 20)
    log = json.loads(cli("train", "--effort", 0.002, "--out", "a", "--jobs", 1, "--json"))
    for stage in ("bandit tastes", "bandit outcomes", "gp prior"):
        first, *_, last = (record for record in log["losses"] if record["stage"] == stage)
        assert first["held_out_loss"] > last["held_out_loss"] != last["training_loss"]
    assert set(log["searches"]) >= {*RIVALS, "gp, long visits"}
    for search in log["searches"].values():
        final = [row for row in search["scores"] if row["budget"] == search["scores"][-1]["budget"]]
        top = max(row["score"] for row in final)
        assert any(search["best"].items() <= row.items() for row in final if row["score"] == top)
    cli("train", "--effort", 0.002, "--out", "b", "--jobs", 2, "--only", "bandit,dqn")
    assert Path("a/dqn.safetensors").read_bytes() == Path("b/dqn.safetensors").read_bytes()
    for name in {"dqn", *RIVALS} - {"nearest-players"}:
        director = make_director(name, SPACES["grid9"], model=Path(f"a/{name}.safetensors"))
        assert director.choose(Visit()).difficulty in SPACES["grid9"]


def test_bench_reports_figures(cli):
    figures = json.loads(cli("bench", "--only", "frames", "--json"))["figures"]
    assert figures and all(figure["value"] > 0 for figure in figures)


def run_example(name):
    return subprocess.check_output([sys.executable, ROOT / "examples" / name], text=True)


def test_the_actor_critic_example_beats_random():
    learnt, random = map(float, re.findall(r"([\d.]+)%", run_example("actor_critic.py")))
    assert learnt > random + 5


def test_the_flow_example_beats_a_steady_climb():
    steady, flow = map(int, re.findall(r"(\d+)%", run_example("flow_dungeon.py")))
    assert flow > steady + 10


def test_ablate(cli):
    rows = experiment(cli, "ablate", "--players", 4, "--games", 2)["ablations"]
    gains = {row["director"]: row["first_gain"] for row in rows}
    assert len(gains) == 6 and gains["dqn"] == gains["no faces"] == 0 != gains["no warm-up"]
