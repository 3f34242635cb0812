"""Playing a set number of games to their end, and summing them up."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlctl.arena import Arena
from rlctl.arrays import Array
from rlctl.errors import RlctlError
from rlctl.games.base import Game, GameSpec
from rlctl.players.base import Player

GAMES_AT_ONCE = 256

GameMaker = Callable[[int], Game]  # From a number of instances.
PlayerMaker = Callable[[GameSpec, int], Player]  # From the game, and a number of slots.


@dataclass(frozen=True)
class Results:
    """One entry a game, from the first player's side."""

    scores: Array
    ticks: Array
    stats: dict[str, Array]

    def __len__(self) -> int:
        return len(self.scores)

    def __add__(self, other: "Results") -> "Results":
        stats = {name: np.append(values, other.stats[name]) for name, values in self.stats.items()}
        return Results(np.append(self.scores, other.scores), np.append(self.ticks, other.ticks), stats)

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def ci95(self) -> float:
        """Half the width of the mean's 95% interval, by the normal approximation; 0 for a single game."""
        return 1.96 * float(self.scores.std(ddof=1)) / math.sqrt(len(self)) if len(self) > 1 else 0.0

    def summary(self) -> dict[str, Any]:
        return {
            "games": len(self),
            "mean_score": self.mean,
            "ci95": self.ci95,
            "mean_ticks": float(self.ticks.mean()),
            "stats": {name: float(values.mean()) for name, values in self.stats.items()},
        }


def play(
    make_game: GameMaker,
    players: Sequence[PlayerMaker],
    games: int,
    seed: int | Sequence[int],
    on_tick: Callable[[], None] = lambda: None,
) -> Results:
    """Play `games` games, with one player a seat. The first player moves one seat on from game to game.

    Every game that starts is played out: taking the first to finish would favour short ones.
    """
    rng = np.random.default_rng(seed)
    rounds = []
    for first in range(0, games, GAMES_AT_ONCE):
        with closing(make_game(min(GAMES_AT_ONCE, games - first))) as game:
            seats, instances = game.spec.seats, np.arange(game.count)
            own_seat = (first + instances) % seats
            arena = Arena(game, [make(game.spec, game.count * seats) for make in players], rng)
            arena.start(instances, (np.arange(seats) - own_seat[:, None]) % seats)
            while arena.running.any():
                arena.tick()
                on_tick()
            if not np.isfinite(game.score).all():
                raise RlctlError(f"{game.spec.name} gave a reward that is NaN or infinite")
            stats = dict(zip(game.spec.stats, game.stats[instances, own_seat].T, strict=True))
            rounds.append(Results(game.score[instances, own_seat], arena.ticks, stats))
    return sum(rounds[1:], rounds[0])
