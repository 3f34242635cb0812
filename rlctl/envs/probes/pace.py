"""How often agents should decide in a user's game, unless the user says."""

import numpy as np

from rlctl.core.arrays import Array
from rlctl.core.game import Game
from rlctl.core.latency import DEFAULT_TICK_SECONDS
from rlctl.core.spec import GameSource
from rlctl.envs.probes import random_play
from rlctl.envs.probes.extent import is_in_motion

PACE_STEPS = 60
MIN_PACE_CHANGES = 4  # Coming late, dying and coming back make fewer changes between acting and waiting.


def default_decision_seconds(game: Game, latency_ms: float) -> float | None:
    """The value for `game.decision_seconds`, or None to leave it unset, so that agents decide on every step.

    A solo game gets one only under latency, and one no longer than that.
    """
    spec = game.spec
    if not spec.source or not game.leaves_pace_open:
        return None
    if spec.seats == 1:
        return min(DEFAULT_TICK_SECONDS, latency_ms / 1000) if latency_ms > 0 and _has_clock(spec.source) else None
    skips_frames = spec.frames_in(DEFAULT_TICK_SECONDS) > 1 and is_in_motion(spec) and not _sets_own_pace(game)
    return DEFAULT_TICK_SECONDS if skips_frames else None


def _sets_own_pace(game: Game) -> bool:
    """Whether the game asks some seat for an action only now and then. Skipping frames could then skip all of those."""
    rng = np.random.default_rng(0)
    random_play.start(game, 0)
    deadline = random_play.Deadline()
    acting: list[Array] = []
    while len(acting) < PACE_STEPS and not random_play.is_over(game) and not deadline.passed:
        acting.append(game.acting[0].any(axis=1))
        game.step(random_play.random_actions(game, rng))
    changes = np.diff(acting, axis=0).sum(axis=0)
    return bool(np.max(changes) >= MIN_PACE_CHANGES)


def _has_clock(source: GameSource) -> bool:
    with random_play.one_instance(source.with_options(decision_seconds=0)) as game:
        return game.spec.tick_seconds is not None
