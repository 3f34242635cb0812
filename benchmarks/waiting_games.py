"""Gymnasium's games, made to wait at each step as a game in an engine does."""

import time
from typing import Any

import gymnasium as gym

WAIT_SECONDS = 0.005


class Waiting(gym.Wrapper[Any, Any, Any, Any]):
    def step(self, action: Any) -> Any:
        time.sleep(WAIT_SECONDS)
        return self.env.step(action)


def cartpole() -> Waiting:
    return Waiting(gym.make("CartPole-v1", max_episode_steps=200))


def acrobot() -> Waiting:
    return Waiting(gym.make("Acrobot-v1"))


def taxi() -> Waiting:
    return Waiting(gym.make("Taxi-v4"))
