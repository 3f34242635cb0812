"""Lobby: opens, finds and closes a gateway's tables, and describes them to clients."""

import asyncio
import logging
import math
import re
import time
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar

from grpc import StatusCode

from rlctl.core.errors import RlctlError
from rlctl.core.scoreboard import seat_labels
from rlctl.core.seat_controls import own_heads
from rlctl.core.spec import GameSpec
from rlctl.launch.gateway import MAX_NAME_LENGTH, MAX_SERIES_GAMES, GatewayConfig
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.invites import Link

from .. import limits
from ..limits import StatusError
from ..play.frames import describe
from ..play.hosted_game import HostedGame
from ..play.opponents import BLIND, GROUPS
from ..play.person import Person, is_token
from ..play.resources import Resources
from ..play.seats import find_seat
from ..play.series import Series
from ..play.table import Table
from .catalog import Catalog
from .results import ResultStore

BLIND_BEST_OF = 3  # The default length of a blind series.
DESCRIPTION_CACHE_SECONDS = 0.25
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"  # These are invisible, but some writing systems need them.

Found = TypeVar("Found")

log = logging.getLogger(__name__)


class Lobby:
    def __init__(self, catalog: Catalog, config: GatewayConfig, link: Link) -> None:
        self.results = ResultStore(catalog)
        self.resources = Resources(catalog.games.values(), config, link)
        self.tables: dict[Table, asyncio.Task[None]] = {}  # Each open table, with the task that runs it.
        self._catalog = catalog
        self._config = config
        self._tables_opened = 0
        self._description = pb.Lobby()
        self._described_at = -math.inf

    def metrics(self) -> dict[str, float]:
        tables = {"gateway_tables_total": self._tables_opened, "gateway_tables": len(self.tables)}
        return self.resources.rooms.metrics | tables

    def admit(self, first_command: pb.Command, address: str, is_local: bool) -> tuple[Table, Person | None]:
        """The table that a stream's first command asks for, and the stream's person there. A spectator has none."""
        try:
            match first_command.WhichOneof("kind"):
                case "start":
                    self._check_table_limits(address, is_local)
                    table = self._open_table(first_command.start, address)
                    return table, table.host
                case "join":
                    return self._join(first_command.join)
                case "rejoin":
                    seated = ((table, person) for table in self.tables for person in table.people)
                    return _first(pair for pair in seated if is_token(first_command.rejoin, pair[1].ticket))
                case "spectate":
                    return self._table_to_watch(first_command.spectate), None
                case _:
                    raise RlctlError("the first command must be start, join, rejoin or spectate")
        except RlctlError as error:
            raise StatusError(StatusCode.INVALID_ARGUMENT, str(error)) from None

    def _join(self, join: pb.Join) -> tuple[Table, Person]:
        table = _first(table for table in self.tables if is_token(join.token, table.token))
        if table.phase != pb.Table.WAITING:
            message = "that table is playing; you can join when its host goes back to the waiting room"
            raise StatusError(StatusCode.FAILED_PRECONDITION, message)
        if sum(len(table.people) - 1 for table in self.tables) >= limits.GUESTS:
            raise StatusError(StatusCode.RESOURCE_EXHAUSTED, f"there is room for {limits.GUESTS} guests")
        seat = find_seat(table.game.spec, join.place, taken=[person.seat for person in table.people])
        guest = Person(_distinct_name(_checked_name(join.person), table.people), seat, table.game.spec)
        table.add(guest)
        return table, guest

    def _table_to_watch(self, table_id: str) -> Table:
        if sum(len(table.spectators) for table in self.tables) >= limits.SPECTATORS:
            raise StatusError(StatusCode.RESOURCE_EXHAUSTED, f"there is room for {limits.SPECTATORS} spectators")
        table = _first(table for table in self.tables if table.id == table_id)
        if table.is_shared:
            message = "a shared table has no spectators, since one of its people could watch another"
            raise StatusError(StatusCode.PERMISSION_DENIED, message)
        return table

    def _check_table_limits(self, address: str, is_local: bool) -> None:
        if len(self.tables) >= self._config.max_tables:
            raise StatusError(StatusCode.RESOURCE_EXHAUSTED, f"all {self._config.max_tables} tables are in use")
        if not is_local and sum(table.address == address for table in self.tables) >= limits.TABLES_PER_ADDRESS:
            raise StatusError(StatusCode.RESOURCE_EXHAUSTED, f"one address may have {limits.TABLES_PER_ADDRESS} tables")

    def _open_table(self, start: pb.Start, address: str) -> Table:
        game = self._catalog.find(start.game)
        seat = _hosts_seat(game, start)
        series = _first_series(game, start)
        speed = _listed_speed(start.speed, self.resources.speeds)
        table = Table(
            series,
            Person(_checked_name(start.person), seat, game.spec),
            shared=start.shared,
            address=address,
            speed=speed if game.has_clock else 1,
            resources=self.resources,
            store_results=partial(self.results.add, game),
        )
        self.tables[table] = asyncio.create_task(table.run())
        self.tables[table].add_done_callback(partial(self._close_if_failed, table))
        self._tables_opened += 1
        return table

    def _close_if_failed(self, table: Table, task: asyncio.Task[None]) -> None:
        """The cause may name files, so only the host reads it: in the log, or in a private gateway's window."""
        error = None if task.cancelled() else task.exception()
        if not error:
            return
        expected = isinstance(error, RlctlError | OSError)
        if not (expected and self._config.private):
            log.error("a game of %s failed: %s", table.game.name, error, exc_info=None if expected else error)
        message = str(error) if self._config.private else "the game failed; the gateway's log has the cause"
        self.close_table(table, StatusError(StatusCode.INTERNAL, message), losers=())

    def close_table(self, table: Table, error: StatusError | None, losers: Iterable[Person]) -> None:
        """The table's streams end with `error`, or normally. `losers` lose a game that has begun."""
        task = self.tables.pop(table, None)
        if task:
            task.cancel()
            table.close(error, losers)

    def dismiss(self, table: Table, person: Person, error: StatusError | None = None) -> None:
        """The person leaves, and their stream ends with `error`, or normally. A table closes with its last person."""
        if table.people == [person]:
            self.close_table(table, error, losers=[person])
        elif table in self.tables and not person.has_left:
            table.remove(person, error)

    def check_timers(self) -> None:
        for table in list(self.tables):
            is_finished = table.phase == pb.Table.OVER and not table.is_shared
            for person in list(table.people):
                if not person.connection and (person.silent_seconds > self._config.wait_seconds or is_finished):
                    self.dismiss(table, person)
                elif person.silent_seconds > limits.IDLE_SECONDS:
                    self.dismiss(table, person, StatusError(StatusCode.DEADLINE_EXCEEDED, "you were idle for an hour"))
            table.check_timers()

    async def close(self) -> None:
        await asyncio.gather(self.results.flush(), self.resources.close())

    def describe(self) -> pb.Lobby:
        """The answer is cached briefly, since every web page that shows the lobby polls it."""
        if time.monotonic() > self._described_at + DESCRIPTION_CACHE_SECONDS:
            self._description = pb.Lobby(
                games=map(self._describe_game, self._catalog.games.values()),
                tables=[describe(table, table.host) for table in self.tables],
                speeds=self.resources.speeds,
                max_tables=self._config.max_tables,
                web_port=self.resources.link.web_port,
            )
            self._described_at = time.monotonic()
        return self._description

    def _describe_game(self, game: HostedGame) -> pb.Game:
        return pb.Game(
            name=game.name,
            about=game.description,
            seats=game.spec.seats,
            tick_seconds=game.spec.frame_seconds,
            heads=_describe_heads(game.spec),
            opponents=_describe_opponents(game),
            default_opponent=game.default_opponent,
            leaderboard=self.results.leaderboards.get(game.name),
            seat_names=seat_labels(game.spec.seats, game.spec.seat_names),
            teams=[pb.Team(name=team.name, seats=team.seats) for team in game.spec.teams],
            has_rivals=game.spec.has_rivals,
        )


def _describe_heads(spec: GameSpec) -> Iterator[pb.Head]:
    heads_by_seat = [set(own_heads(spec, seat)) for seat in range(spec.seats)]
    for number, head in enumerate(spec.heads):
        axis = pb.Axis(low=head.axis.low, high=head.axis.high, rest=head.axis.rest) if head.axis else None
        seats = [seat for seat, heads in enumerate(heads_by_seat) if number in heads]
        if len(seats) == spec.seats:
            seats = []
        yield pb.Head(name=head.name, size=head.size, idle=head.idle, axis=axis, seats=seats)


def _describe_opponents(game: HostedGame) -> list[pb.Opponent]:
    listed = [
        pb.Opponent(
            name=opponent.name,
            group=opponent.group,
            about=opponent.description,
            elo=opponent.elo,
            latency_ms=game.shown_latency_ms(opponent),
        )
        for opponent in game.opponents.values()
    ]
    if candidates := game.blind_candidates():
        description = f"One of {len(candidates)} trained agents, revealed after the series"
        listed.append(pb.Opponent(name=BLIND, group=BLIND, about=description))
    return sorted(listed, key=lambda opponent: GROUPS.index(opponent.group))


def _first(found: Iterator[Found]) -> Found:
    for item in found:
        return item
    raise StatusError(StatusCode.NOT_FOUND, "that table has closed, or never was")


def _hosts_seat(game: HostedGame, start: pb.Start) -> int:
    seats = game.spec.seats
    if start.seat >= seats:
        raise RlctlError(f"{game.name} has {seats} seat{'s' if seats > 1 else ''}")
    if start.shared and seats == 1:
        raise RlctlError(f"{game.name} has one seat, so its table cannot be shared")
    return find_seat(game.spec, start.place, taken=()) if start.place else int(start.seat)


def _first_series(game: HostedGame, start: pb.Start) -> Series:
    if start.best_of > MAX_SERIES_GAMES:
        raise RlctlError(f"a series has at most {MAX_SERIES_GAMES} games")
    name = game.resolve_opponent(start.opponent)
    default_best_of = BLIND_BEST_OF if name == BLIND else 1
    return Series(game, name, game.pick_opponent(name), start.best_of or default_best_of)


def _listed_speed(requested: float, speeds: list[float]) -> float:
    """0 asks for the first speed. Others are matched loosely, since a client's number has passed through a float32."""
    for speed in speeds:
        if not requested or math.isclose(speed, requested, rel_tol=1e-4):
            return speed
    raise RlctlError(f"this gateway's speeds are {', '.join(f'{speed:g}' for speed in speeds)}, not {requested:g}")


def _checked_name(name: str) -> str:
    """A person's name, normalized so that names which look the same share a place on the leaderboard."""
    name = re.sub("[ \xa0\u3000]+", " ", unicodedata.normalize("NFC", name)).strip() or "Guest"
    visible = "".join(character for character in name if character not in JOINERS)
    if len(name) > MAX_NAME_LENGTH or not visible.strip() or not visible.isprintable():
        raise RlctlError(f"a name has 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def _distinct_name(name: str, people: Iterable[Person]) -> str:
    """Two people at a table must not share a name, or the leaderboard would count their game twice for one."""
    taken = {person.name for person in people}
    numbered = (f"{name[: MAX_NAME_LENGTH - 3]} {number}" for number in count(2))
    return next(other for other in numbered if other not in taken) if name in taken else name
