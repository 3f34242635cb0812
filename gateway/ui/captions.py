"""The words and buttons that a table shows in each phase. `overlay` lays them out."""

from collections.abc import Iterator, Sequence

from rlctl.core.outcome import DRAW, LOSS, WIN
from rlctl.core.theme import GOLD, GREEN, RED, WHITE
from rlctl.wire.generated import gateway_pb2 as pb

from .overlay import Button, Caption
from .state import TableState

OUTCOME_COLOURS = {WIN: GREEN, DRAW: WHITE, LOSS: RED}
NAMES_LISTED = 2  # Any more names in a line are only counted.


def caption_for(table: TableState, help_line: str, for_spectator: bool) -> Caption:
    if for_spectator:
        help_line = f"You are watching {table.person}."
    caption = Caption(_status_line(table, for_spectator), help_line, table.notice)
    match table.phase:
        case pb.Table.LOADING:
            return caption._replace(title="LOADING")
        case pb.Table.READY:
            return _with_ready_card(caption, table, for_spectator)
        case pb.Table.COUNTDOWN:
            return caption._replace(countdown=table.countdown)
        case pb.Table.PLAYING:
            return caption._replace(may_resign=table.is_playing and not for_spectator)
    return _with_result_card(caption, table, for_spectator) if table.results else caption


def _listed(names: Sequence[str]) -> str:
    if len(names) > NAMES_LISTED:
        return f"{names[0]} and {len(names) - 1} more"
    return " and ".join(names)


def _sides(table: TableState) -> tuple[str, str]:
    """The names of the person's allies, and of their rivals. People come before the agent, which is named once."""
    teams = table.spec.team_by_seat
    people_by_seat = {person.seat: person.name for person in table.people}

    def names(is_ally: bool) -> str:
        seats = [
            seat for seat, team in enumerate(teams) if seat != table.seat and (team == teams[table.seat]) == is_ally
        ]
        people = [people_by_seat[seat] for seat in seats if seat in people_by_seat]
        return _listed(people if len(people) == len(seats) else [*people, table.opponent])

    return names(is_ally=True), names(is_ally=False)


def _awaited_names(table: TableState) -> str:
    return _listed([person.name for person in table.people if person.seat in table.awaited_seats])


def _status_line(table: TableState, for_spectator: bool) -> str:
    parts = list(_play_status(table, for_spectator)) if table.phase == pb.Table.PLAYING else []
    if table.best_of > 1:
        shows_result = table.phase in (pb.Table.BETWEEN, pb.Table.OVER)
        parts.append(f"Game {len(table.results) if shows_result else table.games + 1} of {table.best_of}")
        if table.spec.has_rivals:
            parts.append(_series_score(table))
    if table.speed != 1:
        parts.append(f"Practice at {table.speed:.0%}")
    if table.spectators:
        parts.append(f"{table.spectators} watching")
    if parts:
        return "  ·  ".join(parts)
    if table.spec.seats > 2:  # The scene has the others' names.
        return table.person
    allies, rivals = _sides(table)
    if rivals:
        return f"{table.person} against {rivals}"
    return f"{table.person} with {allies}" if allies else table.person


def _play_status(table: TableState, for_spectator: bool) -> Iterator[str]:
    if table.is_eliminated or not table.is_playing:
        yield "Out of the game" if for_spectator else "You are out"
    elif table.opponent and not table.spec.tick_seconds:
        if table.is_persons_turn:
            yield "To move" if for_spectator else "Your turn"
        else:
            yield f"{_awaited_names(table)} to move" if table.awaited_seats else "Thinking…"
    if table.seconds_left is not None:
        yield f"{table.seconds_left} s left"


def _series_score(table: TableState) -> str:
    return f"{table.wins} : {table.losses}"


def _with_ready_card(caption: Caption, table: TableState, for_spectator: bool) -> Caption:
    title = "PAUSED" if table.begun else "READY?"
    if for_spectator or table.seat not in table.awaited_seats:
        return caption._replace(title=title, lines=(f"Waiting for {_awaited_names(table)}",))
    lines = tuple(_ready_lines(table))
    return caption._replace(title=title, colour=GOLD, lines=lines, buttons=(Button("enter", "Start"),))


def _ready_lines(table: TableState) -> Iterator[str]:
    allies, rivals = _sides(table)
    if not table.opponent:
        yield "Any key starts the game"
    elif table.hides_opponent:
        yield from ("Against a mystery agent", "Its style is told after the series")
    else:
        if allies:
            yield f"With {allies}"
        if rivals:
            has_latency = table.opponent_latency_ms is not None and rivals == table.opponent
            yield f"Against {rivals}" + (f", at {table.opponent_latency_ms:g} ms" if has_latency else "")
        if len(table.people) == 1:
            yield table.opponent_description


def _with_result_card(caption: Caption, table: TableState, for_spectator: bool) -> Caption:
    return caption._replace(
        title=_result_title(table, for_spectator),
        colour=OUTCOME_COLOURS[table.latest_outcome] if table.spec.has_rivals else GOLD,
        lines=tuple(_result_lines(table)),
        buttons=tuple(_result_buttons(table)) if table.is_host and not for_spectator else (),
    )


def _result_title(table: TableState, for_spectator: bool) -> str:
    if not table.spec.has_rivals:
        return "GAME OVER"
    if table.latest_outcome == WIN:
        return f"{table.person} wins" if for_spectator else "YOU WIN"
    if table.latest_outcome == LOSS:
        return f"{table.opponent} wins" if for_spectator else "YOU LOSE"
    return "DRAW"


def _result_lines(table: TableState) -> Iterator[str]:
    spec = table.spec
    result = table.results[-1]
    allies, rivals = _sides(table)
    score = f"{'Team score' if allies else 'Score'} {result.score:g}"
    if not spec.has_rivals:
        yield score + (", unfinished and not ranked" if result.resigned else "")
    elif spec.seats > 2 and not result.resigned:
        yield f"Place {result.rank} of {spec.team_count}  ·  {score}" if spec.team_count > 2 else score
    if spec.has_rivals and table.best_of > 1:
        yield f"The series {'ended' if table.series_over else 'stands at'} {_series_score(table)}"
    if table.series_over and table.is_blind:
        yield f"It was {table.opponent}"
    elif table.series_over:
        yield from (f"{word} {names}" for word, names in (("With", allies), ("Against", rivals)) if names)
    if not table.is_host:
        yield f"{table.host} starts the next game"


def _result_buttons(table: TableState) -> Iterator[Button]:
    if not table.series_over:
        yield Button("enter", "Next game")
        return
    yield Button("enter", "Play again")
    if table.is_shared:
        yield Button("r", "Seats and link", opens_waiting_room=True)
    has_agent = len(table.people) < table.spec.seats
    if table.harder_level and has_agent:
        yield Button("n", f"Harder: {table.harder_level}", opponent=table.harder_level)
    if table.easier_level and has_agent:
        yield Button("b", f"Easier: {table.easier_level}", opponent=table.easier_level)
    if table.spec.tick_seconds and not table.opponent:  # In a solo game, speeds take the place of levels.
        if faster := min((speed for speed in table.speeds if speed > table.speed), default=None):
            yield Button("n", f"Faster: {faster:.0%}", speed=faster)
        if slower := max((speed for speed in table.speeds if speed < table.speed), default=None):
            yield Button("b", f"Slower: {slower:.0%}", speed=slower)
