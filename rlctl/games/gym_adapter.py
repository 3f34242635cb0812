"""Gymnasium environments as Games."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import Field

from rlctl.arrays import Array, Indices, Seeds
from rlctl.config.base import Settings
from rlctl.games.adapted import Adapted, Options, env_seeds, single
from rlctl.games.base import Game, GameSpec

Env = gym.Env[Any, Any]


class EnvList(Adapted):
    """One Python environment per instance."""

    serial = True

    def __init__(self, spec: GameSpec, envs: list[Env], options: Options) -> None:
        super().__init__(spec, len(envs), envs, options)
        if not options.max_episode_steps and envs[0].spec and envs[0].spec.max_episode_steps:
            self._limit, self.has_limit, self._limit_in_doubt = envs[0].spec.max_episode_steps, True, False
        self._steps = [0] * len(envs)
        self._rows = list(zip(self.observation[:, 0], self.mask[:, 0], strict=True))

    def _reset(self, instances: Indices, seeds: Seeds) -> None:
        for i, seed in zip(instances.tolist(), env_seeds(seeds), strict=True):
            observation, info = self.envs[i].reset(seed=seed)
            self._observe(i, 0, observation, info, True, self._read_mask and self._read_mask(self.envs[i], None))
            self._steps[i] = 0
        self.terminated[instances] = self.truncated[instances] = False
        self.score[instances] = 0

    def _step(self, actions: Indices) -> None:
        running, translator = (~(self.terminated | self.truncated)).nonzero()[0], self._translator
        name, read_mask = self.spec.name, self._read_mask
        rewards = []
        for i, options in zip(running.tolist(), actions[running, 0].tolist(), strict=True):
            seen, legal = self._rows[i]
            observation, reward, terminated, truncated, info = self.envs[i].step(translator.action(options, legal))
            self._steps[i] += 1
            # A list of one flag is true, whatever it holds.
            if over := terminated or truncated or self._steps[i] >= self._limit:
                terminated = bool(single(terminated or False, name, "terminated"))
                over = terminated or single(truncated or False, name, "truncated") or self._past_limit(self._steps[i])
            asked = read_mask(self.envs[i], None) if read_mask and not terminated else None
            translator.see(observation, info, 0, seen, legal, not over, asked)
            rewards.append(reward if type(reward) is float else float(single(reward, name, "reward")))
            if own := self._options.signals:
                self.signals[i, 0, -len(own) :] = [single(info.get(key, 0), name, key) for key in own]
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

    def __init__(self, spec: GameSpec, envs: list[Env], options: Options, shaping: SpeedShaping) -> None:
        super().__init__(spec, envs, options)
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


def make(spec: GameSpec, envs: list[Env], options: Options, shaping: SpeedShaping) -> Game:
    return ShapedCars(spec, envs, options, shaping) if shaping.speed_shaping else EnvList(spec, envs, options)
