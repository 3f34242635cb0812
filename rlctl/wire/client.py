"""Calling the learner over gRPC."""

import json
import os
import socket
from typing import TYPE_CHECKING, Any

import grpc

import rlctl
from rlctl.errors import RlctlError
from rlctl.wire import MAX_MESSAGE_BYTES
from rlctl.wire import control_pb2 as pb
from rlctl.wire.control_pb2_grpc import LearnerStub
from rlctl.wire.registry import NotLive, Target

if TYPE_CHECKING:
    from rlctl.config.plan import Plan

SIZE_OPTIONS = [(f"grpc.max_{way}_message_length", MAX_MESSAGE_BYTES) for way in ("send", "receive")]
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *SIZE_OPTIONS]
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def credentials(secret: str) -> tuple[str, str]:
    return "authorization", f"Bearer {secret}"


def this_process(role: str) -> pb.Member:
    return pb.Member(role=role, host=socket.gethostname(), pid=os.getpid(), version=rlctl.__version__)


class LearnerClient:
    """Raises NotLive when the learner may yet come back, and RlctlError when it has refused."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.secret = ""
        self._connection: tuple[str, grpc.Channel, LearnerStub] | None = None

    def call(self, method: str, request: Any = None, timeout: float = 4.0) -> Any:
        address, _, stub = self._connection or self._connect()
        try:
            return getattr(stub, method)(request or pb.Nothing(), timeout=timeout, metadata=[credentials(self.secret)])
        except grpc.RpcError as error:
            self._connection = None  # A new channel has no back-off to wait out, and follows a learner that has moved.
            if error.code() in PASSING:
                raise NotLive(f"no learner answers at {address}") from None
            raise RlctlError(f"the learner at {address} refused: {error.details()}") from None

    def _connect(self) -> tuple[str, grpc.Channel, LearnerStub]:
        address, self.secret = self.target.locate()
        if not (self.secret.isascii() and self.secret.isprintable()):
            raise RlctlError("the secret has characters that no run's secret has")
        channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)
        self._connection = connection = (address, channel, LearnerStub(channel))
        return connection

    def close(self) -> None:
        if self._connection:
            self._connection[1].close()


def plan_of(run: pb.Run) -> "Plan":
    from rlctl.config.plan import Plan

    return Plan.parse(json.loads(run.plan_json))
