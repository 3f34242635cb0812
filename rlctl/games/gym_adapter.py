"""Gymnasium environments as Games."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import Field

from rlctl.arrays import Array, Indices, Seeds
from rlctl.config.base import Settings
from rlctl.errors import RlctlError
from rlctl.games import gym_scene, spaces
from rlctl.games.base import Game, GameSpec, Head
from rlctl.games.gym_sources import Env, make_env, make_native_vector
from rlctl.scene import Scene

MAX_OBSERVATION_SIZE = 2**17


def _spec(name: str, env: Env) -> GameSpec:
    actions = env.action_space
    if not isinstance(actions, gym.spaces.Discrete):
        kind = "continuous" if isinstance(actions, gym.spaces.Box) else type(actions).__name__
        raise RlctlError(f"{name} has {kind} actions, and rlctl needs a Discrete action space")
    space = spaces.describe(env.observation_space)
    if not 0 < space["size"] <= MAX_OBSERVATION_SIZE:
        raise RlctlError(
            f"{name} has {space['size']:,} values in an observation; the limit is {MAX_OBSERVATION_SIZE:,}"
        )
    kinds = set(spaces.leaf_kinds(space))
    return GameSpec(
        name=name,
        heads=(Head(size=int(actions.n)),),
        action_start=int(actions.start),
        observation_shape=(space["size"],),
        observation_dtype="float32" if "numbers" in kinds else "uint8",
        observation_scaled=kinds <= {"flags", "one-hot"},
        observation_space=space,
        stats=("truncated",),
    )


class Adapted(Game):
    """Shown by its own frames."""

    @abstractmethod
    def _frame(self, instance: int) -> gym_scene.Frame: ...

    def scene(self, instance: int) -> Scene:
        return gym_scene.draw(self._frame(instance), float(self.score[instance, 0]))

    def scene_for(self, instance: int, seat: int) -> Scene:
        return gym_scene.with_controls(self.scene(instance), self.spec, self.mask[instance, seat])


class EnvList(Adapted):
    """One Python environment per instance."""

    def __init__(self, spec: GameSpec, envs: list[Env]) -> None:
        super().__init__(spec, len(envs))
        self._envs = envs
        self._space = spec.observation_space or {}
        self._rows = list(self.observation[:, 0])

    def _observe(self, i: int, observation: Any, info: dict[str, Any], ended: bool) -> None:
        spaces.encode(self._space, observation, self._rows[i])
        if (mask := spaces.mask_in(observation, info)) is not None:
            self.mask[i, 0] = mask
            if not ended and not self.mask[i, 0].any():
                raise RlctlError(f"{self.spec.name} gave an action mask with no legal action, in a game that goes on")

    def reset(self, instances: Indices, seeds: Seeds) -> None:
        self.mask[instances] = True
        for i, seed in zip(instances.tolist(), (seeds >> np.uint64(33)).tolist(), strict=True):
            observation, info = self._envs[i].reset(seed=seed)
            self._observe(i, observation, info, ended=False)
        self.terminated[instances] = self.truncated[instances] = False
        self.score[instances] = 0

    def step(self, actions: Indices) -> None:
        running = (~(self.terminated | self.truncated)).nonzero()[0]
        rewards = []
        for i, action in zip(running.tolist(), (actions[running, 0, 0] + self.spec.action_start).tolist(), strict=True):
            observation, reward, terminated, truncated, info = self._envs[i].step(action)
            self._observe(i, observation, info, terminated or truncated)
            rewards.append(float(reward))
            if terminated or truncated:
                self.terminated[i] = terminated
                self.truncated[i] = self.stats[i] = not terminated
        self.reward[running, 0] = rewards
        self.score[running, 0] += rewards

    def _frame(self, instance: int) -> gym_scene.Frame:
        return gym_scene.render(self._envs[instance], self.spec.name)

    def close(self) -> None:
        for env in self._envs:
            env.close()


class SpeedShaping(Settings):
    speed_shaping: float = Field(0.0, ge=0, le=1e6, description="The potential is this times the car's speed")
    shaping_discount: float = Field(0.99, ge=0, le=1, description="Its gamma, which a run sets to `learner.discount`")


class ShapedCars(EnvList):
    """MountainCar with a potential-based bonus for gaining speed (Ng et al., ICML 1999). Scores leave it out."""

    def __init__(self, spec: GameSpec, envs: list[Env], shaping: SpeedShaping) -> None:
        super().__init__(spec, envs)
        self._shaping = shaping

    def _potential(self) -> Array:
        return np.where(self.terminated, 0, self._shaping.speed_shaping * np.abs(self.observation[:, 0, 1]))

    def step(self, actions: Indices) -> None:
        running, before = ~(self.terminated | self.truncated), self._potential()
        super().step(actions)
        self.reward[:, 0] += (self._shaping.shaping_discount * self._potential() - before) * running


class NativeVector(Adapted):
    """A vector env restarts an instance by itself, and spends the step after an ending on that.

    So a reset instance sits out one tick: nobody acts in it, and that step's result is the first observation.
    """

    def __init__(self, spec: GameSpec, env: Any) -> None:
        super().__init__(spec, env.num_envs)
        self._env = env
        self._seeded = False

    def reset(self, instances: Indices, seeds: Seeds) -> None:
        if self._seeded:
            self.acting[instances] = False
        else:
            self.observation[:, 0] = self._env.reset(seed=int(seeds[0]))[0]
            self._seeded = True
        self.terminated[instances] = self.truncated[instances] = False
        self.score[instances] = 0

    def step(self, actions: Indices) -> None:
        running = ~(self.terminated | self.truncated)
        observation, reward, terminated, truncated, _ = self._env.step(actions[:, 0, 0])
        np.copyto(self.observation[:, 0], observation, where=running[:, None])
        self.reward[:, 0] = reward * running
        self.score += self.reward
        self.terminated |= terminated & running
        self.truncated |= truncated & running & ~terminated
        self.stats[:, 0, 0] = self.truncated
        self.acting[:] = True

    def _frame(self, instance: int) -> gym_scene.Frame:
        frames, seconds = gym_scene.render(self._env, self.spec.name)
        return frames[instance], seconds

    def close(self) -> None:
        self._env.close()


def make(name: str, options: Mapping[str, Any], count: int) -> Game:
    own = {key: options[key] for key in SpeedShaping.model_fields if key in options and name == "MountainCar-v0"}
    shaping = SpeedShaping.parse(own, "game.")
    options = {key: value for key, value in options.items() if key not in own}
    first = make_env(name, options)
    spec = _spec(name, first)
    if vector := make_native_vector(name, first, options, count):
        first.close()
        return NativeVector(spec, vector)
    envs = [first, *(make_env(name, options) for _ in range(count - 1))]
    return ShapedCars(spec, envs, shaping) if shaping.speed_shaping else EnvList(spec, envs)
