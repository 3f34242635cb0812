"""The commands that start services."""

import sys
import time
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rlctl.cli import hosting, options
from rlctl.errors import RlctlError

STARTED = time.time()


class Role(StrEnum):
    actor = "actor"
    replay = "replay"
    learner = "learner"
    evaluator = "evaluator"
    gateway = "gateway"


class Place(StrEnum):
    local = "local"


def train(
    game: Annotated[str, Argument(help="A built-in game, a Gymnasium id, FILE.py:FUNCTION, a preset or FILE.toml.")],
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
    realtime: options.Realtime = False,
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
            realtime=realtime,
            started=STARTED,
        )
    _report(result, as_json, until_score)


def resume(
    run: Annotated[Path, Argument(help="The run's folder.")],
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    until_score: options.UntilScore = None,
    as_json: options.Json = False,
) -> None:
    """Continue a run from its last checkpoint."""
    from rlctl.launch import training

    result = training.resume(run, minutes=minutes, steps=steps, until_score=until_score, started=STARTED)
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
    from rlctl.launch import actors
    from rlctl.wire.registry import Target

    actors.spawn_actors(n, Target.choose(run, learner), realtime)


def serve(
    role: Role,
    run: Annotated[Path | None, Option(help="The run's folder. A learner needs it; others find the live run.")] = None,
    learner: options.Learner = None,
    game: Annotated[str | None, Option(help="Learner: what to train, in a new --run. Gateway: its first game.")] = None,
    sets: options.Sets = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    until_score: options.UntilScore = None,
    realtime: options.Realtime = False,
    vs: Annotated[str | None, Option(metavar="PLAYER", help="Gateway: that game's default opponent.")] = None,
    host: hosting.Host = None,
    port: hosting.Port = None,
    grpc_port: hosting.GrpcPort = None,
    max_tables: hosting.MaxTables = None,
    speed: hosting.Speed = None,
    as_json: Annotated[bool, Option("--json", help="Gateway: print its addresses as one JSON object.")] = False,
) -> None:
    """Run one service in the foreground."""
    flags = {"vs": vs, "host": host, "port": port, "grpc_port": grpc_port, "max_tables": max_tables, "speed": speed}
    if role == Role.gateway:
        hosting.refuse(
            "is not for the gateway", minutes=minutes, steps=steps, until_score=until_score, realtime=realtime
        )
        own = hosting.hosting(game=game, settings=options.settings(sets), **flags)
        hosting.host(hosting.find_run(run, learner, look=not (game or vs)), own, as_json)
        return
    hosting.refuse(f"is for the gateway, not for the {role}", **flags, json=as_json)

    from rlctl.launch.training import create_run, make_stop
    from rlctl.process import Interrupt, service_module
    from rlctl.storage.run import RunFolder
    from rlctl.wire.client import LearnerClient
    from rlctl.wire.registry import NotLive, Target

    if role == Role.learner:
        if run is None:
            raise RlctlError("a learner needs --run FOLDER, and for a new run also --game")
        extra: dict[str, Any] = {"stop": make_stop(minutes, steps, until_score, STARTED)}
        if RunFolder(run).manifest.exists():
            print(f"continuing {run}, with its stored game and settings", file=sys.stderr)
        elif game:
            create_run(game, options.settings(sets) | ({"realtime": True} if realtime else {}), run, None)
        target = Target(folder=str(RunFolder.open(run).path))
    else:
        if any(flag is not None for flag in (game, sets, minutes, steps, until_score)):
            raise RlctlError(f"--game, --set and the stop flags are the learner's; {role} gets its config from there")
        if realtime and role != Role.actor:
            raise RlctlError(f"--realtime is for actors, not for the {role}")
        extra = {"realtime": realtime} if role == Role.actor else {}
        target = Target.choose(run, learner)
        try:
            LearnerClient(target).call("GetStatus")
        except NotLive:
            if target.address:
                raise
            print(f"{target.folder} has no live learner; waiting a minute for one", file=sys.stderr)
    module = service_module(role)
    module.serve(target, Interrupt(), **extra)
