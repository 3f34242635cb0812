"""Making the spec of a PettingZoo env, and choosing its adapter."""

from functools import partial
from typing import Any

from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import conversions, wrappers

from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.latency import DEFAULT_TICK_SECONDS
from rlctl.core.spec import GameSpec
from rlctl.core.teams import check_seat_count
from rlctl.envs.adapter import clock
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.spec import make_spec
from rlctl.envs.pettingzoo.aec import AecGame
from rlctl.envs.pettingzoo.parallel import ParallelGame

# These only look for misuse, and take a third of a board game's time.
CHECKING_WRAPPERS = (
    wrappers.OrderEnforcingWrapper,
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.TerminateIllegalWrapper,
)


def is_env(candidate: Any) -> bool:
    return isinstance(candidate, AECEnv | ParallelEnv)


def describe(name: str, env: Any, options: AdapterOptions) -> GameSpec:
    agents = getattr(env, "possible_agents", None)
    if not agents:
        raise RlctlError(f"{name} lists no possible_agents")
    check_seat_count(name, len(agents))
    names = list(map(str, agents))
    if len(set(names)) < len(names):
        raise RlctlError(f"{name} lists an agent twice in its possible_agents")
    if _is_simultaneous(env):
        options = clock.with_declared_clock(options, env, len(agents), DEFAULT_TICK_SECONDS)
    elif options.tick_seconds or options.decision_seconds:
        key = "tick_seconds" if options.tick_seconds else "decision_seconds"
        raise RlctlError(f"{name} is played in turns, so it has no clock; for game.{key}, make it a ParallelEnv")
    observation_spaces = list(map(env.observation_space, agents))
    return make_spec(name, observation_spaces, list(map(env.action_space, agents)), options, names)


def _is_simultaneous(env: Any) -> bool:
    """An AEC env for three or more may say that its agents move at once, as those of mpe2 do."""
    parallelizable = (getattr(env, "metadata", None) or {}).get("is_parallelizable")
    return isinstance(env, ParallelEnv) or bool(parallelizable and len(env.possible_agents) > 2)


def adapt(spec: GameSpec, envs: list[Any], options: AdapterOptions) -> Game:
    if _is_simultaneous(envs[0]):
        return ParallelGame(spec, list(map(_as_parallel, envs)), options)
    return AecGame(spec, list(map(_without_checking_wrappers, envs)), options)


def _as_parallel(env: Any) -> Any:
    if not isinstance(env, ParallelEnv):
        env = conversions.aec_to_parallel(env)
    if type(env) is conversions.aec_to_parallel_wrapper:
        inner = env.aec_env = _without_checking_wrappers(env.aec_env)
        if type(inner).last is AECEnv.last:  # The wrapper calls this for each agent, and drops the observation.
            inner.last = partial(inner.last, observe=False)
    return env


def _without_checking_wrappers(env: Any) -> Any:
    while type(env) in CHECKING_WRAPPERS:
        env = env.env
    return env
