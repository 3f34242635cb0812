"""Finding the seat that a person asks for."""

from collections.abc import Collection, Sequence

from rlctl.core.errors import RlctlError, suggest
from rlctl.core.spec import GameSpec

ORDINALS = ("first", "second")


def find_seat(spec: GameSpec, place: str, taken: Collection[int]) -> int:
    """`place` is a seat's name or number, a team's name, `first` or `second`. An empty one takes any free seat."""
    seats_by_place: dict[str, Sequence[int]] = {word: [seat] for seat, word in enumerate(ORDINALS[: spec.seats])}
    seats_by_place |= {str(seat): [seat] for seat in range(spec.seats)}
    seats_by_place |= {team.name.lower(): team.seats for team in spec.teams}
    seats_by_place |= {name.lower(): [seat] for seat, name in enumerate(spec.all_seat_names)}
    wanted = seats_by_place.get(place.lower()) if place else range(spec.seats)
    if wanted is None:
        known = ", ".join([f"0 to {spec.seats - 1}" if spec.seats > 1 else "0", *(team.name for team in spec.teams)])
        raise RlctlError(f"there is no seat or team {place[:24]!r}{suggest(place, seats_by_place, f'give {known}')}")
    for seat in wanted:
        if seat not in taken:
            return seat
    raise RlctlError(f"there is no free seat at {place!r}" if place else "every seat at that table is taken")
