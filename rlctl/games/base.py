"""Game: a batch of instances, each with one or more seats. Solo, turn-based and simultaneous games all fit."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PrivateAttr

from rlctl.arrays import Indices, Seeds
from rlctl.config.base import Settings
from rlctl.errors import RlctlError
from rlctl.games import spaces
from rlctl.scene import Scene


class Head(Settings):
    """One part of an action: a choice among `size` options, numbered from 0."""

    name: str = "action"
    size: int
    idle: int = 0  # What a seat does on this head when it has nothing to say.
    learned: int | None = None  # Trained agents choose among the first this many options; None for all.
    hold_ticks: int = 1  # Trained agents keep a choice for this long.


class GameSpec(Settings):
    """All that players and services may know of a game. Plain data, since agent files store it."""

    name: str
    seats: int = 1
    heads: tuple[Head, ...]
    observation_shape: tuple[int, ...]
    observation_dtype: str = "float32"
    observation_scaled: bool = False  # Values are near the range -1 to 1 already.
    tick_seconds: float | None = None  # None: the game waits for its players.
    stats: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()  # What a style can weigh to make its own reward.
    latency_ms: float = 0  # The reaction time that agents get unless told otherwise.
    rules: dict[str, Any] = Field(default_factory=dict)  # Public knowledge that the game's scripted players use.
    observation_space: dict[str, Any] | None = None  # An adapted or discrete game's; see `rlctl.games.spaces`.
    action_start: int = 0  # What an adapted game calls action 0.
    action_space: dict[str, Any] | None = None  # Where its actions take more to describe; see `rlctl.games.actions`.
    # Observations are [planes, n, n], an action is a cell, and turning or mirroring the board changes nothing.
    square_board: bool = False
    seat_at: int | None = None  # Where a flat observation holds its seat's number.
    masked: bool = False  # Agents were trained with its masks, so `rlctl.load` asks for them.
    _table: dict[str, Any] | None = PrivateAttr(None)

    @property
    def table(self) -> dict[str, Any] | None:
        """What makes a game that is not built in, if the user has named it. It is never stored: it may name code."""
        return self._table

    def made_from(self, table: Mapping[str, Any] | None) -> "GameSpec":
        (spec := self.model_copy())._table = None if table is None else dict(table)
        return spec

    @property
    def choices(self) -> int:
        """The length of a mask: every head's options, one head after another."""
        return sum(head.size for head in self.heads)

    @property
    def observation_size(self) -> int:
        return math.prod(self.observation_shape)

    @property
    def shows_seat(self) -> bool:
        """Whether rlctl adds the seat to what the env observes."""
        return (self.observation_space or {}).get("kind") == "by seat"

    def has_spaces_of(self, other: "GameSpec") -> bool:
        return self.space_difference(other) is None

    def space_difference(self, other: "GameSpec", ignore_idle: bool = False) -> str | None:
        """In words, the first thing in which the spaces of `other` are not these; None if they are the same."""
        theirs = other._spaces(ignore_idle)
        for name, own in self._spaces(ignore_idle).items():
            for place, expected, found in spaces.differences(own, theirs[name], name):
                return f"{place} is {found!r:.200}, not {expected!r:.200}"
        return None

    def _spaces(self, ignore_idle: bool) -> dict[str, Any]:
        """By the names that errors use, the plainest first."""
        sizes = tuple(head.size for head in self.heads)
        return {
            "the number of seats": self.seats,
            "the number of actions": sizes[0] if len(sizes) == 1 else sizes,
            "the number of values in an observation": self.observation_size,
            "the shape of an observation": self.observation_shape,
            "the number of the first action": self.action_start,
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "heads": [head.model_dump(exclude={"idle"} if ignore_idle else None) for head in self.heads],
        }

    def is_game_of(self, stored: "GameSpec") -> bool:
        """Whether a run that began with that spec can go on. An adapter's ways may have changed."""
        free = {"observation_space", "observation_dtype", "observation_scaled"} if self.observation_space else set()
        free |= {"masked"} if stored.signals else {"masked", "signals"}
        return self.has_spaces_of(stored) and self.model_dump(exclude=free) == stored.model_dump(exclude=free)

    @property
    def binding_options(self) -> dict[str, Any]:
        """The game's options that give its observations their meaning, where it names them."""
        return dict((self.observation_space or {}).get("options", {}))


class Game(ABC):
    """`reset` and `step` fill the arrays below in place.

    An instance never restarts by itself: once it has ended it keeps its last observation, and is ignored until it is
    reset. A *slot* is a seat of an instance, numbered `instance * seats + seat`.
    """

    adjustable: ClassVar[frozenset[str]] = frozenset()  # The options in which the instances of one batch may differ.
    serial: ClassVar[bool] = False  # It steps its running instances one after another, so idle ones cost no time.
    perfect_information: bool | None = None  # Whether nothing is hidden from either seat; None to have that guessed.

    def __init__(self, spec: GameSpec, count: int) -> None:
        self.spec = spec
        self.count = count
        seats = (count, spec.seats)
        self.observation = np.zeros((*seats, *spec.observation_shape), spec.observation_dtype)
        self.mask = np.ones((*seats, spec.choices), np.bool_)
        self.acting = np.ones((*seats, len(spec.heads)), np.bool_)  # The heads on which a seat has a choice now.
        self.reward = np.zeros(seats, np.float32)  # Of the last step alone.
        self.signals = np.zeros((*seats, len(spec.signals)), np.float32)  # Likewise.
        self.delay = np.zeros(seats, np.int64)  # The most ticks that a seat's actions take to land; masks allow for it.
        self.terminated = np.ones(count, np.bool_)
        self.truncated = np.zeros(count, np.bool_)  # Cut by a step limit: the future still has value.
        self.score = np.zeros(seats, np.float64)  # Never shaped. With two seats, the higher final score wins.
        self.stats = np.zeros((*seats, len(spec.stats)), np.float64)

    @abstractmethod
    def reset(self, instances: Indices, seeds: Seeds) -> None:
        """Start a new game in each of `instances`."""

    @abstractmethod
    def step(self, actions: Indices) -> None:
        """Advance every running instance by one tick. `actions` is [instances, seats, heads]."""

    def adjust(self, instance: int, options: Mapping[str, Any]) -> None:  # noqa: B027
        """Give valid values of `adjustable` options to an instance that is about to be reset."""

    def branch(self, instances: Indices, sources: Indices) -> None:
        """Put `instances`, which have just been reset, where the running `sources` stand. Each keeps its own chance."""
        raise RlctlError(f"a game of {self.spec.name} cannot start as a copy of another: leave actor.branch_share at 0")

    def land_early(self, slots: Indices, actions: Indices) -> None:  # noqa: B027
        """Take delayed actions, [rows, heads], that land in the next step ahead of the ones that `step` is given.

        A game that has room for one action a tick drops them.
        """

    def opening(self, rng: np.random.Generator) -> list[int]:
        """In a turn-based game with no chance of its own: a few first actions, so that games differ."""
        return []

    def state(self) -> Any:
        """For a search: all that a game of one instance needs to go on from here. The caller copies it."""
        return vars(self).copy()

    def resume(self, state: Any) -> None:
        """Go on from a `state`, which is now this game's to change."""
        vars(self).update(state)

    def history(self, instance: int) -> list[int]:
        """The moves so far, in a game that keeps them."""
        return []

    def picture(self, instance: int, seat: int) -> Scene:
        """The main part of the scene, for a game that leaves the rest to rlctl. By default, the seat's observation."""
        from rlctl.games import plain_scene

        return plain_scene.observed(self, instance, seat)

    def picture_for(self, instance: int, seat: int) -> Scene:
        """The same for a person who plays `seat`: with places to click, and with nothing that is hidden from them."""
        return self.picture(instance, seat)

    def scene(self, instance: int) -> Scene:
        """How an instance looks now."""
        from rlctl.games import plain_scene

        return plain_scene.framed(self, instance, self.picture(instance, 0))

    def scene_for(self, instance: int, seat: int) -> Scene:
        """How it looks to a person who plays `seat`: with their controls, and with nothing that is hidden from them."""
        from rlctl.games import plain_scene

        if type(self).scene is not Game.scene:
            return self.scene(instance)
        scene = plain_scene.framed(self, instance, self.picture_for(instance, seat))
        return plain_scene.with_controls(scene, self.spec, self.mask[instance, seat])

    def close(self) -> None:  # noqa: B027
        """Release whatever the game holds outside Python."""
