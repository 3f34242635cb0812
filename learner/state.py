"""All that the learner knows of its run, shared by the training loop and the control service."""

import threading
import time
from dataclasses import replace

import torch

from rlctl.algorithms.trainer import choose_device
from rlctl.config.schema import Stop
from rlctl.storage.agent import AgentFile
from rlctl.storage.run import RunFolder
from rlctl.wire import control_pb2 as pb

from . import checkpoint
from .policy import Policy
from .roster import Roster


class RunState:
    def __init__(self, run: RunFolder, stop: Stop) -> None:
        self.run = run
        self.stop = stop
        self.plan = run.plan()
        config = self.plan.config
        self.device = choose_device(config.device)
        torch.manual_seed(config.seed)
        start = AgentFile.read(run.start_agent) if run.start_agent.exists() else None
        self.policies = [Policy(name, self.plan, self.device, start) for name in config.policies]
        restored = checkpoint.restore(run.checkpoint, self.policies) if run.checkpoint.exists() else (0.0, 0)
        self._earlier_seconds, self._starts = restored[0], restored[1] + 1
        self.roster = Roster(config.seed, self._starts)
        self.best_score = AgentFile.read(best).info.score if (best := run.agent("best")).exists() else None
        self.evaluations: list[pb.Evaluation] = []  # Not yet logged.
        self.score: float | None = None
        self.final: pb.Evaluation | None = None
        self.target_reached = False
        self.finishing = False
        self._first_step: float | None = None
        self._best_lock = threading.Lock()

    @property
    def steps(self) -> int:
        return sum(policy.steps for policy in self.policies)

    @property
    def updates(self) -> int:
        return sum(policy.trainer.updates for policy in self.policies)

    @property
    def seconds(self) -> float:
        return self._earlier_seconds + (time.monotonic() - self._first_step if self._first_step else 0)

    def note_steps(self, policy: Policy, steps: int, episodes: int) -> None:
        self._first_step = self._first_step or time.monotonic()
        policy.steps += steps
        policy.episodes += episodes

    def stop_reason(self) -> str | None:
        stop = self.stop
        if self.target_reached:
            return "score"
        if stop.steps and self.steps >= stop.steps:
            return "steps"
        return "minutes" if stop.minutes and time.time() >= stop.started + 60 * stop.minutes else None

    def finish(self) -> None:
        self._earlier_seconds, self._first_step = self.seconds, None
        for policy in self.policies:
            policy.publish()
        self.finishing = True
        self.save()

    def save(self) -> None:
        checkpoint.save(self.run.checkpoint, self.policies, self.seconds, self._starts)
        latest = self.policies[0].agent()
        latest.write(self.run.agent("latest"))
        with self._best_lock:
            if self.best_score is None:  # Until one has been scored, so that the folder always is a player.
                latest.write(self.run.agent("best"))

    def take(self, evaluation: pb.Evaluation) -> None:
        if evaluation.verdict in (pb.Evaluation.BEST, pb.Evaluation.TARGET_REACHED):
            agent = AgentFile.from_bytes(evaluation.agent)
            with self._best_lock:
                scored = replace(agent, info=agent.info.model_copy(update={"score": evaluation.score}))
                scored.write(self.run.agent("best"))
                self.best_score = evaluation.score
        self.target_reached |= evaluation.verdict == pb.Evaluation.TARGET_REACHED
        if evaluation.verdict == pb.Evaluation.FINAL:
            self.final = evaluation
        else:
            self.score = evaluation.score
            self.evaluations.append(evaluation)
