"""Playing a game of one instance at random, and the simplest probes: turns, determinism and time limits.

A probe plays a fixed number of moves, so that its answer does not depend on the machine. A slow game gets fewer.
Probes make their own instances from a `GameSource`, and so never disturb a game that is being played.
A user's Game may change its actions in place, so it gets a copy of any that a probe will use again.
"""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from typing import NamedTuple, TypeVar

import numpy as np

from rlctl.core.arrays import Array, Indices, draw_seeds
from rlctl.core.axes import AxisMap
from rlctl.core.game import Game
from rlctl.core.spec import Axis, GameSource, GameSpec

PROBED_MOVES = 300
PROBE_SECONDS = 3.0  # The longest that one probe takes, apart from finishing the step that it is in.
TIME_LIMIT_SECONDS = 5.0  # The longest that the probe for a time limit takes.
ACTION_REPEAT = 8  # In that probe, since drawing an action takes longer than a quick game's step.
AXIS_BINS = 3
INNER_DEFLECTIONS = np.linspace(-1, 1, AXIS_BINS + 1)[1:-1, None]
CACHED_GAMES = 8
FIRST_INSTANCE = np.zeros(1, np.int64)

Result = TypeVar("Result")

_cache_clearers: list[Callable[[], None]] = []


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._at = time.monotonic() + (PROBE_SECONDS if seconds is None else seconds)

    @property
    def passed(self) -> bool:
        return time.monotonic() > self._at


def source_of(spec: GameSpec) -> GameSource:
    assert spec.source, "only a game that the user has named can be probed"
    return spec.source


def one_instance(source: GameSource) -> AbstractContextManager[Game]:
    """A new Game of one instance, which is closed when the block ends."""
    return closing(source.make(1))


def cached_per_game(probe: Callable[[GameSource], Result]) -> Callable[[GameSpec], Result]:
    """Turn a function of a game's source into a function of its spec, which runs once for each game config."""
    cached = functools.lru_cache(CACHED_GAMES)(probe)
    _cache_clearers.append(cached.cache_clear)
    return lambda spec: cached(source_of(spec))


def clear_caches() -> None:
    """Clear every probe's cache, as is needed when a game's code may have changed."""
    time_limit.cache_clear()
    for clear in _cache_clearers:
        clear()


def start(game: Game, seed: int) -> Game:
    game.reset(FIRST_INSTANCE, draw_seeds(np.random.default_rng(seed), 1))
    return game


def is_over(game: Game) -> bool:
    return bool(game.terminated[0] or game.truncated[0])


def acting_seats(game: Game) -> list[int]:
    return [] if is_over(game) else game.acting[0].any(axis=1).nonzero()[0].tolist()


def mover(game: Game) -> int | None:
    """The first seat that has a choice; None once the game is over."""
    return None if is_over(game) else int(game.acting[0, :, 0].argmax())


def move(game: Game, action: int) -> None:
    """Step a turn-based game. Every seat is given `action`, and only the mover's counts."""
    game.step(np.array([[[action] * len(game.spec.heads)] * game.spec.seats]))


def random_moves(game: Game, rng: np.random.Generator, max_moves: int) -> Iterator[int]:
    """Yield legal moves of a turn-based game until it ends. The caller plays each before it takes the next."""
    for _ in range(max_moves):
        if (seat := mover(game)) is None:
            return
        legal: Indices = game.mask[0, seat].nonzero()[0]
        yield int(legal[rng.integers(len(legal))])


def best_options(spec: GameSpec, weights: Array) -> Array:
    """Each head's option with the largest weight: from [instances, seats, choices] to [instances, seats, heads].

    Analog heads are at rest.
    """
    actions = np.tile(spec.idle_action, (*weights.shape[:2], 1))
    first = 0
    for index, head in enumerate(spec.discrete_heads):
        actions[..., index] = weights[..., first : first + head.size].argmax(axis=2)
        first += head.size
    return actions


@functools.lru_cache(CACHED_GAMES)
def _axis_map(axes: tuple[Axis, ...]) -> AxisMap:
    """Making one takes longer than a quick game's step."""
    return AxisMap(axes)


def draws_per_action(spec: GameSpec) -> int:
    return spec.choices + len(spec.axes)


def drawn_actions(game: Game, draws: Array) -> Array:
    """Legal actions, [instances, seats, heads], from numbers in [0, 1), [instances, seats, draws_per_action]."""
    spec = game.spec
    choices = game.mask.shape[2]
    actions = best_options(spec, (1 + draws[..., :choices]) * game.mask)
    if axes := spec.axes:
        actions[..., -len(axes) :] = _axis_map(tuple(axes)).deflected(2 * draws[..., choices:] - 1)
    return actions


def random_actions(game: Game, rng: np.random.Generator) -> Array:
    """Uniformly random legal actions, [instances, seats, heads]."""
    return drawn_actions(game, rng.random((*game.mask.shape[:2], draws_per_action(game.spec))))


def first_legal_actions(game: Game) -> Array:
    """Each head's lowest legal option, [instances, seats, heads]."""
    return best_options(game.spec, game.mask)


def coarse_sizes(spec: GameSpec) -> list[int]:
    return [AXIS_BINS if head.axis else head.size for head in spec.heads]


def coarse_edges(spec: GameSpec) -> Array:
    """Where each axis is cut into AXIS_BINS ranges that random play uses equally, [AXIS_BINS - 1, axes]."""
    return _axis_map(tuple(spec.axes)).deflected(INNER_DEFLECTIONS)


def coarse_options(spec: GameSpec, actions: Array) -> Indices:
    """Actions, [..., heads], as options, for code that counts them. An axis's option is the number of its range."""
    if not spec.axes:
        return actions.astype(np.int64)
    discrete = len(spec.discrete_heads)
    bins = (actions[..., None, discrete:] > coarse_edges(spec)).sum(axis=-2)
    return np.concatenate([actions[..., :discrete], bins], axis=-1).astype(np.int64)


def view_bytes(game: Game, seat: int) -> bytes:
    """All that a seat is shown when it acts: its observation and its mask."""
    return bytes(game.observation[0, seat].tobytes() + game.mask[0, seat].tobytes())


def look_the_same(one: Game, other: Game) -> bool:
    """Whether two games have the same scores, and look the same to the seats that act."""
    seats = acting_seats(one)
    if seats != acting_seats(other) or not np.array_equal(one.score, other.score):
        return False
    return all(view_bytes(one, seat) == view_bytes(other, seat) for seat in seats)


def takes_turns(game: Game) -> bool:
    """Whether it has several seats and no clock, and just one seat acts at the start. This resets the game."""
    spec = game.spec
    return spec.seats > 1 and not spec.tick_seconds and start(game, 0).acting[0].any(axis=1).sum() == 1


def is_deterministic(spec: GameSpec) -> bool:
    """Whether the same actions give the same game from any seed."""
    return deterministic_game_lengths(spec) is not None


@cached_per_game
def deterministic_game_lengths(source: GameSource) -> list[int] | None:
    """The lengths of some random games, or None if the game is not deterministic."""
    rng = np.random.default_rng(0)
    lengths: list[int] = []
    with one_instance(source) as one, one_instance(source) as other:
        deadline = Deadline()
        for _ in range(PROBED_MOVES):
            if not lengths or is_over(one):
                start(one, 2 * len(lengths))
                start(other, 2 * len(lengths) + 1)
                lengths.append(0)
            else:
                actions = random_actions(one, rng)
                one.step(actions.copy())
                other.step(actions)
                lengths[-1] += 1
            if not look_the_same(one, other):
                return None
            if deadline.passed:
                break
    return lengths[:-1] or lengths  # The last game is unfinished, so it counts only if there is no other.


def opening(spec: GameSpec, moves: int, rng: np.random.Generator) -> list[int]:
    """Up to `moves` random first moves. If they end the game, the last two are taken back."""
    game = start(_opening_game(spec), 0)
    played = []
    for action in random_moves(game, rng, moves):
        move(game, action)
        played.append(action)
    return played[:-2] if is_over(game) else played


@cached_per_game
def _opening_game(source: GameSource) -> Game:
    """The instance on which openings are tried. It stays open, since every new game needs an opening."""
    game: Game = source.make(1)
    return game


class Ending(NamedTuple):
    steps: int
    truncated: bool


@functools.lru_cache(CACHED_GAMES)
def time_limit(source: GameSource, max_steps: int, seconds: float) -> Ending | None:
    """The game's own time limit: how two random episodes end, if they end alike and in fewer than `max_steps`."""
    rng = np.random.default_rng(0)
    endings = []
    with one_instance(source.with_options(max_episode_steps=max_steps)) as game:
        deadline = Deadline(seconds)
        for seed in range(2):
            start(game, seed)
            steps = 0
            while not is_over(game):
                if steps % ACTION_REPEAT == 0:  # Adapters replace an action that has become illegal.
                    actions = random_actions(game, rng)
                game.step(actions.copy())
                steps += 1
                if deadline.passed:
                    return None
            if steps >= max_steps:
                return None
            endings.append(Ending(steps, bool(game.truncated[0])))
    return endings[0] if endings[0] == endings[1] else None
