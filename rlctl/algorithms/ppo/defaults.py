"""PPO's default settings, and the users' games for which it is the default algorithm."""

import math

from rlctl.algorithms.defaults import LARGE_OBSERVATION, encoder_defaults, league_defaults
from rlctl.algorithms.ppo.settings import PPOSettings
from rlctl.algorithms.traits import GameTraits
from rlctl.config.layers import RawConfig, merge
from rlctl.core.axes import AxisMap
from rlctl.envs.probes.extent import FEW_STATES, PROBED_STEPS, count_states, is_in_motion, terminates
from rlctl.envs.probes.memory import needs_memory
from rlctl.system.process import cores

# These suit a game of action: a long one, in which a mistake shows within seconds.
EVERY_GAME: RawConfig = {
    "algo": {"temperature": 1.0, "annealing_updates": 5000},
    "learner": {
        "learning_rate": 2e-3,
        "slowing_updates": 5000,
        "batch_size": 1024,
        "discount": 0.98,
        "max_gradient_norm": 1.0,
        "average_updates": 500,
    },
    "replay": {"priority_exponent": 0},
    "actor": {"games": 256, "unroll": 8},
    "league": {"mirror_share": 1},
}
# In a game of moves, such as cards, the best policy is a mix that self-play circles around. A strong pull toward a
# long average damps that, and momentum would feed it. Such a game is decided at its end, so returns reach that far.
MOVES: RawConfig = {
    "algo": {"epochs": 1, "value_weight": 1, "trace_decay": 0.95, "entropy": 0.035, "revival": 0.02, "magnet": 0.6},
    "learner": {
        "learning_rate": 4e-3,
        "slowing_updates": 2000,
        "momentum": 0.5,
        "batch_size": 2048,
        "burst": 2,
        "discount": 0.999,
        "average_updates": 100_000,
    },
}
# Where things move frame by frame, most of a policy's randomness is only a shaky hand.
IN_MOTION: RawConfig = {"algo": {"temperature": 0.5}}
# Several learners at once soon settle on a dull way to get along, unless they keep trying others.
CROWD: RawConfig = {"algo": {"entropy": 0.4, "annealing_updates": 100}}
# A scene of a few dozen steps that is always cut short, as in the particle worlds. A step's effect shows at once,
# and looking further ahead only adds the noise of the others' actions. An LSTM costs more than it tells.
SHORT_SCENE: RawConfig = {
    "algo": {"epochs": 3, "value_weight": 3, "trace_decay": 0.6, "temperature": 0.5},
    "network": {"depth": 3},
    "learner": {"optimizer": "soap", "slowing_updates": 2000, "burst": 2, "discount": 0.9},
    "actor": {"games": 32, "unroll": 16},
}
COOPERATIVE: RawConfig = {"algo": {"temperature": 0.0}}  # With no rival to read it, an agent gains nothing by mixing.
SOLO: RawConfig = {"algo": {"temperature": 0.0, "trace_decay": 0.9}, "learner": {"discount": 0.99}}
# The critic shares the policy's layers. Under a steady flow of rewards, its gradients would drown those of the axes.
SOLO_AXES: RawConfig = {"algo": {"value_weight": 0.5}}
# With less entropy, a mean gets stuck against a bound.
RIVAL_AXES: RawConfig = {"algo": {"entropy": 0.025, "epochs": 2}}
# A stick that jitters about its centre gets less done than keys do, so it starts out mostly near its bounds.
BOUNDED_STICKS: RawConfig = {"algo": {"axis_std": 2.0}}
# A clumsy attack mostly backfires, so both sides can learn never to try one, and then no reward comes to learn from.
STICKS: RawConfig = {"algo": {"optimism": 0.8}}
# When the game takes far longer than the learner, each step is learned from more often, and sooner.
COSTLY_STEPS: RawConfig = {
    "algo": {"epochs": 6},
    "learner": {"learning_rate": 1e-3, "batch_size": 256, "burst": 4},
    "actor": {"games": 32},
}
IMAGES: RawConfig = {
    "algo": {"epochs": 2},
    "learner": {"learning_rate": 1e-3, "batch_size": 128, "burst": 4},
    "actor": {"games": 16},
}
MEMORY: RawConfig = {"network": {"memory": 64}}

ANNEALING_UPDATES_PER_STATE = 8  # In a small game each state comes up often, and so settles soon.
MIN_ANNEALING_UPDATES = 150
ROWS_PER_TICK = 512  # Where many seats move at once, an actor plays only enough games for this many.
COSTLY_ROW_SECONDS = 2e-4
HORIZON_SECONDS = 5.0  # In a game with a clock, a reward this far ahead is discounted by a factor of e.
# About what one row takes on a CPU: in an actor, beside the game's own step, and in each of the learner's epochs.
ACTOR_ROW_SECONDS = 5e-6
EPOCH_ROW_SECONDS = 3e-6


def suits_ppo(traits: GameTraits) -> bool:
    """The game is quick, and needs randomness or has many learners at once. A slow game needs replay more."""
    return not traits.is_slow and (traits.is_multiplayer or traits.needs_mixed_play)


def ppo_defaults(traits: GameTraits) -> RawConfig:
    spec = traits.spec
    defaults = merge(
        league_defaults(traits),
        encoder_defaults(traits),
        (SOLO_AXES if spec.seats == 1 else RIVAL_AXES) if spec.axes else {},
        {"actor": _crowded_batch(spec.seats)} if traits.is_simultaneous and spec.seats > 2 else {},
        _kind_defaults(traits),
        COOPERATIVE if spec.seats > 1 and not spec.has_rivals else {},
        COSTLY_STEPS if _row_seconds(traits) > COSTLY_ROW_SECONDS and not _is_short_scene(traits) else {},
        IMAGES if spec.observation_size > LARGE_OBSERVATION else {},
        MEMORY if not _is_short_scene(traits) and traits.probed(needs_memory, False) else {},
    )
    epochs = defaults.get("algo", {}).get("epochs", PPOSettings.model_fields["epochs"].default)
    return merge(defaults, {"actors": _actors(traits, epochs)})


def _kind_defaults(traits: GameTraits) -> RawConfig:
    spec = traits.spec
    if spec.seats == 1:
        return SOLO
    if _is_short_scene(traits):
        return merge({} if spec.axes else CROWD, SHORT_SCENE)
    if not _is_long_action(traits):
        states = traits.probed(count_states, PROBED_STEPS)
        annealing_updates = max(ANNEALING_UPDATES_PER_STATE * states, MIN_ANNEALING_UPDATES)
        return merge(MOVES, {"algo": {"annealing_updates": annealing_updates}})
    action = merge(STICKS, BOUNDED_STICKS if AxisMap(spec.axes).all_bounded else {}) if spec.axes else {}
    if spec.frames_per_tick == 1 or not spec.tick_seconds:
        return action
    return merge(action, IN_MOTION, {"learner": {"discount": round(math.exp(-spec.tick_seconds / HORIZON_SECONDS), 4)}})


def _is_long_action(traits: GameTraits) -> bool:
    return not traits.takes_turns and (traits.spec.frames_per_tick > 1 or traits.probed(is_in_motion, True))


def _is_short_scene(traits: GameTraits) -> bool:
    if not (traits.is_multiplayer and traits.is_simultaneous) or _is_long_action(traits):
        return False
    return traits.probed(count_states, PROBED_STEPS) > FEW_STATES and not traits.probed(terminates, True)


def _crowded_batch(seats: int) -> RawConfig:
    """Fewer games, with unrolls of as many rows as two seats would give."""
    return {"games": ROWS_PER_TICK // seats, "unroll": 4 * seats}


def _row_seconds(traits: GameTraits) -> float:
    """The game's own time for one row. Where seats move at once, a step gives a row for each."""
    return traits.step_seconds / (traits.spec.seats if traits.is_simultaneous else 1)


def _actors(traits: GameTraits, epochs: int) -> int:
    """Enough to keep the learner busy, and one more to use the time for which it waits. At most one for each core."""
    needed = (_row_seconds(traits) + ACTOR_ROW_SECONDS) / (epochs * EPOCH_ROW_SECONDS)
    return min(math.ceil(needed) + 1, cores())
