"""A policy's opponents and teammates in training: fixed players, the policy itself, and drawn snapshots."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlctl.agents.delayed import with_latency
from rlctl.agents.file import AgentFile
from rlctl.algorithms.base import BehaviourPolicy
from rlctl.config.schema import is_exploiter
from rlctl.core.arrays import Array, Indices
from rlctl.core.player import Player
from rlctl.evaluation.ratings import margin_points, usual_margin
from rlctl.runs.plan import Plan
from rlctl.runs.players import configured_player
from rlctl.wire.generated import control_pb2 as pb

# Reports results to the learner's matchmaker, and returns the next opponent that it draws.
DrawOpponent = Callable[[pb.OpponentRequest], pb.Snapshot]

POLICY = 0  # Among the arena's players the policy comes first, then the fixed players, and then the snapshots.
FIXED_PARTNER_SHARE = 0.5  # Of the games beside a stranger, if there are fixed partners.


@dataclass
class _LoadedSnapshot:
    behaviour_policy: BehaviourPolicy
    results: pb.OpponentResult
    games_started: int = 0
    games_running: int = 0


class Opponents:
    """Draws each game's line-up. Every rival team is played by one player, and some teammates may be a stranger.

    An exploiter meets only what the learner draws for it, which is its target.
    """

    def __init__(
        self, plan: Plan, policy: str, players: list[Player], draw: DrawOpponent, rng: np.random.Generator
    ) -> None:
        """`players` is the arena's own list, which so far holds only the policy. Opponents are put into it."""
        self._rng = rng
        league = plan.config.league
        is_main = not is_exploiter(policy)
        fixed = league.opponents if is_main else ()
        partners = league.partners if is_main else ()
        players += [configured_player(plan, name)(plan.spec, plan.slots) for name in (*fixed, *partners)]
        self._fixed_count = len(fixed)
        self._partner_count = len(partners)
        self._partner_share = league.partner_share if is_main and plan.spec.has_allies else 0
        self._teams = [team.seats for team in plan.spec.all_teams]
        self._team_by_seat = plan.spec.team_by_seat
        self._fixed_share = league.opponent_share if fixed else 0
        self._exploiter_share = league.exploiter_game_share if is_main and league.exploiters else 0
        self._self_play_share = league.mirror_shares.get(policy, league.mirror_share) if is_main else 0
        self._mains = _Rotation(plan, players, draw, pb.OpponentRequest(policy=policy))
        self._exploiters = _Rotation(plan, players, draw, pb.OpponentRequest(policy=policy, exploiters=True))
        # [instances, teams]: each rival team's player, and on the policy's own team any stranger.
        self._drawn = np.full((plan.config.actor.games, len(self._teams)), POLICY)
        faces_only_itself = self._self_play_share == 1 and not (self._fixed_share or self._exploiter_share)
        self._skips_draws = faces_only_itself and len(self._teams) > 2  # One for each of many rivals would be slow.
        self._decisive_games = 0
        self._squared_margins = 0.0

    def set_episodes(self, episodes: int) -> None:
        """Snapshots follow the policy's exploration schedule, which goes by its count of episodes."""
        self._mains.set_episodes(episodes)
        self._exploiters.set_episodes(episodes)

    def assign(self, instances: Indices, policy_seats: Indices) -> Indices:
        """Each new game's line-up, [instances, seats], as indices among the players. `policy_seats` is [instances]."""
        own_teams = self._team_by_seat[policy_seats]
        drawn = np.full((len(instances), len(self._teams)), POLICY)
        if not self._skips_draws:
            is_rival = np.arange(len(self._teams)) != own_teams[:, None]
            drawn[is_rival] = [self._choose() for _ in range(np.count_nonzero(is_rival))]
        seating = drawn[:, self._team_by_seat]
        if self._partner_share:
            for row in np.flatnonzero(self._rng.random(len(instances)) < self._partner_share):
                if mates := [seat for seat in self._teams[own_teams[row]] if seat != policy_seats[row]]:
                    stranger = drawn[row, own_teams[row]] = self._choose_partner()
                    seating[row, self._rng.permutation(mates)[: self._rng.integers(len(mates)) + 1]] = stranger
        self._drawn[instances] = drawn
        return seating

    def _choose_partner(self) -> int:
        if self._partner_count and self._happens(FIXED_PARTNER_SHARE):
            return POLICY + 1 + self._fixed_count + int(self._rng.integers(self._partner_count))
        self._mains.rotate()
        return self._mains.start_game()

    def _choose(self) -> int:
        if self._rng.random() < self._fixed_share:
            return POLICY + 1 + int(self._rng.integers(self._fixed_count))
        if self._happens(self._exploiter_share) and self._exploiters.rotate():
            return self._exploiters.start_game()
        if self._happens(self._self_play_share):
            return POLICY
        self._mains.rotate()
        return self._mains.start_game()

    def _happens(self, probability: float) -> bool:
        return probability > 0 and self._rng.random() < probability

    def record_results(self, instances: Indices, policy_seats: Indices, scores: Array) -> None:
        """`scores`, [instances, teams], are the teams' final ones."""
        own_teams = self._team_by_seat[policy_seats]
        margins = scores[np.arange(len(scores)), own_teams, None] - scores
        self._decisive_games += int(np.count_nonzero(margins))
        self._squared_margins += float(np.square(margins).sum())
        snapshots = self._mains.loaded | self._exploiters.loaded
        if not snapshots:
            return
        usual = usual_margin(self._squared_margins / max(self._decisive_games, 1))
        drawn = self._drawn[instances]
        for row, team in np.argwhere(drawn != POLICY).tolist():
            if snapshot := snapshots.get(drawn[row, team]):
                snapshot.games_running -= 1
                if team != own_teams[row]:
                    snapshot.results.games += 1
                    snapshot.results.points += margin_points(margins[row, team], usual)


class _Rotation:
    """Each loaded snapshot costs a forward pass a tick, so few are loaded, and each plays many games at once.

    New games go to the snapshot loaded last. Once that one has had its share, the first snapshot whose games have all
    ended is replaced by a new draw.
    """

    def __init__(self, plan: Plan, players: list[Player], draw: DrawOpponent, request: pb.OpponentRequest) -> None:
        self.loaded: dict[int, _LoadedSnapshot] = {}  # By index among the players.
        self._plan = plan
        self._players = players
        self._draw = draw
        self._request = request
        self._newest = -1  # The index of the snapshot loaded last.
        self._next_draw_at = 0.0
        self._episodes = 0

    def set_episodes(self, episodes: int) -> None:
        self._episodes = episodes
        for snapshot in self.loaded.values():
            snapshot.behaviour_policy.set_episodes(episodes)

    def rotate(self) -> bool:
        """Load a new snapshot, if one is due and there is room for it. Returns whether any is loaded."""
        config = self._plan.config
        share = config.actor.games / config.league.loaded
        had_its_share = not self.loaded or self.loaded[self._newest].games_started >= share
        if had_its_share and time.monotonic() >= self._next_draw_at:
            if len(self.loaded) < config.league.loaded:
                self._load(len(self._players))
            elif idle := [index for index, snapshot in self.loaded.items() if not snapshot.games_running]:
                self._load(idle[0])
        return bool(self.loaded)

    def start_game(self) -> int:
        """Returns the opponent's index among the players."""
        snapshot = self.loaded[self._newest]
        snapshot.games_started += 1
        snapshot.games_running += 1
        return self._newest

    def _load(self, index: int) -> None:
        """Put a new snapshot at `index`, which may be one past the end, and report the results of the one there."""
        plan = self._plan
        results = [self.loaded[index].results] if index in self.loaded else []
        request = pb.OpponentRequest(results=results)
        request.MergeFrom(self._request)
        drawn = self._draw(request)
        self._next_draw_at = time.monotonic() + drawn.keep_seconds
        if not drawn.agent:  # No exploiter has joined the pool yet.
            return
        agent = AgentFile.from_bytes(drawn.agent).with_module(plan.config.network.module)
        behaviour_policy = plan.algorithm.behaviour_policy(agent.network, plan.slots)
        behaviour_policy.set_episodes(self._episodes)
        self._players[index : index + 1] = [with_latency(behaviour_policy, plan.spec, plan.latency_ms)]
        self.loaded[index] = _LoadedSnapshot(behaviour_policy, pb.OpponentResult(name=drawn.name))
        self._newest = index
