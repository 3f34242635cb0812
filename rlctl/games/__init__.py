"""The registry of games. A game is asked for by its *game config*: a dict with its `name`, beside its options.

A built-in game is a folder or a module here, with a line in `BUILT_IN`. `rlctl.games.base` says what it declares. It
is imported on first use, so that no command waits for the kernels of a game that it does not play. Any other name
goes to `rlctl.envs`, which is imported as late, because it needs Gymnasium or gRPC.
"""

import importlib
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from rlctl.algorithms.base import GameSupport
from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.settings import Settings
from rlctl.core.spec import GameSource, GameSpec
from rlctl.core.teams import ONE
from rlctl.envs import user_code
from rlctl.envs.names import is_served, options_of, refers_to_code
from rlctl.games.base import AddedOptions, AgentFormat, EngineProtocol, Extras, GameConfig, GameModule, RecordFormat
from rlctl.search.model import Models

# The name of each built-in game, which is also its folder's, and the summary that `rlctl list` shows.
BUILT_IN = {
    "snake": "Eat apples on a walled board",
    "dodge": "Stand or jump, as bullets come from both sides",
    "duel": "A real-time fight between two seats, with 44 skills",
    "connect6": "Two stones a turn, and six in a row wins",
}
# The folders of those Gymnasium games that have tuned presets. Each declares `ADDED_OPTIONS`, which may be None.
TUNED = {"CartPole-v1": "cartpole", "MountainCar-v0": "mountain_car"}
# By file suffix, the game that declares that `AgentFormat`. It is listed here so that only that game is imported.
AGENT_FORMATS = {".json": "dodge"}
# The game of `rlctl engine`, and the one meant by an agent's name that several games ship, if nothing else decides.
DEFAULT_GAME = "connect6"

Part = TypeVar("Part")


def built_in(name: str) -> GameModule | None:
    return cast(GameModule, importlib.import_module(f"{__name__}.{name}")) if name in BUILT_IN else None


def extras(name: str) -> Extras:
    """The optional parts of a game. They are all absent unless it is built in and declares `EXTRAS`."""
    return getattr(built_in(name), "EXTRAS", Extras())


def _required(name: str, part_of: Callable[[Extras], Part | None], purpose: str) -> Part:
    """One of a game's extras. If the game lacks it, the error names `purpose` and the games that have it."""
    part = part_of(extras(name))
    if part is None:
        others = [other for other in BUILT_IN if part_of(extras(other)) is not None]
        raise RlctlError(f"{purpose} works with {' and '.join(others)}, not with {name}")
    return part


def search_models(name: str, purpose: str) -> Models:
    return _required(name, lambda parts: parts.search_models, purpose)


def record_format(name: str) -> RecordFormat:
    return _required(name, lambda parts: parts.record_format, "SGF")


def engine_protocol(name: str) -> EngineProtocol:
    return _required(name, lambda parts: parts.engine_protocol, "An outside engine")


def agent_format(path: Path) -> AgentFormat | None:
    """The game's format that a file's suffix stands for, if any."""
    name = AGENT_FORMATS.get(path.suffix.lower())
    return extras(name).agent_format if name else None


def support(spec: GameSpec) -> GameSupport:
    """What an algorithm may ask of the game, since algorithms lie below this registry and cannot import it."""
    return GameSupport(built_in=spec.name in BUILT_IN, models=partial(search_models, spec.name))


def canonical_name(name: str, folder: Path = Path()) -> str:
    """A game's name as it is stored: in its proper letter case, and with a user's file resolved from `folder`."""
    if name.lower() in BUILT_IN:
        return name.lower()
    if is_served(name):
        from rlctl.wire import game_client

        return game_client.canonical_name(name)
    if refers_to_code(name):
        return user_code.absolute_name(name, folder)
    from rlctl.envs.lookup import registered_id

    return registered_id(name, also_known=BUILT_IN)


def make(game_config: GameConfig, count: int) -> Game:
    """A batch of `count` instances."""
    name = game_config["name"]
    if module := built_in(name):
        return module.make(count, _parse_options(module, game_config))
    from rlctl.envs import factory

    added = _added_options(name)
    make_game = added.make if added else factory.make
    game = make_game(name, options_of(game_config), count)
    game.spec = game.spec.with_source(source(game_config))
    return game


def source(game_config: GameConfig) -> GameSource:
    """A way to make the game, for the layers that lie below this registry."""
    return GameSource(dict(game_config), make)


def with_discount(game_config: GameConfig, discount: float) -> dict[str, Any]:
    """The game config for a run with that discount, on which a game's reward shaping may depend."""
    added = _added_options(game_config["name"])
    return dict(added.with_discount(game_config, discount) if added else game_config)


def with_defaults(game_config: GameConfig) -> dict[str, Any]:
    """The game config with every option of a built-in game filled in. Other games' defaults are not known."""
    module = built_in(game_config["name"])
    options = _parse_options(module, game_config).model_dump(mode="json") if module else {}
    return {**game_config, **options}


def found_teams(game_config: GameConfig) -> dict[str, Any]:
    """`game.teams` for a game that declares none and pays all its seats alike. For any other game it is empty."""
    name = game_config["name"]
    if name in BUILT_IN or "teams" in game_config:
        return {}
    with closing(make(game_config, 1)) as game:
        if game.spec.seats == 1 or not game.leaves_teams_open:
            return {}
    from rlctl.envs.probes import cooperation, isolation

    probe = partial(cooperation.pays_all_alike, source(game_config))
    return {"teams": ONE} if isolation.run_isolated(probe, name, cooperation.HUNG_SECONDS) else {}


def inspect(game_config: GameConfig) -> tuple[dict[str, Any], GameSpec]:
    """Check that the game can be made. Returns its config with every default filled in, and its spec."""
    with closing(make(game_config, 1)) as game:
        if user_code.is_callable_name(game_config["name"]):
            from rlctl.envs.factory import check_fills_in_place

            check_fills_in_place(game)
        return with_defaults(game_config), game.spec


def _parse_options(module: GameModule, game_config: GameConfig) -> Settings:
    return module.Options.parse(options_of(game_config), "game.")


def _added_options(name: str) -> AddedOptions | None:
    return importlib.import_module(f"{__name__}.{TUNED[name]}").ADDED_OPTIONS if name in TUNED else None
