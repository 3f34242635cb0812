"""Which of a policy's actors play, and how many games each.

A run's steps are shared among all its games in progress. With too many of them, none gets far: the learner sees only
openings, and the rest of each game comes long after the policy that began it. So the games in progress are limited,
and the actors that have played longest get credit first. The others stand by until the learner needs them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

EPISODES_PER_EXTRA_GAME = 4  # A game then lasts for about a quarter of the run so far, at most.
# However short the games, their windows must complete. However long, they must not keep other actors out for ever.
FEWEST_STEPS_PER_EXTRA_GAME = 100
MOST_STEPS_PER_EXTRA_GAME = 1600
SILENCE_SECONDS = 2.0  # An actor that has been silent this long, and longer than its unrolls take, counts as gone.


def extra_games(steps: int, episodes: int) -> int:
    """How many games a policy with this much experience may have in progress, beyond one actor's batch."""
    by_episodes = min(episodes // EPISODES_PER_EXTRA_GAME, steps // FEWEST_STEPS_PER_EXTRA_GAME)
    return max(by_episodes, steps // MOST_STEPS_PER_EXTRA_GAME)


@dataclass
class _Actor:
    fewest_games: int = 1
    most_games: int = 1
    playing: bool = False  # It holds a credit. Otherwise it is asking for one.
    since: float = 0  # When it got that credit, or last asked.
    unroll_seconds: float = 0

    def is_present(self, now: float) -> bool:
        return now < self.since + SILENCE_SECONDS + 3 * self.unroll_seconds


class Scheduler:
    def __init__(self, games: int) -> None:
        self._games = games
        self._actors: dict[bytes, _Actor] = {}  # In the order in which they first asked.
        self._shares: dict[bytes, int] = {}  # Of the actors that may play, in that order: how many games.
        self._playing: set[bytes] = set()

    @property
    def admitted(self) -> int:
        return len(self._shares)

    @property
    def promised(self) -> int:
        """Credits whose unrolls are expected."""
        return len(self._playing)

    def ask(self, peer: bytes, fewest_games: int, most_games: int, played: bool, now: float) -> None:
        """An actor asks for credit. `played` says that it has just sent the unroll of its last one."""
        actor = self._actors.setdefault(peer, _Actor())
        if played and actor.playing:
            actor.unroll_seconds = now - actor.since
        actor.fewest_games, actor.most_games = fewest_games, most_games
        actor.playing, actor.since = False, now
        self._playing.discard(peer)

    def forget(self, peer: bytes) -> None:
        self._actors.pop(peer, None)  # One whose every unroll was refused has never asked.
        self._shares.pop(peer, None)
        self._playing.discard(peer)

    def admit(self, steps: int, episodes: int, now: float) -> None:
        """Share out the games that a policy with this much experience may have in progress."""
        limit = self._games + extra_games(steps, episodes)
        self._playing = {peer for peer in self._playing if self._actors[peer].is_present(now)}
        admitted, needed = {}, 0
        for peer, actor in self._actors.items():
            if actor.is_present(now):
                needed += actor.fewest_games
                if needed > limit:
                    break
                admitted[peer] = actor
        self._shares = {
            peer: min(max(limit // len(admitted), actor.fewest_games), actor.most_games)
            for peer, actor in admitted.items()
        }

    def grant(self, count: int, now: float) -> Iterator[tuple[bytes, int]]:
        """Give credit to at most `count` actors. Yields each, with the number of games that it is to play."""
        for peer, games in self._shares.items():
            if not count:
                return
            if not (actor := self._actors[peer]).playing:
                actor.playing, actor.since = True, now
                self._playing.add(peer)
                count -= 1
                yield peer, games
