"""Gymnasium environments as Games."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import Field

from rlctl.arrays import Array, Indices, Seeds
from rlctl.config.base import Settings
from rlctl.games.adapted import FALLBACK_STEP_LIMIT, Adapted, Options, env_seeds, make_spec
from rlctl.games.base import Game, GameSpec

Env = gym.Env[Any, Any]


class EnvList(Adapted):
    """One Python environment per instance."""

    serial = True

    def __init__(self, spec: GameSpec, envs: list[Env], options: Options, limit: int) -> None:
        super().__init__(spec, len(envs), envs, options)
        self._limit = limit
        self._steps = [0] * len(envs)
        self._rows = list(zip(self.observation[:, 0], self.mask[:, 0], strict=True))

    def reset(self, instances: Indices, seeds: Seeds) -> None:
        for i, seed in zip(instances.tolist(), env_seeds(seeds), strict=True):
            observation, info = self.envs[i].reset(seed=seed)
            self._observe(i, 0, observation, info, acts=True)
            self._steps[i] = 0
        self.terminated[instances] = self.truncated[instances] = False
        self.score[instances] = 0

    def step(self, actions: Indices) -> None:
        running, translator = (~(self.terminated | self.truncated)).nonzero()[0], self._translator
        rewards = []
        for i, options in zip(running.tolist(), actions[running, 0].tolist(), strict=True):
            seen, legal = self._rows[i]
            observation, reward, terminated, truncated, info = self.envs[i].step(translator.action(options, legal))
            self._steps[i] += 1
            over = terminated or truncated or self._steps[i] >= self._limit
            translator.see(observation, info, 0, seen, legal, not over)
            rewards.append(float(reward))
            if own := self._options.signals:
                self.signals[i, 0, -len(own) :] = [info.get(name, 0) for name in own]
            if over:
                self.terminated[i] = terminated
                self.truncated[i] = self.stats[i] = not terminated
        self.reward[running, 0] = rewards
        self.score[running, 0] += rewards
        self.signals[:, 0, 0] = self.reward[:, 0]


class SpeedShaping(Settings):
    speed_shaping: float = Field(0.0, ge=0, le=1e6, description="The potential is this times the car's speed")
    shaping_discount: float = Field(0.99, ge=0, le=1, description="Its gamma, which a run sets to `learner.discount`")


class ShapedCars(EnvList):
    """MountainCar with a potential-based bonus for gaining speed (Ng et al., ICML 1999). Scores leave it out."""

    def __init__(self, spec: GameSpec, envs: list[Env], options: Options, limit: int, shaping: SpeedShaping) -> None:
        super().__init__(spec, envs, options, limit)
        self._shaping = shaping

    def _potential(self) -> Array:
        return np.where(self.terminated, 0, self._shaping.speed_shaping * np.abs(self.observation[:, 0, 1]))

    def step(self, actions: Indices) -> None:
        running, before = ~(self.terminated | self.truncated), self._potential()
        super().step(actions)
        self.reward[:, 0] += (self._shaping.shaping_discount * self._potential() - before) * running


def split_shaping(name: str, options: Mapping[str, Any]) -> tuple[SpeedShaping, dict[str, Any]]:
    """And the other options."""
    own = {key: options[key] for key in SpeedShaping.model_fields if key in options and name == "MountainCar-v0"}
    return SpeedShaping.parse(own, "game."), {key: value for key, value in options.items() if key not in own}


def step_limit(env: Env, options: Options) -> int:
    return options.max_episode_steps or (env.spec and env.spec.max_episode_steps) or FALLBACK_STEP_LIMIT


def make(
    name: str, first: Env, another: Callable[[], Env], count: int, options: Options, shaping: SpeedShaping
) -> Game:
    spec, limit = make_spec(name, [first.observation_space], [first.action_space], options), step_limit(first, options)
    envs = [first, *(another() for _ in range(count - 1))]
    return (
        ShapedCars(spec, envs, options, limit, shaping)
        if shaping.speed_shaping
        else EnvList(spec, envs, options, limit)
    )
