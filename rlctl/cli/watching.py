"""The command that shows a game."""

import itertools
from pathlib import Path
from typing import Annotated

from typer import Option

from rlctl.cli import options, seating


def watch(
    player: seating.Player,
    gif: Annotated[Path, Option(help="The file to record one game to.")],
    vs: seating.Versus = None,
    game: options.Game = None,
    max_ticks: Annotated[int, Option(min=1, help="The recording stops here.")] = 2000,
    latency_ms: seating.Latency = None,
    vs_latency_ms: seating.VersusLatency = None,
    seed: seating.Seed = None,
    seconds: seating.Seconds = None,
    simulations: seating.Simulations = None,
    engine_limit: seating.EngineLimit = 60,
    engine_send: seating.EngineSend = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Record a game as a GIF."""
    from rlctl.clients.gif import write_gif

    terms = seating.terms(seconds, simulations, engine_limit, engine_send)
    with options.stdout_reserved():
        lineup = seating.lineup(player, vs, game, latency_ms, vs_latency_ms, seed, sets, terms)
        frames = write_gif(itertools.islice(lineup.scenes(), max_ticks + 1), gif, lineup.spec.tick_seconds or 0.5)
    options.report({"gif": str(gif), "frames": frames, "seed": lineup.seed}, as_json, f"wrote {frames} frames to {gif}")
