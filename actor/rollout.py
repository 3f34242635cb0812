"""One policy's batch of games."""

import numpy as np

from rlctl.arena import Arena
from rlctl.arrays import Array, Indices
from rlctl.config.plan import Plan
from rlctl.decisions import Recorder
from rlctl.players.base import Player
from rlctl.players.latency import with_latency
from rlctl.players.named import configured
from rlctl.players.taught import Taught
from rlctl.wire import data_pb2 as pb

from .opponents import Draw, Opponents


class Rollout:
    def __init__(self, plan: Plan, policy: int, draw: Draw, rng: np.random.Generator) -> None:
        config = plan.config
        self.game = plan.make_game(config.actor.games)
        self.finished_scores: list[float] = []
        self._policy = policy
        self._rng = rng
        self._unroll_rows = config.actor.unroll_rows
        self._network = plan.algorithm.network().requires_grad_(False)
        self._explorer = plan.algorithm.explorer(self._network, plan.slots)
        style = plan.style(config.policies[policy])
        self._recorder = Recorder(self.game, plan.layout, plan.max_unroll_rows, config.learner, style)
        learner: Player = self._explorer
        if config.teacher:
            learner = Taught(learner, configured(plan, config.teacher, latency_ms=0)(plan.spec, plan.slots))
        players = [with_latency(learner, plan.spec, plan.latency_ms)]
        self._opponents = Opponents(plan, players, draw, rng) if plan.spec.seats > 1 else None
        self._own_seat = np.arange(self.game.count) % plan.spec.seats
        self._arena = Arena(self.game, players, rng, self._recorder)
        self._start(np.arange(self.game.count))
        self._weights_updates: int | None = None
        self._sequence = 0

    def follow(self, about: pb.Weights, weights: Array) -> None:
        self._explorer.follow(about.episodes)
        if len(weights):
            self._network.load_vector(weights.view(np.float32))
            self._weights_updates = about.updates

    def tick(self) -> None:
        if len(ended := self._arena.tick()):
            scores = self.game.score[ended, self._own_seat[ended]]
            self.finished_scores += scores.tolist()
            if self._opponents:
                self._opponents.settle(ended, np.sign(scores - self.game.score[ended, 1 - self._own_seat[ended]]))
            self._start(ended)

    def _start(self, instances: Indices) -> None:
        if not self._opponents:
            self._arena.start(instances)
            return
        opposite = np.arange(2) != self._own_seat[instances, None]
        # Any part of an opening, so that the policy also learns to play from the first move.
        openings = [(moves := self.game.opening(self._rng))[: self._rng.integers(len(moves) + 1)] for _ in instances]
        self._arena.start(instances, opposite * self._opponents.assign(instances)[:, None], openings)

    @property
    def full(self) -> bool:
        return self._recorder.rows >= self._unroll_rows

    def request(self, rows: int = 0) -> pb.Envelope:
        unroll = pb.Unroll(rows=rows, sequence=self._sequence, weights_updates=self._weights_updates)
        return pb.Envelope(policy=self._policy, unroll=unroll)

    def take_unroll(self) -> tuple[pb.Envelope, Array]:
        rows, payload = self._recorder.take()
        self._sequence += 1
        return self.request(rows), payload
