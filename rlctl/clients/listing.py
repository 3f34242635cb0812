"""A gateway's lobby and results, for a terminal."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from rlctl.wire import gateway_pb2 as pb
from rlctl.wire.client import printable

LEADERS = 10


def as_data(message: Message) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def lobby_lines(lobby: pb.Lobby, only: str | None) -> Iterator[str]:
    games = [game for game in lobby.games if game.name.lower() == (only or "").lower()] or lobby.games
    return (printable(line) for game in games for line in _game_lines(game, lobby))


def _game_lines(game: pb.Game, lobby: pb.Lobby) -> Iterator[str]:
    yield f"{game.name}: {game.about}"
    for opponent in game.opponents:
        yield f"  --vs {opponent.name:<24} {_elo(opponent):>9}  {opponent.about}"
    for table in lobby.tables:
        if table.game == game.name:
            yield f"  --spectate {table.id}  {table.person}" + (f" against {table.opponent}" if table.opponent else "")
    for rank, leader in enumerate(game.leaderboard[:LEADERS], 1):
        won = f"{_elo(leader):>9}  won {leader.wins}" if game.seats > 1 else f"{leader.best_score:>9g}  best"
        yield f"  {rank:>3}. {leader.person:<24} {won} of {leader.games}"


def _elo(rated: pb.Opponent | pb.Leader) -> str:
    return f"{rated.elo:+.0f} Elo" if rated.HasField("elo") else ""


def series_line(table: pb.Table) -> str:
    if not table.opponent:
        return "scored " + ", ".join(f"{result.score:g}" for result in table.results)
    outcomes = [result.outcome for result in table.results]
    won, drew, lost = map(outcomes.count, (pb.Result.WIN, pb.Result.DRAW, pb.Result.LOSS))
    return printable(f"against {table.opponent}: won {won}, drew {drew}, lost {lost}")
