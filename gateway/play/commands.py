"""Commands: what a person's keys, clicks and other commands do at their table."""

from rlctl.core.scene import Point, Slider
from rlctl.wire.generated import gateway_pb2 as pb

from ..limits import CommandIgnored
from ..ui.overlay import LEAVE, RESIGN, Button
from ..ui.state import TickState
from .frames import screen_for
from .person import Person
from .table import Table

PROCEED = Button(key="", label="")  # The `proceed` command acts as a button that changes neither opponent nor speed.


def is_leave_command(table: Table, viewer: Person | None, command: pb.Command) -> bool:
    if command.HasField("click"):
        return screen_for(table, viewer).button_at((command.click.x, command.click.y)) == LEAVE
    return command.HasField("leave")


class CommandHandler:
    def __init__(self, table: Table, person: Person) -> None:
        self._table = table
        self._person = person
        self._human_input = person.human_input

    @property
    def _sliders(self) -> tuple[Slider, ...]:
        state = self._table.tick_state(self._person)
        return state.scene.sliders if state else ()

    def handle(self, command: pb.Command) -> None:
        """Carry out one of the person's commands, or raise CommandIgnored."""
        table = self._table
        self._person.mark_active()
        match command.WhichOneof("kind"):
            case "key":
                self._on_key(command.key.name, command.key.down)
            case "click":
                self._on_click((command.click.x, command.click.y))
            case "analog":
                self._on_analog(command.analog)
            case "action" if table.phase == pb.Table.READY:
                self._proceed()
            case "action":
                self._human_input.on_action(command.action.options, self._require_move().mask, command.action.values)
            case "sit":
                table.sit(self._person, command.sit)
            case "proceed":
                self._proceed()
            case "resign":
                table.resign(self._person)
            case kind:
                raise CommandIgnored(f"{kind} comes only as a stream's first command")
        is_ticking = table.game.has_clock and table.phase == pb.Table.PLAYING
        if self._sliders and not is_ticking:
            table.notify_viewers_of(self._person)  # A knob may have moved, and no tick is coming to show it.

    def _require_move(self) -> TickState:
        """The person's view, if they may move now. With a clock, they may do so on any tick."""
        table = self._table
        state = table.tick_state(self._person)
        if not state or table.phase != pb.Table.PLAYING:
            raise CommandIgnored("no game is being played")
        if not self._person.is_playing:
            raise CommandIgnored("the agent plays your seat for the rest of this game")
        if not table.game.has_clock and not table.is_turn_of(self._person):
            raise CommandIgnored("it is not your turn")
        return state

    def _on_key(self, name: str, down: bool) -> None:
        if not name:
            return
        table = self._table
        button = screen_for(table, self._person).button_for_key(name) if down else None
        if button:
            self._on_button(button)
            return
        self._human_input.on_key(name, down)
        if down and table.phase == pb.Table.READY:
            self._proceed()
        elif not table.game.has_clock and not table.is_turn_of(self._person):
            self._human_input.clear_queued()  # A press out of turn must not become the person's next move.

    def _on_click(self, point: Point) -> None:
        phase = self._table.phase
        if button := screen_for(self._table, self._person).button_at(point):
            self._on_button(button)
        elif self._human_input.on_slider_click(point, self._sliders):
            if phase == pb.Table.READY:
                self._proceed()
        elif phase == pb.Table.READY:
            self._human_input.on_click(point)
            self._proceed()
        elif phase == pb.Table.PLAYING:
            self._require_move()
            self._human_input.on_click(point)

    def _on_analog(self, analog: pb.Analog) -> None:
        start = analog.drag.start
        end = analog.drag.end
        drag = ((start.x, start.y), (end.x, end.y)) if analog.HasField("drag") else None
        self._human_input.on_analog(analog.sticks, drag, self._sliders)

    def _on_button(self, button: Button) -> None:
        if button == RESIGN:
            self._table.resign(self._person)
        elif button.seat is not None:
            self._table.sit(self._person, button.seat)
        else:
            self._proceed(button)

    def _proceed(self, button: Button = PROCEED) -> None:
        self._table.proceed(self._person, button)
