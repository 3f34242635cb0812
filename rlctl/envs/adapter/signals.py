"""The signals of an adapted game: the numbers of each step that a style weighs to make its own reward.

`Game.signals` is [instances, seats, signals]. The standard signals come first, and then those that `game.signals`
picks from a step's info.
"""

import functools
from collections.abc import Sequence

import numpy as np

from rlctl.core.arrays import Floats, Indices
from rlctl.core.game import Game
from rlctl.core.outcome import seat_outcomes
from rlctl.core.teams import Group, group_by_seat

SOLO = ("reward", "tick")
SEVERAL_SEATS = ("reward", "opponent_reward", "win", "tick")
REWARD = SEVERAL_SEATS.index("reward")  # A solo game has it in the same column.
OPPONENT_REWARD = SEVERAL_SEATS.index("opponent_reward")
WIN = SEVERAL_SEATS.index("win")

ALL_INSTANCES = slice(None)


def standard(seats: int) -> tuple[str, ...]:
    return SOLO if seats == 1 else SEVERAL_SEATS


@functools.cache
def _rival_weights(teams: tuple[Group, ...], seats: int) -> Floats:
    """The matrix, [seats, seats], that turns each seat's reward into the mean of those outside its team."""
    team = group_by_seat(teams, seats) if teams else np.arange(seats)
    rivals = team[:, None] != team
    weights: Floats = (rivals / np.maximum(rivals.sum(axis=0), 1)).astype(np.float32)
    return weights


def write_tick(game: Game) -> None:
    """`tick` is 1 on every step, however many frames that has."""
    game.signals[..., game.spec.signals.index("tick")] = 1


def write_rewards(game: Game, instances: int | slice, rewards: Floats | Sequence[float]) -> None:
    """`rewards` is [seats] for one instance, and [instances, seats] for a slice."""
    game.signals[instances, :, REWARD] = rewards
    if game.spec.seats > 1:
        game.signals[instances, :, OPPONENT_REWARD] = rewards @ _rival_weights(game.spec.teams, game.spec.seats)


def write_outcomes(game: Game, ended: int | Indices) -> None:
    """`win` is 1, 0 or -1 on a game's last step. Call this once the scores are final."""
    if game.spec.seats > 1:
        game.signals[ended, :, WIN] = seat_outcomes(game.spec, game.score[ended])


def clear_outcomes(game: Game, starting: Indices) -> None:
    """`win` is 0 until a game ends, so no other step need write it."""
    if game.spec.seats > 1:
        game.signals[starting, :, WIN] = 0
