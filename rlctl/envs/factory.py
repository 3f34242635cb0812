"""Making a Game from a name: make its envs, and wrap them in the adapter for their kind."""

import math
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym

from rlctl.core.axes import AxisMap
from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.spec import GameSpec
from rlctl.core.teams import check_seat_count
from rlctl.envs import lookup
from rlctl.envs.adapter import atari, clock, grouping, old_api, wrappers
from rlctl.envs.adapter.base import Adapter
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.spec import make_spec
from rlctl.envs.faults import same_env
from rlctl.envs.gymnasium.env import GymnasiumGame
from rlctl.envs.gymnasium.vector import VectorGame
from rlctl.envs.names import is_served
from rlctl.envs.probes import random_play

GymAdapter = Callable[[GameSpec, list[Any], AdapterOptions], Game]


def make(name: str, game_options: Mapping[str, Any], count: int, adapt: GymAdapter = GymnasiumGame) -> Game:
    """`adapt` makes the Game if the name turns out to be that of a single Gymnasium env."""
    user_options, env_options = AdapterOptions.split(game_options)
    if is_served(name):
        from rlctl.envs.grpc.env import GrpcGame

        return GrpcGame(name, user_options, env_options, count)

    user_limit = user_options.max_episode_steps
    new_env = partial(lookup.instantiate, name, env_options, count, user_limit)
    env = new_env()
    if isinstance(env, Game):
        return _validated(name, env, count, user_options)

    options = user_options.with_defaults_from(getattr(env, "metadata", None))
    if isinstance(env, gym.Env | gym.vector.VectorEnv):
        options = clock.with_declared_clock(options, env, seats=1)
    if isinstance(env, gym.Env):
        native_vector = lookup.make_native_vector(name, env, env_options, count, options.max_episode_steps)
        if native_vector:
            env.close()
            env = native_vector
    if isinstance(env, gym.vector.VectorEnv):
        spec = make_spec(name, [env.single_observation_space], [env.single_action_space], options)
        vectors = _fill_batch(name, env, new_env, math.ceil(count / env.num_envs), user_limit)
        return VectorGame(spec, count, vectors, options)

    # The other adapters count steps themselves, since a TimeLimit beneath a frame skip would count frames.
    lifted_limit = sys.maxsize if user_limit else None
    if isinstance(env, gym.Env):
        spec = make_spec(name, [env.observation_space], [env.action_space], options)
        return adapt(spec, _fill_batch(name, env, new_env, count, lifted_limit), options)
    if old_api.derives_from_gym(env):
        raise old_api.refusal(name, "it derives from the package gym, and not from gymnasium")

    from rlctl.envs.pettingzoo import factory as pettingzoo_factory

    if pettingzoo_factory.is_env(env):
        spec = pettingzoo_factory.describe(name, env, options)
        return pettingzoo_factory.adapt(spec, _fill_batch(name, env, new_env, count, lifted_limit), options)
    raise RlctlError(
        f"{name} should return a Gymnasium Env or VectorEnv, a PettingZoo AECEnv or ParallelEnv, or an rlctl Game, "
        f"not {type(env).__name__}"
    )


def _fill_batch(name: str, first: Any, new_env: Callable[[], Any], size: int, time_limit: int | None) -> list[Any]:
    """`size` envs, starting with `first`. A `time_limit` replaces that of their TimeLimit wrappers."""
    envs = [first, *(new_env() for _ in range(size - 1))]
    if wrappers.share_an_env(envs):
        raise same_env(name)
    for env in envs:
        if time_limit:
            wrappers.set_time_limits(env, time_limit)
        for layer in wrappers.all_layers(env):
            atari.load_rom_once(layer)
    return envs


def _validated(name: str, game: Game, count: int, options: AdapterOptions) -> Game:
    """Check a user's own subclass of Game, which needs no adapter, and give it its full name."""
    spec = game.spec
    if key := next(iter(options.model_fields_set - {"teams"}), None):
        raise RlctlError(f"game.{key} is for Gymnasium and PettingZoo games; an rlctl Game sees to that itself")
    if game.count != count:
        raise RlctlError(f"{name} made {game.count} instances, not {count}: it should take their number as `count`")
    check_seat_count(name, spec.seats)
    if not spec.heads or not all(0 <= head.idle < head.learned_size <= head.size for head in spec.discrete_heads):
        raise RlctlError(f"{name} needs one or more heads, each with its idle option within its size")
    if any(not head.axis or head.size or head.hold_ticks > 1 for head in spec.heads[len(spec.discrete_heads) :]):
        raise RlctlError(f"{name} should list its analog heads last, and give them an axis, and no size or hold_ticks")
    axes = AxisMap(spec.axes)
    if not ((axes.low <= axes.rest) & (axes.rest <= axes.high)).all():
        raise RlctlError(f"{name} has an axis whose rest is not between its low and its high")
    teams = spec.teams if options.teams is None else grouping.find_teams(name, spec.all_seat_names, options.teams)
    game.leaves_teams_open = options.teams is None and not teams
    game.spec = spec.model_copy(update={"name": name, "teams": teams})
    return game


def check_fills_in_place(game: Game) -> None:
    """Play one step, and refuse a Game that replaces its arrays: the arena holds the old ones, which never change."""
    if isinstance(game, Adapter):
        return
    arrays = {key: getattr(game, key) for key in ("observation", "mask", "acting")}
    random_play.start(game, 0)
    game.step(random_play.first_legal_actions(game))
    for key, array in arrays.items():
        if getattr(game, key) is not array:
            raise RlctlError(f"{game.spec.name} replaces its `{key}`; fill it in place, as in `self.{key}[:] = ...`")
