"""The commands that make players play."""

from typing import Annotated

from typer import Argument, Option

from rlctl.cli import options

Player = Annotated[str, Argument(help="A run folder, an agent file or a built-in name.")]


def evaluate(
    player: Player,
    game: options.Game = None,
    games: Annotated[int, Option(min=1, max=10_000_000, help="How many to play.")] = 100,
    latency_ms: Annotated[float | None, Option(help="Reaction time. Default: what the player trained with.")] = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same games. Default: random.")] = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Score a player."""
    from rlctl.evaluation import evaluate

    with options.stdout_reserved():
        result = evaluate(player, game, games, latency_ms, seed, options.settings(sets))
    lines = [f"score {result['mean_score']:.4g} ± {result['ci95']:.2g} over {games} games of {result['game']}"]
    lines += [f"  {name} {value:.4g}" for name, value in {"ticks": result["mean_ticks"], **result["stats"]}.items()]
    options.report(result, as_json, "\n".join(lines))
