"""The command that shows a game."""

import functools
import itertools
import math
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rlctl.cli import options, player_options

if TYPE_CHECKING:
    from rlctl.core.scene import Scene

TURN_SECONDS = 0.5  # How long a frame is shown if neither the game nor its scene says.


def watch(
    player: player_options.Player,
    gif: Annotated[Path | None, Option(help="Record to this file, in place of opening a window.")] = None,
    vs: player_options.Versus = None,
    with_: player_options.With = None,
    role: player_options.Role = None,
    game: options.Game = None,
    max_ticks: Annotated[int, Option(min=1, help="It stops here.")] = 2000,
    latency_ms: player_options.Latency = None,
    vs_latency_ms: player_options.VersusLatency = None,
    seed: player_options.Seed = None,
    seconds: player_options.Seconds = None,
    simulations: player_options.Simulations = None,
    engine_limit: player_options.EngineLimit = 60,
    engine_send: player_options.EngineSend = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Show one game in a window, or record it as a GIF."""
    from rlctl.clients.gif import MIN_FRAME_MS, write_gif
    from rlctl.clients.viewer import show_scenes
    from rlctl.clients.window import FRAMES_PER_SECOND, require_display

    def frame_seconds(scene: "Scene") -> float:
        return every * (lineup.spec.frame_seconds or scene.seconds or TURN_SECONDS)

    if not gif:
        require_display("add --gif FILE to record the game")
    budget = player_options.search_budget(seconds, simulations, engine_limit, engine_send)
    with options.stdout_reserved():
        lineup = player_options.make_lineup(
            player, vs, game, latency_ms, vs_latency_ms, seed, sets, budget, with_, role
        )
        # A game that is faster than the GIF or the window keeps its speed, and some of its frames are left out.
        shortest_seconds = MIN_FRAME_MS / 1000 if gif else 1 / FRAMES_PER_SECOND
        every = math.ceil(round(shortest_seconds / (lineup.spec.frame_seconds or shortest_seconds), 2)) or 1
        source = functools.partial(lineup.scenes, every=every)
        if gif:
            lineup.check_output(gif, "gif")
            with closing(source()) as scenes:
                first = next(scenes)
                recorded = itertools.chain([first], itertools.islice(scenes, max_ticks // every))
                frames = write_gif(recorded, gif, frame_seconds(first))
        else:
            frames = show_scenes(source, f"rlctl {lineup.spec.name}", frame_seconds, max_ticks // every + 1)
    player_options.print_notes(lineup)
    text = f"wrote {frames} frames to {gif}" if gif else f"showed {frames} frames; --seed {lineup.seed} repeats them"
    result = {"gif": gif and str(gif), "frames": frames, "seed": lineup.seed, **lineup.latencies}
    options.report(result, as_json, "\n".join([text, *lineup.latency_lines()]))
