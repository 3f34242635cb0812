"""Small games with many seats, for people and agents to share a table at."""

import sqlite3
from contextlib import closing
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

import rlctl
from rlctl.core.teams import Group
from rlctl.evaluation.people import PeopleDatabase

POINTS = (0, 1, 0.25)  # By action. People play 1, `steady` plays 2, and a seat that gives no action gets nothing.


def steady(observation):
    return 2


def name(thing):
    return f"{__file__}:{thing.__name__}"


def stored_games(folder):
    """The rows of the folder's `people.sqlite`, as dicts, in the order of the people's names."""
    path = PeopleDatabase(folder).path
    if not path.exists():
        return []
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            return []
        return [dict(row) for row in db.execute("SELECT * FROM games ORDER BY person, rowid")]


class Squads(ParallelEnv):
    """Red against blue, with a clock. Each seat observes a secret, from 100 to 199 for the first, and so on.

    A game ends on the tick on which `red_0` plays 1, and then each seat is paid for its action. `blue_1` is out after
    the first tick if `mortal`. The render shows every secret, after a `@`.
    """

    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 20}
    possible_agents = ("red_0", "red_1", "blue_0", "blue_1")
    render_mode = None

    def __init__(self, mortal=False):
        self.mortal = mortal

    def observation_space(self, agent):
        return spaces.Box(0, 500, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        secrets = 100 * np.arange(1, 5) + np.random.default_rng(seed).integers(100, size=4)
        self.secrets = {agent: np.float32([secret]) for agent, secret in zip(self.agents, secrets, strict=True)}
        return dict(self.secrets), {agent: {} for agent in self.agents}

    def step(self, actions):
        over = actions["red_0"] == 1
        agents = self.agents
        ended = {agent: bool(over or (self.mortal and agent == "blue_1")) for agent in agents}
        self.agents = [agent for agent in agents if not ended[agent]]
        rewards = {agent: POINTS[actions[agent]] * over for agent in agents}
        observations = {agent: self.secrets[agent] for agent in agents}
        return observations, rewards, ended, dict.fromkeys(agents, False), {agent: {} for agent in agents}

    def render(self):
        return f"@ {self.secrets}"


class Hunt(ParallelEnv):
    """Two hunters with three options each, against a prey with a stick. The prey is paid its first axis, once."""

    metadata: ClassVar = {}
    possible_agents = ("hunter_0", "hunter_1", "prey_0")

    def observation_space(self, agent):
        return spaces.Box(0, 1, (2 if agent == "prey_0" else 3,))

    def action_space(self, agent):
        return spaces.Box(-1, 1, (2,)) if agent == "prey_0" else spaces.Discrete(3)

    def observe_all(self):
        return {agent: np.ones(self.observation_space(agent).shape, np.float32) for agent in self.possible_agents}

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return self.observe_all(), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.agents = self.agents, []
        rewards = {agent: float(np.ravel(actions[agent])[0]) for agent in agents}
        flags = dict.fromkeys(agents, True), dict.fromkeys(agents, False)
        return self.observe_all(), rewards, *flags, {agent: {} for agent in agents}


class Rounds(rlctl.Game):
    """With no clock, each seat is paid for its action in each of two rounds, in turn or else all at once."""

    def __init__(self, count, seats=3, in_turns=True, cooperative=False):
        teams = (Group(name="team", seats=tuple(range(seats))),) if cooperative else ()
        heads = (rlctl.Head(size=3),)
        super().__init__(
            rlctl.GameSpec(name="rounds", seats=seats, teams=teams, heads=heads, observation_shape=(1,)), count
        )
        self.in_turns = in_turns
        self.steps = np.zeros(count, np.int64)

    def reset(self, instances, seeds):
        self.steps[instances] = self.score[instances] = self.terminated[instances] = 0
        self.give_turn()

    def step(self, actions):
        running = ~self.terminated
        self.reward[:] = np.take(POINTS, actions[:, :, 0]) * self.acting[:, :, 0] * running[:, None]
        self.score += self.reward
        self.steps += running
        self.terminated |= self.steps == 2 * (self.spec.seats if self.in_turns else 1)
        self.give_turn()

    def give_turn(self):
        if self.in_turns:
            self.acting[:, :, 0] = self.steps[:, None] % self.spec.seats == np.arange(self.spec.seats)
