"""`train`, `bench` and `check-director`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from invaders.cli import options as o
from invaders.cli.output import say, show

app = typer.Typer()


@app.command()
def train(
    out: Annotated[Path, Option(metavar="DIR", help="Where the model files go.")] = Path("models"),
    only: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...",
            help="Of dqn, bandit, best-fixed, staircase, win-rate, flow, gp-log, gp and "
            "nearest-players.",
        ),
    ] = None,
    effort: Annotated[
        float, Option(min=0.001, max=4, metavar="SHARE", help="Of the shipped models' training.")
    ] = 1,
    seed: o.Seed = 0,
    jobs: o.Jobs = -1,
    as_json: o.Json = False,
) -> None:
    """Make the shipped models again, from simulated players.

    Losses on training and held-out players go to stderr. --json adds every search's scores.

    Example: invaders train --out assets/models
    """
    from invaders.lab.training.shipped import train as run

    log = run(out, o.listed(only), effort, seed, jobs)
    say(as_json, log.as_json(), "\n".join(f"Wrote {file}" for file in log.files))


@app.command()
def bench(
    only: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...", help="Of simulate, envs, calls, directors, frames and commands."
        ),
    ] = None,
    games: Annotated[
        int,
        Option(min=10, max=1_000_000, metavar="N", help="In the store that commands are timed on."),
    ] = 2000,
    as_json: o.Json = False,
) -> None:
    """Measure speed and memory, beside the peers that are installed.

    Example: invaders bench --only simulate,envs
    """
    from invaders.lab.bench import bench as run

    show(run(o.listed(only), games), as_json, None)


@app.command()
def check_director(
    name: Annotated[str, Argument(metavar="NAME", help="A director, or module:Class.")],
    as_json: o.Json = False,
) -> None:
    """Hold a director to the protocol.

    Example: invaders check-director mine:Director
    """
    from invaders.lab.checker import check_director as run

    faults = run(name)
    say(as_json, {"director": name, "faults": faults}, "\n".join(faults) or f"{name} passes")
    if faults:
        raise typer.Exit(1)
