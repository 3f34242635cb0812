"""`dqn` against `ddqn`, and MountainCar shaped against unshaped: five seeds each, at equal numbers of steps."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import torch

from benchmarks.command import rlctl
from rlctl import games, matches
from rlctl.arena import Arena
from rlctl.storage.agent import AgentFile
from rlctl.storage.run import RunFolder

SEEDS = range(1, 6)
STUDENT_T = 2.776  # For a 95% interval from five values.
GAMES = 200
DISCOUNT = 0.99
SHAPING = 100

Figures = dict[str, float]


def values_and_returns(agent: AgentFile, seed: int) -> Figures:
    """Over every step of greedy games: the Q of the move made, and the discounted reward that really followed.

    The games must end by themselves, as Snake's do.
    """
    network, values, rewards, playing = agent.network, [], [], []
    game = games.make(agent.info.game, GAMES)
    arena = Arena(game, [agent.player(game.spec, GAMES)], np.random.default_rng(seed))
    arena.start(np.arange(GAMES))
    while arena.running.any():
        q = network(network.scaler(torch.from_numpy(game.observation[:, 0]))) * network.value_unit
        values.append(q.amax(1).numpy())
        playing.append(arena.running.copy())
        arena.tick()
        rewards.append(game.reward[:, 0] * playing[-1])
    for tick in reversed(range(len(rewards) - 1)):
        rewards[tick] += DISCOUNT * rewards[tick + 1]
    value, real = (float(np.average(each, weights=playing)) for each in (values, rewards))
    return {"apples": float(game.score.mean()), "Q": value, "return": real, "Q less return": value - real}


def drives(agent: AgentFile, seed: int) -> Figures:
    results = matches.play(partial(games.make, agent.info.game), [agent.player], GAMES, seed)
    return {"score": results.mean, "% at the flag": 100 * (1 - float(results.stats["truncated"].mean()))}


def study(target: str, steps: int, settings: dict[str, object], measure: Callable[[AgentFile, int], Figures]) -> None:
    """The last agent of each run is measured, not the best, so that picking snapshots hides nothing."""
    flags = [f"--set={key}={value}" for key, value in {**settings, "learner.discount": DISCOUNT}.items()]
    runs = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as out:
            rlctl("train", target, "--out", out, "--seed", seed, "--steps", steps, *flags)
            runs.append(measure(AgentFile.read(RunFolder(Path(out)).agent("latest")), 1000 + seed))
    print(f"{target}, {steps:,} steps, {settings}")
    for name in runs[0]:
        each = [run[name] for run in runs]
        interval = STUDENT_T * stdev(each) / len(each) ** 0.5
        print(f"  {name}: {mean(each):.2f} ± {interval:.2f} ({' '.join(f'{x:.2f}' for x in each)})", flush=True)


def double() -> None:
    for n_step in (1, 3):
        for algo in ("dqn", "ddqn"):
            study("snake", 400_000, {"game.size": 7, "algo": algo, "algo.n_step": n_step}, values_and_returns)


def shaping() -> None:
    for hold_steps in (100, 1):
        for strength in (0, SHAPING):
            study("MountainCar-v0", 80_000, {"game.speed_shaping": strength, "algo.hold_steps": hold_steps}, drives)


def main() -> None:
    studies = {"double": double, "shaping": shaping}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    chosen = parser.parse_args().study
    for name in [chosen] if chosen else studies:
        studies[name]()


if __name__ == "__main__":
    main()
