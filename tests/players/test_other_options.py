"""Agents in a game whose options, spaces or place are not those that they trained with."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import rlctl
from rlctl.cli import app
from rlctl.config.resolve import find_start, resolve
from rlctl.evaluation import Lineup
from rlctl.storage.agent import AgentFile, AgentInfo
from rlctl.storage.run import RunFolder

# Each of four ticks pays a seat the number of its action, times `pay`.
TALLY = """
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

class Tally(ParallelEnv):
    metadata = {}
    possible_agents = ["a", "b"]

    def __init__(self, pay=1, actions=3, start=0, shape=(2, 3), key="seen", dtype="float32"):
        self.pay, self.actions = pay, spaces.Discrete(actions, start=start)
        self.seen = spaces.Dict({key: spaces.Box(0, 1, shape, np.dtype(dtype).type)})
        self.blank = {key: np.zeros(shape, dtype)}

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.actions

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)

    def reset(self, seed=None, options=None):
        self.agents, self.ticks = ["a", "b"], 0
        return self.each(self.blank), self.each({})

    def step(self, actions):
        self.ticks += 1
        self.agents = self.agents if self.ticks < 4 else []
        rewards = {agent: float(self.pay * action) for agent, action in actions.items()}
        return self.each(self.blank), rewards, self.each(not self.agents), self.each(False), self.each({})

def lowest(observation):
    return 0
"""
GAME = "tally.py:Tally"


@pytest.fixture(autouse=True)
def game_file():
    Path("tally.py").write_text(TALLY)


def make_run(name, **settings):
    """Its agent always picks action 2, which lands two ticks later."""
    plan = resolve(GAME, {"algo": "acer", "latency_ms": 200, "network.width": 8, **settings})
    arrays = {key: value.numpy() for key, value in plan.algorithm.network().state_dict().items()}
    arrays["policy.bias"][2] = 1
    AgentFile(AgentInfo.of(plan, "main", 1, 1), arrays).write(RunFolder.create(Path(name), plan).agent("best"))


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def score(*arguments):
    return json.loads(command("eval", *arguments, "--games", 2, "--json").stdout)["mean_score"]


def test_an_agent_plays_and_starts_a_run_with_another_idle_action():
    make_run("plain")
    assert score("plain", "--vs", "random") == 0 + 0 + 2 + 2
    assert score("plain", "--vs", "random", "--set", "game.idle_action=1") == 1 + 1 + 2 + 2
    plan = resolve(GAME, settings := {"game.idle_action": 1}, find_start("plain", GAME, settings))
    assert plan.spec.heads[0].idle == 1


def test_spaces_that_do_not_fit_are_refused_by_what_differs():
    make_run("plain")
    for option, value, cause in (
        ("actions", 4, "the number of actions is 4, not 3"),
        ("start", 1, "the number of the first action is 1, not 0"),
        ("shape", [7], "the number of values in an observation is 7, not 6"),
        ("shape", [3, 2], "observation_space.parts[0].shape[0] is 3, not 2"),
        ("key", "heard", "observation_space.parts[0].key is 'heard', not 'seen'"),
        ("dtype", "uint8", "observation_space.parts[0].kind is 'bytes', not 'numbers'"),
    ):
        with pytest.raises(rlctl.RlctlError) as refusal:
            Lineup([("plain", None), ("random", None)], None, {f"game.{option}": value}, 0).evaluate(1)
        assert cause in str(refusal.value)
