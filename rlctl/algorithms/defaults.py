"""Default settings for a user's game that suit most algorithms. `Algorithm.defaults_for` builds on them."""

from rlctl.algorithms.traits import GameTraits
from rlctl.config.layers import RawConfig, merge
from rlctl.core import grid

ENCODER_FEATURES = 768  # About how many values the last convolution should pass on.
LARGE_OBSERVATION = 4096
SLOW_WARMUP_SECONDS = 10


def common_defaults(traits: GameTraits) -> RawConfig:
    return merge(
        league_defaults(traits),
        large_observation_defaults(traits),
        encoder_defaults(traits),
        slow_game_defaults(traits),
    )


def league_defaults(traits: GameTraits) -> RawConfig:
    if traits.spec.seats == 1:
        return {}
    defaults: RawConfig = {"league": {"snapshot_seconds": 15}, "evaluator": {"share": 0.05}}
    if traits.is_multiplayer and traits.is_simultaneous:
        # By decision, a seat that is out would get its team's later rewards undiscounted, and so prefer to be out.
        defaults["learner"] = {"discount_per": "tick"}
    return defaults


def large_observation_defaults(traits: GameTraits) -> RawConfig:
    if traits.spec.observation_size <= LARGE_OBSERVATION:
        return {}
    return {"learner": {"batch_size": 32}, "actor": {"games": 16}}


def encoder_defaults(traits: GameTraits) -> RawConfig:
    """Convolutions, if the observation holds a board or an image that is larger than one kernel."""
    board = grid.find(traits.spec)
    if not board or max(board.rows, board.columns) <= grid.KERNEL:
        return {}
    layers = board.layers_needed()
    last = board.convolved(layers)[-1]
    channels = ENCODER_FEATURES // (last.rows * last.columns) // 8 * 8
    return {"network": {"convolutions": layers, "channels": min(max(channels, 16), 64)}}


def slow_game_defaults(traits: GameTraits) -> RawConfig:
    """The learner would wait for minutes, so it starts early, takes small batches, and reuses each step often."""
    if not traits.is_slow:
        return {}
    return {
        "learner": {"batch_size": 32, "burst": 2, "average_updates": 30},
        "replay": {"warmup": max(round(SLOW_WARMUP_SECONDS / traits.step_seconds), 32), "samples_per_insert": 32},
        "actor": {"unroll": 1},
    }
