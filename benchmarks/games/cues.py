"""A light game for any number of seats, whose own cost for each decision does not depend on that number.

In each round a seat sees a cue, and gets a point for the action that the cue calls for. At the end, each team is paid
its points for each seat, less the mean of all the seats. `sides` is the number of teams; with 0, every seat is alone.
"""

import random
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from rlctl.core.arrays import Array

ROUNDS = 32
ACTIONS = 4
CUES = np.random.default_rng(0).standard_normal((256, 16), np.float32)
ANSWERS = CUES[:, :ACTIONS].argmax(axis=1).tolist()


class Rules:
    metadata = {"render_modes": (), "perfect_information": False}  # noqa: RUF012

    def __init__(self, seats: int = 2, sides: int = 0) -> None:
        self.possible_agents = [f"player_{seat}" for seat in range(seats)]
        count = sides or seats
        self._teams = [self.possible_agents[first::count] for first in range(count)]
        self.metadata = self.metadata | {"teams": self._teams}
        self._observation_space = spaces.Box(-np.inf, np.inf, shape=CUES.shape[1:])
        self._action_space = spaces.Discrete(ACTIONS)

    def observation_space(self, agent: str) -> spaces.Box:
        return self._observation_space

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        return self._action_space

    def observe(self, agent: str) -> Array:
        cue: Array = CUES[self._cues[agent]]
        return cue

    def _start(self, seed: int | None) -> None:
        self._rng = random.Random(seed)
        self.agents = list(self.possible_agents)
        self._points = dict.fromkeys(self.agents, 0)
        self._cues = {agent: self._rng.randrange(len(CUES)) for agent in self.agents}
        self._decisions = 0

    def _answer(self, agent: str, action: int) -> None:
        self._points[agent] += ANSWERS[self._cues[agent]] == int(action)
        self._cues[agent] = self._rng.randrange(len(CUES))
        self._decisions += 1

    def _is_over(self) -> bool:
        return self._decisions == ROUNDS * len(self.possible_agents)

    def _payoffs(self) -> dict[str, float]:
        mean = sum(self._points.values()) / len(self._points)
        payoffs: dict[str, float] = {}
        for team in self._teams:
            payoffs |= dict.fromkeys(team, sum(self._points[agent] for agent in team) / len(team) - mean)
        return payoffs


class AtOnce(Rules, ParallelEnv):  # type: ignore[misc]
    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], ...]:
        self._start(seed)
        return self._observations(), self._infos()

    def step(self, actions: dict[str, int]) -> tuple[dict[str, Any], ...]:
        for agent, action in actions.items():
            self._answer(agent, action)
        over = self._is_over()
        rewards = self._payoffs() if over else dict.fromkeys(actions, 0.0)
        if over:
            self.agents = []
        return self._observations(), rewards, dict.fromkeys(actions, over), dict.fromkeys(actions, False), self._infos()

    def _observations(self) -> dict[str, Array]:
        return {agent: self.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> dict[str, Any]:
        return {agent: {} for agent in self.possible_agents}


class InTurns(Rules, AECEnv):  # type: ignore[misc]
    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self._start(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]

    def step(self, action: int | None) -> None:
        if action is None:
            self._was_dead_step(action)
            return
        self._answer(self.agent_selection, action)
        self.agent_selection = self.agents[self._decisions % len(self.agents)]
        if self._is_over():
            self.rewards = self._payoffs()
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
