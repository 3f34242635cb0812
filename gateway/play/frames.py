"""What each viewer is sent of a table. A person gets only their own seat's view, and spectators get the host's."""

from dataclasses import replace

from rlctl.wire.generated import gateway_pb2 as pb

from ..limits import ANALOG_SHARE, commands_per_second
from ..ui.screen import Screen
from ..ui.state import TableState
from .connection import Connection
from .person import Person
from .table import Table


def frame_for(table: Table, viewer: Person | None, connection: Connection) -> bytes:
    """The table as it is now, as a serialized `Frame`. `viewer` is None for a spectator."""
    refusal = connection.refusal
    connection.refusal = ""
    person = viewer or table.host
    is_playing = person.is_playing and person is viewer and not person.has_left
    your_turn = is_playing and table.is_turn_of(person)
    clickable = your_turn or (is_playing and table.game.has_clock)
    state = table.tick_state(person)
    knobs = person.human_input.knobs(state.scene, state.mask) if state else None
    return screen_for(table, viewer).frame(connection.encoder, state, knobs, refusal, your_turn, clickable)


def screen_for(table: Table, viewer: Person | None) -> Screen:
    if viewer not in table.screens:
        spec = table.game.spec
        person = viewer or table.host
        header = pb.Frame(table=describe(table, person))
        if viewer:
            header.ticket = viewer.ticket
            header.analog_seconds = 1 / (ANALOG_SHARE * commands_per_second(spec)) if spec.axes else 0
            if header.table.phase == pb.Table.WAITING:
                header.link = replace(table.resources.link, table=table.token).url
        state = table.tick_state(person)
        table.screens[viewer] = Screen(header, _state(table, person), state and state.scene, for_spectator=not viewer)
    return table.screens[viewer]


def describe(table: Table, person: Person) -> pb.Table:
    series = table.series
    return pb.Table(
        id=table.id,
        game=table.game.name,
        person=person.name,
        opponent=series.shown_opponent_name,
        phase=_phase(table, person),
        seat=person.seat,
        best_of=series.best_of,
        results=series.results[person],
        spectators=len(table.spectators),
        dropped=not person.connection,
        opponent_latency_ms=table.game.shown_latency_ms(series.shown_opponent),
        shared=table.is_shared,
        people=_people(table) if table.is_shared else (),
        notice=table.notice,
    )


def _phase(table: Table, person: Person) -> "pb.Table.Phase":
    return pb.Table.OVER if person.has_left else table.phase


def _people(table: Table) -> list[pb.Person]:
    host = table.host
    return [
        pb.Person(name=one.name, seat=one.seat, host=one is host, dropped=not one.connection, replaced=one.is_replaced)
        for one in table.people
    ]


def _state(table: Table, person: Person) -> TableState:
    game = table.game
    series = table.series
    live_game = table.live_game
    tick_state = table.tick_state(person)
    opponent = series.shown_opponent
    over = series.over
    return TableState(
        phase=_phase(table, person),
        game=game.name,
        spec=game.spec,
        person=person.name,
        seat=person.seat,
        is_host=person is table.host,
        is_shared=table.is_shared,
        people=_people(table),
        spectators=len(table.spectators),
        notice=table.notice,
        speed=table.speed,
        speeds=table.resources.speeds,
        begun=bool(live_game and live_game.begun),
        countdown=live_game.countdown if live_game else 0,
        is_playing=person.is_playing,
        is_eliminated=bool(tick_state and tick_state.eliminated),
        is_persons_turn=table.is_turn_of(person),
        awaited_seats=live_game.awaited_seats if live_game else frozenset(),
        seconds_left=table.seconds_left,
        opponent=series.shown_opponent_name,
        opponent_description=opponent.description if opponent else "",
        opponent_latency_ms=game.shown_latency_ms(opponent),
        is_blind=series.is_blind,
        harder_level=game.adjacent_level(series.requested_opponent, +1) if over else None,
        easier_level=game.adjacent_level(series.requested_opponent, -1) if over else None,
        best_of=series.best_of,
        games=series.games,
        results=tuple(series.results[person]),
        wins=series.wins(person),
        losses=series.losses(person),
        series_over=over,
        latest_outcome=series.latest_outcome(person),
    )
