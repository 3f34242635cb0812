"""Where Gymnasium environments come from: its registry, or a user's factory."""

import functools
import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym

from rlctl.errors import RlctlError, suggest

Env = gym.Env[Any, Any]

FALLBACK_STEP_LIMIT = 10_000  # A greedy agent can walk in circles for ever.


def registered_id(name: str, also_known: Iterable[str]) -> str:
    """The registry's spelling of `name`; its newest version, if it gives none."""
    matches = [s for s in gym.registry.values() if name.lower() in (s.id.lower(), s.id.lower().rpartition("-v")[0])]
    if not matches:
        hint = suggest(name, [*also_known, *gym.registry], "`rlctl list` shows what there is")
        raise RlctlError(f"{name} is not a game, a preset or a Gymnasium id{hint}")
    return max(matches, key=lambda spec: spec.version or 0).id


def is_factory(name: str) -> bool:
    """`module:function`, as against Gymnasium's own `module:Name-v0`."""
    return ":" in name and name.rpartition(":")[2].isidentifier()


@functools.cache
def _factory(name: str) -> Callable[..., Any]:
    source, _, function = name.rpartition(":")
    if source.endswith(".py"):
        path = Path(source)
        spec = importlib.util.spec_from_file_location(f"rlctl_game_{path.stem}", path)
        if not path.is_file() or not spec or not spec.loader:
            raise RlctlError(f"{source} is not a file")
        sys.path.append(str(path.parent))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(source)
    if not callable(factory := getattr(module, function, None)):
        raise RlctlError(f"{source} has no function {function}")
    return factory  # type: ignore[no-any-return]


def make_env(name: str, options: Mapping[str, Any]) -> Env:
    options = dict(options)
    limit = options.pop("max_episode_steps", None)
    if limit is not None and (type(limit) is not int or limit < 1):
        raise RlctlError(f"game.max_episode_steps should be a whole number of 1 or more, not {limit!r}")
    try:
        if is_factory(name):
            env: Env = _factory(name)(**options)
        else:
            env = gym.make(name, max_episode_steps=limit, disable_env_checker=True, **options)
    except gym.error.UnregisteredEnv:
        raise RlctlError(
            f"{name} is not registered in this process; name it as MODULE:{name} or FILE.py:FUNCTION"
        ) from None
    except (gym.error.Error, ImportError) as error:
        raise RlctlError(f"{name} cannot be made: {error}") from None
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        if (unknown := re.search(r"unexpected keyword argument '(\w+)'", str(error))) and unknown[1] in options:
            raise RlctlError(f"game.{unknown[1]} is not an option of {name}") from None
        if is_factory(name) or not options:
            raise
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise RlctlError(f"{name} cannot be made with the options {options}: {type(error).__name__} {cause}") from None
    if not isinstance(env, gym.Env):
        raise RlctlError(f"{name} should return a Gymnasium Env, not {type(env).__name__}")
    own_limit = env.spec.max_episode_steps if env.spec else None
    if own_limit is None or limit not in (None, own_limit):
        env = gym.wrappers.TimeLimit(env, limit or FALLBACK_STEP_LIMIT)
    return env


def make_native_vector(name: str, single: Env, options: Mapping[str, Any], count: int) -> Any:
    """The game's own vector env, or None. Only Gymnasium's are known to be the same game as their single env."""
    entry = single.spec.vector_entry_point if single.spec and not is_factory(name) else None
    if isinstance(entry, str) and entry.startswith("gymnasium.envs.classic_control"):
        return gym.make_vec(name, count, vectorization_mode="vector_entry_point", **options)
    return None
