"""A client's stream: commands come in and frames go out, in the same way over gRPC and over a WebSocket."""

import asyncio
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from grpc import StatusCode

from rlctl.wire.generated import gateway_pb2 as pb

from .. import limits
from ..limits import CommandIgnored, StatusError
from ..lobby.lobby import Lobby
from ..play.commands import CommandHandler, is_leave_command
from ..play.connection import Connection
from ..play.frames import frame_for
from ..play.person import Person
from ..play.table import Table
from .authenticator import Authenticator, Caller
from .rate_limit import TokenBucket

# Returns the next command, serialized or as JSON, or None once the client has sent its last.
Receive = Callable[[], Awaitable[bytes | str | None]]
Send = Callable[[bytes], Awaitable[None]]

warnings.filterwarnings("ignore", module=json_format.__name__)  # A client's JSON must not reach the gateway's log.


class StreamHandler:
    """Serves every stream of a gateway, and limits how many are open."""

    def __init__(self, lobby: Lobby, authenticator: Authenticator, max_tables: int) -> None:
        self._lobby = lobby
        self._authenticator = authenticator
        self._max_streams = max_tables + limits.GUESTS + limits.SPECTATORS + limits.SPARE_STREAMS
        self._open_streams: Counter[str] = Counter()  # By address.
        self._refusals = 0  # Ignored commands, and streams that ended with an error.

    def metrics(self) -> dict[str, float]:
        return {"gateway_refusals_total": self._refusals}

    async def serve(self, caller: Caller, receive: Receive, send: Send) -> None:
        """Returns when the stream is to end normally. Raises StatusError when it is to end with an error."""
        try:
            self._authenticator.authenticate(caller)
            self._check_capacity(caller.address)
            self._open_streams[caller.address] += 1
            try:
                await self._serve_table(caller.address, receive, send)
            finally:
                self._open_streams -= Counter([caller.address])  # Subtraction also drops an address that reaches 0.
        except StatusError:
            self._refusals += 1
            raise

    def _check_capacity(self, address: str) -> None:
        address_is_full = self._open_streams[address] >= limits.STREAMS_PER_ADDRESS
        gateway_is_full = self._open_streams.total() >= self._max_streams
        if gateway_is_full or (address_is_full and not self._authenticator.is_local(address)):
            raise StatusError(StatusCode.RESOURCE_EXHAUSTED, "too many connections are open")

    async def _serve_table(self, address: str, receive: Receive, send: Send) -> None:
        try:
            async with asyncio.timeout(limits.FIRST_COMMAND_SECONDS) as deadline:
                first_command = _parse_command(await receive() or b"")
                deadline.reschedule(None)
                table, person = self._lobby.admit(first_command, address, self._authenticator.is_local(address))
                connection = Connection(deadline)
                table.attach(person, connection)
                receiving = asyncio.create_task(self._receive_commands(table, person, connection, receive))
                try:
                    await _send_frames(table, person, connection, send)
                finally:
                    receiving.cancel()
                    table.detach(person, connection)
        except TimeoutError:
            raise StatusError(StatusCode.DEADLINE_EXCEEDED, "the client took too long") from None

    async def _receive_commands(
        self, table: Table, person: Person | None, connection: Connection, receive: Receive
    ) -> None:
        per_second = limits.commands_per_second(table.game.spec)
        rate_limit = TokenBucket(per_second * max(self._lobby.resources.speeds), limits.COMMAND_BURST, "commands")
        try:
            while True:
                message = await receive()
                if message is None or connection.closing:
                    return
                rate_limit.take()
                try:
                    self._handle(_parse_command(message), table, person, connection)
                except CommandIgnored as reason:
                    self._refusals += 1
                    connection.refusal = str(reason)
                    connection.needs_frame.set()
        except StatusError as error:
            connection.close(error)
            table.detach(person, connection)

    def _handle(self, command: pb.Command, table: Table, person: Person | None, connection: Connection) -> None:
        if is_leave_command(table, person, command):
            if person:
                self._lobby.dismiss(table, person)
            connection.close()
        elif person:
            CommandHandler(table, person).handle(command)
        elif command.WhichOneof("kind") not in ("key", "click"):
            raise CommandIgnored("spectators cannot play")


async def _send_frames(table: Table, person: Person | None, connection: Connection, send: Send) -> None:
    is_last = False
    while not is_last:
        await connection.needs_frame.wait()
        connection.needs_frame.clear()
        is_last = connection.closing
        await send(frame_for(table, person, connection))
    if connection.error:
        raise connection.error


def _parse_command(message: bytes | str) -> pb.Command:
    command = pb.Command()
    try:
        if isinstance(message, str):
            json_format.Parse(message, command)
        else:
            command.ParseFromString(message)
    except (DecodeError, json_format.ParseError):
        command.Clear()
    if not command.WhichOneof("kind"):
        raise StatusError(StatusCode.INVALID_ARGUMENT, "that is not a Command of protos/gateway.proto")
    return command
