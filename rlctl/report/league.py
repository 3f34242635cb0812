"""What a report shows of a run's league."""

import sqlite3
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple

from rlctl.config.schema import EXPLOITER_PREFIX
from rlctl.core.arrays import Array
from rlctl.core.errors import RlctlError
from rlctl.evaluation.ledger import Ledger, Standing
from rlctl.evaluation.ratings import Rating, games_between, mean_returns, win_rates
from rlctl.storage.run import AGENT, RunFolder


class Profile(NamedTuple):
    """How a style's leading snapshot plays. Every array is [games]."""

    leader: Standing
    against: str | None  # The opponent in those games, or None if they are against everyone that it has met.
    ticks: Array
    stats: dict[str, Array]


@dataclass(frozen=True)
class League:
    anchor: str
    snapshots: dict[str, list[Standing]]  # By style, oldest first.
    profiles: dict[str, Profile]  # By style, highest rated first.
    win_rates: dict[tuple[str, str], float]  # By player and opponent: the player's share of the points.
    games: Counter[frozenset[str]]  # By pair of players.
    mean_returns: dict[tuple[str, str], float] | None  # By player and opponent. None unless they are what is rated.
    by_ranks: bool
    role_ratings: dict[str, dict[str, Rating]]  # By role, and then by player. Empty if the teams are alike.


class Attempt(NamedTuple):
    """An exploiter's attempt, whose snapshot is in the pool."""

    snapshot: str
    seconds: float  # The run's training time when the attempt ended.
    steps: int
    win_rate: float | None  # Against its target. None if too few games had ended.


def read_attempts(run: RunFolder) -> list[Attempt]:
    attempts = []
    for path in sorted(run.pool.glob(f"{EXPLOITER_PREFIX}*.safetensors")):
        with suppress(RlctlError, OSError):  # A live run may drop the snapshot meanwhile.
            info = AGENT.peek(path)
            attempts.append(Attempt(path.stem, info["seconds"], info["steps"], info["score"]))
    return attempts


def read_league(run: RunFolder) -> League | None:
    """The run's league, or None until a snapshot has been rated."""
    if not run.ledger.exists():
        return None
    try:
        with closing(Ledger(run.ledger, read_only=True)) as ledger:
            return _league(ledger, run)
    except sqlite3.DatabaseError as error:
        raise RlctlError(f"cannot read {run.ledger}: {error}") from None


def _league(ledger: Ledger, run: RunFolder) -> League | None:
    by_style: dict[str, list[Standing]] = {}
    for standing in ledger.standings():
        if standing.policy is not None:
            by_style.setdefault(standing.policy, []).append(standing)
    if not by_style:
        return None
    anchor = ledger.metadata["anchor"]
    rated_by = ledger.rated_by()
    returns = ledger.returns() if rated_by == "returns" else None
    pairings = ledger.points() if rated_by == "ranks" else ledger.pairings()
    games = games_between(pairings if returns is None else returns)
    leaders = sorted((_leader(ranked, run) for ranked in by_style.values()), key=lambda leader: -leader.elo)
    profiles = {}
    for leader in leaders:
        against = anchor if games[frozenset((leader.name, anchor))] else None
        stats = ledger.game_stats(leader.name, against)
        ticks = stats.pop("ticks")
        profiles[str(leader.policy)] = Profile(leader, against, ticks, stats)
    snapshots = {
        style: sorted(ranked, key=lambda standing: standing.seconds or 0) for style, ranked in by_style.items()
    }
    means = None if returns is None else mean_returns(returns)
    return League(
        anchor, snapshots, profiles, win_rates(pairings), games, means, rated_by == "ranks", ledger.rate_roles()
    )


def _leader(ranked: list[Standing], run: RunFolder) -> Standing:
    """The snapshot that is the style's agent, or the newest rated one if the agent is newer than all of them.

    Failing that it is the highest rated one, preferring those still in the pool.
    """
    files = (run.agent(str(ranked[0].policy)), run.agent("best"))
    newest = max(ranked, key=lambda standing: standing.seconds or 0).name
    agent = next((AGENT.peek(path).get("snapshot") or newest for path in files if path.exists()), None)
    return min(ranked, key=lambda standing: (standing.name != agent, not run.snapshot(standing.name).exists()))
