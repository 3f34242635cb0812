"""Game: a batch of instances, each with one or more seats. Solo, turn-based and simultaneous games all fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rlctl.core import default_scene
from rlctl.core.arrays import Array, Indices, Seeds
from rlctl.core.errors import RlctlError
from rlctl.core.scene import Scene
from rlctl.core.spec import GameSpec


class Game(ABC):
    """`reset` and `step` fill the arrays below in place.

    An instance never restarts by itself: once it has ended it keeps its last observation, and is ignored until it is
    reset. A *slot* is a seat of an instance, numbered `instance * seats + seat`.
    """

    adjustable: ClassVar[frozenset[str]] = frozenset()  # The options in which the instances of one batch may differ.
    # Whether instances are stepped one by one, as Python envs are. A step's time then grows with the running ones.
    serial: ClassVar[bool] = False
    # Whether every seat can see the whole state. If it is None, rlctl guesses from games of random play.
    perfect_information: bool | None = None
    leaves_pace_open = False  # Whether the game takes `game.decision_seconds`, and nothing has set that.
    leaves_teams_open = False  # Whether the game takes `game.teams`, and nothing has declared them.

    def __init__(self, spec: GameSpec, count: int) -> None:
        self.spec = spec
        self.count = count
        slots = (count, spec.seats)
        self.observation = np.zeros((*slots, *spec.observation_shape), spec.observation_dtype)
        self.mask = np.ones((*slots, spec.choices), np.bool_)  # The legal options of every head, head after head.
        self.acting = np.ones((*slots, len(spec.heads)), np.bool_)  # The heads on which a seat has a choice now.
        self.reward = np.zeros(slots, np.float32)  # The last step's reward.
        self.signals = np.zeros((*slots, len(spec.signals)), np.float32)  # The last step's signals.
        # The most frames that a seat's actions take to land. A game may unmask an action that will be legal by then.
        self.delay = np.zeros(slots, np.int64)
        self.terminated = np.ones(count, np.bool_)  # Ended by the rules, or not yet started.
        self.truncated = np.zeros(count, np.bool_)  # Cut by a step limit: the future still has value.
        self.score = np.zeros(slots, np.float64)  # The unshaped return. The team with the highest mean wins.
        self.eliminated = np.zeros(slots, np.bool_)  # Out of the game by its rules, even if the game is then truncated.
        self.stats = np.zeros((*slots, len(spec.stats)), np.float64)

    @abstractmethod
    def reset(self, instances: Indices, seeds: Seeds) -> None:
        """Start a new game in each of `instances`."""

    @abstractmethod
    def step(self, actions: Array) -> None:
        """Advance every running instance by one frame. `actions` is [instances, seats, heads]."""

    def step_frames(self, actions: Array) -> None:
        """`step_each` for actions that are known in advance, [frames, instances, seats, heads], so it may be faster."""
        self.step_each(actions)

    def step_each(self, actions_by_frame: Iterable[Array]) -> None:
        """Play several frames as one step, whose reward and signals are the sums of theirs."""
        reward = np.zeros_like(self.reward)
        signals = np.zeros_like(self.signals)
        for actions in actions_by_frame:
            running = ~(self.terminated | self.truncated)
            self.step(actions)
            reward += self.reward * running[:, None]
            signals += self.signals * running[:, None, None]
        self.reward[:] = reward
        self.signals[:] = signals

    def adjust(self, instance: int, options: Mapping[str, Any]) -> None:  # noqa: B027
        """Give valid values of `adjustable` options to an instance that is about to be reset."""

    def branch(self, instances: Indices, sources: Indices) -> None:
        """Copy the running `sources` into `instances`, which have just been reset. Each keeps its own random stream.

        With `actor.branch_share`, training starts some games this way, so that it sees more of the late game.
        """
        raise RlctlError(f"a game of {self.spec.name} cannot start as a copy of another: leave actor.branch_share at 0")

    def apply_older_actions(self, slots: Indices, actions: Array) -> None:  # noqa: B027
        """When two delayed actions land on one frame, this gets the older, [rows, heads], and `step` gets the newer.

        By default the older one is dropped.
        """

    def opening(self, rng: np.random.Generator) -> list[int]:
        """A few first actions, so that the games of a deterministic turn-based game differ from each other."""
        return []

    def state(self) -> Any:
        """All that a game of one instance needs to go on from here, for a tree search. The caller copies it."""
        return vars(self).copy()

    def resume(self, state: Any) -> None:
        """Go on from a `state`, which is now this game's to change."""
        vars(self).update(state)

    def whole_state(self, instances: Indices) -> Array:
        """All that is going on, hidden or not, [instances, values]. A critic may be shown it, and a player never is."""
        raise RlctlError(f"{self.spec.name} offers no state() for a critic: leave network.critic_state off")

    def option_names(self) -> Sequence[Sequence[str]]:
        """For each head, a name for each option, which reports show. Empty if the game has none."""
        return ()

    def history(self, instance: int) -> list[int]:
        """The moves so far, in a game that keeps them."""
        return []

    def picture(self, instance: int, seat: int) -> Scene:
        """The main part of the scene, for a game that leaves the rest to rlctl. By default, the seat's observation."""
        return default_scene.observed(self.spec, self.observation[instance, seat])

    def picture_for(self, instance: int, seat: int) -> Scene:
        """The picture for a person who plays `seat`, with places to click. It must not give away hidden state."""
        return self.picture(instance, seat)

    def scene(self, instance: int) -> Scene:
        """How an instance looks to an onlooker. By default it is `picture`, below the scores."""
        picture = self.picture(instance, 0)
        return default_scene.framed(self.score[instance], picture, self.spec.teams, self.spec.seat_names)

    def scene_for(self, instance: int, seat: int) -> Scene:
        """The scene for a person who plays `seat`, with their controls. It must not give away hidden state."""
        if type(self).scene is not Game.scene:
            return self.scene(instance)
        picture = self.picture_for(instance, seat)
        scene = default_scene.framed(self.score[instance], picture, self.spec.teams, self.spec.seat_names, seat)
        return default_scene.with_controls(scene, self.spec, self.mask[instance, seat], seat)

    def close(self) -> None:  # noqa: B027
        """Release whatever the game holds outside Python."""


GameMaker = Callable[[int], Game]  # From a number of instances.
