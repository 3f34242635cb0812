"""Playing as many games as there is time for.

Games are played in *rounds*, whose sizes follow the game's speed. A round counts whole or not at all, since the games
that end first are not a fair sample.
"""

import bisect
import math
import time
from collections.abc import Callable

from rlctl.core.arena import Arena
from rlctl.evaluation.matches import MAX_BATCH_GAMES, OnTick
from rlctl.evaluation.results import Results

from .pace import Pace
from .session import Session

PAIR = 2  # Rounds have an even size, so that a player has each seat equally often.
TRAINING_BUDGET_SECONDS = 20.0  # The least time budget while training goes on.
FINISHING_BUDGET_SECONDS = 5.0  # The least time budget once training is over.
LONGEST_TICK_SECONDS = 2.0  # The end of training is noticed only between ticks.
QUICK_TICK_SECONDS = 0.01  # If a full round would tick this fast, no small round is played first to time the game.
CONTENTION_FACTOR = 3  # Games that run side by side and take this many times as long are competing for the cores.
CONTENTION_SECONDS = 5.0  # A round shorter than this is no evidence of contention.

PlayRound = Callable[[int, OnTick], Results]  # Plays the given number of games.


class _Overrun(Exception):
    """A round has taken far longer than predicted, as when an agent has learned to survive."""


class _RoundTimer:
    def __init__(self, games: int) -> None:
        self.games = games
        self.ticks = 0
        self.finished = False
        self.started_at = time.monotonic()
        self.last_tick_at = self.started_at
        self._first_tick_at = self.started_at

    def tick(self) -> None:
        self.last_tick_at = time.monotonic()
        if not self.ticks:
            self._first_tick_at = self.last_tick_at
        self.ticks += 1

    @property
    def playing_seconds(self) -> float:
        """The round's time without its first tick, which also pays for making the games."""
        return self.last_tick_at - self._first_tick_at

    @property
    def tick_seconds(self) -> float:
        return self.playing_seconds / (self.ticks - 1)


class Rounds:
    def __init__(self, session: Session) -> None:
        self.shortest_seconds = 0.0  # The least time that a round of one wave takes, leaving out start-up.
        self._session = session
        self._pace = Pace()
        self._uncontended_games: int | None = None  # A smaller wave, once games have competed for the cores.

    @property
    def time_budget(self) -> float:
        """The seconds that one score or one match may take. It grows with the run's training time."""
        state = self._session.state
        if state.finishing:
            return max(FINISHING_BUDGET_SECONDS, state.seconds / 30)
        return max(TRAINING_BUDGET_SECONDS, state.seconds / 10)

    @property
    def measured(self) -> bool:
        """Whether any round has been timed."""
        return self._pace.measured

    def fits(self, games: int, seconds: float) -> bool:
        """Whether that many games are likely to end in time. Before any has been played, they are worth a try."""
        return not self._pace.measured or self._pace.seconds(self._waves(games)) <= seconds

    def have_time_for(self, games: int) -> bool:
        """Whether `play` would get that many games. It always plays a first wave, which may take twice the budget."""
        return self.fits(games, self.time_budget * (2 if games <= self._wave_games else 1))

    def play(self, play_round: PlayRound, games: int, deadline: float, min_games: int) -> Results | None:
        """Play up to `games` games: as many as can end by `deadline`, but at least `min_games`."""
        results: Results | None = None
        played = 0
        while played < games:
            smallest = min(games - played, self._wave_games)
            affordable = self._largest_round(games - played, deadline - time.monotonic())
            if not affordable and played >= min_games:
                break
            try:
                more = self.play_one(play_round, max(affordable, smallest), give_up_at=deadline + self.time_budget)
            except _Overrun:
                continue  # The pace has learned from that round, so the next is smaller.
            results = results + more if results else more
            played = len(results)
        return results

    def play_one(self, play_round: PlayRound, games: int, give_up_at: float = math.inf) -> Results:
        """Play and time one round. If a smaller round would be quicker, this one is dropped by `give_up_at`."""
        timer = _RoundTimer(games)

        def on_tick(arena: Arena) -> None:
            timer.tick()
            check_in()
            contended = self._is_contended(timer)
            late = timer.last_tick_at > give_up_at and (contended or games > self._wave_games)
            stalling = contended and timer.tick_seconds > LONGEST_TICK_SECONDS and give_up_at < math.inf
            if (late or stalling) and arena.running.any():
                raise _Overrun

        try:
            with self._session.supervised(games) as check_in:
                results = play_round(games, on_tick)
            timer.finished = True
            return results
        finally:
            if timer.ticks:
                self._update_pace(timer)

    def _update_pace(self, timer: _RoundTimer) -> None:
        if self._is_contended(timer):
            concurrency = timer.games * self._session.step_seconds / timer.tick_seconds
            self._uncontended_games = min(int(2 * concurrency), self._wave_games - PAIR)
            self._pace = Pace()  # The old measurements counted waves of another size.
        waves = self._waves(timer.games)
        batches = math.ceil(timer.games / MAX_BATCH_GAMES)  # A large round's batches are played one after another.
        ticks = math.ceil(timer.ticks / batches)
        self._pace.record(waves, ticks, timer.last_tick_at - timer.started_at, timer.finished)
        self.shortest_seconds = timer.playing_seconds / waves

    def _is_contended(self, timer: _RoundTimer) -> bool:
        """Whether the round's games compete for the cores, as when they wait for engines that run on this machine."""
        if timer.playing_seconds < CONTENTION_SECONDS or min(timer.games, self._wave_games) <= PAIR:
            return False
        return timer.tick_seconds > CONTENTION_FACTOR * self._session.step_seconds * self._waves(timer.games)

    @property
    def _wave_games(self) -> int:
        """The games in a wave: as many as are played in about the time of the smallest round."""
        games = self._session.concurrent_games if self._uncontended_games is None else self._uncontended_games
        return max(PAIR, games // PAIR * PAIR)

    def _waves(self, games: int) -> int:
        return math.ceil(games / self._wave_games)

    def _largest_round(self, games: int, seconds: float) -> int:
        """The most games, up to `games`, that one round is likely to finish in time."""
        if not self._pace.measured:
            quick = games * self._session.step_seconds <= QUICK_TICK_SECONDS
            return games if quick else min(games, self._wave_games)
        waves = bisect.bisect_right(range(1, self._waves(games) + 1), seconds, key=self._pace.seconds)
        while waves > 1 and self._pace.tick_seconds(waves) > LONGEST_TICK_SECONDS:
            waves //= 2
        return min(games, waves * self._wave_games)
