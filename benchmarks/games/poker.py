"""OpenSpiel's Kuhn and Leduc poker as PettingZoo envs. A seat sees its information state, and is paid in chips."""

import random
from typing import Any

import numpy as np
import pyspiel
from gymnasium import spaces
from pettingzoo import AECEnv


def observe(state: Any, seat: int) -> dict[str, Any]:
    return {
        "observation": np.array(state.information_state_tensor(seat), np.float32),
        "action_mask": np.array(state.legal_actions_mask(seat) or [0] * state.num_distinct_actions(), np.int8),
    }


class Poker(AECEnv):  # type: ignore[misc]
    metadata = {"render_modes": ()}  # noqa: RUF012

    def __init__(self, name: str) -> None:
        self.game = pyspiel.load_game(name)
        self.possible_agents = tuple(range(self.game.num_players()))

    def observation_space(self, agent: int) -> spaces.Dict:
        return spaces.Dict(
            observation=spaces.Box(0, 1, shape=(self.game.information_state_tensor_size(),)),
            action_mask=spaces.Box(0, 1, shape=(self.game.num_distinct_actions(),), dtype=np.int8),
        )

    def action_space(self, agent: int) -> spaces.Discrete[np.int64]:
        return spaces.Discrete(self.game.num_distinct_actions())

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.rng = random.Random(seed)
        self.hand = self.game.new_initial_state()
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[int, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._deal()

    def observe(self, agent: int) -> dict[str, Any]:
        return observe(self.hand, agent)

    def step(self, action: int | None) -> None:
        if self.hand.is_terminal():
            self._was_dead_step(action)
            return
        self.hand.apply_action(action)
        if self.hand.is_terminal():
            self.rewards = dict(enumerate(self.hand.returns()))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        else:
            self._deal()

    def _deal(self) -> None:
        """Deal the cards that are due, and pass the turn. In these games each card left is equally likely."""
        while self.hand.is_chance_node():
            self.hand.apply_action(self.rng.choice(self.hand.legal_actions()))
        self.agent_selection = self.hand.current_player()


def kuhn() -> Poker:
    return Poker("kuhn_poker")


def kuhn3() -> Poker:
    return Poker("kuhn_poker(players=3)")


def leduc() -> Poker:
    return Poker("leduc_poker")
