"""Finding a game by name. A game is given as a table: its `name`, beside its options.

A built-in game is a module with `Options` and `make(count, options)`. It may also have `SCRIPTS` (scripted players),
`MODELS` (for search), `RECORDS` (reads and writes game records) and `ENGINE` (makes a player of a command).
"""

import importlib
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rlctl import own_code
from rlctl.errors import RlctlError
from rlctl.games.base import Game, GameSpec

if TYPE_CHECKING:
    from rlctl.search.model import Models

BUILT_IN = {
    "snake": "Eat apples on a walled board",
    "dodge": "Stand or jump, as bullets come from both sides",
    "duel": "A real-time fight between two seats, with 44 skills",
    "connect6": "Two stones a turn, and six in a row wins",
}


def built_in(name: str) -> ModuleType | None:
    return importlib.import_module(f"rlctl.games.{name}") if name in BUILT_IN else None


def offer(game: str, part: str, wanted_for: str) -> Any:
    """One of the optional parts of a game's module."""
    if not hasattr(module := built_in(game), part):
        able = [name for name in BUILT_IN if hasattr(built_in(name), part)]
        raise RlctlError(f"{wanted_for} works with {' and '.join(able)}, not with {game}")
    return getattr(module, part)


def models(spec: GameSpec, wanted_for: str) -> "Models":
    found: Models = offer(spec.name, "MODELS", wanted_for)
    return found


def names_code(name: str) -> bool:
    """Whether making this game would import a module, or call a server, that the name points at."""
    return ":" in name


def is_served(name: str) -> bool:
    return name.lower().startswith(("grpc://", "grpcs://"))


def canonical_name(name: str, folder: Path = Path()) -> str:
    """The name as it is stored: in its proper letter case, and with a factory's file found from `folder`."""
    if name.lower() in BUILT_IN:
        return name.lower()
    if is_served(name):
        from rlctl.wire import game_line

        return game_line.canonical(name)
    if names_code(name):
        return own_code.lasting(name, folder)
    from rlctl.games.sources import registered_id

    return registered_id(name, also_known=BUILT_IN)


def options_of(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "name"}


def make(table: Mapping[str, Any], count: int) -> Game:
    if module := built_in(table["name"]):
        game: Game = module.make(count, module.Options.parse(options_of(table), "game."))
        return game
    from rlctl.games import adapters

    game = adapters.make(table["name"], options_of(table), count)
    game.spec = game.spec.made_from(table)
    return game


def with_defaults(table: Mapping[str, Any]) -> dict[str, Any]:
    """Only a built-in game's defaults are known."""
    module = built_in(table["name"])
    defaults = module.Options.parse(options_of(table), "game.").model_dump(mode="json") if module else {}
    return {**table, **defaults}


def inspect(table: Mapping[str, Any]) -> tuple[dict[str, Any], GameSpec]:
    """Check that the game can be made. Returns its table with every default filled in, and its spec."""
    with closing(make(table, 1)) as game:
        if own_code.is_name(table["name"]):
            from rlctl.games.adapters import try_out

            try_out(game)
        return with_defaults(table), game.spec
