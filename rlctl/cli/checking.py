"""`rlctl check`."""

import math
import textwrap
from typing import Annotated, Any

from typer import Argument, Exit, Option

from rlctl.cli import options
from rlctl.core.errors import RlctlError

TIMING_KEYS = ("frames_per_second", "frames_per_decision", "latency_ms", "timing")


def check(
    game: Annotated[str, Argument(help="A built-in game, a registered id, FILE.py:FUNCTION or grpc://HOST:PORT.")],
    sets: options.Sets = None,
    seconds: Annotated[float, Option(min=0.1, max=3600, help="Of random play. More finds rarer faults.")] = 2,
    as_json: options.Json = False,
) -> None:
    """Find what would silently spoil training on a game, and give its speed."""
    from rlctl import games
    from rlctl.agents.matchup import common_game
    from rlctl.envs.check.checker import Checker

    if math.isnan(seconds):
        raise RlctlError("--seconds must be a number, not nan")
    with options.stdout_reserved():
        game_config = common_game([], game, options.settings(sets))
        result = Checker(games.source(game_config), seconds, built_in=game_config["name"] in games.BUILT_IN).run()
        result |= _timing(game_config) if result["ok"] else dict.fromkeys(TIMING_KEYS)
    if result["steps_per_second"]:  # The checker plays frame by frame, and a step of training is a decision.
        result["steps_per_second"] /= result["frames_per_decision"] or 1
    options.report(result, as_json, "\n".join(_lines(result)))
    raise Exit(0 if result["ok"] else 1)


def _timing(game_config: dict[str, Any]) -> dict[str, Any]:
    """The clock that `train` would give the game."""
    from rlctl import games
    from rlctl.core.latency import describe_timing
    from rlctl.runs.defaults import pace_options

    _, spec = games.inspect(game_config | pace_options(game_config, latency_ms=0))
    rate = spec.frame_seconds and round(1 / spec.frame_seconds, 6)
    values = (rate, spec.frames_per_tick, spec.latency_ms, describe_timing(spec, spec.latency_ms))
    return dict(zip(TIMING_KEYS, values, strict=True))


def _lines(result: dict[str, Any]) -> list[str]:
    seats = "1 seat" if result["seats"] == 1 else f"{result['seats']} seats"
    kinds = [f"{' x '.join(map(str, result['action_sizes']))} actions"] if result["action_sizes"] else []
    if axes := result["analog_axes"]:
        kinds.append("1 analog axis" if axes == 1 else f"{axes} analog axes")
    actions = " and ".join(kinds)
    lines = [f"{result['game']}: {seats}, {actions}, {result['observation_size']:,} values in an observation"]
    lines += result["grouping"]
    if timing := result.get("timing"):
        lines.append(timing)
    if count := result["games"]:
        means = "took {mean_ticks:.4g} ticks and scored {mean_score:.4g}".format(**result)
        lines.append(f"1 random game {means}" if count == 1 else f"{count:,} random games {means}, on average")
    if result["steps_per_second"]:
        lines.append(f"{result['steps_per_second']:,.0f} steps a second, in the game's own code")
    for level in ("warning", "problem"):
        for finding in result[f"{level}s"]:
            lines.append(f"{level}: {textwrap.indent(finding['message'], '  ').lstrip()}")
    return [*lines, "no problem found"] if result["ok"] else lines
