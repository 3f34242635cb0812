"""The commands in which players meet without a person: `eval`, `tournament` and `engine`."""

import functools
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rlctl.cli import options, player_options
from rlctl.core.errors import RlctlError

ENGINE_SECONDS = 1  # The default thinking time a turn of `rlctl engine`.


def evaluate(
    player: player_options.Player,
    vs: player_options.Versus = None,
    with_: player_options.With = None,
    role: player_options.Role = None,
    game: options.Game = None,
    games: player_options.Games = 100,
    latency_ms: player_options.Latency = None,
    vs_latency_ms: player_options.VersusLatency = None,
    seed: player_options.Seed = None,
    seconds: player_options.Seconds = None,
    simulations: player_options.Simulations = None,
    engine_limit: player_options.EngineLimit = 60,
    engine_send: player_options.EngineSend = None,
    sgf: Annotated[Path | None, Option(help="A file to save the games in.")] = None,
    openings: Annotated[
        Path | None, Option(help="An SGF file whose games to start from, each with both seats.")
    ] = None,
    opening_moves: Annotated[int | None, Option(min=0, help="Take only this many stones of each opening.")] = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Score a player, alone or with and against others."""
    if opening_moves is not None and not openings:
        raise RlctlError("--opening-moves needs a file, named with --openings")
    budget = player_options.search_budget(seconds, simulations, engine_limit, engine_send)
    with options.stdout_reserved():
        lineup = player_options.make_lineup(
            player, vs, game, latency_ms, vs_latency_ms, seed, sets, budget, with_, role
        )
        result = lineup.evaluate(games, sgf, openings, opening_moves)
    player_options.print_notes(lineup)
    options.report(result, as_json, _match_summary(result, games, bool(vs), lineup.latency_lines()))


def _rounded(value: float, digits: int) -> str:
    """`value` to that many significant digits. A larger one is written out whole, and not with an exponent."""
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"


def _match_summary(result: dict[str, Any], games: int, has_opponent: bool, latency_lines: list[str]) -> str:
    mean, ci95 = _rounded(result["mean_score"], 4), _rounded(result["ci95"], 2)
    lines = [f"score {mean} ± {ci95} over {games} games of {result['game']}"]
    if has_opponent:
        from rlctl.evaluation.intervals import win_rate_interval

        low, high = win_rate_interval(result["wins"], games)
        lines.append(
            f"won {result['wins']} ({result['wins'] / games:.1%}, 95% interval {low:.1%} to {high:.1%}), "
            f"drew {result['draws']}, lost {result['losses']}; {result['distinct_games']} distinct games"
        )
    if teams := result.get("teams"):
        lines.append(f"mean rank {result['mean_rank']:.2f} of {teams}; equal players each average {(teams + 1) / 2:g}")
    for role, own in result.get("by_role", {}).items():
        lines.append(
            f"as {role}: {_rounded(own['mean_score'], 4)} ± {_rounded(own['ci95'], 2)} in {own['games']} games"
        )
    lines += latency_lines
    # A name with a dot belongs to a long series, such as one count for each skill, which only the JSON shows.
    stats = {name: value for name, value in result["stats"].items() if "." not in name}
    metrics = {"ticks": result["mean_ticks"], "latency_ms": result["mean_latency_ms"], **stats}
    lines += [f"  {name} {_rounded(value, 4)}" for name, value in metrics.items()]
    return "\n".join(lines)


def tournament(
    players: Annotated[list[str], Argument(help="Run folders, agent files or built-in names.")],
    game: options.Game = None,
    games: Annotated[int, Option(min=1, max=1_000_000, help="How many games each pair plays.")] = 100,
    latency_ms: player_options.Latency = None,
    out: Annotated[Path | None, Option(help="A folder to keep the games in. The same command then resumes.")] = None,
    seed: player_options.Seed = None,
    seconds: player_options.Seconds = None,
    simulations: player_options.Simulations = None,
    engine_limit: player_options.EngineLimit = 60,
    engine_send: player_options.EngineSend = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Play everyone against everyone, and rate them."""
    player_options.use_one_thread()
    from rlctl.evaluation.tournament import tournament

    budget = player_options.search_budget(seconds, simulations, engine_limit, engine_send)
    with options.stdout_reserved():
        settings = options.settings(sets)
        note = functools.partial(print, file=sys.stderr)
        result = tournament(players, game, games, latency_ms, seed, settings, out, note, budget)
    options.report(result, as_json, _cross_table(result))


def _cross_table(result: dict[str, Any]) -> str:
    cells, legend = _cells_and_legend(result)
    ratings = {name: _rating_text(rating) for name, rating in result["ratings"].items()}
    name_width = max(map(len, ratings))
    rating_width = max(map(len, ratings.values()))
    cell_width = 2 + max(4, *map(len, cells.values()))
    columns = "".join(f"{rank:>{cell_width}}" for rank in range(1, len(ratings) + 1))
    lines = [" " * (name_width + rating_width + 6) + columns]
    for rank, (name, rating) in enumerate(ratings.items(), 1):
        row = "".join(f"{cells.get((name, other), '-'):>{cell_width}}" for other in ratings)
        lines.append(f"{rank:>2}  {name:<{name_width}}  {rating:<{rating_width}}{row}")
    lines.append(legend)
    for role, by_name in result.get("ratings_by_role", {}).items():
        rated = (f"{name} {rating['elo']:z.0f} ± {rating['ci95']:.0f}" for name, rating in by_name.items())
        lines.append(f"as {role}: {', '.join(rated)}")
    return "\n".join([*lines, *_latency_lines(result["pairings"])])


def _rating_text(rating: dict[str, float]) -> str:
    if "elo" in rating:
        return f"{rating['elo']:>z5.0f} ± {rating['ci95']:<4.0f}"
    return f"{_rounded(rating['score'], 4)} ± {_rounded(rating['ci95'], 2)}"


def _cells_and_legend(result: dict[str, Any]) -> tuple[dict[tuple[str, str], str], str]:
    from rlctl.evaluation.ratings import Points, win_rates

    elo = f"Elo, with {result['anchor']} at 0"
    means = result["mean_returns"]
    returns = {(name, other): f"{mean:+.3g}" for name in means for other, mean in means[name].items()}
    if result["rated_by"] == "team returns":
        return returns, "The team's mean return over all partners; then its mean return with each column as the partner"
    if result["rated_by"] == "returns":
        return returns, f"{elo}, weighing each game by its margin; then each row's mean return against each column"
    fields = ("first_rated_as", "second_rated_as", "games", "points")
    rates = win_rates(Points(*(pairing[field] for field in fields)) for pairing in result["pairings"])
    shares = {pair: f"{rate:.0%}" for pair, rate in rates.items()}
    if result["rated_by"] == "ranks":
        return shares, f"{elo}, from ranks; then how often each row finished above each column"
    return shares, f"{elo}; then each row's share of the points against each column"


def _latency_lines(pairings: list[dict[str, Any]]) -> list[str]:
    latencies = {pairing[side] for pairing in pairings for side in ("first_latency_ms", "second_latency_ms")}
    if len(latencies) == 1:
        return [f"latency: {latencies.pop():g} ms for every player"]
    line = "latency: {first_latency_ms:g} ms for {first}, {second_latency_ms:g} ms for {second}"
    lines = [line.format(**pairing) for pairing in pairings]
    if any(pairing[side] != pairing[f"{side}_rated_as"] for pairing in pairings for side in ("first", "second")):
        lines.append("a script is rated apart at each latency; under its name alone, it has that of the first agent")
    return lines


def engine(
    player: player_options.Player = "champion",
    seconds: player_options.Seconds = None,
    simulations: player_options.Simulations = None,
    game: options.Game = None,
    seed: player_options.Seed = None,
    sets: options.Sets = None,
) -> None:
    """Play a board game over the ConnectMore protocol, on standard input and output. By default, at 1 s a turn."""
    player_options.use_one_thread()
    from rlctl import games

    if not seconds and not simulations:
        seconds = ENGINE_SECONDS
    budget = player_options.search_budget(seconds, simulations)
    lineup = player_options.make_lineup(player, None, game or games.DEFAULT_GAME, None, None, seed, sets, budget)
    protocol = games.engine_protocol(games.DEFAULT_GAME)
    protocol.serve(lineup.makers[0], player, lineup.game, lineup.spec, lineup.seed)
