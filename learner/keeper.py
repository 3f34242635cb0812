"""The run's agents folder, kept as the evaluator's reports say. Used from gRPC's threads too."""

import threading
from collections.abc import Mapping
from dataclasses import replace

from rlctl.storage.agent import AgentFile, AgentInfo
from rlctl.storage.run import RunFolder
from rlctl.wire import control_pb2 as pb


class Keeper:
    def __init__(self, run: RunFolder, styles: list[str]) -> None:
        self.score: float | None = None
        self.best_score = run.best_score()
        self.leaders: dict[str, pb.Leaders.Leader] = {}
        self.unlogged: list[tuple[AgentInfo, float]] = []  # Scores.
        self.final: pb.Evaluation | None = None
        self.target_reached = False
        self._run = run
        self._styles = styles
        self._scored = {name for name in ("best", *styles) if run.best_score(name) is not None}
        self._lock = threading.Lock()

    def keep_latest(self, agents: Mapping[str, AgentFile]) -> None:
        """These also stand in for agents that have yet to be scored, so that the folder is always a player."""
        first = next(iter(agents.values()))
        if len(agents) == 1:
            first.write(self._run.agent("latest"))
        with self._lock:
            for name in {"best", *self._styles} - self._scored:
                agents.get(name, first).write(self._run.agent(name))

    def take(self, evaluation: pb.Evaluation) -> None:
        if evaluation.verdict == pb.Evaluation.FINAL:
            self.final = evaluation
            return
        agent = AgentFile.from_bytes(evaluation.snapshot.agent)
        if evaluation.verdict != pb.Evaluation.NOTED:
            self._keep("best", agent, evaluation.score)
        self.target_reached |= evaluation.verdict == pb.Evaluation.TARGET_REACHED
        self.score = evaluation.score
        self.unlogged.append((agent.info, evaluation.score))

    def keep_leader(self, leader: pb.Leaders.Leader, content: bytes, highest: bool) -> None:
        agent = AgentFile.from_bytes(content)
        if leader.policy in self._styles:
            self._keep(leader.policy, agent, leader.score)
        if highest and not self.target_reached:
            self._keep("best", agent, leader.score)
        self.leaders = {**self.leaders, leader.policy: leader}

    def _keep(self, name: str, agent: AgentFile, score: float) -> None:
        with self._lock:
            replace(agent, info=agent.info.model_copy(update={"score": score})).write(self._run.agent(name))
            self._scored.add(name)
            if name == "best":
                self.best_score = score
