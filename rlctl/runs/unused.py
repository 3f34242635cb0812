"""Refusing a setting that a run would accept and never read. One at its default passes, so that a full listing does."""

from collections.abc import Iterable

from rlctl import algorithms, games
from rlctl.config.layers import RawConfig, flattened, merge
from rlctl.config.schema import Config, NetworkSettings
from rlctl.core.errors import RlctlError
from rlctl.core.settings import BadSetting, UnusedSetting
from rlctl.core.spec import GameSpec
from rlctl.runs.defaults import probe_game
from rlctl.runs.plan import Plan

RIVAL_KEYS = ("league.opponents", "league.opponent_share", "league.mirror_share", "league.anchor", "league.games")
ALLY_KEYS = ("league.partners", "league.partner_share", "league.team_spirit")


def refuse_unused(plan: Plan, given: Iterable[str]) -> None:
    """`given` are the dotted keys that the user wrote."""
    name = plan.config.algo["name"]
    reasons = dict.fromkeys(plan.algorithm.unused_settings(), f"{name} does not use it")
    if plan.spec.seats == 1:
        reasons["league"] = f"{plan.spec.name} has one seat, and so no league"
    elif not plan.spec.has_rivals:
        reasons |= dict.fromkeys(RIVAL_KEYS, f"all seats of {plan.spec.name} are one team")
    elif not plan.spec.has_allies:
        reasons |= dict.fromkeys(ALLY_KEYS, f"{plan.spec.name} has no teams")
    values = flattened(plan.config.model_dump(mode="json"))
    defaults = _defaults(plan)
    for key in given:
        section = key.partition(".")[0]
        reason = reasons.get(key) or reasons.get(section)
        if reason and values.get(key) != defaults.get(key):
            raise UnusedSetting(key, f"{key} would have no effect, since {reason}; leave it out")


def with_other_algorithm(error: UnusedSetting, game_config: RawConfig) -> UnusedSetting:
    """For a user who named no algorithm: add the one that suits the game best, of those that take the setting."""
    if not error.key.startswith(("algo.", "replay.")):
        return error
    _, spec = games.inspect(game_config)
    names = [name for name in algorithms.BUILT_IN if _takes(name, error.key, spec)]
    if not names:
        return error
    if len(names) > 1 and not games.built_in(spec.name):
        traits = probe_game(game_config).traits
        names.sort(key=lambda name: algorithms.find(name).suitability(traits), reverse=True)
    advice = f"rlctl chose the algorithm, and --algo picks another: `--algo {names[0]}` takes this setting"
    return UnusedSetting(error.key, f"{error} ({advice})")


def _takes(name: str, key: str, spec: GameSpec) -> bool:
    """Whether that algorithm reads the setting, and can learn the game."""
    if key not in {*Config.dotted_keys(), *algorithms.find(name).settings_type.dotted_keys("algo.")}:
        return False
    try:
        algorithm = algorithms.make({"name": name}, NetworkSettings(), spec, games.support(spec))
        if {key, key.partition(".")[0]} & set(algorithm.unused_settings()):
            return False
        algorithm.check_actions()
        algorithm.check_game()
    except RlctlError:
        return False
    return True


def without_foreign_keys(network: NetworkSettings, algorithm: str) -> NetworkSettings:
    """Drop the `network.*` keys that only other algorithms declare, or refuse one that is not at its default."""
    values = network.model_dump()
    declared = algorithms.find(algorithm).network_settings_type.model_fields
    for key in [key for key in values if key not in declared]:
        defaults = algorithms.network_key_defaults(key)
        if not defaults:  # No algorithm has it, so it is refused as a misspelling when the algorithm is made.
            continue
        if values.pop(key) not in defaults.values():
            advice = f"leave it out, or use {next(iter(defaults))}"
            message = f"network.{key} would have no effect, since {algorithm} does not use it; {advice}"
            raise BadSetting(f"network.{key}", message)
    return NetworkSettings.parse(values, "network.")


def _defaults(plan: Plan) -> RawConfig:
    algorithm = plan.algorithm
    algo = algorithm.settings_type.model_construct(name=plan.config.algo["name"]).model_dump(mode="json")
    network = algorithm.network_settings_type.model_construct().model_dump(mode="json")
    config = Config.parse(merge({"network": network}, algorithm.defaults, {"game": {}, "algo": algo}))
    return flattened(config.model_dump(mode="json"))
