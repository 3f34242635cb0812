"""The scores at the top of a default scene: a line for one seat or two rivals, and otherwise a cell for each seat."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rlctl.core import theme
from rlctl.core.scene import Point, Rectangle, Shape, Text
from rlctl.core.teams import Group

LINE_HEIGHT = 44  # Of a scoreboard that is one line.
MARGIN = 16
CELL_HEIGHT = 24
LEAST_CELL_WIDTH = 200
GAP = 8  # Between columns.
SCORE_WIDTH = 52
YOU_WIDTH = 34


class Scoreboard(NamedTuple):
    shapes: tuple[Shape, ...]
    nameplates: tuple[Text, ...]  # By seat.
    height: int


class SeatGrid(NamedTuple):
    """Where a list of seats has each team's heading and each seat, as (column, row)."""

    headings: list[tuple[int, int]]
    seats: dict[int, tuple[int, int]]
    team_columns: int  # How many columns a team's block spans.
    rows: int

    @classmethod
    def of(cls, seats: int, teams: Sequence[Group], columns: int) -> "SeatGrid":
        """Each team is a block of its seats below a heading. With no teams, all seats make one block with none."""
        blocks = [team.seats for team in teams] or [tuple(range(seats))]
        heading_rows = 1 if teams else 0
        side_by_side = min(len(blocks), columns)
        span = columns // side_by_side
        headings = []
        places: dict[int, tuple[int, int]] = {}
        top = 0
        for index, block in enumerate(blocks):
            left = index % side_by_side * span
            if not left:
                top = max((row + 1 for _, row in places.values()), default=0)
            headings.append((left, top))
            for place, seat in enumerate(block):
                places[seat] = (left + place % span, top + heading_rows + place // span)
        return cls(headings if teams else [], places, span, max(row for _, row in places.values()) + 1)


def seat_labels(seats: int, seat_names: Sequence[str]) -> Sequence[str]:
    """What people see each seat called. `seat_names` has the game's own names, if it has any."""
    if seat_names:
        return seat_names
    return ("First seat", "Second seat") if seats == 2 else [f"Seat {seat}" for seat in range(seats)]


def scoreboard(
    scores: Sequence[float], teams: Sequence[Group], seat_names: Sequence[str], own_seat: int | None, width: float
) -> Scoreboard:
    """`scores` is by seat. `own_seat` is that of the person who sees it, if they play."""
    middle = LINE_HEIGHT / 2
    if len(scores) == 1:
        return Scoreboard((Text((MARGIN, middle), f"Score {scores[0]:.6g}", 18, theme.WHITE, "left"),), (), LINE_HEIGHT)
    if len(scores) > 2 or len(teams) == 1:
        return _cells(scores, teams, seat_labels(len(scores), seat_names), own_seat, width)
    score = Text((width / 2, middle), f"{scores[0]:.4g} : {scores[1]:.4g}", 18, theme.WHITE)
    first, second = seat_labels(2, ())
    colours = [theme.GOLD if seat == own_seat else theme.GREY for seat in range(2)]
    plates = (
        Text((MARGIN, middle), first, 15, colours[0], "left", max_width=width / 3 - MARGIN),
        Text((width - MARGIN, middle), second, 15, colours[1], "right", max_width=width / 3 - MARGIN),
    )
    return Scoreboard((score,), plates, LINE_HEIGHT)


def _cells(
    scores: Sequence[float], teams: Sequence[Group], labels: Sequence[str], own_seat: int | None, width: float
) -> Scoreboard:
    """Cells keep their places whatever the scores are, since a gateway draws the names only now and then."""
    inner_width = width - 2 * MARGIN + GAP
    columns = min(max(int(inner_width // LEAST_CELL_WIDTH), 2), len(scores))
    if 1 < len(teams) < columns:
        columns -= columns % len(teams)
    grid = SeatGrid.of(len(scores), teams, columns)
    step = inner_width / columns

    def corner(column: int, row: int) -> Point:
        return MARGIN + column * step, GAP + row * CELL_HEIGHT

    shapes: list[Shape] = []
    colour_by_seat = dict.fromkeys(range(len(scores)), theme.EDGE)
    for team, colour, place in zip(teams, theme.team_colours([t.name for t in teams]), grid.headings, strict=True):
        colour_by_seat |= dict.fromkeys(team.seats, colour)
        score = fmean(scores[seat] for seat in team.seats)
        shapes += _heading(corner(*place), grid.team_columns * step - GAP, team.name, score, colour)
    plates = []
    for seat, score in enumerate(scores):
        x, y = corner(*grid.seats[seat])
        is_own = seat == own_seat
        shapes += _cell((x, y), step - GAP, _number(seat, labels[seat]), score, colour_by_seat[seat], is_own)
        name_width = step - GAP - 32 - SCORE_WIDTH - YOU_WIDTH * is_own
        plates.append(Text((x + 28, y + CELL_HEIGHT / 2), labels[seat], 13, theme.WHITE, "left", is_own, name_width))
    return Scoreboard(tuple(shapes), tuple(plates), grid.rows * CELL_HEIGHT + 2 * GAP)


def _number(seat: int, label: str) -> str:
    """The number in a name such as `blue_0`, by which the game's own picture is likely to mark the seat."""
    digits = re.search(r"\d{1,2}$", label)
    return digits[0] if digits else str(seat)


def _heading(corner: Point, width: float, name: str, score: float, colour: str) -> Iterator[Shape]:
    x, y = corner
    middle = y + CELL_HEIGHT / 2
    yield Text((x, middle), name.upper(), 13, colour, "left", max_width=width - 2 * SCORE_WIDTH)
    yield Text((x + width - 6, middle), f"{score:z.4g}", 16, colour, "right")


def _cell(corner: Point, width: float, number: str, score: float, colour: str, is_own: bool) -> Iterator[Shape]:
    x, y = corner
    middle = y + CELL_HEIGHT / 2
    size = (width, CELL_HEIGHT - 3)
    yield Rectangle((x, y + 1.5), size, theme.mix(theme.PANEL, colour, 0.22), rounding=5)
    yield Text((x + 14, middle), number, 11, theme.GREY, bold=False)
    yield Text((x + width - 6, middle), f"{score:z.4g}", 13, theme.WHITE, "right", False, SCORE_WIDTH - 6)
    if is_own:
        yield Rectangle((x, y + 1.5), size, theme.GOLD, rounding=5, stroke=1.5)
        yield Text((x + width - SCORE_WIDTH - 2, middle), "YOU", 11, theme.GOLD, "right")
