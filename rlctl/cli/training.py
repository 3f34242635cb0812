"""The commands that start a run, or add actors to it."""

import importlib
import time
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rlctl.cli import options

STARTED = time.time()


class Place(StrEnum):
    local = "local"
    ray = "ray"


def train(
    game: Annotated[str, Argument(help="A built-in game, a registered id, FILE.py:FUNCTION, a preset or FILE.toml.")],
    algo: Annotated[str | None, Option(help="The algorithm; see `rlctl list`.")] = None,
    preset: Annotated[str | None, Option(help="A preset to apply to GAME.")] = None,
    out: Annotated[Path | None, Option(help="The run's folder. Default: a new one in runs/.")] = None,
    seed: Annotated[int | None, Option(help="The root of every seed. Default: random.")] = None,
    actors: Annotated[int | None, Option(help="Local actor processes.")] = None,
    sets: options.Sets = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    until_score: options.UntilScore = None,
    from_: Annotated[str | None, Option("--from", metavar="PLAYER", help="Start from this agent's weights.")] = None,
    device: Annotated[str | None, Option(help="The learner's: auto, cpu, cuda or cuda:N.")] = None,
    latency_ms: Annotated[float | None, Option(help="Every player's reaction time. Default: the game's.")] = None,
    realtime: options.Realtime = False,
    listen: options.Listen = None,
    as_json: options.Json = False,
) -> None:
    """Train an agent. With no stop flag it goes on until Ctrl-C, which saves."""
    from rlctl.launch import training

    with options.stdout_reserved():
        result = training.train(
            game,
            algo=algo,
            preset=preset,
            out=out,
            seed=seed,
            actors=actors,
            set=options.settings(sets),
            minutes=minutes,
            steps=steps,
            until_score=until_score,
            from_=from_,
            device=device,
            latency_ms=latency_ms,
            realtime=realtime,
            listen=listen,
            started=STARTED,
        )
    _report(result, as_json, until_score)


def resume(
    run: Annotated[Path, Argument(help="The run's folder.")],
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    until_score: options.UntilScore = None,
    listen: options.Listen = None,
    as_json: options.Json = False,
) -> None:
    """Continue a run from its last checkpoint."""
    from rlctl.launch import training

    result = training.resume(run, minutes=minutes, steps=steps, until_score=until_score, listen=listen, started=STARTED)
    _report(result, as_json, until_score)


def _report(result: Mapping[str, Any], as_json: bool, target: float | None) -> None:
    lines = [f"trained for {result['seconds']:.1f} s: {result['steps']:,} steps, {result['updates']:,} updates"]
    if result["score"] is not None:
        lines.append(f"score {result['score']:.4g} ± {result['ci95']:.2g} over {result['games']} fresh games")
    else:
        lines.append("the final games were cut short; `rlctl eval` gives a score")
    if target is not None and result["stopped_by"] != "score":
        lines.append(f"stopped before a score of {target:g} was confirmed")
    options.report(result, as_json, "\n".join([*lines, f"agent {result['agent']}"]))


def spawn_actors(
    n: Annotated[int, Option("--n", "-n", min=1, max=1024, help="How many.")] = 1,
    run: options.Run = None,
    learner: options.Learner = None,
    on: Annotated[Place, Option(help="Where they run.")] = Place.local,
    realtime: options.Realtime = False,
) -> None:
    """Add actors to a live run, until Ctrl-C or the run's end."""
    from rlctl.wire.registry import Target

    launcher = importlib.import_module("rlctl.launch.ray_actors" if on == Place.ray else "rlctl.launch.actors")
    launcher.spawn_actors(n, Target.choose(run, learner), realtime)
