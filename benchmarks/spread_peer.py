"""Stable-Baselines3's PPO on mpe2's simple_spread, with one policy that the three agents share.

Run by the peers' interpreter. Prints its mean return per agent as JSON. A step is one agent's decision. Its time is
that of training alone, by the clock, so it needs an idle machine.
"""

import argparse
import json
import multiprocessing
import time
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import torch
from mpe2 import simple_spread_v4  # type: ignore[import-not-found]
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from benchmarks import episodes
from rlctl.core.arrays import Array

GAMES = 32  # Played at once, half of them in a second process.

Steps = tuple[Array, Array, Array, list[dict[str, Any]]]  # Observations, rewards, dones and infos, a row for each agent


class Settings(NamedTuple):
    gamma: float
    learning_rate: float  # It falls linearly to 0 over the run.
    n_steps: int  # Of each agent, between updates.
    batch_size: int
    n_epochs: int
    width: int = 64
    ent_coef: float = 0.01


# The first two are modelled on PettingZoo's SB3 tutorial and on the MAPPO paper (arXiv 2103.01955). After each is its
# return over 200 episodes, the better of greedy and sampled, with `--steps 624000` and one seed. Each ci95 is about 1.
CANDIDATES = {
    "tutorial": Settings(0.99, 1e-3, 100, 256, 10, ent_coef=0),  # -21.5
    "mappo": Settings(0.99, 7e-4, 100, 9600, 10),  # -30.0
    "short": Settings(0.9, 2e-3, 50, 600, 5),  # -16.7
    "wide": Settings(0.9, 1e-3, 50, 600, 5, width=128),  # -16.1
}
BEST = "wide"


class Games:
    """Several games, each of which starts again when it ends."""

    def __init__(self, seeds: range) -> None:
        self.envs = [simple_spread_v4.parallel_env() for _ in seeds]
        self._seeds = seeds

    def reset(self) -> Array:
        starts = [env.reset(seed=seed)[0] for env, seed in zip(self.envs, self._seeds, strict=True)]
        return np.array([observation for seen in starts for observation in seen.values()])

    def step(self, actions: Array) -> Steps:
        rows: list[tuple[Array, float, bool, dict[str, Any]]] = []
        for env, joint_action in zip(self.envs, actions.reshape(len(self.envs), -1).tolist(), strict=True):
            names = env.possible_agents
            seen, rewards, terminated, _, _ = env.step(dict(zip(names, joint_action, strict=True)))
            if env.agents:
                rows += [(seen[name], rewards[name], False, {}) for name in names]
                continue
            start, _ = env.reset()
            for name in names:  # From these two keys, PPO bootstraps at the time limit.
                info = {"terminal_observation": seen[name], "TimeLimit.truncated": not terminated[name]}
                rows.append((start[name], rewards[name], True, info))
        observations, all_rewards, dones, infos = zip(*rows, strict=True)
        return np.array(observations), np.array(all_rewards), np.array(dones), list(infos)


def serve(seeds: range, pipe: Connection) -> None:
    """Step games for another process, until it sends None."""
    games = Games(seeds)
    pipe.send(games.reset())
    while (actions := pipe.recv()) is not None:
        pipe.send(games.step(actions))


class SharedPolicyEnv(VecEnv):  # type: ignore[misc]
    """Each agent of each game is one of the vector's envs. The games are most of the work, so two cores step them."""

    def __init__(self, seed: int) -> None:
        seeds = range(seed * GAMES, (seed + 1) * GAMES)
        self._pipe, other_end = multiprocessing.Pipe()
        multiprocessing.Process(target=serve, args=(seeds[1::2], other_end), daemon=True).start()
        self._games = Games(seeds[::2])
        self._start = np.concatenate([self._games.reset(), self._pipe.recv()])
        env = self._games.envs[0]
        super().__init__(len(self._start), env.observation_space("agent_0"), env.action_space("agent_0"))

    def reset(self) -> Array:
        """PPO calls this once, before the first step."""
        return self._start

    def step_async(self, actions: Array) -> None:
        self._own_actions, other_actions = np.split(actions, 2)
        self._pipe.send(other_actions)

    def step_wait(self) -> Steps:
        own = self._games.step(self._own_actions)
        other = self._pipe.recv()
        observations, rewards, dones = (np.concatenate(halves) for halves in zip(own[:3], other[:3], strict=True))
        return observations, rewards, dones, own[3] + other[3]

    def close(self) -> None:
        self._pipe.send(None)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._games.envs[0], attr_name)] * self.num_envs

    def _unused(self, *arguments: Any, **keywords: Any) -> None:
        raise NotImplementedError

    set_attr = env_method = env_is_wrapped = _unused


def train(settings: Settings, seed: int, seconds: float, steps: int | None) -> tuple[Any, float]:
    """The model and its training time. It trains for `steps` if they are given, and otherwise for `seconds`."""
    env = VecNormalize(SharedPolicyEnv(seed), gamma=settings.gamma)

    def share_left(share_of_steps_left: float = 1) -> float:
        return max(share_of_steps_left if steps else 1 - (time.monotonic() - started) / seconds, 0)

    started = time.monotonic()
    options = settings._asdict()
    options["learning_rate"] = lambda left: settings.learning_rate * share_left(left)
    options["policy_kwargs"] = {"net_arch": [options.pop("width")] * 2}
    model = PPO("MlpPolicy", env, seed=seed, device="cpu", **options)
    started = time.monotonic()  # Building the model does not count.
    model.learn(steps or 10**12, callback=lambda *_: share_left() > 0)
    env.close()
    return model, time.monotonic() - started


def act(model: Any, greedy: bool, observation: Array) -> int:
    with torch.inference_mode():
        normalized = torch.from_numpy(model.env.normalize_obs(observation))
        logits = model.policy.action_net(model.policy.mlp_extractor.forward_actor(normalized))
        return int(logits.argmax() if greedy else logits.softmax(0).multinomial(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidate", choices=CANDIDATES, default=BEST)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--steps", type=int, help="in place of --seconds, to compare candidates on a busy machine")
    parser.add_argument("--episodes", type=int, default=500)
    flags = parser.parse_args()
    torch.set_num_threads(1)  # Its fastest setting for networks this small.
    model, seconds = train(CANDIDATES[flags.candidate], flags.seed, flags.seconds, flags.steps)
    result = {"steps": model.num_timesteps, "seconds": seconds}
    env = simple_spread_v4.parallel_env()
    for name, greedy in (("greedy", True), ("sampled", False)):
        players = dict.fromkeys(env.possible_agents, episodes.Memoryless(partial(act, model, greedy)))
        result[name] = episodes.mean_per_seat(episodes.returns(env, players, flags.episodes))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
