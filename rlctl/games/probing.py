"""What can be learned of a turn-based game by playing a few games of it at random."""

import functools
import json
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from rlctl import games
from rlctl.arrays import Indices, draw_seeds
from rlctl.games.base import Game, GameSpec

PROBED_MOVES = 300
ONE = np.zeros(1, np.int64)


def start(game: Game, seed: int) -> Game:
    """`game` has one instance, here and below."""
    game.reset(ONE, draw_seeds(np.random.default_rng(seed), 1))
    return game


def mover(game: Game) -> int | None:
    """The first seat that has a choice; None once the game is over."""
    return None if game.terminated[0] or game.truncated[0] else int(game.acting[0, :, 0].argmax())


def move(game: Game, action: int) -> None:
    game.step(np.array([[[action] * len(game.spec.heads)] * game.spec.seats]))


def random_moves(game: Game, rng: np.random.Generator, most: int) -> Iterator[int]:
    """Legal ones, for the caller to play."""
    for _ in range(most):
        if (seat := mover(game)) is None:
            return
        legal: Indices = game.mask[0, seat].nonzero()[0]
        yield int(legal[rng.integers(len(legal))])


def alike(one: Game, other: Game) -> bool:
    """As far as their mover can see."""
    if (seat := mover(one)) != mover(other) or not np.array_equal(one.score, other.score):
        return False
    return seat is None or all(
        np.array_equal(getattr(one, name)[0, seat], getattr(other, name)[0, seat]) for name in ("observation", "mask")
    )


def takes_turns(game: Game) -> bool:
    spec = game.spec
    return spec.seats == 2 and not spec.tick_seconds and start(game, 0).acting[0].any(axis=1).sum() == 1


def forget() -> None:
    """A game's code may have changed."""
    _lengths.cache_clear()
    _scratch.cache_clear()


def lengths_without_chance(spec: GameSpec) -> list[int] | None:
    """Of some random games; None if the same moves do not always give the same game."""
    return _lengths(json.dumps(spec.table))


@functools.cache
def _lengths(table: str) -> list[int] | None:
    rng, lengths = np.random.default_rng(0), list[int]()
    with closing(games.make(json.loads(table), 1)) as one, closing(games.make(json.loads(table), 1)) as other:
        while (left := PROBED_MOVES - sum(lengths) - len(lengths)) > 0:
            if not alike(start(one, 2 * len(lengths)), start(other, 2 * len(lengths) + 1)):
                return None
            lengths.append(0)
            for action in random_moves(one, rng, left):
                move(one, action)
                move(other, action)
                lengths[-1] += 1
                if not alike(one, other):
                    return None
    return lengths[:-1] or lengths


def opening(spec: GameSpec, moves: int, rng: np.random.Generator) -> list[int]:
    """Random first moves, short of the game's end."""
    game, played = start(_scratch(json.dumps(spec.table)), 0), []
    for action in random_moves(game, rng, moves):
        move(game, action)
        played.append(action)
    return played if mover(game) is not None else played[:-2]


@functools.lru_cache(8)
def _scratch(table: str) -> Game:
    return games.make(json.loads(table), 1)
