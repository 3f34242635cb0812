"""GameSpec: a game's seats, observations and actions, as plain data."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from rlctl.core import spaces
from rlctl.core.arrays import Array, Indices
from rlctl.core.settings import Settings
from rlctl.core.teams import Group, check_cover, group_by_seat, numbered_seats

USUAL_PENDING_SLOTS = 5


def whole_frames(seconds: float, frame_seconds: float) -> int:
    """Halves round up, whatever error the division makes."""
    return max(math.floor(round(seconds / frame_seconds, 6) + 0.5), 1)


class Axis(Settings):
    """The values of an analog head, such as one direction of a stick. None stands for no bound."""

    low: float | None = None
    high: float | None = None
    rest: float = 0  # The value that is played when the seat gives no action.

    @classmethod
    def between(cls, low: float, high: float) -> "Axis":
        """The bounds may be infinite. The axis rests at 0, or as near to that as it can."""
        rest = min(max(0, low), high)
        return cls(low=low if math.isfinite(low) else None, high=high if math.isfinite(high) else None, rest=rest)


class Head(Settings):
    """One number of an action: a choice among `size` options, numbered from 0, or else a value on an `axis`."""

    name: str = "action"
    size: int = 0
    axis: Axis | None = None
    idle: int = 0  # The option that is played when the seat gives no action, as while its action is delayed.
    # These two make a head easier to learn. An algorithm with a policy for each head follows them; others ignore them.
    learned: int | None = None  # The policy chooses among only the first this many options; None for all.
    hold_ticks: int = 1  # Action repeat: the policy keeps a choice for this many ticks.

    @property
    def learned_size(self) -> int:
        return self.learned or self.size


@dataclass(frozen=True)
class GameSource:
    """Makes instances of a user's game, for code that plays games of its own to test the game or to search it.

    It is never stored, since a config may name code to run. Sources with equal configs are equal, so caches key on it.
    """

    config: Mapping[str, Any]  # The game's `name`, beside its options.
    factory: Callable[[Mapping[str, Any], int], Any] = field(compare=False)  # From a config and a count to a Game.

    def make(self, count: int) -> Any:
        return self.factory(self.config, count)

    def with_options(self, **options: Any) -> "GameSource":
        return replace(self, config={**self.config, **options})

    def __hash__(self) -> int:
        return hash(self.config["name"])


class GameSpec(Settings):
    """All that players and services may know of a game. Plain data, since agent files store it."""

    name: str
    seats: int = 1
    seat_names: tuple[str, ...] = ()  # The env's own names for its agents, if it has any.
    teams: tuple[Group, ...] = ()  # Empty if each seat plays for itself.
    roles: tuple[Group, ...] = ()  # Empty if all seats share one policy.
    heads: tuple[Head, ...]  # The discrete ones come first.
    observation_shape: tuple[int, ...]
    observation_dtype: str = "float32"
    observation_scaled: bool = False  # Observations lie near -1 to 1 already, so they need no normalizer.
    # The time from one decision of an agent to its next; None if the game has no clock and waits for its players.
    tick_seconds: float | None = None
    frames_per_tick: int = Field(1, ge=1)  # How many of the game's own steps an agent's decision lasts.
    pending_slots: int = Field(USUAL_PENDING_SLOTS, ge=1)  # How many of its pending actions an agent is shown.
    stats: tuple[str, ...] = ()  # The names of the statistics that a seat has at the end of a game.
    # The names of per-step quantities, such as damage dealt. A *style* is a reward made as a weighted sum of them.
    signals: tuple[str, ...] = ()
    latency_ms: float = 0  # The reaction time that agents get unless told otherwise.
    rules: dict[str, Any] = Field(default_factory=dict)  # Public knowledge that the game's scripted players use.
    observation_space: dict[str, Any] | None = None  # Set by adapters and by discrete games; see `rlctl.core.spaces`.
    action_start: int = 0  # The env's own number for option 0.
    action_space: dict[str, Any] | None = None  # Set unless actions are one Discrete; see `rlctl.core.actions`.
    # Observations are [planes, n, n], an action is a cell, and turning or mirroring the board changes nothing.
    square_board: bool = False
    seat_at: int | None = None  # The index in a flat observation that holds the seat's number, if one does.
    masked: bool = False  # The game's action masks rule out moves, so `rlctl.load` asks for them.
    state_size: int = 0  # The values of `Game.whole_state` that a critic trains on; 0 if it is not shown them.
    _source: GameSource | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _groups_cover_the_seats(self) -> Self:
        if self.seat_names and len(self.seat_names) != self.seats:
            raise ValueError(f"seat_names has {len(self.seat_names)} names for {self.seats} seats")
        for what, groups in (("teams", self.teams), ("roles", self.roles)):
            if groups:
                check_cover(groups, self.all_seat_names, what)
        return self

    @property
    def all_seat_names(self) -> tuple[str, ...]:
        return self.seat_names or numbered_seats(self.seats)

    @property
    def all_teams(self) -> tuple[Group, ...]:
        """`teams`, or else a team for each seat."""
        return self.teams or tuple(Group(name=name, seats=(seat,)) for seat, name in enumerate(self.all_seat_names))

    @property
    def team_count(self) -> int:
        return len(self.teams) or self.seats

    @property
    def team_by_seat(self) -> Indices:
        """Each seat's place in `all_teams`, [seats]."""
        return group_by_seat(self.teams, self.seats) if self.teams else np.arange(self.seats)

    @property
    def role_by_seat(self) -> Indices:
        """Each seat's place in `roles`, [seats]. With no roles it is 0."""
        return group_by_seat(self.roles, self.seats)

    @property
    def has_rivals(self) -> bool:
        """Whether a game can be won. A solo or a cooperative game is only scored."""
        return self.team_count > 1

    @property
    def has_allies(self) -> bool:
        return self.team_count < self.seats

    def describe_teams(self) -> list[str]:
        """The teams and the roles, a line for each. Empty for a solo game."""

        def listed(groups: tuple[Group, ...]) -> list[str]:
            return [
                f"{group.name} ({', '.join(self.all_seat_names[seat] for seat in group.seats)})" for group in groups
            ]

        if self.seats == 1:
            return []
        if not self.has_rivals:
            teams = f"all {self.seats} seats are one team, which is scored by its return"
        elif self.teams:
            teams = " against ".join(listed(self.teams))
        else:
            teams = f"each of the {self.seats} seats plays for itself"
        roles = [f"roles: {', '.join(listed(self.roles))}"] if self.roles else []
        return [f"teams: {teams}", *roles]

    def grouped_as(self, other: "GameSpec") -> "GameSpec":
        return self.model_copy(update={"teams": other.teams, "roles": other.roles})

    @property
    def source(self) -> GameSource | None:
        """How to make more of a game that is not built in. None unless the user has named the game."""
        return self._source

    def with_source(self, source: GameSource | None) -> "GameSpec":
        spec = self.model_copy()
        spec._source = source
        return spec

    @property
    def frame_seconds(self) -> float | None:
        """The length of one of the game's own steps."""
        return self.tick_seconds and self.tick_seconds / self.frames_per_tick

    def frames_in(self, seconds: float) -> int:
        """The nearest whole number of frames, and at least one."""
        return whole_frames(seconds, self.frame_seconds or math.inf)

    @property
    def is_adapted(self) -> bool:
        """Whether the game is a Gymnasium, PettingZoo or served env. Of the others, only discrete ones have a space."""
        return self.observation_space is not None and self.observation_space["kind"] != "counts"

    @property
    def holds_inputs(self) -> bool:
        """Whether an action stays in force until the next one lands, as it does in any game that is not built in."""
        return self.source is not None or self.is_adapted

    @property
    def choices(self) -> int:
        """The length of a mask: every head's options, one head after another."""
        return sum(head.size for head in self.heads)

    @property
    def head_offsets(self) -> list[int]:
        """Where each discrete head's options begin in a mask, followed by the mask's length."""
        return [0, *accumulate(head.size for head in self.discrete_heads)]

    @property
    def discrete_heads(self) -> list[Head]:
        return [head for head in self.heads if not head.axis]

    @property
    def has_one_choice(self) -> bool:
        """Whether an action is one discrete head, as Q-learning, tree search and openings need."""
        return len(self.heads) == 1 and not self.axes

    @property
    def axes(self) -> list[Axis]:
        """Those of the analog heads, which follow the discrete ones."""
        return [head.axis for head in self.heads if head.axis]

    @property
    def idle_action(self) -> Array:
        """What a seat plays when it gives no action, [heads]. Every array of this game's actions has its dtype.

        That is int64, unless a head is analog. It is then float64, which holds any option and any value exactly.
        """
        idle = [head.axis.rest if head.axis else head.idle for head in self.heads]
        return np.array(idle, np.float64 if self.axes else np.int64)

    @property
    def no_action(self) -> float:
        """What an array of actions holds where there is none. It is below every option and every value."""
        return -math.inf if self.axes else -1

    @property
    def observation_size(self) -> int:
        return math.prod(self.observation_shape)

    @property
    def shows_seat(self) -> bool:
        """Whether rlctl adds the seat to what the env observes."""
        return (self.observation_space or {}).get("kind") == "by seat"

    @property
    def shows_roles(self) -> bool:
        """Whether there are several roles, and an observation tells which it is from, as a network for each needs."""
        return bool(self.roles) and self.shows_seat

    def latency_or_default(self, latency_ms: float | None) -> float:
        """Wherever a latency can be set, None means the game's own."""
        return self.latency_ms if latency_ms is None else latency_ms

    def has_spaces_of(self, other: "GameSpec") -> bool:
        return self.space_difference(other) is None

    def space_difference(self, other: "GameSpec", ignore_idle: bool = False) -> str | None:
        """In words, the first thing in which the spaces of `other` are not these; None if they are the same."""
        others = other._spaces(ignore_idle)
        for name, space in self._spaces(ignore_idle).items():
            for path, expected, found in spaces.differences(space, others[name], name):
                return f"{path} is {found!r:.200}, not {expected!r:.200}"
        return None

    def _spaces(self, ignore_idle: bool) -> dict[str, Any]:
        """All that an agent depends on, under the names that errors use. The easiest to understand comes first."""
        sizes = tuple(head.size for head in self.discrete_heads)
        ignored: Any = {"idle": True, "axis": {"rest"}} if ignore_idle else None
        return {
            "the number of seats": self.seats,
            "the number of actions": sizes[0] if len(sizes) == 1 else sizes,
            "the number of analog axes": len(self.axes),
            "the number of values in an observation": self.observation_size,
            "the shape of an observation": self.observation_shape,
            "the number of the first action": self.action_start,
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "heads": [head.model_dump(exclude=ignored) for head in self.heads],
        }

    def same_game_as(self, other: "GameSpec") -> bool:
        """Whether the two describe one game, apart from the fields that a run chooses for itself.

        This spec may add signals after those of `other`, since a style weighs only those that it names.
        """
        if self.signals[: len(other.signals)] != other.signals:
            return False
        chosen_by_run = {"masked", "pending_slots", "signals", "state_size", "seat_names", "teams", "roles"}
        if self.observation_space:  # The run chose how to encode this space. The spaces are compared on their own.
            chosen_by_run |= {"observation_dtype", "observation_scaled", "observation_space"}
        same_rules = self.model_dump(exclude=chosen_by_run) == other.model_dump(exclude=chosen_by_run)
        return same_rules and self.has_spaces_of(other)

    @property
    def binding_options(self) -> dict[str, Any]:
        """The game's settings that give its observations their meaning. An agent cannot play with other values."""
        return dict((self.observation_space or {}).get("options", {}))
