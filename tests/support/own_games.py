"""Tiny games of each kind that a user can bring, and networks and scripts for them."""

import threading

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from toy_games import Counting, Masked

import rlctl


class Dials(gym.Env):
    """Pays for each dial that is turned to its cue. The second's first option is illegal."""

    observation_space = spaces.MultiDiscrete([3, 2], start=[-1, 6])
    action_space = spaces.MultiDiscrete([3, 3], start=[-1, 5], dtype=np.int32)

    def __init__(self, flat=False):
        mask = (np.ones(3, np.int8), np.array([0, 1, 1], np.int8))
        self.info = {"action_mask": np.concatenate(mask) if flat else mask}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers([-1, 6], [2, 8])
        return self.cue, self.info

    def step(self, action):
        assert self.action_space.contains(action) and action.dtype == np.int32 and action[1] != 5
        return self.cue, float((action == self.cue).sum()), True, False, self.info


class Switches(gym.Env):
    """Pays for each switch that is set as shown. The first must be on."""

    observation_space = spaces.MultiBinary((2, 2))
    action_space = spaces.MultiBinary((2, 2))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(2, size=(2, 2), dtype=np.int8) | np.array([[1, 0], [0, 0]], np.int8)
        return self.cue, {"action_mask": np.array([[1, 2], [2, 2]], np.int8)}

    def step(self, action):
        assert self.action_space.contains(action) and action[0, 0] == 1
        return self.cue, float((action == self.cue).sum()), True, False, {}


class Spot(gym.Env):
    """Pays for naming the colour of a patch, somewhere in an image."""

    action_space = spaces.Discrete(3)

    def __init__(self, side=8, planes_first=False):
        self.side = side
        self.order = (2, 0, 1) if planes_first else (0, 1, 2)
        self.observation_space = spaces.Box(0, 255, np.zeros((side, side, 3)).transpose(self.order).shape, np.uint8)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        row, column, self.colour = self.np_random.integers([self.side - 2, self.side - 2, 3])
        image = np.zeros((self.side, self.side, 3), np.uint8)
        image[row : row + 3, column : column + 3, self.colour] = 255
        self.image = image.transpose(self.order)
        return self.image, {}

    def step(self, action):
        return self.image, float(action == self.colour), True, False, {}


def vector(mode, masked=False, length=3):
    """A vector env of three sub-environments, whose episodes differ in length."""
    makers = [Masked if masked else lambda n=n: Counting(length + n * (length > 0)) for n in range(3)]
    return gym.vector.SyncVectorEnv(makers, autoreset_mode=mode)


class Nim(AECEnv):
    """Take one to three stones. The last wins. To take three gives another move, and `dice` adds a stone at times."""

    def __init__(self, stones=9, again=False, dice=False, lock=False, agents=2):
        self.possible_agents = list("abcdefghijklmnopq"[:agents])
        self.metadata = {"signals": ["taken"]}
        self.first = stones
        self.again = again
        self.dice = dice
        self.lock = lock and threading.Lock()

    def observation_space(self, agent):
        return spaces.Discrete(self.first + 1)

    def action_space(self, agent):
        return spaces.Discrete(3, start=1)

    def reset(self, seed=None, options=None):
        self.agents = ["a", "b"]
        self.agent_selection = "a"
        self.rng = np.random.default_rng(seed)
        self.rewards = {"a": 0, "b": 0}
        self._cumulative_rewards = {"a": 0, "b": 0}
        self.terminations = {"a": False, "b": False}
        self.truncations = {"a": False, "b": False}
        self.leave(self.first)

    def leave(self, stones):
        self.stones = stones
        self.infos = {agent: {"action_mask": np.arange(1, 4) <= stones} for agent in "ab"}

    def observe(self, agent):
        return self.stones

    def step(self, action):
        mover, other = sorted("ab", key=lambda agent: agent != self.agent_selection)
        assert 1 <= action <= min(self.stones, 3)
        self.leave(self.stones - action + (self.dice and self.stones > action and self.rng.random() < 0.3))
        self.infos[mover]["taken"] = action
        self.agent_selection = mover if self.again and action == 3 else other
        if not self.stones:
            self.rewards = {mover: 1, other: -1}
            self.terminations = {"a": True, "b": True}


class SharedNim(Nim):
    """Every instance has the same heap."""

    stones = property(lambda self: SharedNim.heap, lambda self, stones: setattr(SharedNim, "heap", stones))


class Race(ParallelEnv):
    """Each pays its step, for `length` ticks. The hare has more actions, sees another space, and drops out early."""

    def __init__(self, length=6, alike=False):
        self.possible_agents = ["tortoise", "hare"]
        self.length = length
        self.alike = alike
        self.metadata = {}

    def observation_space(self, agent):
        return spaces.Box(0, 99, (1 if self.alike or agent == "tortoise" else 2,))

    def action_space(self, agent):
        return spaces.Discrete(2 if self.alike or agent == "tortoise" else 3)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.ticks = 0
        return self.observations(), {agent: {} for agent in self.agents}

    def observations(self):
        return {agent: np.full(self.observation_space(agent).shape, self.ticks, np.float32) for agent in self.agents}

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        self.ticks += 1
        observations = self.observations()
        cut = dict.fromkeys(actions, self.ticks == self.length)
        tired = {agent: agent == "hare" and self.ticks == 2 and not self.alike for agent in actions}
        self.agents = [agent for agent in actions if not (tired[agent] or cut[agent])]
        return observations, dict(actions), tired, cut, {agent: {} for agent in actions}


class Coins(rlctl.Game):
    """An rlctl Game, and so a batch, that pays for calling a coin that is in plain sight."""

    def __init__(self, count, careless=False):
        super().__init__(rlctl.GameSpec(name="coins", heads=(rlctl.Head(size=2),), observation_shape=(1,)), count)
        self.careless = careless

    def reset(self, instances, seeds):
        self.observation[instances, 0, 0] = seeds >> np.uint64(63)
        self.terminated[instances] = False

    def step(self, actions):
        self.score[:] = self.reward[:] = actions[..., 0] == self.observation[..., 0]
        self.terminated[:] = True
        if self.careless:
            self.observation = self.observation.copy()


def perfect_nim(observation):
    return observation % 4 or 1


def cheat(observation):
    return 3


class Alternating:
    def __init__(self):
        self.moves = 0

    def act(self, observation, seat):
        self.moves += 1
        return self.moves % 2


def network(shape):
    from torch import nn

    return nn.Sequential(nn.Flatten(), nn.Linear(int(np.prod(shape)), 16), nn.Tanh())


def normalized_network(shape):
    from torch import nn

    return nn.Sequential(network(shape), nn.BatchNorm1d(16))


def name(thing):
    return f"{__file__}:{thing.__name__}"
