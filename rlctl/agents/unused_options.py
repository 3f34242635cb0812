"""Refusing an adapter's option that would do nothing in the game that it is given for.

Only options that a user has just given are checked, since stored runs and agents must open whatever theirs are.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from rlctl import games
from rlctl.core.game import Game
from rlctl.core.settings import BadSetting
from rlctl.envs.names import is_served
from rlctl.envs.probes import random_play

CHECKED_OPTIONS = ("max_episode_steps", "idle_action", "opening_moves", "show_seat", "open_frames", "teams", "roles")


def refuse(game_config: Mapping[str, Any], given_keys: Iterable[str]) -> None:
    """`given_keys` are the keys of `game_config` that the user has set."""
    keys = [key for key in given_keys if key in CHECKED_OPTIONS and _asks_for_something(key, game_config[key])]
    if not keys or games.built_in(game_config["name"]):
        return
    with random_play.one_instance(games.source(game_config)) as game:
        for key in keys:
            if reason := _why_unused(key, game_config[key], game):
                raise BadSetting(f"game.{key}", f"game.{key} would do nothing, as {game.spec.name} {reason}")


def _asks_for_something(key: str, value: Any) -> bool:
    """A false value turns an option off, except that 0 is an action like any other."""
    return bool(value) or (key == "idle_action" and value == 0)


def _why_unused(key: str, value: Any, game: Game) -> str | None:
    spec = game.spec
    if key == "max_episode_steps":
        ending = random_play.time_limit(random_play.source_of(spec), value, random_play.TIME_LIMIT_SECONDS / 5)
        if ending and ending.truncated:
            return f"cuts its games itself after {ending.steps:,} steps; raise that limit, in its code or its options"
    elif key == "idle_action" and not spec.tick_seconds:
        return "has no clock, and waits for every action; leave it out, or set game.tick_seconds"
    elif key in ("show_seat", "teams", "roles") and spec.seats == 1:
        return "has one seat; leave it out"
    elif key == "open_frames" and is_served(spec.name):
        return "draws each seat's own picture on its server; leave it out"
    elif key == "opening_moves":
        if not random_play.takes_turns(game) or not spec.has_one_choice:
            return "is not a game whose seats take turns, with one Discrete action; leave it out"
        if not random_play.is_deterministic(spec):
            return "has randomness, so its games differ without openings; leave it out"
    return None
