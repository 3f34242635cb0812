"""Table: where one or more people play. It seats them, runs their series, and gives an agent every other seat.

`commands` carries out what its people ask for, and `frames` shows it to them.
"""

import asyncio
import math
import secrets
import time
from collections.abc import Callable, Iterable, Iterator

from grpc import StatusCode

from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.generated.control_pb2 import HumanGame

from .. import limits
from ..limits import CommandIgnored, StatusError
from ..ui.overlay import Button
from ..ui.screen import Screen
from ..ui.state import TickState
from .connection import Connection
from .live_game import LiveGame
from .opponents import LoadedOpponent
from .person import Person
from .resources import Resources
from .series import Series

NOTICE_SECONDS = 10  # How long the others are shown what has happened to a person.
WARNING_SECONDS = 30  # The last part of a turn's time, which is counted down on the screen.


class Table:
    def __init__(
        self,
        series: Series,
        host: Person,
        *,
        shared: bool,
        address: str,
        speed: float,
        resources: Resources,
        store_results: Callable[[list[HumanGame]], None],
    ) -> None:
        self.id = secrets.token_hex(3)  # Public, for spectators.
        self.token = secrets.token_urlsafe(16) if shared else ""  # Secret, for guests to join with.
        self.game = series.game
        self.series = series
        self.people = [host]  # In the order in which they came. A closed table keeps its last.
        self.spectators: set[Connection] = set()
        self.address = address  # Of the client that opened the table.
        self.speed = speed
        self.resources = resources
        self.live_game: LiveGame | None = None
        self.notice = ""
        self.screens: dict[Person | None, Screen] = {}  # By viewer, None for spectators. Any change clears this cache.

        self._store_results = store_results
        self._notice_until = 0.0
        self._live_game_task: asyncio.Task[None] | None = None  # Cancelling this task ends the game early.
        self._phase = pb.Table.WAITING if shared else pb.Table.LOADING  # It holds while there is no live game.
        self._hosts_button: asyncio.Future[Button] = asyncio.get_running_loop().create_future()

    @property
    def is_shared(self) -> bool:
        return bool(self.token)

    @property
    def phase(self) -> "pb.Table.Phase":
        return self.live_game.phase if self.live_game else self._phase

    @property
    def host(self) -> Person:
        """The person who starts games. In the waiting room the host may be away, sending the link to the others."""
        may_lead = (person for person in self.people if person.connection or self.phase == pb.Table.WAITING)
        return next(may_lead, self.people[0])

    @property
    def seconds_left(self) -> int | None:
        """The time in which the awaited people must move, if it is running out."""
        if not self.live_game or self.game.has_clock or not self.live_game.waited_seconds:
            return None
        seconds = math.ceil(self.resources.wait_seconds - self.live_game.waited_seconds)
        return max(seconds, 0) if seconds <= WARNING_SECONDS else None

    def tick_state(self, person: Person) -> TickState | None:
        """The game as the person's own seat sees it. Nothing else of a game is ever sent to them."""
        if self.live_game and not person.has_left:
            return self.live_game.tick_states[person.seat]
        return person.last_tick_state

    def is_turn_of(self, person: Person) -> bool:
        return bool(person.is_playing and self.live_game and self.live_game.wants_action(person.seat))

    # Playing series

    async def run(self) -> None:
        """Play one series after another, until cancelled."""
        while True:
            if self._phase == pb.Table.WAITING:
                await self._wait_for_host(pb.Table.WAITING)
            series = self.series
            opponent = await asyncio.to_thread(series.opponent.load) if series.opponent else None
            while not series.over:
                await self._play_game(opponent)
                button = await self._wait_for_host(pb.Table.OVER if series.over else pb.Table.BETWEEN)
            self.speed = button.speed or self.speed
            name = button.opponent or series.requested_opponent
            self.series = Series(self.game, name, self.game.pick_opponent(name), series.best_of)
            if button.opens_waiting_room:
                self._open_waiting_room()
            self.notify(table_changed=True)

    async def _play_game(self, opponent: LoadedOpponent | None) -> None:
        seat_by_person = {person: self.series.next_seat(person) for person in self.people}
        for person, seat in seat_by_person.items():
            person.human_input.start_game(seat)
        inputs = {seat: person.human_input for person, seat in seat_by_person.items()}
        live_game = await self.resources.start_game(self.game, opponent, self.speed, inputs, self.notify)
        task = asyncio.create_task(live_game.play())
        self.live_game = live_game
        self._live_game_task = task
        self.notice = ""
        try:
            for person in self.people:
                person.seat = seat_by_person[person]
                person.is_playing = True
                person.has_seen_game = bool(person.connection)
            self._assign_seats()
            self.notify(table_changed=True)
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()  # This raises if the game failed.
            for person in self._playing():  # Whoever is away has left the end of their game to the agent.
                self._add_result(person, live_game.result(person.seat, resigned=person.is_replaced))
            self.series.games += 1
            self._store_records()
        finally:
            task.cancel()
            self._put_game_away()
            live_game.close()

    def _put_game_away(self) -> None:
        for person in self.people:
            self._keep_last_view(person)
            person.is_playing = False
        self.live_game = None
        self._live_game_task = None

    def _keep_last_view(self, person: Person) -> None:
        state = self.tick_state(person)
        person.last_tick_state = state and state._replace(due=0)

    async def _wait_for_host(self, phase: "pb.Table.Phase") -> Button:
        """Stay in `phase` until the host goes on. Returns the button with which they did."""
        self._phase = phase
        self.notify(table_changed=True)
        button = await self._hosts_button
        self._hosts_button = asyncio.get_running_loop().create_future()
        self._phase = pb.Table.LOADING
        self.notify(table_changed=True)
        return button

    def _open_waiting_room(self) -> None:
        self._phase = pb.Table.WAITING
        for person in self.people:
            person.seat = person.first_seat
            person.is_replaced = False
            person.last_tick_state = None

    def proceed(self, person: Person, button: Button) -> None:
        if self.live_game:
            self.live_game.proceed(person.seat)
        elif self.phase != pb.Table.LOADING:
            if person is not self.host:
                raise CommandIgnored(f"{self.host.name} starts the game")
            if not self._hosts_button.done():
                self._hosts_button.set_result(button)

    def _playing(self) -> list[Person]:
        return [person for person in self.people if person.is_playing]

    def _assign_seats(self) -> None:
        """Give the agent the seats of people who are out of the game, or who are away while others play on."""
        live_game = self.live_game
        if not live_game or not self._live_game_task:
            return
        playing = self._playing()
        if not playing:
            self._live_game_task.cancel()
            return
        if any(person.connection for person in playing):
            patience = 0 if self.game.has_clock else limits.STAND_IN_SECONDS
            playing = [person for person in playing if person.connection or person.silent_seconds < patience]
        else:
            live_game.pause()
        for person in self.people:
            person.is_replaced = person not in playing
        inputs = {person.seat: person.human_input for person in playing}
        if inputs != live_game.inputs:
            live_game.set_inputs(inputs)
            self.notify(table_changed=True)

    # Results

    def _add_result(self, person: Person, result: pb.Result) -> None:
        assert self.live_game
        person.is_playing = False
        self.series.add(person, result, self.live_game.peoples_seats)
        self._store_records()

    def _store_records(self) -> None:
        records = self.series.take_records()
        if records and self.speed == 1:  # Games at any other speed are practice.
            self._store_results(records)

    def _forfeit(self, person: Person) -> None:
        """A person who leaves loses the game, if it has begun."""
        if person.is_playing and self.live_game and self.live_game.begun:
            self._add_result(person, self.live_game.result(person.seat, resigned=True))

    def resign(self, person: Person) -> None:
        """The person loses, and watches the rest of the game. One on one, their rival has won."""
        live_game = self.live_game
        if not live_game or not person.is_playing:
            raise CommandIgnored("you have resigned this game" if live_game else "no game is being played")
        self._add_result(person, live_game.result(person.seat, resigned=True))
        if self.game.spec.seats == self.game.spec.team_count == 2:
            for rival in self._playing():
                win = live_game.result(rival.seat, resigned=False)
                win.MergeFrom(pb.Result(outcome=pb.Result.WIN, rank=1))
                self._add_result(rival, win)
        self._announce(person, "resigned")

    # Coming and going

    def add(self, person: Person) -> None:
        self.people.append(person)
        self._announce(person, "has joined")

    def sit(self, person: Person, seat: int) -> None:
        if self.phase != pb.Table.WAITING:
            raise CommandIgnored("seats are chosen in a shared table's waiting room")
        if seat >= self.game.spec.seats:
            raise CommandIgnored(f"the seats are numbered from 0 to {self.game.spec.seats - 1}")
        for other in self.people:
            if other.seat == seat and other is not person:
                if person is not self.host:
                    raise CommandIgnored(f"{other.name} has that seat")
                other.seat = other.first_seat = person.seat
        person.seat = person.first_seat = seat
        self.notify(table_changed=True)

    def remove(self, person: Person, error: StatusError | None) -> None:
        """One of several people leaves for good. Their stream ends with `error`, or normally."""
        self._forfeit(person)
        self._keep_last_view(person)
        person.has_left = True
        self.people.remove(person)
        if self.live_game:
            self.live_game.shown_seats -= {person.seat}
        if person.connection:
            person.connection.close(error)
        self._announce(person, "has left")

    def _announce(self, person: Person, event: str) -> None:
        """Reseat after `event` has happened to the person, and tell the others of it."""
        self._assign_seats()
        if self.is_shared:
            is_agents_seat = self.live_game and person.seat not in self.live_game.inputs
            self.notice = f"{person.name} {event}" + ("; the agent has taken over" if is_agents_seat else "")
            self._notice_until = time.monotonic() + NOTICE_SECONDS
        self.notify(table_changed=True)

    def check_timers(self) -> None:
        """Called about once a second, so that nobody holds a shared table up for long."""
        if self.notice and time.monotonic() > self._notice_until:
            self.notice = ""
            self.notify(table_changed=True)
        live_game = self.live_game
        if not live_game or not self.is_shared:
            return
        self._assign_seats()
        awaited = [person for person in self._playing() if person.seat in live_game.awaited_seats]
        if self.game.has_clock and live_game.waited_seconds > limits.READY_SECONDS:
            for person in awaited:
                live_game.proceed(person.seat)
        elif self.seconds_left == 0:
            for person in awaited:
                self._add_result(person, live_game.result(person.seat, resigned=True))
                self._announce(person, "ran out of time")
        elif self.seconds_left:
            self.notify(table_changed=True)

    def close(self, error: StatusError | None, losers: Iterable[Person]) -> None:
        """End the series and every stream. `losers` lose a game that has begun. The caller has cancelled `run`."""
        for person in losers:
            self._forfeit(person)
        self.series.abandoned = True
        self._store_records()
        self._put_game_away()
        self._phase = pb.Table.OVER
        self.notify(table_changed=True)
        for connection in self._connections():
            connection.close(error)

    # Connections

    def attach(self, person: Person | None, connection: Connection) -> None:
        """`person` is None for a spectator."""
        if not person:
            self.spectators.add(connection)
        else:
            if previous := person.connection:
                previous.close(StatusError(StatusCode.ABORTED, "this game was rejoined from somewhere else"))
                self.detach(person, previous)
            person.connection = connection
            person.mark_active()
            if person.is_playing:
                person.has_seen_game = True
                self._announce(person, "is back")
        self.notify(table_changed=True)

    def detach(self, person: Person | None, connection: Connection) -> None:
        self.spectators.discard(connection)
        if person and connection is person.connection:
            person.connection = None
            person.mark_active()
            person.human_input.release_all()
            if person in self._playing():
                self._announce(person, "lost the connection")
        self.notify(table_changed=True)

    def _connections(self) -> Iterator[Connection]:
        yield from (person.connection for person in self.people if person.connection)
        yield from self.spectators

    def notify_viewers_of(self, person: Person) -> None:
        for connection in filter(None, (person.connection, *self.spectators)):
            connection.needs_frame.set()

    def notify(self, *, table_changed: bool) -> None:
        if table_changed:
            self.screens.clear()
        for connection in self._connections():
            connection.needs_frame.set()
