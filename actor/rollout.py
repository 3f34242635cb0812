"""One policy's batch of games."""

from typing import Any

import numpy as np

from rlctl import games
from rlctl.algorithms.trainer import choose_device
from rlctl.arena import Arena
from rlctl.arrays import Array, Indices
from rlctl.config.curriculum import options_at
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
        self._config = config
        self._policy = policy
        self._rng = rng
        self._unroll_rows = config.actor.unroll_rows
        self._network = plan.algorithm.network().requires_grad_(False).flatten(choose_device(config.actor.device))
        self._explorer = plan.algorithm.explorer(self._network, plan.slots)
        style = plan.style(config.policies[policy])
        self._recorder = Recorder(
            self.game, plan.layout, plan.max_unroll_rows, config.learner, style, plan.algorithm.stored
        )
        learner: Player = self._explorer
        if config.teacher:
            learner = Taught(learner, configured(plan, config.teacher, latency_ms=0)(plan.spec, plan.slots))
        players = [with_latency(learner, plan.spec, plan.latency_ms)]
        self._opponents = Opponents(plan, players, draw, rng) if plan.spec.seats > 1 else None
        self._own_seat = np.arange(self.game.count) % plan.spec.seats
        self._arena = Arena(self.game, players, rng, self._recorder)
        self._game_number = 0  # In the whole run, of the next to start.
        self._batch_options: dict[str, Any] = {}  # Those of the curriculum that `game` was made with.
        if not config.curriculum:
            self._start(np.arange(self.game.count))
        self._weights_updates: int | None = None
        self._sequence = 0

    def follow(self, about: pb.Weights, weights: Array) -> None:
        self._explorer.follow(about.episodes)
        if len(weights):
            self._network.load_vector(weights.view(np.float32))
            self._weights_updates = about.updates
        self._game_number = max(self._game_number, about.episodes)
        if not self._arena.running.any():  # A curriculum's first games wait to hear how far the run has come.
            self._start(np.arange(self.game.count))

    def tick(self) -> None:
        if len(ended := self._arena.tick()):
            scores = self.game.score[ended, self._own_seat[ended]]
            self.finished_scores += scores.tolist()
            if self._opponents:
                self._opponents.settle(ended, np.sign(scores - self.game.score[ended, 1 - self._own_seat[ended]]))
            self._start(ended)

    def _apply_curriculum(self, instances: Indices) -> Indices:
        """Give new games their options. Returns the instances that can start now.

        Where a batch has one set of options, its games are played out, and then it is made anew.
        """
        curriculum, table, count = self._config.curriculum, self._config.game, self.game.count
        if curriculum.keys() <= self.game.adjustable:
            own = {option: table[option] for option in curriculum}
            for number, instance in enumerate(instances.tolist(), self._game_number):
                self.game.adjust(instance, own | options_at(curriculum, number))
        else:
            instances = (~self._arena.running).nonzero()[0]
            if (options := options_at(curriculum, self._game_number, least_games=count)) != self._batch_options:
                if len(instances) < count:
                    return instances[:0]
                self.game.close()
                self.game = self._recorder.game = games.make(table | options, count)
                self._arena = Arena(self.game, self._arena.players, self._rng, self._recorder)
                self._batch_options = options
        self._game_number += len(instances)
        return instances

    def _start(self, instances: Indices) -> None:
        if self._config.curriculum and not len(instances := self._apply_curriculum(instances)):
            return
        if not self._opponents:
            self._arena.start(instances)
            if self._config.actor.branch_share:
                self._branch(instances)
            return
        opposite = np.arange(2) != self._own_seat[instances, None]
        # Any part of an opening, so that the policy also learns to play from the first move.
        openings = [(moves := self.game.opening(self._rng))[: self._rng.integers(len(moves) + 1)] for _ in instances]
        self._arena.start(instances, opposite * self._opponents.assign(instances)[:, None], openings)

    def close(self) -> None:
        self.game.close()

    def _branch(self, instances: Indices) -> None:
        """Games that explore much end early. As copies of others, they also get to explore late positions."""
        copies = instances[self._rng.random(len(instances)) < self._config.actor.branch_share]
        self.game.branch(copies, self._rng.choice(self._arena.running.nonzero()[0], len(copies)))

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
