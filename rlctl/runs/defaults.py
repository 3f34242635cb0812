"""Probing a user's game for its traits, from which the algorithms choose their defaults."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

from rlctl import games
from rlctl.algorithms.base import Algorithm
from rlctl.algorithms.traits import GameTraits
from rlctl.config.layers import RawConfig, merge
from rlctl.core.spec import GameSpec
from rlctl.envs.probes import isolation, pace, random_play, seats, speed

MAX_MEASURING_SECONDS = 15


class ProbedGame(NamedTuple):
    traits: GameTraits
    needed_options: RawConfig  # The options that the game needs in order to be learned, and that the user has not set.

    def defaults(self, algorithm_type: type[Algorithm], has_user_encoder: bool) -> RawConfig:
        """The settings that take the place of a preset. A user's encoder gets raw observations, and no convolutions."""
        defaults = merge(algorithm_type.defaults_for(self.traits), {"game": self.needed_options})
        if has_user_encoder:
            network = {k: v for k, v in defaults.get("network", {}).items() if k not in ("convolutions", "channels")}
            defaults["network"] = network | {"scale_observations": False}
        return defaults


def probe_game(game_config: RawConfig, start_spec: GameSpec | None = None) -> ProbedGame:
    """`start_spec` is the spec of the agent that the run starts from."""
    random_play.clear_caches()
    with closing(games.make(game_config, 1)) as game:
        spec = game.spec
        perfect_information = game.perfect_information
        takes_turns = random_play.takes_turns(game)
    step_seconds = _step_seconds(game_config)
    needed_options = {}
    if "show_seat" not in game_config and _must_show_seat(spec, start_spec):
        needed_options = {"show_seat": True}
        _, spec = games.inspect(game_config | needed_options)
    return ProbedGame(GameTraits(spec, takes_turns, step_seconds, perfect_information), needed_options)


def pace_options(game_config: RawConfig, latency_ms: float, start_spec: GameSpec | None = None) -> RawConfig:
    """`game.decision_seconds`, if the game needs it and the user has not set it."""
    if "decision_seconds" in game_config or games.built_in(game_config["name"]):
        return {}
    random_play.clear_caches()
    try:
        with closing(games.make(game_config, 1)) as game:
            seconds = pace.default_decision_seconds(game, latency_ms)
    except Exception:  # A game that fails is reported by the checks that follow, or by the actor that plays it.
        return {}
    if start_spec and start_spec.frames_per_tick > 1:  # The agent to start from keeps its pace.
        return {"decision_seconds": start_spec.tick_seconds}
    if start_spec:
        return {"decision_seconds": 0} if seconds and not game.spec.tick_seconds else {}
    return {} if seconds is None else {"decision_seconds": seconds}


def state_size(game_config: RawConfig) -> int:
    """The number of values in the game's whole state. Refuses a game that offers none."""
    with closing(games.make(game_config, 1)) as game:
        return int(random_play.start(game, 0).whole_state(random_play.FIRST_INSTANCE).size)


def _step_seconds(game_config: RawConfig) -> float:
    """0 for a game that fails. The failure is reported by the checks that follow, or by the actor that plays it."""

    def measure() -> float:
        return speed.measure(partial(games.make, game_config)).step_seconds

    return isolation.run_isolated(measure, game_config["name"], MAX_MEASURING_SECONDS) or 0


def _must_show_seat(spec: GameSpec, start_spec: GameSpec | None) -> bool:
    if spec.seats == 1 or not spec.observation_space or spec.shows_seat:
        return False
    if start_spec:  # The inputs of the agent to start from are fixed already.
        return start_spec.shows_seat
    if spec.seats > 2 or spec.has_allies:  # Allies who see the same could not otherwise divide the work.
        return True
    try:
        return seats.needs_seat_input(spec)
    except Exception:  # A game that fails is reported by the checks that follow, or by the actor that plays it.
        return False
