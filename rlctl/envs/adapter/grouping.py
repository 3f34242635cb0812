"""The teams and roles of a user's game: as they are declared, or else read from its agents' names and spaces."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rlctl.core.errors import suggest
from rlctl.core.settings import BadSetting
from rlctl.core.teams import EACH, ONE, Group, check_cover

Groups = tuple[Group, ...]

FORMS = (
    f'"{ONE}", "{EACH}", lists of seats such as [[0, 1], [2, 3]], or a table such as {{red = [0, 1], blue = [2, 3]}}'
)


def find_teams(game_name: str, names: Sequence[str], declared: Any) -> Groups:
    """`GameSpec.teams`. `names` has one for each seat."""
    teams = _named_teams(names) if declared is None else _parse(game_name, "team", names, declared)
    return teams if len(teams) < len(names) else ()


def find_roles(game_name: str, names: Sequence[str], declared: Any, teams: Groups, spaces: Sequence[int]) -> Groups:
    """`GameSpec.roles`. Unless they are declared, seats have one role if their spaces and their teams' sizes are equal.

    `spaces` has a number for each seat, which is equal where their spaces are.
    """
    if declared is None:
        team_sizes = {seat: len(team.seats) for team in teams for seat in team.seats}
        by_kind = seats_by_label([(space, team_sizes.get(seat)) for seat, space in enumerate(spaces)])
        roles = _with_names(list(by_kind.values()), names, "role")
    else:
        roles = _parse(game_name, "role", names, declared)
    return roles if len(roles) > 1 else ()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name)


def seats_by_label(labels: Sequence[Hashable]) -> dict[Any, list[int]]:
    seats: dict[Any, list[int]] = {}
    for seat, label in enumerate(labels):
        seats.setdefault(label, []).append(seat)
    return seats


def _named_teams(names: Sequence[str]) -> Groups:
    """A team's name runs up to the first word in which names differ, as in `red_0` and `team_1_player_0`."""
    words = list(map(_words, names))
    for length in range(1, max(map(len, words)) + 1):
        by_start = seats_by_label(["_".join(name[:length]) for name in words])
        if len(by_start) > 1:
            return tuple(Group(name=start, seats=tuple(seats)) for start, seats in by_start.items())
    return ()


def _with_names(seat_lists: Sequence[Sequence[int]], names: Sequence[str], noun: str) -> Groups:
    """Call each group by the words that its seats' names share. If those do not tell them apart, number them."""
    labels = []
    for seats in seat_lists:
        first, *others = [_words(names[seat]) for seat in seats if 0 <= seat < len(names)] or [[]]
        labels.append("_".join(word for word in first if not word.isdigit() and all(word in name for name in others)))
    if not all(labels) or len(set(labels)) < len(labels):
        labels = [f"{noun}_{number}" for number in range(len(labels))]
    return tuple(Group(name=label, seats=tuple(seats)) for label, seats in zip(labels, seat_lists, strict=True))


def _parse(game_name: str, noun: str, names: Sequence[str], declared: Any) -> Groups:
    key = f"game.{noun}s"
    try:
        groups = _groups(declared.tolist() if isinstance(declared, np.ndarray) else declared, names, noun)
        check_cover(groups, names, "it")
    except ValueError as error:
        raise BadSetting(key, f"{key} (or the game's own `{noun}s`) does not fit {game_name}: {error}") from None
    return groups


def _groups(declared: Any, names: Sequence[str], noun: str) -> Groups:
    """Either each group lists its seats, or each seat has its group's label."""
    if declared == ONE:
        return (Group(name="all", seats=tuple(range(len(names)))),)
    if declared == EACH:
        return tuple(Group(name=name, seats=(seat,)) for seat, name in enumerate(names))
    if not declared or not isinstance(declared, Mapping | list | tuple):
        raise ValueError(f"it should be {FORMS}, not {declared!r:.80}")
    values = list(declared.values() if isinstance(declared, Mapping) else declared)
    if all(map(_is_collection, values)):
        seat_lists = [sorted(_seat(member, names) for member in members) for members in values]
        if not isinstance(declared, Mapping):
            return _with_names(seat_lists, names, noun)
        return tuple(
            Group(name=str(label), seats=tuple(seats)) for label, seats in zip(declared, seat_lists, strict=True)
        )
    if any(map(_is_collection, values)):
        raise ValueError(f"it should be {FORMS}, not {declared!r:.80}")
    if not isinstance(declared, Mapping) and any(isinstance(value, str) and value in names for value in values):
        raise ValueError(f"it is one list of agents; give a list for each {noun}, as in [{list(declared)!r:.80}]")
    seats = [_seat(member, names) for member in declared] if isinstance(declared, Mapping) else range(len(values))
    labels = [value if isinstance(value, str) else f"{noun}_{value}" for value in values]
    by_label = seats_by_label(labels).items()
    return tuple(Group(name=label, seats=tuple(sorted(seats[i] for i in places))) for label, places in by_label)


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | range | np.ndarray)


def _seat(member: Any, names: Sequence[str]) -> int:
    """An agent's name, or else a seat's number."""
    if str(member) in names:
        return names.index(str(member))
    if isinstance(member, int | np.integer) and not isinstance(member, bool):
        return int(member)
    hint = suggest(str(member), names, f"its agents are {', '.join(names)}")
    raise ValueError(f"{member!r:.80} is not one of its agents{hint}")
