"""The search model of any turn-based game that can be copied: each position holds a copy of the game, stepped once."""

import heapq
import itertools
from contextlib import closing
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlctl.core.arrays import Array, Flags, Seeds
from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.outcome import outcomes
from rlctl.core.spec import GameSpec
from rlctl.envs.probes import information, random_play
from rlctl.envs.probes.copying import replicate
from rlctl.search.model import UNKNOWN, Leaves, Model

CACHE_BYTES = 2**26  # What the cached positions that follow from the start may take.
GAME_BYTES = 6000  # A guess at the size of a small game's state.
SEARCH_CACHE_FACTOR = 4  # One search may cache this many times as much. Beyond that it steps along its paths again.
CHECKED_MOVES = 60


def feature_bytes(spec: GameSpec) -> int:
    """A position's features are the bytes of its mover's observation, and then its mask."""
    return spec.observation_size * np.dtype(spec.observation_dtype).itemsize + spec.choices


def features_of(observation: Array, mask: Flags, dtype: str | None) -> bytes:
    """`dtype` is the one that the agent was trained on, which the game may no longer use."""
    return np.asarray(observation, dtype).tobytes() + mask.tobytes()


class Position:
    """A game's state, with the positions that have been reached from it.

    A position with no `state` is either over (`mover` is None) or known only by its features. Moves leave it as it is.
    """

    __slots__ = ("children", "features", "mover", "outcome", "state")

    def __init__(self, state: Any, mover: int | None, features: bytes = b"", outcome: int = 0) -> None:
        self.state = state
        self.mover = mover
        self.features = features
        self.outcome = outcome  # The first seat's, once the game is over.
        self.children: dict[int, Position] = {}  # By action.

    @classmethod
    def of(cls, game: Game, dtype: str | None = None) -> "Position":
        seat = random_play.mover(game)
        if seat is None:
            return cls(None, None, outcome=int(outcomes(game.score[0])[0]))
        return cls(game.state(), seat, features_of(game.observation[0, seat], game.mask[0, seat], dtype))


class Move(NamedTuple):
    position: Position
    action: int


class Positions:
    """Steps a player's private instance of the game, never the one being played, and caches the positions reached."""

    def __init__(self, spec: GameSpec) -> None:
        self.spec = spec
        self.rng = np.random.default_rng(0)
        self._capacity = CACHE_BYTES // (GAME_BYTES + 8 * feature_bytes(spec))
        self._start: Position | None = None
        self._steps_since_start = 0
        self._steps_this_move = 0

    @cached_property
    def is_stochastic(self) -> bool:
        return not random_play.is_deterministic(self.spec)

    @cached_property
    def _game(self) -> Game:
        assert self.spec.source
        game: Game = self.spec.source.make(1)
        return game

    @cached_property
    def _state_before_reset(self) -> Any:
        return self._game.state()

    def start(self) -> Position:
        """The first position. A deterministic game reuses it, until the positions cached under it grow too many."""
        if self._start is None or self._steps_since_start > self._capacity or self.is_stochastic:
            seed = int(self.rng.integers(2**31))
            self._game.resume(replicate(self._state_before_reset))
            self._start = Position.of(random_play.start(self._game, seed), self.spec.observation_dtype)
            self._steps_since_start = 0
        return self._start

    def begin_move(self) -> None:
        self._steps_this_move = 0

    def step(self, position: Position, action: int) -> Position:
        """Play the action on a copy, with fresh randomness and no cache."""
        if position.state is None:
            return position
        self._game.resume(replicate(position.state, self.rng))
        random_play.move(self._game, action)
        return Position.of(self._game, self.spec.observation_dtype)

    def after(self, position: Position, action: int) -> Position:
        """`step`, through the cache."""
        child = position.children.get(action)
        if child is None:
            child = self.step(position, action)
            self._steps_since_start += 1
            self._steps_this_move += 1
            if child is not position and self._steps_this_move < SEARCH_CACHE_FACTOR * self._capacity:
                position.children[action] = child
        return child

    def legal(self, position: Position) -> list[int]:
        mask = np.frombuffer(position.features[-self.spec.choices :], np.bool_)
        return list(mask.nonzero()[0].tolist())

    def find(self, origin: Position, seat: int, features: bytes, steps: int) -> Position | None:
        """A position at or after `origin` that shows `features` to `seat`, by best-first search on differing bytes."""
        wanted = np.frombuffer(features, np.uint8)
        tie_breaker = itertools.count()
        frontier = [(0, next(tie_breaker), origin)]
        while frontier and steps > 0:
            distance, _, position = heapq.heappop(frontier)
            if position.mover == seat and position.features == features:
                return position
            for action in self.legal(position):
                steps -= 1
                child = self.after(position, action)
                if child.mover == seat:
                    if child.features == features:
                        return child
                    child_distance = int(np.count_nonzero(np.frombuffer(child.features, np.uint8) != wanted))
                    heapq.heappush(frontier, (child_distance, next(tie_breaker), child))
                elif child.mover is not None:
                    heapq.heappush(frontier, (distance, next(tie_breaker), child))
        return None

    def find_by_sampling(self, last_move: Move | None, seat: int, features: bytes, steps: int) -> Position | None:
        """`find` for a stochastic game: play at random from the seat's last move to its next, until `features` show."""
        while steps > 0:
            position = self.step(*last_move) if last_move else self.start()
            steps -= 1
            while position.mover == 1 - seat and steps > 0:
                legal = self.legal(position)
                position = self.step(position, legal[self.rng.integers(len(legal))])
                steps -= 1
            if position.mover == seat and position.features == features:
                return position
        return None


class CopyModel(Model):
    """A search model whose roots are Positions, in place of observations. Every legal move is a candidate."""

    keys = np.zeros((2, 0), np.uint64)

    def __init__(self, positions: Positions, spec: GameSpec, trees: int) -> None:
        self.max_candidates = spec.choices
        self.positions = positions
        self._roots: list[Position] = []

    @property
    def feature_shape(self) -> tuple[int, ...]:
        return (feature_bytes(self.positions.spec),)

    def load(self, observation: Array) -> None:
        self._roots = observation.tolist()
        self.positions.begin_move()

    def position_key(self, tree: int) -> int:
        return 0

    def evaluate(self, leaves: Leaves, count: int, states: Seeds) -> None:
        records = leaves.records[:count]
        after = self.positions.after
        no_features = bytes(leaves.features.shape[1])
        depths = records["depth"].tolist()
        paths = records["moves"][:, : max(depths)].tolist()
        movers, proofs, features = [], [], []
        for tree, depth, moves in zip(records["tree"].tolist(), depths, paths, strict=True):
            position = root = self._roots[tree]
            for action in moves[:depth]:
                position = after(position, action)
            if position.mover is None:  # The game is over, and its outcome is given from the side of the root's mover.
                movers.append(False)
                proofs.append(-position.outcome if root.mover else position.outcome)
            else:
                movers.append(position.mover != root.mover)
                proofs.append(UNKNOWN)
            features.append(position.features or no_features)
        leaves.features[:count] = np.frombuffer(b"".join(features), np.uint8).reshape(count, -1)
        masks = leaves.features[:count, -self.max_candidates :]
        leaves.candidates[:count] = (1 - masks).argsort(axis=1, kind="stable")
        records["mover"] = movers
        records["proof"] = proofs
        records["count"] = masks.sum(axis=1)


def check_searchable(spec: GameSpec) -> None:
    """Refuse a game that does not take turns, cannot be copied, or hides moves."""
    assert spec.source
    with closing(spec.source.make(1)) as game, closing(spec.source.make(1)) as twin:
        if spec.seats != 2 or not spec.has_rivals or not random_play.takes_turns(game) or len(spec.heads) > 1:
            raise RlctlError(
                f"search needs two rivals that take turns, with one action head; {spec.name} is not like that"
            )
        _check_copies(game, twin, spec.name)
        declared = game.perfect_information
    if declared is False:
        raise RlctlError(f"search needs perfect information, and {spec.name} says that it hides something; use ddqn")
    if declared is None and information.hides_moves(spec):
        raise RlctlError(
            f"search needs perfect information, and moves of {spec.name} may be hidden from the other seat; "
            "use ppo, or --set game.perfect_information=true if nothing that matters is hidden"
        )


def _check_copies(game: Game, twin: Game, name: str) -> None:
    """`game` is copied before each move, and a side move is played on a spare copy. It must still match `twin`."""
    cause = f"search needs to copy {name}, and"
    rng = np.random.default_rng(0)
    random_play.start(game, 1)
    deadline = random_play.Deadline()
    for action in random_play.random_moves(random_play.start(twin, 1), rng, CHECKED_MOVES):
        try:
            spare = replicate(game.state())
            state = replicate(game.state())
        except Exception as error:
            raise RlctlError(f"{cause} cannot: {type(error).__name__}: {error}") from None
        try:
            game.resume(spare)
            random_play.move(game, next(random_play.random_moves(twin, rng, 1)))
            game.resume(state)
            random_play.move(game, action)
            random_play.move(twin, action)
            in_step = random_play.look_the_same(game, twin)
        except Exception:  # On a board that its copies share, a legal move may be refused in any way.
            in_step = False
        if not in_step:
            raise RlctlError(f"{cause} its copies go astray: it keeps state outside itself, or ignores its seed")
        if deadline.passed:
            break
