"""Making a GameSpec from an env's Gymnasium spaces."""

import json
from collections.abc import Sequence
from typing import Any

from gymnasium import Space

from rlctl.core import spaces
from rlctl.core.actions import Actions, KeyPath
from rlctl.core.errors import RlctlError, suggest
from rlctl.core.settings import BadSetting
from rlctl.core.spec import GameSpec, Head
from rlctl.core.teams import numbered_seats
from rlctl.envs.adapter import clock, grouping, gymnasium_spaces, signals
from rlctl.envs.adapter.action_spaces import describe_actions
from rlctl.envs.adapter.options import AdapterOptions

MAX_OBSERVATION_SIZE = 2**17
STATS = ("truncated",)
TRUNCATED_STAT = STATS.index("truncated")

SpaceBySeat = Sequence[Space[Any]]


def make_spec(
    name: str,
    observation_spaces: SpaceBySeat,
    action_spaces: SpaceBySeat,
    options: AdapterOptions,
    seat_names: Sequence[str] = (),
) -> GameSpec:
    seats = len(observation_spaces)
    action_fields = describe_actions(name, action_spaces)
    by_seat = _describe_observations(name, observation_spaces, options.drop_keys)
    distinct_spaces, space_by_seat = spaces.distinct(list(zip(by_seat, action_spaces, strict=True)))
    groups = _groups(name, seat_names, space_by_seat, options) if seats > 1 else {}
    shows_seat = options.show_seat or len(distinct_spaces) > 1 or groups.get("roles")
    description = spaces.by_seat(by_seat) if shows_seat else by_seat[0]
    size = description["size"]
    if not 0 < size <= MAX_OBSERVATION_SIZE:
        raise RlctlError(f"{name} has {size:,} values in an observation; the limit is {MAX_OBSERVATION_SIZE:,}")
    leaves = [leaf for _, leaf in spaces.leaves(description)]
    spec = GameSpec(
        name=name,
        seats=seats,
        observation_shape=(size,),
        observation_dtype=_narrowest_dtype(leaves),
        observation_scaled=all(map(spaces.is_flags, leaves)),
        observation_space=description,
        stats=STATS,
        signals=(*signals.standard(seats), *options.signals),
        **groups,
        **action_fields,
        **clock.spec_fields(name, options),
    )
    return spec if options.idle_action is None else _with_idle_action(spec, options.idle_action, action_spaces[0])


def _groups(name: str, seat_names: Sequence[str], space_by_seat: list[int], options: AdapterOptions) -> dict[str, Any]:
    """The fields of a GameSpec that name and group its seats."""
    names = seat_names or numbered_seats(len(space_by_seat))
    teams = grouping.find_teams(name, names, options.teams)
    roles = grouping.find_roles(name, names, options.roles, teams, space_by_seat)
    return {"seat_names": tuple(seat_names), "teams": teams, "roles": roles}


def _narrowest_dtype(leaves: Sequence[spaces.Description]) -> str:
    if all(spaces.is_flags(leaf) or leaf["kind"] == "bytes" for leaf in leaves):
        return "uint8"
    return "float64" if any(map(spaces.needs_float64, leaves)) else "float32"


def _with_idle_action(spec: GameSpec, idle_action: Any, action_space: Space[Any]) -> GameSpec:
    try:
        idle_options = Actions(spec).from_env(idle_action)
    except ValueError as error:
        raise BadSetting("game.idle_action", f"game.idle_action: {error}; the actions are {action_space}") from None
    return spec.model_copy(update={"heads": tuple(map(_with_idle, spec.heads, idle_options))})


def _with_idle(head: Head, idle: float) -> Head:
    return head.model_copy(
        update={"axis": head.axis.model_copy(update={"rest": idle})} if head.axis else {"idle": idle}
    )


def _describe_observations(name: str, by_seat: SpaceBySeat, drop_keys: Sequence[str]) -> list[spaces.Description]:
    _refuse_unknown_keys(name, by_seat, drop_keys)
    remaining = [gymnasium_spaces.without(space, drop_keys) for space in by_seat]
    try:
        return list(map(gymnasium_spaces.describe, remaining))
    except RlctlError as error:
        raise RlctlError(f"{name}: {error}; {_remedy_for_unsupported(remaining, drop_keys)}") from None


def _refuse_unknown_keys(name: str, by_seat: SpaceBySeat, drop_keys: Sequence[str]) -> None:
    paths = [path for space in by_seat for path, _ in gymnasium_spaces.members(space)]
    known = [gymnasium_spaces.dotted(path) for path in paths if _ends_in_dict_key(path)]
    if unknown := next((key for key in drop_keys if key not in known), None):
        hint = suggest(unknown, known)
        raise BadSetting("game.drop_keys", f"game.drop_keys has {unknown}, which {name} does not observe{hint}")


def _remedy_for_unsupported(by_seat: SpaceBySeat, drop_keys: Sequence[str]) -> str:
    wrap = "turn it into a Box, Discrete, MultiDiscrete or MultiBinary in a wrapper"
    paths = [path for space in by_seat for path in gymnasium_spaces.unsupported_members(space)]
    if not paths or not all(map(_ends_in_dict_key, paths)):
        return wrap
    keys = list(dict.fromkeys([*drop_keys, *map(gymnasium_spaces.dotted, paths)]))
    return f"leave it out with --set 'game.drop_keys={json.dumps(keys, separators=(',', ':'))}', or {wrap}"


def _ends_in_dict_key(path: KeyPath) -> bool:
    """Only a Dict's member can be dropped. A Tuple's members have integer keys."""
    return isinstance(path[-1], str)
