"""The services that have joined the run, and what their heartbeats report. gRPC's threads call this."""

import itertools
import math
import threading
import time
from collections import Counter
from collections.abc import Container, Mapping
from typing import NamedTuple

from rlctl.core.errors import RlctlError
from rlctl.wire.addresses import LOOPBACK, join, split
from rlctl.wire.client import pid_space
from rlctl.wire.generated import control_pb2 as pb
from rlctl.wire.registry import process_lives

# Each heartbeat interrupts training, so all members together send at most this many.
HEARTBEATS_PER_SECOND = 30
MIN_HEARTBEAT_SECONDS = 0.4
# A member is forgotten once it has missed this many heartbeats, and then been silent for this many seconds more.
MISSED_HEARTBEATS = 3
SILENCE_SECONDS = 10.0
CALLED_ADDRESS = {"replay": "data", "evaluator": "grpc"}  # By role: which of its addresses the other services call.
COUNTS = ("missed_ticks", "games", "unrolls", "rewarded_unrolls", "uneven_unrolls", "paid_games", "score")
MAX_COUNT = 2**40


class Caller(NamedTuple):
    """Where a gRPC call came from."""

    ip: str = LOOPBACK
    dialed: str = ""  # The host name by which the caller reaches the learner.


class Members:
    def __init__(self, run_seed: int, starts: int) -> None:
        """`starts` counts the run's learners, including this one."""
        self.counts = dict.fromkeys(COUNTS, 0.0)  # Summed over all heartbeats.
        self.gauges: dict[str, float] = {"replay_size": 0}  # As last reported.
        self.starts = Counter[str](learner=starts, actor=0, replay=0, evaluator=0, gateway=0)
        self._run_seed = run_seed
        self._learner_starts = starts
        self._join_numbers = itertools.count(1)
        self._endpoints: dict[str, tuple[Caller, int]] = {}  # By role: where the service calls from, and its port.
        self._last_heartbeats: dict[str, tuple[pb.Member, float]] = {}  # By id: the member, and the time.
        self._pid_space = pid_space()
        self._lock = threading.Lock()

    def admit(self, member: pb.Member, caller: Caller) -> list[int]:
        """Set the member's id, and return its seed. No two members of a run ever share either."""
        number = next(self._join_numbers)
        member.id = f"{member.role}-{self._learner_starts}-{number}"
        self.record_heartbeat(pb.HeartbeatRequest(member=member), caller)
        self.starts[member.role] += 1
        self._forget_dead()  # Otherwise members that come and go would pile up.
        return [self._run_seed, self._learner_starts, number]

    def record_heartbeat(self, heartbeat: pb.HeartbeatRequest, caller: Caller) -> None:
        member = heartbeat.member
        _check_metrics(heartbeat.counts, known=self.counts)
        _check_metrics(heartbeat.gauges, known=self.gauges)
        if member.role in CALLED_ADDRESS:
            _, port = split(member.addresses.get(CALLED_ADDRESS[member.role], ""))
            self._endpoints[member.role] = caller, port
        with self._lock:
            self._last_heartbeats[member.id] = member, time.monotonic()
            self.gauges.update(heartbeat.gauges)
            for name, amount in heartbeat.counts.items():
                self.counts[name] += amount

    def address_of(self, role: str, dialed: str = "") -> str:
        """The service's address for a caller that reaches the learner as `dialed`, or "" if none has joined.

        A caller that dials the same name as the service does is on the service's network. Any other has come in from
        outside, by a published port or another interface, and will find the service beside the learner.
        """
        if role not in self._endpoints:
            return ""
        service, port = self._endpoints[role]
        return join(service.ip if dialed in ("", service.dialed) else dialed, port)

    def remove(self, member: pb.Member) -> None:
        with self._lock:
            self._last_heartbeats.pop(member.id, None)

    @property
    def heartbeat_seconds(self) -> float:
        return max(MIN_HEARTBEAT_SECONDS, len(self._last_heartbeats) / HEARTBEATS_PER_SECOND)

    def live(self) -> list[pb.Member]:
        self._forget_dead()
        with self._lock:
            return [member for member, _ in self._last_heartbeats.values()]

    def _forget_dead(self) -> None:
        """A process on this machine is known to be dead at once, without waiting for it to miss heartbeats."""
        cutoff = time.monotonic() - SILENCE_SECONDS - MISSED_HEARTBEATS * self.heartbeat_seconds
        with self._lock:
            self._last_heartbeats = {
                member_id: (member, heard_at)
                for member_id, (member, heard_at) in self._last_heartbeats.items()
                if heard_at > cutoff and (member.pid_space != self._pid_space or process_lives(member.pid))
            }


def _check_metrics(metrics: Mapping[str, float], known: Container[str]) -> None:
    for name, value in metrics.items():
        in_range = math.isfinite(value) if name == "score" else 0 <= value <= MAX_COUNT
        if name not in known or not in_range:
            raise RlctlError("a heartbeat has a figure that is unknown, or is out of range")
