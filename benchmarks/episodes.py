"""Returns in a PettingZoo ParallelEnv, counted outside rlctl, so that one loop judges agents, scripts and peers."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from rlctl.core.arrays import Array
from rlctl.evaluation.intervals import normal_ci95

FIRST_SEED = 1_000_000


class Player(Protocol):
    """What `rlctl.load` returns."""

    def reset(self, *, seed: int, seat: int) -> None: ...

    def act(self, observation: Any) -> Any: ...


class Memoryless:
    """A function of the observation, as a player."""

    def __init__(self, policy: Callable[[Any], Any]) -> None:
        self._policy = policy

    def reset(self, *, seed: int, seat: int) -> None:
        pass

    def act(self, observation: Any) -> Any:
        return self._policy(observation)


class Uniform:
    """Random play, in a game with a `Discrete` action."""

    def __init__(self, actions: int) -> None:
        self._actions = actions

    def reset(self, *, seed: int, seat: int) -> None:
        self._rng = np.random.default_rng([seed, 1])  # Not the stream of an env with this seed.

    def act(self, observation: Any) -> int:
        return int(self._rng.integers(self._actions))


def returns(env: Any, players: Mapping[str, Player], episodes: int) -> Array:
    """Each seat's return, [episodes, seats]. `players` is by seat name. Every call plays the same starts."""
    names = env.possible_agents
    totals = np.zeros((episodes, len(names)))
    for episode in range(episodes):
        seed = FIRST_SEED + episode
        seen, _ = env.reset(seed=seed)
        for seat, name in enumerate(names):
            players[name].reset(seed=seed * len(names) + seat, seat=seat)
        while env.agents:
            seen, rewards, *_ = env.step({name: players[name].act(seen[name]) for name in env.agents})
            totals[episode] += [rewards.get(name, 0) for name in names]
    return totals


def mean_per_seat(totals: Array) -> tuple[float, float]:
    """The mean of `totals`, [episodes, seats], and its ci95. An episode is one sample, since its seats correlate."""
    by_episode = totals.mean(axis=1)
    return float(by_episode.mean()), normal_ci95(by_episode)
