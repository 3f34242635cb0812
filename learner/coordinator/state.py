"""All that the learner knows of its run. The training loop and the gRPC servicer share it."""

import time

import numpy as np
import torch

from rlctl.agents.file import AgentFile
from rlctl.config.schema import Stop
from rlctl.networks.devices import choose_device
from rlctl.runs.folder import read_plan
from rlctl.storage.run import RunFolder

from ..training import checkpoint
from ..training.policy import Policy
from ..training.stopwatch import Stopwatch
from .best_agents import BestAgents
from .league import League
from .members import Members
from .pool import Pool


class RunState:
    def __init__(self, run: RunFolder, stop: Stop, device: str | None = None) -> None:
        """Resumes from the run's checkpoint, if it has one."""
        self.run = run
        self.stop = stop
        self.plan = read_plan(run).on_device(device)
        config = self.plan.config
        self.device = choose_device(config.device)
        self.finishing = False  # Training is over, and the learner is waiting for the final score.

        torch.manual_seed(config.seed)
        start = AgentFile.read(run.start_agent) if run.start_agent.exists() else None
        self.policies = [Policy(name, self.plan, self.device, start) for name in config.policies]
        # The seed makes it the same after a restart.
        self.initial_agent = self.policies[config.policies.index(config.trunk)].agent(0)
        restored = checkpoint.restore(run, self.policies)
        self.restored_steps = self.steps
        self.stopwatch = Stopwatch(restored.seconds)
        self._starts = restored.starts + 1

        self.members = Members(config.seed, self._starts)
        self.best_agents = BestAgents(run, config.main_policies if config.styles else [])
        self.league: League | None = None  # A solo game has none.
        if self.plan.spec.seats > 1:
            rng = np.random.default_rng([config.seed, self._starts])
            self.league = League(run, config, self.policies, self.best_agents, self.stopwatch, rng)

    @property
    def pool(self) -> Pool | None:
        return self.league.pool if self.league else None

    @property
    def steps(self) -> int:
        return sum(policy.steps for policy in self.policies)

    @property
    def updates(self) -> int:
        return sum(policy.updates for policy in self.policies)

    @property
    def seconds(self) -> float:
        return self.stopwatch.seconds

    @property
    def finishing_seconds(self) -> float:
        """How long the learner waits for the final score."""
        return max(60, self.seconds / 10)

    def stop_reason(self) -> str | None:
        """The stop condition that has been met, or None while training should go on."""
        stop = self.stop
        if self.best_agents.target_reached:
            return "score"
        if stop.steps and self.steps >= stop.steps:
            return "steps"
        if stop.minutes and time.time() >= stop.started + 60 * stop.minutes:
            return "minutes"
        return None

    def finish(self) -> None:
        self.stopwatch.stop()
        for policy in self.policies:
            policy.publish()
        self.add_snapshots()
        self.save()
        self.finishing = True  # Set last: it promises the evaluator that no newer snapshot will come.

    def save(self) -> None:
        checkpoint.save(self.run, self.policies, self.seconds, self._starts)
        self.save_latest_agents()

    def save_latest_agents(self) -> None:
        self.best_agents.save_latest({name: self.latest_agent(name) for name in self.plan.config.main_policies})

    def latest_agent(self, name: str) -> AgentFile:
        """A main policy's newest weights. Until a style is forked, those are the trunk's."""
        by_name = {policy.name: policy for policy in self.policies}
        return by_name[name if by_name[name].active else self.plan.config.trunk].agent(self.seconds)

    def add_snapshots(self) -> None:
        if self.league:
            self.league.add_snapshots()
