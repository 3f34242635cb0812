"""A user's own scripted player, which sees and acts in its game's own spaces."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlctl.core import spaces
from rlctl.core.actions import Actions
from rlctl.core.arrays import Array, Flags, Indices, Seeds
from rlctl.core.errors import RlctlError
from rlctl.core.player import Choice, Player, PlayerMaker, View
from rlctl.core.spec import GameSpec
from rlctl.envs import user_code

EXTRAS = ("mask", "rng", "seat")  # What a script is also given, if it has a parameter of that name.


class Scripted(Player):
    """`script` is a function of the observation, or a class with such an `act`, which is made anew for each game."""

    def __init__(self, name: str, script: Callable[..., Any], spec: GameSpec, slots: int) -> None:
        super().__init__(slots)
        self._name = name
        self._script = script
        self._spec = spec
        self._actions = Actions(spec)
        self._idle = spec.idle_action
        self._by_slot: dict[int, tuple[Callable[..., Any], np.random.Generator]] = {}
        signature = inspect.signature(self._new_policy())
        self._extras = [key for key in EXTRAS if key in signature.parameters]
        try:
            signature.bind(None, **dict.fromkeys(self._extras))
        except TypeError:
            raise RlctlError(f"{name} should take the observation, and any of {', '.join(EXTRAS)}") from None

    def _new_policy(self) -> Callable[..., Any]:
        policy: Callable[..., Any] = self._script().act if isinstance(self._script, type) else self._script
        return policy

    def reset(self, slots: Indices, seeds: Seeds) -> None:
        for slot, seed in zip(slots.tolist(), seeds.tolist(), strict=True):
            self._by_slot[slot] = self._new_policy(), np.random.default_rng(seed)

    def act(self, view: View) -> Choice:
        action = np.tile(self._idle, (len(view.slots), 1))
        for row in np.flatnonzero(view.acting.any(axis=1)).tolist():
            action[row] = self._act_in_slot(int(view.slots[row]), view.observation[row], view.mask[row])
        return Choice(action)

    def _act_in_slot(self, slot: int, encoded: Array, mask: Flags) -> list[Any]:
        """The script's action, as a number for each head."""
        policy, rng = self._by_slot[slot]
        space = self._spec.observation_space
        observation = spaces.decode(space, encoded) if space else encoded
        seat = slot % self._spec.seats
        extras = {"mask": self._actions.of_seat(self._actions.mask_for_script(mask), seat), "rng": rng, "seat": seat}
        action = policy(observation, **{key: extras[key] for key in self._extras})
        try:
            options = self._actions.from_seat(action, seat)
        except ValueError as error:
            raise RlctlError(f"{self._name} gave an action that {self._spec.name} lacks: {error}") from None
        if not self._actions.legal(options, mask):
            raise RlctlError(f"{self._name} gave the action {action}, which is not legal now")
        return options


def _checked_player(name: str, make_player: PlayerMaker, spec: GameSpec, slots: int) -> Player:
    """A user's own Player, whose `act` is replaced by one that refuses numbers outside their heads' ranges."""
    player = make_player(spec, slots)
    actions = Actions(spec)
    unchecked_act = player.act

    def act(view: View) -> Choice:
        choice = unchecked_act(view)
        wrong = view.acting & ~actions.in_range(np.asarray(choice.action))
        if wrong.any():
            row, head = np.argwhere(wrong)[0]
            value = np.broadcast_to(choice.action, wrong.shape)[row, head]
            where = f"head {head} ({spec.heads[head].name}) of {spec.name}"
            raise RlctlError(f"{name} gave {value} for {where}, which is outside that head's range")
        return choice

    player.act = act  # type: ignore[method-assign]
    return player


def maker(name: str) -> PlayerMaker:
    """Load the script that `name` names. A subclass of Player plays whole batches."""
    script = user_code.load(name)
    if isinstance(script, type) and issubclass(script, Player):
        return partial(_checked_player, name, script)
    if isinstance(script, type) and not hasattr(script, "act"):
        raise RlctlError(f"{name} is a class with no method `act`")
    return partial(Scripted, name, script)
