"""The waiting room of a shared table: who sits where, as a scene in which a click on a seat takes it."""

from collections.abc import Iterator

from rlctl.core import theme
from rlctl.core.scene import Layer, Rectangle, Scene, Shape, Target, Text
from rlctl.core.scoreboard import SeatGrid, seat_labels
from rlctl.core.theme import GOLD, GREY, WHITE
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.scenes import WAITING_ROOM_LAYER

from .overlay import Button, button_shapes
from .state import TableState

# Sizes are in pixels. The room is narrow, so that a phone shows it at about its own size.
WIDTH = 420
MARGIN = 16
HEADER = 92
SEAT_HEIGHT = 48
HEADING_HEIGHT = 26
GAP = 8
FOOTER = 84
COLUMNS = 2

START = Button("enter", "Start")


class WaitingRoom:
    def __init__(self, table: TableState) -> None:
        self.buttons: dict[Button, Target] = {}  # Where each button lies, filled in as it is drawn.
        self._table = table
        self._is_open = table.phase == pb.Table.WAITING  # It stays on the screen while the first game loads.
        spec = table.spec
        self._grid = SeatGrid.of(spec.seats, spec.teams, COLUMNS)
        bottom = self._row_top(self._grid.rows)
        shapes = (*self._header(), *self._seats(), *self._footer(bottom))
        self.scene = Scene(WIDTH, bottom + FOOTER, theme.BACKGROUND, (Layer(WAITING_ROOM_LAYER, shapes),))

    def _row_top(self, row: int) -> int:
        headings_above = len({heading_row for _, heading_row in self._grid.headings if heading_row < row})
        return HEADER + headings_above * HEADING_HEIGHT + (row - headings_above) * SEAT_HEIGHT

    def _cell(self, column: int, row: int) -> Target:
        step = (WIDTH - 2 * MARGIN + GAP) / COLUMNS
        return Target((MARGIN + column * step, self._row_top(row)), (step - GAP, SEAT_HEIGHT - 6))

    def _header(self) -> Iterator[Shape]:
        width = WIDTH - 2 * MARGIN
        yield Text((MARGIN, 28), self._table.game, 22, GOLD, "left", max_width=width)
        yield theme.remark((MARGIN, 56), "Send the link to the others. Click a seat to take it.", max_width=width)
        yield theme.remark((MARGIN, 74), "An agent plays each seat that stays free.", max_width=width)

    def _seats(self) -> Iterator[Shape]:
        spec = self._table.spec
        colours = dict.fromkeys(range(spec.seats), theme.EDGE)
        team_colours = theme.team_colours([team.name for team in spec.teams])
        for team, colour, place in zip(spec.teams, team_colours, self._grid.headings, strict=True):
            colours |= dict.fromkeys(team.seats, colour)
            (x, y), (width, _), _ = self._cell(*place)
            yield Text((x, y + HEADING_HEIGHT / 2), team.name.upper(), 13, colour, "left", max_width=width)
        for seat, label in enumerate(seat_labels(spec.seats, spec.seat_names)):
            yield from self._seat(seat, label, colours[seat])

    def _seat(self, seat: int, label: str, colour: str) -> Iterator[Shape]:
        table = self._table
        target = self._cell(*self._grid.seats[seat])
        (x, y), (width, _), _ = target
        person = next((person for person in table.people if person.seat == seat), None)
        is_own = seat == table.seat
        if self._is_open and not is_own and (table.is_host or not person):
            self.buttons[Button("", label, seat=seat)] = target
        fill = theme.mix(theme.PANEL, colour, 0.3) if person else theme.PANEL
        yield Rectangle(target.corner, target.size, fill, rounding=8)
        yield Rectangle(target.corner, target.size, GOLD if is_own else theme.RAISED, rounding=8, stroke=1.5)
        marks = {"you": is_own, "host": person and person.host, "away": person and person.dropped, "free": not person}
        mark = ", ".join(word for word, applies in marks.items() if applies).upper()
        yield Text((x + 10, y + 12), label, 11, GREY, "left", bold=False, max_width=width - 24 - 7.5 * len(mark))
        yield Text((x + width - 10, y + 12), mark, 10, GOLD if is_own else GREY, "right")
        name = person.name if person else table.agent_name
        yield Text((x + 10, y + 29), name, 14, WHITE if person else GREY, "left", bool(person), width - 20)

    def _footer(self, top: float) -> Iterator[Shape]:
        table = self._table
        width = WIDTH - 2 * MARGIN
        if self._is_open and table.is_host:
            self.buttons[START] = Target((MARGIN, top + 10), (width, 40))
            yield from button_shapes(START, self.buttons[START], theme.mix(theme.PANEL, GOLD, 0.28))
        else:
            words = f"Waiting for {table.host} to start" if self._is_open else "Loading…"
            yield Text((WIDTH / 2, top + 30), words, 14, WHITE, max_width=width)
        yield Text((WIDTH / 2, top + 67), table.notice, 12, GOLD, bold=False, max_width=width)
