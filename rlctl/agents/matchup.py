"""What several named players need in order to meet: one game with one set of options, and a latency each."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rlctl import games
from rlctl.agents import unused_options
from rlctl.agents.entrant import MODULE_KEY, Entrant
from rlctl.agents.lookup import shipped_matches
from rlctl.config.layers import RawConfig, from_keys
from rlctl.core.errors import RlctlError
from rlctl.core.latency import DEFAULT_TICK_SECONDS
from rlctl.core.spec import GameSpec
from rlctl.core.teams import ONE
from rlctl.envs import user_code
from rlctl.envs.names import refers_to_code

GamesByEntrant = list[tuple[Entrant, list[RawConfig]]]  # Players, each with the games that it is made for.


def find_entrants(
    names: Sequence[str], game: str | None, settings: Mapping[str, Any]
) -> tuple[list[Entrant], RawConfig]:
    """The named players, and the config of their game.

    A name that several games ship means the agent of the game that the user asked for, or that another player plays.
    """
    unambiguous = {name: Entrant.find(name) for name in names if len(shipped_matches(name)) < 2}
    wanted = game or from_keys(settings).get("game", {}).get("name")
    if not wanted and len(unambiguous) < len(set(names)):
        wanted = _first_sole_game(unambiguous.values())
    entrants = [(unambiguous.get(name) or Entrant.find(name, wanted)).with_module(settings) for name in names]
    return entrants, common_game(entrants, game, settings)


def _first_sole_game(entrants: Iterable[Entrant]) -> str | None:
    """The game of the first player that is made for exactly one."""
    for entrant in entrants:
        game_configs = entrant.made_for()
        if len(game_configs) == 1:
            return str(game_configs[0]["name"])
    return None


def common_game(entrants: Sequence[Entrant], game: str | None, settings: Mapping[str, Any]) -> RawConfig:
    """The config of the game to play: `game` if it is given, or else the one that all the players are made for.

    Its options are those that the first agent trained with, under any that `settings` gives.
    """
    options = _game_options(settings)
    game = game or options.get("name")
    # Once the game is named, only agents matter, for their options.
    games_by_entrant = [(entrant, entrant.made_for()) for entrant in entrants if entrant.agent or not game]
    games_by_entrant = [(entrant, configs) for entrant, configs in games_by_entrant if configs]
    if game:
        name = games.canonical_name(game)
    else:
        name = _shared_game(games_by_entrant)
        _check_inferred_game(name, entrants)
    agents_configs = (configs[0] for entrant, configs in games_by_entrant if entrant.agent)
    trained_with = next((config for config in agents_configs if _same_game(config["name"], name)), {})
    game_config = {**trained_with, **options, "name": name}
    unused_options.refuse(game_config, options)
    return game_config if trained_with else game_config | games.found_teams(game_config)


def _game_options(settings: Mapping[str, Any]) -> RawConfig:
    """The `game.*` settings. The only other one that a match takes is `network.module`."""
    config = from_keys({key: value for key, value in settings.items() if key != MODULE_KEY})
    if stray := next((key for key in config if key != "game"), None):
        raise RlctlError(f"--set changes only the game's options here, such as game.size, and not {stray}")
    options: RawConfig = config.get("game", {})
    return options


def _shared_game(games_by_entrant: GamesByEntrant) -> str:
    if not games_by_entrant:
        raise RlctlError("name the game to play with --game")
    names = [(entrant.name, [config["name"] for config in configs]) for entrant, configs in games_by_entrant]
    shared: set[str] = set.intersection(*(set(game_names) for _, game_names in names))
    if len(shared) != 1:
        players = ", ".join(f"{player} plays {' or '.join(game_names)}" for player, game_names in names)
        raise RlctlError(f"the players have no one game in common: {players}")
    return shared.pop()


def _check_inferred_game(name: str, entrants: Sequence[Entrant]) -> None:
    """Refuse a game that the user did not name, if it is code that only an agent file names, or code that is gone."""
    if refers_to_code(name) and not any(entrant.run for entrant in entrants):
        raise RlctlError(f"an agent file never runs the code that it names; if you trust it, add --game {name}")
    source = user_code.source_of(name)
    if user_code.is_missing(source):
        raise RlctlError(
            f"the run's game file {source} is missing, and the working folder has no unchanged copy; "
            f"say where it is with --game PATH/{Path(name).name}"
        )


def _same_game(one: str, other: str) -> bool:
    """Compare two games' names without their folders, since a game's file may have moved."""
    return Path(one).name == Path(other).name


def with_clock_for(game_config: RawConfig, latencies_ms: Iterable[float | None]) -> RawConfig:
    """The config with which a solo env takes its frame rate from its metadata, if a player is to have a latency."""
    if not any(latencies_ms) or "decision_seconds" in game_config or games.built_in(game_config["name"]):
        return game_config
    _, spec = games.inspect(game_config)
    return game_config | {"decision_seconds": 0} if spec.is_adapted and not spec.tick_seconds else game_config


def without_pace(game_config: Mapping[str, Any], spec: GameSpec) -> RawConfig:
    """The options that tell one game from another, which leave out those that rlctl sets by itself."""
    has_default_clock = spec.seats > 1 and game_config.get("tick_seconds") == DEFAULT_TICK_SECONDS
    ignored = ("decision_seconds", "tick_seconds") if has_default_clock else ("decision_seconds",)
    return {key: value for key, value in game_config.items() if key not in ignored and (key, value) != ("teams", ONE)}


def match_latencies(entrants: Sequence[Entrant], asked: Sequence[float | None], spec: GameSpec) -> list[float]:
    """Each player's latency in ms, in a match of these players. `asked` has what the user gave for each, or None.

    By default an agent has the latency that it trained with. Any other player has the same as the agent that it
    meets, or the game's default if it meets none.
    """
    known = [entrant.trained_latency_ms if ms is None else ms for entrant, ms in zip(entrants, asked, strict=True)]
    of_agents = [ms for entrant, ms in zip(entrants, known, strict=True) if entrant.agent and ms is not None]
    default = of_agents[0] if of_agents else spec.latency_ms
    return [float(default if ms is None else ms) for ms in known]


def option_notes(entrants: Sequence[Entrant], game_config: RawConfig, settings: Mapping[str, Any]) -> list[str]:
    """A note for each agent that trained with other options than `game_config` has, apart from those the user set."""
    # Each agent is shown its seat or not, and decides as often, as in training, whatever the game config says.
    ignored = {"show_seat", "decision_seconds", *from_keys(settings).get("game", {})}
    name = game_config["name"]
    played = games.with_defaults(game_config)
    notes = []
    for entrant in entrants:
        if not entrant.agent:
            continue
        (trained,) = entrant.made_for()
        if not _same_game(trained["name"], name):
            continue
        trained = games.with_defaults(trained | {"name": name})
        differing = sorted(key for key in {*trained, *played} - ignored if trained.get(key) != played.get(key))
        if differing:
            notes.append(
                f"{entrant.name} trained with {_options_text(trained, differing)}, but plays here with the first "
                f"agent's {_options_text(played, differing)}; --set changes the game's options"
            )
    return notes


def _options_text(game_config: RawConfig, keys: Sequence[str]) -> str:
    return ", ".join(
        f"game.{key}={json.dumps(game_config[key])}" if key in game_config else f"default game.{key}" for key in keys
    )
