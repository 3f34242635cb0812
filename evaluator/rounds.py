"""Playing as many games as there is time for.

Games are played in rounds, whose sizes follow the game's speed. A round counts whole or not at all, since the games
that end first are not a fair sample.
"""

import bisect
import math
import time
from collections.abc import Callable

from rlctl.arena import Arena
from rlctl.matches import GAMES_AT_ONCE, Results

from .pace import Pace
from .session import Session

PAIR = 2  # Rounds have an even size, so that a player has each seat equally often.
TRAINING_SECONDS = 20.0
FINISHING_SECONDS = 5.0
LONGEST_TICK_SECONDS = 2.0  # The end of training is noticed only between ticks.

OnTick = Callable[[Arena], None]
PlayRound = Callable[[int, OnTick], Results]  # That many games.


class _Overrun(Exception):
    """A round has taken far longer than predicted, as when an agent has learned to last."""


class Rounds:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pace = Pace()
        self.games_at_once = 1
        self.shortest_seconds = 0.0  # What the smallest round takes at the least, leaving out start-up.

    @property
    def allowance(self) -> float:
        """The seconds that one score or one match may take."""
        standing = self._session.standing
        if standing.finishing:
            return max(FINISHING_SECONDS, standing.seconds / 30)
        return max(TRAINING_SECONDS, standing.seconds / 10)

    def fit(self, games: int, seconds: float) -> bool:
        """Whether that many games are likely to end in time. Before any has been played, they are worth a try."""
        return not self._pace.measured or self._pace.seconds(self._batches(games)) <= seconds

    def have_time_for(self, games: int) -> bool:
        """Whether `play` would get that many. It always plays a first round, which may take twice the allowance."""
        return self.fit(games, self.allowance * (2 if games <= self._batch else 1))

    def play(self, play_round: PlayRound, games: int, deadline: float, fewest: int) -> Results | None:
        """Up to `games`: those that can end by `deadline`, or `fewest` if that is more."""
        results: Results | None = None
        while (played := len(results) if results else 0) < games:
            smallest = min(games - played, self._batch)
            count = self._most(games - played, deadline - time.monotonic())
            if not count and played >= fewest:
                break
            give_up = deadline + self.allowance if count > smallest else math.inf
            try:
                more = self.play_one(play_round, max(count, smallest), give_up)
            except _Overrun:
                continue
            results = results + more if results else more
        return results

    def play_one(self, play_round: PlayRound, count: int, give_up: float = math.inf) -> Results:
        """One round, which is timed."""
        started = first_tick = last_tick = time.monotonic()
        ticks, finished = 0, False

        def on_tick(arena: Arena) -> None:
            nonlocal ticks, first_tick, last_tick
            last_tick = time.monotonic()
            first_tick = first_tick if ticks else last_tick
            ticks += 1
            watch(arena)
            if last_tick > give_up and arena.running.any():
                raise _Overrun

        try:
            with self._session.watched(count) as watch:
                results = play_round(count, on_tick)
            finished = True
            return results
        finally:
            if ticks:
                batches = self._batches(count)
                self._pace.record(batches, math.ceil(ticks / _parts(count)), last_tick - started, finished)
                self.shortest_seconds = (last_tick - first_tick) / batches

    @property
    def _batch(self) -> int:
        """The games that are played in about the time of the smallest round."""
        return max(PAIR, self.games_at_once // PAIR * PAIR)

    def _batches(self, games: int) -> int:
        return math.ceil(games / self._batch)

    def _most(self, games: int, seconds: float) -> int:
        """The largest round, of up to `games`, that is likely to end in time."""
        batches = bisect.bisect_right(range(1, self._batches(games) + 1), seconds, key=self._pace.seconds)
        while batches > 1 and self._pace.tick_seconds(batches) > LONGEST_TICK_SECONDS:
            batches //= 2
        return min(games, batches * self._batch)


def _parts(games: int) -> int:
    """A large round is played in parts, one after another."""
    return math.ceil(games / GAMES_AT_ONCE)
