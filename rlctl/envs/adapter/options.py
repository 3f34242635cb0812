"""The `game.*` settings that rlctl reads itself. It passes every other one on to the env."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator

from rlctl.core.settings import Settings


class AdapterOptions(Settings):
    max_episode_steps: int | None = Field(
        None, ge=1, strict=True, description="Time limit: truncate each episode after this many steps"
    )
    tick_seconds: float | None = Field(
        None, ge=0, le=60, description="Seconds that one step lasts in real time; 0 if the game waits for its players"
    )
    decision_seconds: float | None = Field(
        None, ge=0, le=60, description="Seconds between an agent's decisions, rounded to whole steps; 0 for every step"
    )
    idle_action: int | float | list[Any] | dict[Any, Any] | None = Field(
        None, description="No-op action, which a seat takes until its first action lands"
    )
    opening_moves: int | None = Field(
        None, ge=0, le=1000, description="Random first moves, so that games of a deterministic turn-based env differ"
    )
    teams: Any = Field(
        None, description='Which seats win together: "one", "each" or lists of seats; if unset, from names and rewards'
    )
    roles: Any = Field(
        None, description='Which seats share a policy: "one", "each" or lists of seats; if unset, from their spaces'
    )
    show_seat: bool = Field(False, description="Append the seat's number to each observation, one-hot")
    perfect_information: bool | None = Field(
        None, description="Whether the game hides nothing from any seat; if unset, guessed from random play"
    )
    open_frames: bool | None = Field(
        None, description="Show players the env's own render; if unset, only where it can reveal no hidden state"
    )
    drop_keys: tuple[str, ...] = Field(
        (), description="Keys to leave out of a Dict observation; write a nested key as OUTER.INNER"
    )
    signals: tuple[str, ...] = Field((), description="Keys of a step's info whose numbers a style can weigh as reward")

    @field_validator("drop_keys", mode="before")
    @classmethod
    def _one_key_needs_no_list(cls, keys: Any) -> Any:
        return (keys,) if isinstance(keys, str) else keys

    @field_validator("idle_action", mode="before")
    @classmethod
    def _as_plain_data(cls, action: Any) -> Any:
        if isinstance(action, Mapping):
            return {key: cls._as_plain_data(part) for key, part in action.items()}
        if isinstance(action, list | tuple):
            return [cls._as_plain_data(part) for part in action]
        if isinstance(action, np.ndarray | np.generic):
            return action.tolist()
        if isinstance(action, str):
            forms = "a number, a list, or a table such as {stick = [0, 0], fire = 0}"
            raise ValueError(f"game.idle_action should be {forms}, not {action!r:.80}")
        if isinstance(action, float) and not math.isfinite(action):
            raise ValueError(f"game.idle_action should have finite numbers, not {action}")
        return action

    @classmethod
    def split(cls, game_options: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Divide a game's options into the adapter's and the env's."""
        for_adapter = {key: value for key, value in game_options.items() if key in cls.model_fields}
        for_env = {key: value for key, value in game_options.items() if key not in cls.model_fields}
        return cls.parse(for_adapter, "game."), for_env

    def with_defaults_from(self, metadata: Mapping[str, Any] | None) -> Self:
        """An env's `metadata` may give any option that the user has not set."""
        defaults = {key: value for key, value in (metadata or {}).items() if key in type(self).model_fields}
        return self.parse(defaults | self.model_dump(exclude_unset=True), "metadata.")
