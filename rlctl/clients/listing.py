"""A gateway's lobby and results, for a terminal."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from rlctl.wire.client import printable
from rlctl.wire.generated import gateway_pb2 as pb

LEADERS_SHOWN = 10


def as_dict(message: Message) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def lobby_lines(lobby: pb.Lobby, game_name: str | None) -> Iterator[str]:
    """List the game of that name, or every game if the lobby has no such game."""
    games = [game for game in lobby.games if game.name.lower() == (game_name or "").lower()] or lobby.games
    return (printable(line) for game in games for line in _game_lines(game, lobby))


def _game_lines(game: pb.Game, lobby: pb.Lobby) -> Iterator[str]:
    yield f"{game.name}: {game.about}"
    for opponent in game.opponents:
        latency = f"{opponent.latency_ms:>4g} ms" if opponent.HasField("latency_ms") else ""
        yield f"  --vs {opponent.name:<24} {_elo(opponent):>9}  {latency:>7}  {opponent.about}"
    if game.seats > 2:
        for number, name in enumerate(game.seat_names):
            team = "".join(f", in team {team.name}" for team in game.teams if number in team.seats)
            yield f"  --seat {number:<2}  {name}{team}"
    yield from (_table_line(table, game) for table in lobby.tables if table.game == game.name)
    for rank, leader in enumerate(game.leaderboard[:LEADERS_SHOWN], 1):
        if game.has_rivals:
            floor = f"at least {leader.elo_floor:+z.0f}" if leader.HasField("elo_floor") else ""
            record = f"{floor:<14}  {_elo(leader):>9}  won {leader.wins}"
        else:
            record = f"{leader.best_score:>9g}  best"
        yield f"  {rank:>3}. {leader.person:<24} {record} of {leader.games}"


def _table_line(table: pb.Table, game: pb.Game) -> str:
    if table.shared:
        return f"  a shared table  {', '.join(person.name for person in table.people)}"
    agent = f" {'against' if game.has_rivals else 'with'} {table.opponent}" if table.opponent else ""
    return f"  --spectate {table.id}  {table.person}{agent}"


def _elo(rated: pb.Opponent | pb.Leader) -> str:
    return f"{rated.elo:+z.0f} Elo" if rated.HasField("elo") else ""


def series_line(table: pb.Table) -> str:
    if table.results[0].outcome == pb.Result.SOLO:
        scores = (f"{result.score:g}" + (" (unfinished)" if result.resigned else "") for result in table.results)
        return "scored " + ", ".join(scores)
    outcomes = [result.outcome for result in table.results]
    won = outcomes.count(pb.Result.WIN)
    drew = outcomes.count(pb.Result.DRAW)
    lost = outcomes.count(pb.Result.LOSS)
    where = "at a shared table" if table.shared else f"against {table.opponent}"
    line = f"{where}: won {won}, drew {drew}, lost {lost}"
    if table.HasField("opponent_latency_ms") and not table.shared:
        line += f"; latency: {table.opponent_latency_ms:g} ms for it, none added for you"
    return printable(line)
