"""The commands that make players play."""

import itertools
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rlctl.cli import options
from rlctl.errors import RlctlError

if TYPE_CHECKING:
    from rlctl.evaluation import Lineup

Player = Annotated[str, Argument(help="A run folder, an agent file or a built-in name.")]
Versus = Annotated[str | None, Option(metavar="PLAYER", help="The opponent, in a game with two seats.")]
Games = Annotated[int, Option(min=1, max=1_000_000, help="How many to play.")]
Latency = Annotated[float | None, Option(help="Reaction time. Default: what an agent trained with, else the game's.")]
VersusLatency = Annotated[float | None, Option(help="The opponent's, if not --latency-ms.")]
Seed = Annotated[int | None, Option(min=0, help="The same seed gives the same games. Default: random.")]


def _one_thread() -> None:
    """Small networks gain nothing from more, and a seed's games must not depend on the number of cores."""
    os.environ["OMP_NUM_THREADS"] = "1"


def _lineup(
    player: str,
    vs: str | None,
    game: str | None,
    latency_ms: float | None,
    vs_latency_ms: float | None,
    seed: int | None,
    sets: list[str] | None,
) -> "Lineup":
    _one_thread()
    from rlctl.evaluation import Lineup

    if vs_latency_ms is not None and not vs:
        raise RlctlError("--vs-latency-ms needs an opponent, named with --vs")
    rival = [(vs, latency_ms if vs_latency_ms is None else vs_latency_ms)] if vs else []
    return Lineup([(player, latency_ms), *rival], game, options.settings(sets), seed)


def evaluate(
    player: Player,
    vs: Versus = None,
    game: options.Game = None,
    games: Games = 100,
    latency_ms: Latency = None,
    vs_latency_ms: VersusLatency = None,
    seed: Seed = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Score a player, alone or against another."""
    with options.stdout_reserved():
        result = _lineup(player, vs, game, latency_ms, vs_latency_ms, seed, sets).evaluate(games)
    lines = [f"score {result['mean_score']:.4g} ± {result['ci95']:.2g} over {games} games of {result['game']}"]
    if vs:
        from rlctl.league.ratings import win_rate_interval

        low, high = win_rate_interval(result["wins"], games)
        lines.append(
            f"won {result['wins']} ({result['wins'] / games:.1%}, 95% interval {low:.1%} to {high:.1%}), "
            f"drew {result['draws']}, lost {result['losses']}; {result['distinct_games']} distinct games"
        )
    stats = {name: value for name, value in result["stats"].items() if "." not in name}
    figures = {"ticks": result["mean_ticks"], "latency_ms": result["mean_latency_ms"], **stats}
    lines += [f"  {name} {value:.4g}" for name, value in figures.items()]
    options.report(result, as_json, "\n".join(lines))


def watch(
    player: Player,
    gif: Annotated[Path, Option(help="The file to record one game to.")],
    vs: Versus = None,
    game: options.Game = None,
    max_ticks: Annotated[int, Option(min=1, help="The recording stops here.")] = 2000,
    latency_ms: Latency = None,
    vs_latency_ms: VersusLatency = None,
    seed: Seed = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Record a game as a GIF."""
    from rlctl.clients.gif import write_gif

    with options.stdout_reserved():
        lineup = _lineup(player, vs, game, latency_ms, vs_latency_ms, seed, sets)
        frames = write_gif(itertools.islice(lineup.scenes(), max_ticks + 1), gif, lineup.spec.tick_seconds or 0.5)
    options.report({"gif": str(gif), "frames": frames, "seed": lineup.seed}, as_json, f"wrote {frames} frames to {gif}")


def tournament(
    players: Annotated[list[str], Argument(help="Run folders, agent files or built-in names.")],
    game: options.Game = None,
    games: Annotated[int, Option(min=1, max=1_000_000, help="How many each pair plays.")] = 100,
    latency_ms: Latency = None,
    out: Annotated[Path | None, Option(help="A folder to keep the games in. The same command then resumes.")] = None,
    seed: Seed = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Play everyone against everyone, and rate them."""
    _one_thread()
    from rlctl.league.tournament import tournament

    with options.stdout_reserved():
        settings = options.settings(sets)
        result = tournament(players, game, games, latency_ms, seed, settings, out, lambda t: print(t, file=sys.stderr))
    options.report(result, as_json, _cross_table(result))


def _cross_table(result: dict[str, Any]) -> str:
    from rlctl.league.ratings import Pairing, win_rates

    rates = win_rates(Pairing(**pairing) for pairing in result["pairings"])
    names = list(result["ratings"])
    width = max(map(len, names))
    lines = [" " * (width + 18) + "".join(f"{rank:>6}" for rank in range(1, len(names) + 1))]
    for rank, (name, rating) in enumerate(result["ratings"].items(), 1):
        cells = "".join(f"{rates[name, other]:>6.0%}" if other != name else f"{'-':>6}" for other in names)
        lines.append(f"{rank:>2}  {name:<{width}}  {rating['elo']:>5.0f} ± {rating['ci95']:<4.0f}{cells}")
    return "\n".join(
        [*lines, f"Elo, with {result['anchor']} at 0; then each row's share of the points against each column"]
    )
