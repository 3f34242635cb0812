"""Whether a game pays all its seats alike, and so is cooperative. Without evidence, the guess is that it does not."""

import numpy as np

from rlctl.core.arrays import Array
from rlctl.core.spec import GameSource
from rlctl.envs.probes import random_play

STEPS = 3000
SECONDS = 1.5
HUNG_SECONDS = 5  # The probe stops by itself sooner, unless the game hangs or starts slowly.
STEPS_BETWEEN_LOOKS = 100
ENOUGH_STEPS = 300  # If the seats have been paid alike for so long, and by varying amounts, that settles it.
MIN_SHARED_VALUES = 3  # Fewer could be a cost for time and a draw, which rivals get alike too.
MIN_SHARED_VARIANCE = 0.8  # A shared reward may come with small costs for single seats, such as for a collision.


def pays_all_alike(source: GameSource) -> bool:
    rng = np.random.default_rng(0)
    rewards = []
    returns = set()
    with random_play.one_instance(source) as game:
        deadline = random_play.Deadline(SECONDS)
        for step in range(1, STEPS + 1):
            if step == 1 or random_play.is_over(game):
                random_play.start(game, step)
            game.step(random_play.random_actions(game, rng))
            rewards.append(game.reward[0].copy())
            if rewards[-1].min() < 0 < rewards[-1].max():  # One seat's gain is another's loss.
                return False
            if random_play.is_over(game):
                returns.add(round(float(game.score[0, 0]), 6))
            if deadline.passed:
                break
            if step % STEPS_BETWEEN_LOOKS == 0:
                so_far = np.array(rewards)
                if _varies(so_far) and step >= ENOUGH_STEPS:
                    break
                if not _varies(so_far) and np.ptp(so_far, axis=1).any():
                    return False
    return _are_shared(np.array(rewards), len(returns))


def _varies(rewards: Array) -> bool:
    """Whether the reward that most seats get takes several values. `rewards` is [steps, seats]."""
    return len(np.unique(np.median(rewards, axis=1))) >= MIN_SHARED_VALUES


def _are_shared(rewards: Array, distinct_returns: int) -> bool:
    differs = np.ptp(rewards, axis=1) > 0
    if not differs.any():
        return distinct_returns > 1 or _varies(rewards)
    shared = rewards.mean(axis=1).var()
    own = rewards.var(axis=1).mean()
    return _varies(rewards[~differs]) and differs.mean() < 0.5 and bool(shared > MIN_SHARED_VARIANCE * (shared + own))
