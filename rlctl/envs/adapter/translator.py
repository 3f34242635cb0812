"""Translating between an env's observations, masks, actions, rewards and seeds, and a Game's arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlctl.core import spaces
from rlctl.core.actions import Actions
from rlctl.core.arrays import Array, Flags, Seeds
from rlctl.core.spec import GameSpec
from rlctl.envs.faults import Fault, no_legal_action

ENV_SEED_SHIFT = np.uint64(33)  # It leaves 31 bits, which every library accepts as a seed.

ObservationHook = Callable[[Any, int], None]  # Takes an observation as the env gave it, and its seat.


class Translator:
    """Translates for one seat at a time."""

    def __init__(self, spec: GameSpec) -> None:
        self.actions = Actions(spec)
        self.seats_differ = self.actions.differ_by_seat  # Whether one seat has options that another lacks.
        # While this is false, every mask is known to be all true, so masks are neither written nor checked.
        self.uses_masks = self.seats_differ
        self.env_gave_mask = False
        self.hook: ObservationHook | None = None
        self._spec = spec
        self._space = spec.observation_space or {}

    def encode(
        self,
        observation: Any,
        info: Any,
        seat: int,
        observation_out: Array,
        mask_out: Flags,
        acts: bool,
        method_mask: Any = None,
    ) -> None:
        """Fill `observation_out`, [observation_size], and `mask_out`, [choices].

        The mask comes from the observation, else from `info`, else from `method_mask`, which is what the env's
        `action_masks()` returned. A seat that `acts` next must have a legal action.
        """
        if self.hook:
            self.hook(observation, seat)
        try:
            spaces.encode(self._space, observation, observation_out, seat)
        except (ValueError, TypeError, LookupError) as error:
            raise self._misfit(error) from None
        self.encode_mask(observation, info, seat, mask_out, acts, method_mask)

    def encode_mask(
        self, observation: Any, info: Any, seat: int, mask_out: Flags, acts: bool, method_mask: Any = None
    ) -> None:
        """The part of `encode` that fills `mask_out`."""
        if (mask := spaces.mask_in(observation, info)) is None:
            mask = method_mask
        if mask is not None:
            self.uses_masks = self.env_gave_mask = True
        elif not self.uses_masks:
            return
        try:
            self.actions.read_mask(mask, seat, mask_out)
        except (ValueError, TypeError, LookupError) as error:
            raise self._misfit(error) from None
        if acts and self.actions.allows_no_action(mask_out):
            raise no_legal_action(self._spec.name)

    def _misfit(self, error: Exception) -> Fault:
        return Fault("misfit", f"{self._spec.name} gave what does not fit its spaces: {error!r}")

    def env_action(self, options: list[Any], mask: Flags, seat: int = 0) -> Any:
        """A legal action of the seat's own space, from one number for each head."""
        actions = self.actions
        if self.uses_masks and not (actions.is_one_discrete and mask[options[0]]):
            actions.replace_illegal(options, mask)
        action = actions.to_env(options)
        return actions.of_seat(action, seat) if self.seats_differ else action

    def env_actions(self, options: Array, masks: Flags) -> list[Any]:
        """`env_action` for each row of `options`, [rows, heads], and of `masks`, [rows, choices]."""
        if self.uses_masks and self.actions.is_one_discrete:
            return list(map(self.env_action, options.tolist(), masks))
        if self.uses_masks and len(options):
            options = np.array(list(map(self.actions.replace_illegal, options.tolist(), masks)))
        return self.actions.to_env_each(options)


def scalar(value: Any, game_name: str, what: str) -> Any:
    """A reward, a flag or a signal as a plain number. Envs also give them as arrays or lists of one value."""
    if isinstance(value, float | int | np.generic):
        return value
    try:
        return float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise Fault("misfit", f"{game_name} gave {value!r:.60} as its {what}, which should be one number") from None


def env_seeds(seeds: Seeds) -> list[int]:
    return list((seeds >> ENV_SEED_SHIFT).tolist())
