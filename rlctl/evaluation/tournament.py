"""`rlctl tournament`: a round robin, in which everyone plays everyone, or in a cooperative game beside everyone."""

import functools
import itertools
import secrets
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlctl import games
from rlctl.agents.entrant import Entrant
from rlctl.agents.matchup import find_entrants, match_latencies, option_notes, without_pace
from rlctl.core.errors import RlctlError
from rlctl.core.game import GameMaker
from rlctl.core.player import DEFAULT_BUDGET, SearchBudget
from rlctl.core.spec import GameSpec
from rlctl.evaluation.intervals import normal_ci95
from rlctl.evaluation.ledger import Ledger, describe_game
from rlctl.evaluation.ratings import mean_returns
from rlctl.storage.outputs import TOURNAMENT_LEDGER, check_folder

# A key of the ledger's metadata: whether a script gets the latency of the agent that it meets, or else the game's own.
# A tournament that is resumed keeps its rule, so that all games of a pairing are played alike.
MATCHED_LATENCY = "matched latency"


class Side(NamedTuple):
    """A player as it plays in one pairing."""

    entrant: Entrant
    latency_ms: float
    rated_as: str  # Its name in the ledger and the ratings.


Pairs = dict[tuple[str, str], tuple[Side, Side]]  # By the names that the two sides are rated as.


def tournament(
    players: Sequence[str],
    game: str | None,
    games_per_pair: int,
    latency_ms: float | None,
    seed: int | None,
    settings: Mapping[str, Any],
    out: Path | None,
    note: Callable[[str], None],
    budget: SearchBudget = DEFAULT_BUDGET,
) -> dict[str, Any]:
    """Play the games that `out` does not hold yet, and rate the players. `note` gets each line of progress.

    The first of `players` that is not a trained agent, or else the first player, is the anchor.
    """
    if len(players) < 2 or len(set(players)) < len(players):
        raise RlctlError("a tournament needs two or more players, each named once")
    if out:
        check_folder(out, "tournament")
    found, game_config = find_entrants(players, game, settings)
    found = _as_begun(found, out, note)
    entrants = dict(zip(players, found, strict=True))
    game_config, spec = games.inspect(game_config)
    if spec.seats == 1:
        raise RlctlError(f"a tournament needs a game with two or more seats; score {spec.name} with `rlctl eval`")
    for entrant in found:  # A player that cannot play is refused before anything is stored.
        entrant.maker(spec.name, latency_ms, budget)(spec, 1).close()

    conditions = {
        "players": {name: entrant.identity() for name, entrant in entrants.items()},
        "game": [without_pace(game_config, spec), spec.rules],
        "games": games_per_pair,
        "latency_ms": latency_ms,
        "seconds": budget.seconds,
        "simulations": budget.simulations,
        "engine lines": list(budget.engine_lines) or None,
    }
    if seed is not None:
        conditions["seed"] = seed
    anchor = next((name for name, entrant in entrants.items() if not entrant.agent), players[0])
    with closing(_open_ledger(out, anchor, spec, conditions)) as ledger:
        for line in option_notes(found, game_config, settings):
            note(line)
        matched = ledger.metadata[MATCHED_LATENCY]
        in_order = [entrants[name] for name in ledger.metadata["players"]]
        pairs = _pairs(
            in_order,
            _meetings(in_order, spec, entrants[anchor] if ledger.has_roles else None),
            latency_ms,
            spec,
            matched,
        )
        if not matched and any(first.latency_ms != second.latency_ms for first, second in pairs.values()):
            note(f"{out} began with scripts at the game's own latency, and keeps that; a new --out gives fair matches")
        for first, second in pairs:
            match_seed = zlib.crc32(repr((ledger.metadata["seed"], first, second)).encode())
            both_ways = first != second and (second, first) in pairs
            if count := (games_per_pair + (first < second)) // 2 if both_ways else games_per_pair:
                ledger.schedule(first, second, count, match_seed)
        _play_unfinished(ledger, pairs, functools.partial(games.make, game_config), spec, budget, note)
        return _result(ledger, pairs, spec)


def _as_begun(entrants: Sequence[Entrant], out: Path | None, note: Callable[[str], None]) -> list[Entrant]:
    """A stored tournament keeps a shipped agent that has since been trained anew."""
    if not (out and (out / TOURNAMENT_LEDGER).exists()):
        return list(entrants)
    with closing(Ledger(out / TOURNAMENT_LEDGER, read_only=True)) as ledger:
        identities = ledger.metadata.get("players", {})

    def as_begun(entrant: Entrant) -> Entrant:
        for old in entrant.as_shipped_since()[:-1]:
            if old.identity() == identities.get(entrant.name):
                note(f"{out} began with an earlier release's {entrant.name}, and keeps it; a new --out has today's")
                return old
        return entrant

    return list(map(as_begun, entrants))


def _open_ledger(out: Path | None, anchor: str, spec: GameSpec, conditions: Mapping[str, Any]) -> Ledger:
    """Begin a tournament, or resume the one in `out` if it has the same conditions of play."""
    if out:
        out.mkdir(parents=True, exist_ok=True)
    metadata = {"anchor": anchor, **describe_game(spec), "seed": secrets.randbelow(2**31), MATCHED_LATENCY: True}
    ledger = Ledger(out and out / TOURNAMENT_LEDGER, {**metadata, **conditions})
    changed = [name for name, value in conditions.items() if ledger.metadata.get(name) != value]
    if not changed and (ledger.rated_by() == "team returns") == spec.has_rivals:
        changed = ["teams, which --set game.teams=one or each can match"]
    if changed:
        ledger.close()
        raise RlctlError(f"{out} holds a tournament that differs in its {changed[0]}; pick another --out")
    return ledger


def _meetings(
    entrants: Sequence[Entrant], spec: GameSpec, role_anchor: Entrant | None
) -> list[tuple[Entrant, Entrant]]:
    """Each two players meet once, or both ways round if the first is one among several of the second.

    In a cooperative game, each is also its own partner. An anchor that meets itself ties its roles' ratings together.
    """
    outnumbered = spec.team_count > 2 if spec.has_rivals else spec.seats > 2
    meetings = list((itertools.permutations if outnumbered else itertools.combinations)(entrants, 2))
    alone = [role_anchor] if spec.has_rivals else entrants
    return meetings + [(entrant, entrant) for entrant in alone if entrant]


def _pairs(
    entrants: Sequence[Entrant],
    meetings: Sequence[tuple[Entrant, Entrant]],
    asked_ms: float | None,
    spec: GameSpec,
    matched: bool,
) -> Pairs:
    """Against each other, scripts have the latency of the tournament's first agent.

    A script that meets an agent at another latency is stronger or weaker there, so it is rated as another player.
    """

    def latencies(players: Sequence[Entrant]) -> list[float]:
        if matched:
            return match_latencies(players, [asked_ms] * len(players), spec)
        return [match_latencies([player], [asked_ms], spec)[0] for player in players]

    usual_ms = {entrant.name: ms for entrant, ms in zip(entrants, latencies(entrants), strict=True)}

    def side(entrant: Entrant, ms: float) -> Side:
        return Side(entrant, ms, entrant.name if ms == usual_ms[entrant.name] else f"{entrant.name} at {ms:g} ms")

    pairs = {}
    for pair in meetings:
        has_agent = any(entrant.agent for entrant in pair)
        pair_ms = latencies(pair) if has_agent else [usual_ms[entrant.name] for entrant in pair]
        first, second = map(side, pair, pair_ms)
        pairs[first.rated_as, second.rated_as] = (first, second)
    return pairs


def _play_unfinished(
    ledger: Ledger,
    pairs: Pairs,
    make_game: GameMaker,
    spec: GameSpec,
    budget: SearchBudget,
    note: Callable[[str], None],
) -> None:
    # New games may show that margins vary, which makes the matches that have no stored returns unfinished too.
    while unfinished := ledger.unfinished():
        for match in unfinished:
            makers = {
                side.rated_as: side.entrant.maker(spec.name, side.latency_ms, budget)
                for side in pairs[match.first, match.second]
            }
            summary = ledger.play(match, make_game, makers.__getitem__).summary()
            if spec.has_rivals:
                record = f"{summary['wins']}-{summary['draws']}-{summary['losses']}"
                others = f"{spec.team_count - 1} of " if spec.team_count > 2 else ""
                note(f"{match.first} against {others}{match.second}: {record}")
            else:
                note(f"{match.first} with {match.second}: {summary['mean_score']:.4g}")


def _result(ledger: Ledger, pairs: Pairs, spec: GameSpec) -> dict[str, Any]:
    ratings = _elo_ratings(ledger) if spec.has_rivals else _team_returns(ledger, pairs)
    pairings = [pairing for pairing in ledger.pairings() if pairing.first != pairing.second or not spec.has_rivals]
    points = {(first, second): {"games": count, "points": won} for first, second, count, won in ledger.points()}
    means = mean_returns([pair for pair in ledger.returns() if pair.first != pair.second or not spec.has_rivals])
    by_role = {
        role: {name: rating._asdict() for name, rating in rated.items()} for role, rated in ledger.rate_roles().items()
    }
    return {
        "game": spec.name,
        "seed": ledger.metadata["seed"],
        "anchor": ledger.metadata["anchor"],
        "games": sum(pairing.games for pairing in pairings),
        "ratings": ratings,
        **({"ratings_by_role": by_role} if by_role else {}),
        "rated_by": ledger.rated_by(),
        "mean_returns": {
            name: {opponent: mean for (player, opponent), mean in means.items() if player == name} for name in ratings
        },
        "pairings": [pairing._asdict() | points[pairing[:2]] | _describe(*pairs[pairing[:2]]) for pairing in pairings],
    }


def _elo_ratings(ledger: Ledger) -> dict[str, dict[str, float]]:
    """Highest first."""
    return {name: rating._asdict() for name, rating in sorted(ledger.rate().items(), key=lambda item: -item[1].elo)}


def _team_returns(ledger: Ledger, pairs: Pairs) -> dict[str, dict[str, float]]:
    """Each player's mean return over all its partners, itself among them. Highest first."""
    names = dict.fromkeys(name for pair in pairs for name in pair)
    returns = {name: np.concatenate([ledger.returns_against(name, other)[:, 0] for other in names]) for name in names}
    ranked = sorted(names, key=lambda name: -returns[name].mean())
    return {name: {"score": float(returns[name].mean()), "ci95": normal_ci95(returns[name])} for name in ranked}


def _describe(first: Side, second: Side) -> dict[str, Any]:
    return {
        "first": first.entrant.name,
        "second": second.entrant.name,
        "first_latency_ms": first.latency_ms,
        "second_latency_ms": second.latency_ms,
        "first_rated_as": first.rated_as,
        "second_rated_as": second.rated_as,
    }
