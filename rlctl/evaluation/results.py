"""The finished games of a match, and their summaries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlctl.core.arrays import Array, Flags, Indices
from rlctl.core.outcome import (
    DRAW,
    LOSS,
    WIN,
    GameRecord,
    outcomes,
    rank_points,
    rivals_mean,
    team_scores,
    untied_share,
)
from rlctl.core.spec import GameSpec
from rlctl.evaluation.intervals import normal_ci95


@dataclass(frozen=True)
class Results:
    """Arrays are [games], and describe the team of the match's first player, unless they say otherwise."""

    spec: GameSpec
    numbers: Indices  # Each game's place in its match.
    ticks: Indices
    teams: Indices  # The team's place in `GameSpec.all_teams`.
    seated: Flags  # [games, seats]: where the first player sat.
    seat_scores: Array  # [games, seats]
    seat_stats: Array  # [games, seats, stats]
    fingerprints: Array  # Equal for two games only if they began and went alike. Not measured in a solo game.
    rewards: Array  # The sum of a game's rewards. Not measured in a solo game.
    thinking_seconds: Array  # A game's share of the player's CPU time. Not measured in a solo game.
    histories: Array  # Each game's list of moves, if it keeps one.
    latency_ms: float = 0  # The mean latency that the player really had.

    def __len__(self) -> int:
        return len(self.ticks)

    def __add__(self, other: "Results") -> "Results":
        joined: Any = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])
            for name in self.__dataclass_fields__
            if name not in ("spec", "latency_ms")
        }
        latency = np.average([self.latency_ms, other.latency_ms], weights=[self.ticks.sum(), other.ticks.sum()])
        return Results(self.spec, **joined, latency_ms=float(latency))

    @cached_property
    def _team_scores(self) -> Array:
        return team_scores(self.spec, self.seat_scores)

    def _own(self, by_team: Array) -> Array:
        """From [games, ..., teams] to [games, ...]."""
        own: Array = by_team[np.arange(len(self)), ..., self.teams]
        return own

    def _by_side(self, by_team: Array) -> Array:
        """From [games, ..., teams] to [games, sides, ...]: the team's value, and then its rivals' mean, if any."""
        sides = [by_team, rivals_mean(by_team)] if self.spec.has_rivals else [by_team]
        return np.stack(list(map(self._own, sides)), axis=1)

    @cached_property
    def all_scores(self) -> Array:
        """[games, sides]"""
        return self._by_side(self._team_scores)

    @cached_property
    def all_stats(self) -> Array:
        """[games, sides, stats]"""
        return self._by_side(team_scores(self.spec, self.seat_stats.swapaxes(1, 2)))

    @property
    def scores(self) -> Array:
        return self.all_scores[:, 0]

    @property
    def stats(self) -> dict[str, Array]:
        return dict(zip(self.spec.stats, self.all_stats[:, 0].T, strict=True))

    @cached_property
    def outcomes(self) -> Array:
        return self._own(outcomes(self._team_scores))

    @property
    def rank_points(self) -> Array:
        return self._own(rank_points(self._team_scores))

    @property
    def untied_share(self) -> Array:
        return self._own(untied_share(self._team_scores))

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def ci95(self) -> float:
        return normal_ci95(self.scores)

    def records(self, players: Sequence[str]) -> Iterator[GameRecord]:
        """Each game of two rivals, by seat instead of by player."""
        for row, seated in enumerate(self.seated):
            names = tuple(players[0 if is_first else 1] for is_first in seated)
            stats = dict(zip(self.spec.stats, self.seat_stats[row].T, strict=True))
            yield GameRecord(names, self.histories[row], int(outcomes(self.seat_scores[row])[0]), stats)

    def metrics(self) -> dict[str, float]:
        """The means by which runs of a game with rivals are compared. Those of wins are absent if there is none."""
        won = self.outcomes == WIN
        samples = {
            "wins": won,
            "losses": self.outcomes == LOSS,
            "reward": self.rewards,
            "ticks_to_win": self.ticks[won],
            "seconds_to_win": self.thinking_seconds[won],
        }
        return {name: float(values.mean()) for name, values in samples.items() if len(values)}

    def summary(self) -> dict[str, Any]:
        spec = self.spec
        by_seat = [scores[seated] for scores, seated in zip(self.seat_scores.T, self.seated.T, strict=True)]
        summary = {
            "games": len(self),
            "mean_score": self.mean,
            "ci95": self.ci95,
            "by_seat": [float(scores.mean()) if len(scores) else None for scores in by_seat],
            "mean_ticks": float(self.ticks.mean()),
            "ticks_ci95": normal_ci95(self.ticks),
            "mean_latency_ms": self.latency_ms,
            "stats": {name: float(values.mean()) for name, values in self.stats.items()},
        }
        if spec.roles:
            summary["by_role"] = dict(self._by_role())
        if spec.seats > 1:
            for name, outcome in (("wins", WIN), ("draws", DRAW), ("losses", LOSS)):
                summary[name] = int(np.count_nonzero(self.outcomes == outcome))
            summary["distinct_games"] = len(set(self.fingerprints))
        if spec.team_count > 2:
            summary["teams"] = spec.team_count
            summary["mean_rank"] = float(spec.team_count - (spec.team_count - 1) * self.rank_points.mean())
        return summary

    def _by_role(self) -> Iterator[tuple[str, dict[str, float]]]:
        """The player's own score in each role that it has had. Its seats of one game count as one sample."""
        for role in self.spec.roles:
            seated = self.seated[:, role.seats]
            if (played := seated.any(axis=1)).any():
                scores = self.seat_scores[played][:, role.seats].mean(axis=1, where=seated[played])
                yield role.name, {"games": len(scores), "mean_score": float(scores.mean()), "ci95": normal_ci95(scores)}
