"""Small games of many seats, whose right results are known."""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

TWO_TEAMS = ("red_0", "red_1", "blue_0", "blue_1")


class Simultaneous(ParallelEnv):
    """A subclass writes `play`, which returns the rewards, and may add agents to `self.out`."""

    metadata: ClassVar = {}
    possible_agents = TWO_TEAMS
    length = 1
    truncates = False

    def observation_space(self, agent):
        return spaces.Box(0, 100, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def observe(self, agent):
        return np.full(self.observation_space(agent).shape, self.age, np.float32)

    def starters(self):
        return self.possible_agents

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed)
        self.age = 0
        self.out = set()
        self.agents = list(self.starters())
        return {agent: self.observe(agent) for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        assert actions.keys() <= set(self.agents)
        self.age += 1
        rewards = self.play(actions)
        over = self.age == self.length
        present = self.agents
        terminations = {agent: agent in self.out or (over and not self.truncates) for agent in present}
        truncations = {agent: over and not terminations[agent] for agent in present}
        self.agents = [agent for agent in present if not (over or agent in self.out)]
        observations = {agent: self.observe(agent) for agent in present if self.is_asked(agent)}
        return observations, {agent: rewards.get(agent, 0) for agent in present}, terminations, truncations, {}

    def is_asked(self, agent):
        return True


class Bids(Simultaneous):
    """Each seat is paid the number that it names. With `shared`, all are paid the mean."""

    def __init__(self, names=TWO_TEAMS, shared=False, declared=None, seats=None):
        self.possible_agents = [f"player_{seat}" for seat in range(seats)] if seats else list(names)
        self.shared = shared
        self.metadata = {} if declared is None else {"teams": declared}

    def play(self, actions):
        return dict.fromkeys(actions, np.mean(list(actions.values()))) if self.shared else actions


class Salaried(Simultaneous):
    """All are always paid 1, which random play cannot tell from rivals' draw."""

    def play(self, actions):
        return dict.fromkeys(actions, 1)


class Jackpot(Bids):
    """The one highest bidder, if there is one, takes 1 from each of the others."""

    def play(self, actions):
        top = [agent for agent, bid in actions.items() if bid == max(actions.values())]
        return {agent: len(actions) - 1 if agent in top else -1 for agent in actions} if len(top) == 1 else {}


class Pot(Bids):
    """The seats' numbers are their shares of a pot, to which all pay alike."""

    def play(self, actions):
        return {agent: bid - np.mean(list(actions.values())) for agent, bid in actions.items()}


class Doors(Simultaneous):
    """Three allies who all see the same are paid for each different door that they take."""

    possible_agents = ("agent_0", "agent_1", "agent_2")

    def play(self, actions):
        return dict.fromkeys(actions, len(set(actions.values())))


class Secret(Simultaneous):
    """Only `state` has the coin. Heads pays all 10, and each seat that names the coin gets 1."""

    metadata: ClassVar = {"teams": "one"}

    def starters(self):
        self.coin = self.rng.integers(2)
        return self.possible_agents

    def state(self):
        return np.float32([self.coin])

    def play(self, actions):
        return {agent: 10 * self.coin + (action == self.coin) for agent, action in actions.items()}


class Chase(Simultaneous):
    """Two hunters and a prey see a cue. A hunter is paid for naming it, and the prey for the next number.

    With `analog`, the prey has a stick, and is paid for how far right it holds it.
    """

    possible_agents = ("hunter_0", "hunter_1", "prey_0")
    length = 2

    def __init__(self, analog=False):
        self.analog = analog

    def observation_space(self, agent):
        return spaces.Box(0, 2, (2 if agent == "prey_0" else 1,))

    def action_space(self, agent):
        return spaces.Box(-1, 1, (1,)) if self.analog and agent == "prey_0" else spaces.Discrete(3)

    def starters(self):
        self.cue = self.rng.integers(3)
        return self.possible_agents

    def observe(self, agent):
        return np.full(self.observation_space(agent).shape, self.cue, np.float32)

    def play(self, actions):
        rewards = {agent: float(actions[agent] == self.cue) for agent in ("hunter_0", "hunter_1")}
        rewards["prey_0"] = float(actions["prey_0"][0] if self.analog else actions["prey_0"] == (self.cue + 1) % 3)
        self.cue = self.rng.integers(3)
        return rewards


class Sacrifice(Simultaneous):
    """A team's seat 0 may give itself up on the first step, at a cost. Only its teammate is paid, at the end."""

    length = 4

    def __init__(self, truncates=False):
        self.truncates = truncates

    def play(self, actions):
        if self.age == 1:
            self.out = {agent for agent in ("red_0", "blue_0") if actions[agent] == 2}
            return dict.fromkeys(self.out, -0.2)
        return {agent.replace("0", "1"): 1.0 for agent in self.out} if self.age == self.length else {}


class Shifts(Simultaneous):
    """`late` comes after 3 steps, and `slow` is asked on every third. Each is paid 1 for each action that it gives."""

    metadata: ClassVar = {"render_fps": 30}
    possible_agents = ("steady", "late", "slow")
    length = 90

    def starters(self):
        return ("steady", "slow")

    def is_asked(self, agent):
        return agent != "slow" or self.age % 3 == 1

    def play(self, actions):
        if self.age == 3:
            self.agents = [*self.agents, "late"]
        return dict.fromkeys(actions, 1)


class Knockout(AECEnv):
    """Four seats in turns. The second move puts out the next two at once, and the two who are left move once more."""

    metadata: ClassVar = {}
    possible_agents = ("north", "east", "south", "west")

    def observation_space(self, agent):
        return spaces.Discrete(5)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observe(self, agent):
        return self.moves

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.moves = 0
        self.agent_selection = "north"
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._clear_rewards()
        self.moves += 1
        self.agent_selection = ("north", "east")[self.moves % 2]
        if self.moves == 2:
            self.rewards |= {"south": -1, "west": -2}
            self.terminations |= {"south": True, "west": True}
        if self.moves == 4:
            self.rewards["east"] = 3
            self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()
        self._deads_step_first()


def low(observation):
    return 0


def middle(observation):
    return 1


def high(observation):
    return 2


def good_hunter(observation, seat):
    """In `Chase`, it is always right as a hunter, and always wrong as the prey."""
    return int(observation[0])


def good_prey(observation):
    return (int(observation[0]) + 1) % 3


def full_stick(observation, seat):
    return np.ones(1, np.float32) if seat == 2 else int(observation[0])
