"""From what a user typed to a complete config, checked against the game before anything is written."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlctl import algorithms, games
from rlctl.agents import unused_options
from rlctl.agents.entrant import Entrant
from rlctl.agents.file import AgentFile
from rlctl.agents.lookup import find_agent
from rlctl.config.layers import RawConfig, flattened, from_keys, merge, read_file
from rlctl.config.schema import Config, NetworkSettings
from rlctl.core.errors import RlctlError
from rlctl.core.latency import pending_slots
from rlctl.core.settings import BadSetting, UnusedSetting
from rlctl.envs import user_code
from rlctl.games.presets import preset_called, preset_names, read_preset
from rlctl.runs.defaults import pace_options, probe_game, state_size
from rlctl.runs.plan import Plan
from rlctl.runs.players import configured_player
from rlctl.runs.start import Start, check_continues_as
from rlctl.runs.unused import refuse_unused, with_other_algorithm, without_foreign_keys
from rlctl.storage.run import RunFolder

FROM_HINT = "--from keeps the agent's game options, latency and opponents; --set changes them"


def resolve(
    target: str, settings: Mapping[str, Any], start: AgentFile | None = None, task: RawConfig | None = None
) -> Plan:
    """`target` is a game, a preset or a TOML file, and `settings` has dotted keys.

    From weakest to strongest: the algorithm's defaults, the game's own preset, the task of the agent to `start` from,
    a `task` that the command sets, a named preset, what that agent's weights depend on, the file, and `settings`.
    """
    user_code.forget_files()
    preset, chosen = _preset_and_settings(target, settings)
    inherited = _inherited(start, preset, chosen) if start else {}
    try:
        plan = _using_all_chosen(merge(task or {}, preset, inherited, chosen), chosen, _folder(target), start)
    except BadSetting as error:
        if _is_file(target) and not _has_key(from_keys(settings), error.key):
            raise RlctlError(f"{target}: {error}") from None
        raise
    if start:
        check_continues_as(start, plan)
    return plan


def find_start(player: str, target: str, settings: Mapping[str, Any]) -> Start:
    """The agent that `--from` names. A shipped one is that of the game to be trained."""
    return Start.of(*find_agent(player, _game_name(*_preset_and_settings(target, settings))))


def given_settings(target: str, settings: Mapping[str, Any]) -> RawConfig:
    """What the user gave, by dotted key, without any default. A preset is given by its name."""
    return flattened(_given(target, settings))


def _inherited(start: AgentFile, preset: RawConfig, chosen: RawConfig) -> RawConfig:
    """The settings that the weights of the agent to start from depend on."""
    inherited = start.inherited_settings()
    if "name" in preset.get("algo", {}):  # A named preset may pick another variant of the agent's algorithm.
        del inherited["algo"]["name"]
    if _game_name(preset, chosen).lower() == start.info.spec.name:
        inherited["game"] = start.info.spec.binding_options
    return inherited


def _game_name(*layers: RawConfig) -> str:
    return str(merge(*layers).get("game", {}).get("name", ""))


def _is_file(target: str) -> bool:
    return target.lower().endswith(".toml")


def _folder(target: str) -> Path:
    """The folder from which the user's files are found."""
    return Path(target).parent if _is_file(target) else Path()


def _given(target: str, settings: Mapping[str, Any]) -> RawConfig:
    if _is_file(target):
        written = read_file(Path(target))
    elif _is_named_preset(target):
        written = {"preset": target}
    else:
        _refuse_run_folder(target)
        written = {"game": {"name": target}}
    return merge(written, from_keys(settings))


def _is_named_preset(target: str) -> bool:
    """A preset that has its game's name is that game's default, and not a named preset."""
    preset = preset_called(target)
    return preset is not None and preset != read_preset(preset)["game"]["name"]


def _refuse_run_folder(target: str) -> None:
    """A game's name still means the game, even if a run's folder has that name too."""
    if not RunFolder(Path(target)).manifest.is_file():
        return
    try:
        games.canonical_name(target)
    except RlctlError:
        raise RlctlError(
            f"{target} is a run's folder, not a game; continue it with `rlctl resume {target}`, "
            f"or start a new run from its agent with `rlctl train GAME --from {target}`"
        ) from None


def _preset_and_settings(target: str, settings: Mapping[str, Any]) -> tuple[RawConfig, RawConfig]:
    """The named preset, and what the user wrote."""
    chosen = _given(target, settings)
    preset = read_preset(chosen.pop("preset")) if "preset" in chosen else {}
    return preset, chosen


def _has_key(config: RawConfig, dotted_key: str) -> bool:
    first, _, rest = dotted_key.partition(".")
    return first in config and (not rest or not isinstance(config[first], dict) or _has_key(config[first], rest))


def _using_all_chosen(layers: RawConfig, chosen: RawConfig, folder: Path, start: AgentFile | None) -> Plan:
    """Complete the merged `layers`, and refuse whatever the user has `chosen` that the run would not read."""
    try:
        plan = _complete_with_task(layers, folder, start)
        unused_options.refuse(plan.config.game, chosen.get("game", {}))
        refuse_unused(plan, flattened(chosen))
    except UnusedSetting as error:
        if layers.get("algo", {}).get("name"):
            raise
        game_config = layers["game"] | {"name": games.canonical_name(_game_name(layers), folder)}
        raise with_other_algorithm(error, game_config) from None
    return plan


def _complete_with_task(chosen: RawConfig, folder: Path, start: AgentFile | None) -> Plan:
    """`_complete`, on top of the task that `--from` hands down."""
    if not isinstance(start, Start) or not _game_name(chosen):
        return _complete(chosen, folder, start)
    task = start.task_in(games.canonical_name(_game_name(chosen), folder), chosen)
    while True:
        try:
            return _complete(merge(task, chosen), folder, start)
        except RlctlError as error:
            # The user may have edited an option out of their game, and no flag could unset it.
            options = task.get("game", {})
            remaining = {
                key: value for key, value in options.items() if f"game.{key} is not an option" not in str(error)
            }
            if remaining != options:
                task = task | {"game": remaining}
            elif _completes(chosen, folder, start):
                raise RlctlError(f"{error} ({FROM_HINT})") from None
            else:
                raise


def _completes(chosen: RawConfig, folder: Path, start: AgentFile) -> bool:
    try:
        _complete(chosen, folder, start)
    except Exception:  # A user's game may raise anything when it lacks its options.
        return False
    return True


def _complete(chosen: RawConfig, folder: Path, start: AgentFile | None) -> Plan:
    """Put the defaults under the `chosen` settings, and check the result against the game."""
    if not chosen.get("game", {}).get("name"):
        raise BadSetting("game.name", f'game.name is missing; add a line such as game = "{next(iter(games.BUILT_IN))}"')
    game = games.canonical_name(str(chosen["game"]["name"]), folder)
    module = chosen["network"].get("module") if isinstance(chosen.get("network"), dict) else None
    asked = str(chosen.get("algo", {}).get("name") or "").lower()
    start_spec = start.info.spec if start else None
    latency_ms = chosen["latency_ms"] if isinstance(chosen.get("latency_ms"), int | float) else 0
    pace = pace_options(_checked_plain(chosen["game"] | {"name": game}), latency_ms, start_spec)
    teams = {} if start else games.found_teams(chosen["game"] | {"name": game})
    chosen = merge(chosen, {"game": pace | teams})
    if game in preset_names() or games.built_in(game):
        algo, game_defaults = _preset_defaults(game, asked)
    else:
        probed = probe_game(chosen["game"] | {"name": game}, start_spec)
        algo = asked or algorithms.best_suited(probed.traits)
        game_defaults = probed.defaults(algorithms.find(algo), has_user_encoder=bool(module))

    names = {"game": {"name": game}, "algo": {"name": algo}}
    if isinstance(module, str):
        names["network"] = {"module": user_code.absolute_name(module, folder)}
    random_seed = {"seed": secrets.randbelow(2**31)}
    config = Config.parse(merge(random_seed, algorithms.find(algo).defaults, game_defaults, chosen, names))
    plan = _plan_of(config, start).sized_and_checked()
    return _with_code_digests(_with_players_found(plan, folder))


def _preset_defaults(game: str, asked: str) -> tuple[str, RawConfig]:
    """The algorithm, which is the one `asked` for if any, and the game's own preset for it."""
    preset = read_preset(game) if game in preset_names() else {}
    preset_algo = preset.get("algo", {}).get("name", algorithms.PRESET_DEFAULT)
    algo = asked or preset_algo
    if algorithms.folder_of(algo) == algorithms.folder_of(preset_algo):
        return algo, preset
    # A game's preset for another algorithm is named after that algorithm, or after the one that it is a variant of.
    for name in (f"{game}-{algo}", f"{game}-{algorithms.folder_of(algo)}"):
        if name in preset_names():
            return algo, read_preset(name)
    return algo, {"game": preset.get("game", {})}


def _plan_of(config: Config, start: AgentFile | None) -> Plan:
    """Make the game and the algorithm, which check their own settings and fill in their defaults."""
    game_config, spec = games.inspect(_checked_plain(games.with_discount(config.game, config.learner.discount)))
    if start and spec.observation_space:  # The agent's network may scale observations that the game now calls scaled.
        spec = spec.model_copy(update={"observation_scaled": start.info.spec.observation_scaled})
    if (
        start and start.info.spec.seats == spec.seats and "roles" not in game_config
    ):  # Its weights are laid out by role.
        spec = spec.model_copy(update={"roles": start.info.spec.roles})
    slots = start.info.spec.pending_slots if start else pending_slots(spec, spec.latency_or_default(config.latency_ms))
    spec = spec.model_copy(update={"pending_slots": slots})
    network = without_foreign_keys(config.network, config.algo["name"])
    algorithm = algorithms.make(config.algo, network, spec, games.support(spec))
    if algorithm.reads_state:
        spec = spec.model_copy(update={"state_size": state_size(game_config)})
    filled_in = {
        "game": game_config,
        "algo": algorithm.settings.model_dump(),
        "network": NetworkSettings.parse(algorithm.network_settings.model_dump()),
    }
    return Plan(config.model_copy(update=filled_in), spec)


def _checked_plain(game_config: RawConfig) -> RawConfig:
    try:
        json.dumps(game_config, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise RlctlError(f"a game's options must be plain data: {error}") from None
    return game_config


def _with_code_digests(plan: Plan) -> Plan:
    config = plan.config
    names = [plan.spec.name, config.network.module, config.teacher, config.league.anchor, *config.league.opponents]
    names += config.league.partners
    sources = filter(user_code.is_source, map(user_code.source_of, names))
    return replace(plan, code={source: user_code.digests(source) for source in sources})


def _with_players_found(plan: Plan, folder: Path) -> Plan:
    """Check that each player in the config can be made, and name it so that it is found from any folder."""

    def found(name: str) -> str:
        name = user_code.absolute_name(name, folder)
        configured_player(plan, name)(plan.spec, 1)
        return Entrant.in_config(name, plan.spec.name).absolute_name

    config = plan.config
    league: RawConfig = {key: tuple(map(found, getattr(config.league, key))) for key in ("opponents", "partners")}
    league["anchor"] = found(config.league.anchor)
    players = {"teacher": config.teacher and found(config.teacher), "league": config.league.model_copy(update=league)}
    return Plan(config.model_copy(update=players), plan.spec)
