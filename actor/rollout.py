"""One policy's batch of games, played with its behaviour policy and recorded as unrolls."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlctl import games
from rlctl.agents.delayed import with_latency
from rlctl.algorithms.kickstarting import Kickstarted
from rlctl.config.curriculum import options_at
from rlctl.config.schema import is_exploiter
from rlctl.core.arena import Arena
from rlctl.core.arrays import Array, Indices
from rlctl.core.decisions import Recorder
from rlctl.core.outcome import team_scores
from rlctl.core.player import Player
from rlctl.core.teams import rotated_seats
from rlctl.envs.probes.speed import COMPILED, Speed
from rlctl.networks.devices import choose_device
from rlctl.runs.plan import Plan
from rlctl.runs.players import configured_player
from rlctl.wire.generated import data_pb2 as pb

from .opponents import DrawOpponent, Opponents


class Rollout:
    """No game starts before the first credit, which says how many to play, and how far a curriculum has come."""

    def __init__(
        self, plan: Plan, policy_index: int, draw: DrawOpponent, rng: np.random.Generator, speed: Speed = COMPILED
    ) -> None:
        config = plan.config
        seats = plan.spec.seats
        most_games = speed.most_games(config.actor.games, config.actor.hang_seconds)
        # With two seats, each instance gives the policy a fixed one, so even a slow game gets two instances.
        self.game = plan.make_game(min(max(most_games, 2 if seats == 2 else 1), config.actor.games))
        self.finished_scores: list[float] = []
        self.uneven = False  # Whether any game has ended with one team ahead.
        self._config = config
        self._policy_index = policy_index
        self._rng = rng
        self._fewest_games = speed.fewest_games(self.game.count)
        self._allowed_games = 0  # How many games to keep in progress.
        self._network = plan.algorithm.network().requires_grad_(False).flatten(choose_device(config.actor.device))
        slots = self.game.count * seats
        self._behaviour_policy = plan.algorithm.behaviour_policy(self._network, slots)
        player: Player = self._behaviour_policy
        policy = config.policies[policy_index]
        if config.teacher and not is_exploiter(policy):
            teacher = configured_player(plan, config.teacher, latency_ms=0)(plan.spec, slots)
            player = Kickstarted(player, teacher, plan.spec)
        players = [with_latency(player, plan.spec, plan.latency_ms)]
        style = plan.style(policy)
        self._recorder = Recorder(
            self.game,
            plan.layout,
            plan.max_unroll_rows,
            config.learner.discount,
            config.learner.discount_per == "tick",
            style,
            plan.algorithm.encode_for_replay,
            players[0],
            config.league.team_spirit,
        )
        self._opponents = Opponents(plan, policy, players, draw, rng) if seats > 1 else None
        self._policy_seat = np.arange(self.game.count) % seats  # By instance: a seat that the policy is sure to have.
        self._teams = plan.spec.all_teams
        self._team_by_seat = plan.spec.team_by_seat
        self._arena = Arena(self.game, players, rng, self._recorder)
        self._game_number = 0  # The next game's number in the whole run, by which a curriculum advances.
        self._batch_options: dict[str, Any] = {}  # The curriculum's options that `game` was made with.
        self._weights_updates: int | None = None  # The version of the network's weights.
        self._steps_sent = 0

    def accept_credit(self, credit: pb.Credit, weights: Array) -> None:
        """`weights` is empty if the network has the newest ones already."""
        header = credit.weights
        self._behaviour_policy.set_episodes(header.episodes)
        if self._opponents:
            self._opponents.set_episodes(header.episodes)
        if len(weights):
            self._network.load_vector(weights.view(np.float32))
            self._weights_updates = header.updates
        self._game_number = max(self._game_number, header.episodes)
        self._allowed_games = credit.games
        self._start_games()

    def tick(self) -> None:
        ended = self._arena.tick()
        if len(ended):
            seats = self._policy_seat[ended]
            scores = team_scores(self.game.spec, self.game.score[ended])
            self.finished_scores += scores[np.arange(len(ended)), self._team_by_seat[seats]].tolist()
            if self._opponents:
                self.uneven = self.uneven or bool(np.ptp(scores, axis=1).any())
                self._opponents.record_results(ended, seats, scores)
            self._start_games()

    def _start_games(self) -> None:
        """Start games until the allowed number are in progress.

        Each instance has its own seat and rate of exploration, so when only some are needed they are drawn at random.
        """
        instances = (~self._arena.running).nonzero()[0]
        spare = self.game.count - self._allowed_games
        if len(instances) <= spare:
            return
        if spare > 0:
            instances = self._rng.choice(instances, len(instances) - spare, replace=False)
        if not self._config.curriculum or self._apply_curriculum(instances):
            self._start(instances)

    def _apply_curriculum(self, instances: Indices) -> bool:
        """Give new games their options. Returns whether they can start now.

        If a game cannot change options by instance, the batch is played out, and then made anew with the new options.
        """
        curriculum = self._config.curriculum
        if curriculum.keys() <= self.game.adjustable:
            base_options = {option: self._config.game[option] for option in curriculum}
            for number, instance in enumerate(instances.tolist(), self._game_number):
                self.game.adjust(instance, base_options | options_at(curriculum, number))
        else:
            options = options_at(curriculum, self._game_number, least_games=self.game.count)
            if options != self._batch_options:
                if self._arena.running.any():
                    return False
                self._remake_game(options)
        self._game_number += len(instances)
        return True

    def _remake_game(self, options: dict[str, Any]) -> None:
        earlier = self.game
        earlier.close()
        self.game = games.make(self._config.game | options, earlier.count)
        self.game.spec = self.game.spec.grouped_as(earlier.spec)
        self._recorder.game = self.game
        self._arena = Arena(self.game, self._arena.players, self._rng, self._recorder)
        self._batch_options = options

    def _start(self, instances: Indices) -> None:
        if not self._opponents:
            self._arena.start(instances)
            if self._config.actor.branch_share:
                self._branch(instances)
            return
        openings = [self._draw_opening() for _ in instances]
        if self.game.spec.seats > 2:
            self._policy_seat[instances] = rotated_seats(self._teams, self._rng.integers(2**31, size=len(instances)))
        self._arena.start(instances, self._opponents.assign(instances, self._policy_seat[instances]), openings)

    def _draw_opening(self) -> Sequence[int]:
        """A random prefix of a random opening, so that the policy also learns to play from the first move."""
        moves = self.game.opening(self._rng)
        return moves and moves[: self._rng.integers(len(moves) + 1)]

    def _branch(self, instances: Indices) -> None:
        """Start a share of the new games as copies of games in progress.

        Instances that explore much lose early, and would otherwise never get to explore late positions.
        """
        copies = instances[self._rng.random(len(instances)) < self._config.actor.branch_share]
        self.game.branch(copies, self._rng.choice(self._arena.running.nonzero()[0], len(copies)))

    @property
    def rewarded(self) -> bool:
        return self._recorder.rewarded

    @property
    def full(self) -> bool:
        return self._recorder.rows >= self._config.actor.unroll_rows

    @property
    def long_enough(self) -> bool:
        """Whether the unroll has `actor.unroll` rows for each allowed game. With few games, that is short of `full`."""
        return self._recorder.rows >= self._allowed_games * self._config.actor.unroll

    def request(self) -> pb.Envelope:
        """An unroll with no rows, which only asks for credit."""
        unroll = pb.Unroll(
            steps_before=self._steps_sent,
            weights_updates=self._weights_updates,
            fewest_games=self._fewest_games,
            most_games=self.game.count,
        )
        return pb.Envelope(policy=self._policy_index, unroll=unroll)

    def take_unroll(self) -> tuple[pb.Envelope, Array]:
        envelope = self.request()
        envelope.unroll.episodes = self._recorder.episodes
        self._steps_sent += self._recorder.steps
        envelope.unroll.rows, payload = self._recorder.take()
        return envelope, payload

    def close(self) -> None:
        self.game.close()
