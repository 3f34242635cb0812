"""Playing a set number of games to their end."""

import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from rlctl.agents.delayed import Delayed
from rlctl.core.arena import Arena
from rlctl.core.arrays import Array, Indices
from rlctl.core.errors import RlctlError, suggest
from rlctl.core.game import Game, GameMaker
from rlctl.core.player import Choice, PlayerMaker, View
from rlctl.core.spec import GameSpec
from rlctl.core.teams import Group, rotated_seats
from rlctl.evaluation.results import Results

MAX_BATCH_GAMES = 256
PLAYER, RIVAL = 0, 1  # Their numbers among a match's players. A partner comes last.

Openings = Sequence[Sequence[int]]
OnTick = Callable[[Arena], None]
# Takes the player's number, each row's game by its place in the match, and what the player saw and chose.
OnChoice = Callable[[int, Indices, View, Choice], None]


def play(
    make_game: GameMaker,
    players: Sequence[PlayerMaker],
    games: int,
    seed: int | Sequence[int],
    on_tick: OnTick = lambda arena: None,
    on_end: Callable[[Results], None] | None = None,
    openings: Openings = (),
    by_frame: bool = False,
    on_choice: OnChoice | None = None,
    partner: PlayerMaker | None = None,
    role: str | None = None,
) -> Results:
    """Play `games` games. The first of `players` has one team, and the second, if the game has rivals, every other.

    The first player moves on from game to game, through all seats or those of `role`. A `partner` takes the other
    seats of its team.

    Every game that starts is played out: taking the first to finish would favour short ones. `openings` are used in
    turn, in place of the game's seeded ones. The players play each opening for every team. With `by_frame`, ticks
    are the game's own frames.
    """
    rng = np.random.default_rng(seed)
    by_batch = []
    for first_number in range(0, games, MAX_BATCH_GAMES):
        with (
            closing(make_game(min(MAX_BATCH_GAMES, games - first_number))) as game,
            closing(Batch(game, players, rng, first_number, openings, by_frame, on_choice, partner, role)) as batch,
        ):
            while batch.arena.running.any():
                ended = batch.arena.tick()
                if len(ended) and on_end:
                    on_end(batch.results(ended))
                on_tick(batch.arena)
            by_batch.append(batch.results(np.arange(game.count)))
    return sum(by_batch[1:], by_batch[0])


def _check_players(spec: GameSpec, players: int, has_partner: bool) -> None:
    if has_partner and not spec.has_allies:
        advice = "" if spec.seats == 1 else "; if it has teams, declare them with --set game.teams=..."
        raise RlctlError(f"{spec.name} has no teammates, so --with has no seat{advice}")
    if spec.has_rivals and players == 1:
        raise RlctlError(f"{spec.name} has {spec.seats} seats: name the opponent with --vs")
    if spec.seats == 1 and players > 1:
        raise RlctlError(f"{spec.name} has 1 seat: it has no opponent")
    if not spec.has_rivals and players > 1:
        raise RlctlError(
            f"all seats of {spec.name} are one team, so it has no opponent; name a teammate with --with, "
            "or --set game.teams=each if they are rivals"
        )


def _teams_in_role(spec: GameSpec, role: str | None, has_partner: bool) -> Sequence[Group]:
    """The teams, each with only its seats of that role."""
    if role is None:
        return spec.all_teams
    roles = {group.name: group.seats for group in spec.roles}
    if role not in roles:
        known = f"it has {', '.join(roles)}" if roles else "all its seats have the same"
        raise RlctlError(f"{role} is not a role of {spec.name}{suggest(role, roles, known)}")
    is_mixed = any(0 < len({*team.seats} & {*roles[role]}) < len(team.seats) for team in spec.all_teams)
    if is_mixed and not has_partner:
        raise RlctlError(f"{role} has teammates of other roles, so name their player with --with")
    teams = (Group(name=team.name, seats=tuple(sorted({*team.seats} & {*roles[role]}))) for team in spec.all_teams)
    return [team for team in teams if team.seats]


class Batch:
    """Some games of a match, started together in one arena. `first_number` is the first one's place in the match."""

    def __init__(
        self,
        game: Game,
        players: Sequence[PlayerMaker],
        rng: np.random.Generator,
        first_number: int = 0,
        openings: Openings = (),
        by_frame: bool = False,
        on_choice: OnChoice | None = None,
        partner: PlayerMaker | None = None,
        role: str | None = None,
    ) -> None:
        spec = game.spec
        seats = spec.seats
        _check_players(spec, len(players), bool(partner))
        self._numbers = first_number + np.arange(game.count)
        # A short match could not go round many teams, so it must not always begin with the same.
        first_team = rng.integers(spec.team_count) if spec.team_count > 2 else 0
        own_seats = rotated_seats(_teams_in_role(spec, role, bool(partner)), first_team + self._numbers)
        self._teams = spec.team_by_seat[own_seats]
        self._on_team = spec.team_by_seat == self._teams[:, None]  # [games, seats]
        self.seating = np.where(self._on_team, len(players) if partner else PLAYER, RIVAL)  # [games, seats]
        self.seating[np.arange(game.count), own_seats] = PLAYER
        self._observer = _MatchObserver(game, self._numbers, on_choice)
        seated = [make(game.spec, game.count * seats) for make in (*players, partner) if make]
        self.arena = Arena(game, seated, rng, self._observer if seats > 1 else None, by_frame)
        game_openings = self._choose_openings(game, rng, openings)
        self.arena.start(np.arange(game.count), self.seating, game_openings)
        self._observer.start(game_openings)

    def _choose_openings(self, game: Game, rng: np.random.Generator, openings: Openings) -> Openings:
        """Each game's opening. The games of one rotation, in which the player has every team once, share theirs."""
        rotations = (self._numbers // game.spec.team_count).tolist()
        chosen = {
            rotation: openings[rotation % len(openings)] if openings else game.opening(rng)
            for rotation in dict.fromkeys(rotations)
        }
        return [chosen[rotation] for rotation in rotations]

    def results(self, instances: Indices) -> Results:
        game = self.arena.game
        if not np.isfinite(game.score[instances]).all():
            raise RlctlError(f"{game.spec.name} gave NaN or infinity in its reward")
        seated = self.seating[instances] == PLAYER
        first_player = self.arena.players[PLAYER]
        return Results(
            spec=game.spec,
            numbers=self._numbers[instances],
            ticks=self.arena.ticks[instances],
            teams=self._teams[instances],
            seated=seated,
            seat_scores=game.score[instances],
            seat_stats=game.stats[instances],
            fingerprints=self._observer.fingerprints(instances),
            rewards=self._observer.rewards[instances].mean(axis=1, where=self._on_team[instances]),
            thinking_seconds=self._observer.thinking_seconds[instances].mean(axis=1, where=seated),
            histories=np.fromiter(map(game.history, instances.tolist()), object),
            latency_ms=first_player.measured_ms if isinstance(first_player, Delayed) else 0,
        )

    def close(self) -> None:
        self.arena.close()


class _MatchObserver:
    """An arena's observer that keeps each slot's reward, thinking time, and a hash of how its game began and went."""

    def __init__(self, game: Game, numbers: Indices, on_choice: OnChoice | None) -> None:
        self.rewards = np.zeros(game.reward.shape)  # [instances, seats]
        self.thinking_seconds = np.zeros(game.reward.shape)  # [instances, seats]
        self._game = game
        self._numbers = numbers.repeat(game.spec.seats)  # [slots]
        self._on_choice = on_choice
        self._hashes = np.zeros(game.reward.size, np.int64)  # [slots]
        self._running = np.ones(game.count, np.bool_)
        self._lap_started = time.process_time()

    def start(self, openings: Openings) -> None:
        self._lap()
        self._hashes[:] = [
            zlib.crc32(observation.tobytes() + repr(opening).encode())
            for by_seat, opening in zip(self._game.observation, openings, strict=True)
            for observation in by_seat
        ]

    def on_choice(self, player: int, view: View, choice: Choice) -> None:
        self._hashes[view.slots] = _extend_hashes(self._hashes[view.slots], _bits(choice.action))
        self.thinking_seconds.ravel()[view.slots] += self._lap() / len(view.slots)
        if self._on_choice:
            self._on_choice(player, self._numbers[view.slots], view, choice)

    def on_step(self, ended: Indices) -> None:
        self.rewards += self._game.reward * self._running[:, None]  # A game that has ended may keep its last reward.
        self._running[ended] = False
        self._lap()  # The game's own time is no player's.

    def fingerprints(self, instances: Indices) -> Indices:
        by_seat = self._hashes.reshape(self._game.reward.shape)[instances]
        return _extend_hashes(np.zeros_like(instances), by_seat)

    def _lap(self) -> float:
        """The CPU seconds since the last call."""
        started = self._lap_started
        self._lap_started = time.process_time()
        return self._lap_started - started


def _bits(actions: Array) -> Indices:
    return actions.view(np.int64) if actions.dtype == np.float64 else actions


def _extend_hashes(hashes: Indices, values: Indices) -> Indices:
    """Continue polynomial hashes, [rows], over `values`, [rows, columns]."""
    for column in values.T:
        hashes = hashes * 1_000_003 + column + 1
    return hashes
