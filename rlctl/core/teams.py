"""Teams and roles: two ways in which a game's seats are grouped.

The seats of a *team* win or lose together. The seats of a *role* have the same spaces and task, and share a policy.
"""

from collections.abc import Sequence

import numpy as np

from rlctl.core.arrays import Indices
from rlctl.core.errors import RlctlError
from rlctl.core.settings import Settings

MAX_SEATS = 16
ONE, EACH = "one", "each"  # As a game's `teams` or `roles`: one for all seats, and one for each seat.


class Group(Settings):
    """A team or a role."""

    name: str
    seats: tuple[int, ...]


def check_seat_count(game_name: str, seats: int) -> None:
    if not 1 <= seats <= MAX_SEATS:
        raise RlctlError(f"{game_name} has {seats:,} seats, and rlctl plays games of 1 to {MAX_SEATS}")


def numbered_seats(seats: int) -> tuple[str, ...]:
    """Names for the seats of a game that gives them none."""
    return tuple(f"seat {seat}" for seat in range(seats))


def check_cover(groups: Sequence[Group], seat_names: Sequence[str], what: str) -> None:
    """Raise ValueError unless each seat is in exactly one of the groups, which the message calls `what`."""
    listed = [seat for group in groups for seat in group.seats]
    if unknown := [seat for seat in listed if not 0 <= seat < len(seat_names)]:
        raise ValueError(f"{what} has seat {unknown[0]}, but the seats are numbered from 0 to {len(seat_names) - 1}")
    if repeated := [name for seat, name in enumerate(seat_names) if listed.count(seat) > 1]:
        raise ValueError(f"{what} lists {repeated[0]} more than once; each seat belongs to exactly one")
    if missing := [name for seat, name in enumerate(seat_names) if seat not in listed]:
        raise ValueError(f"{what} leaves out {', '.join(missing)}; each seat belongs to exactly one")
    if not all(group.seats for group in groups):
        raise ValueError(f"{what} has one with no seat")
    if len({group.name for group in groups}) < len(groups):
        raise ValueError(f"{what} has two of the same name")


def rotated_seats(teams: Sequence[Group], numbers: Indices) -> Indices:
    """A seat for each numbered game, [games]. It goes round the teams, and within each team round its seats."""
    laps, team = np.divmod(numbers, len(teams))
    sizes = np.array([len(team.seats) for team in teams])
    starts = sizes.cumsum() - sizes
    seats: Indices = np.concatenate([team.seats for team in teams])[starts[team] + laps % sizes[team]]
    return seats


def group_by_seat(groups: Sequence[Group], seats: int) -> Indices:
    """Each seat's place in `groups`, [seats]."""
    index = np.zeros(seats, np.int64)
    for number, group in enumerate(groups):
        index[list(group.seats)] = number
    return index
