"""The limits on what clients may ask, which `docs/gateway.md` lists, and the two errors that a client is told of."""

from grpc import StatusCode

from rlctl.core.spec import GameSpec

MESSAGE_BYTES = 1024
COMMANDS_PER_SECOND = 50  # On one stream.
COMMANDS_PER_FRAME = 2  # A fast game allows this many, if that is more.
COMMAND_BURST = 200
ANALOG_SHARE = 0.5  # The share of a stream's commands that its sticks and drags are asked to keep within.
CALLS_PER_SECOND = 20  # New streams and other requests, from one address.
CALL_BURST = 200
LOOPBACK_FACTOR = 10  # A client on the gateway's own machine may make this many times as many calls.

# These two do not apply to clients on the gateway's own machine.
TABLES_PER_ADDRESS = 8
STREAMS_PER_ADDRESS = 32

SPECTATORS = 128
GUESTS = 256  # The people at shared tables, beyond one for each table.
SPARE_STREAMS = 256  # Allowed beyond people and spectators, for streams that have yet to send their first command.

FIRST_COMMAND_SECONDS = 10
IDLE_SECONDS = 3600
READY_SECONDS = 20  # How long people who are ready wait for the others, before the clock starts anyway.
STAND_IN_SECONDS = 10  # With no clock, how long the others wait before the agent moves for a disconnected person.
PING_SECONDS = 10  # A client that stops answering pings counts as disconnected.
LAST_FRAME_SECONDS = 5  # How long a client has to read the last frame of a stream that is ending.


def commands_per_second(spec: GameSpec) -> int:
    return max(COMMANDS_PER_SECOND, COMMANDS_PER_FRAME * spec.frames_in(1))


class StatusError(Exception):
    """Ends a call or a stream with a gRPC status. The client sees the message, so it holds no path and no secret."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class CommandIgnored(Exception):
    """A command had no effect. The stream goes on, and its next frame has the message as its `refusal`."""
