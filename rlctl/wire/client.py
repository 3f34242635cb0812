"""Calling the learner over gRPC."""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import grpc

import rlctl
from rlctl.errors import RlctlError
from rlctl.wire import MAX_MESSAGE_BYTES
from rlctl.wire import control_pb2 as pb
from rlctl.wire.addresses import is_loopback, split
from rlctl.wire.control_pb2_grpc import LearnerStub
from rlctl.wire.registry import NotLive, Target
from rlctl.wire.security import NOT_TRUSTED, TLS_OPTIONS, Access, channel_credentials

if TYPE_CHECKING:
    from rlctl.config.plan import Plan

SIZE_OPTIONS = [(f"grpc.max_{way}_message_length", MAX_MESSAGE_BYTES) for way in ("send", "receive")]
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *SIZE_OPTIONS]
DIALED = "rlctl-dialed"  # Metadata: the address by which the caller reaches the learner.
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)
REFUSED = "Connection refused"  # gRPC tells this from other failures to connect only in an error's details.


class Unreachable(NotLive):
    """Nothing came back from the learner's machine, so nothing is known of the learner."""


def credentials(secret: str) -> tuple[str, str]:
    return "authorization", f"Bearer {secret}"


def printable(text: str) -> str:
    """A server's words must not steer a terminal."""
    return "".join(character for character in text if character.isprintable())


def this_process(role: str) -> pb.Member:
    return pb.Member(
        role=role, host=socket.gethostname(), pid=os.getpid(), pid_space=pid_space(), version=rlctl.__version__
    )


def pid_space() -> str:
    """The same for processes that can see each other. The containers of a pod share a host name, and cannot."""
    linux = Path("/proc/self/ns/pid"), Path("/proc/sys/kernel/random/boot_id")
    return f"{linux[0].readlink()} {linux[1].read_text().strip()}" if sys.platform == "linux" else socket.gethostname()


def open_channel(address: str, access: Access) -> grpc.Channel:
    if access.encrypted:
        return grpc.secure_channel(address, channel_credentials(access.secret), [*CHANNEL_OPTIONS, *TLS_OPTIONS])
    return grpc.insecure_channel(address, CHANNEL_OPTIONS)


class _Line:
    def __init__(self, address: str, access: Access) -> None:
        self.address, self.access = address, access
        self.channel = open_channel(address, access)
        self.stub = LearnerStub(self.channel)


class LearnerClient:
    """Raises NotLive when the learner may yet come back, and RlctlError when it has refused."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.access = Access("")  # That of the last call that was answered.
        self._line: _Line | None = None

    def call(self, method: str, request: Any = None, timeout: float = 4.0) -> Any:
        for line in [known] if (known := self._line) else self._new_lines():
            metadata = [credentials(line.access.secret), (DIALED, line.address)]
            try:
                answer = getattr(line.stub, method)(request or pb.Nothing(), timeout=timeout, metadata=metadata)
            except grpc.RpcError as error:
                self._line = None  # A new channel has no back-off to wait out, and follows a learner that has moved.
                if NOT_TRUSTED.search(details := error.details() or ""):
                    raise RlctlError(f"wrong secret for the run at {line.address}") from None
                if error.code() not in PASSING:
                    raise RlctlError(f"the learner at {line.address} refused: {details}") from None
                if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                    break
            else:
                self._line, self.access = line, line.access
                return answer
        raise (NotLive if REFUSED in details else Unreachable)(f"no learner answers at {line.address}")

    def _new_lines(self) -> Iterator[_Line]:
        """A run that is open to other machines speaks TLS on loopback too. Nothing else is ever tried in the clear."""
        if self.target.address and self.access.secret:
            address, secret = self.target.address, self.access.secret
        else:
            address, secret = self.target.locate()
        if is_loopback(split(address)[0]):
            yield _Line(address, Access(secret))
        yield _Line(address, Access(secret, encrypted=True))

    def close(self) -> None:
        if self._line:
            self._line.channel.close()


def describe(target: Target, role: str) -> tuple[pb.Run, Access]:
    """The run, if its learner would admit this process in that role."""
    with closing(LearnerClient(target)) as learner:
        return learner.call("Describe", this_process(role)), learner.access


def plan_of(run: pb.Run) -> "Plan":
    from rlctl.config.plan import Plan

    return Plan.parse(json.loads(run.plan_json))
