"""Who is in the run. Used from gRPC's threads."""

import itertools
import socket
import threading
import time
from collections import Counter

from rlctl.wire import control_pb2 as pb
from rlctl.wire.registry import process_lives

HEARTBEATS_PER_SECOND = 30  # In all: each one interrupts training, so members beat less often as they grow in number.
MIN_HEARTBEAT_SECONDS = 0.4
SILENCE_SECONDS = 10.0  # Beyond three heartbeats.


class Roster:
    def __init__(self, run_seed: int, starts: int) -> None:
        self.counts = Counter[str](missed_ticks=0, games=0, unrolls=0)
        self.gauges: dict[str, float] = {"replay_size": 0}
        self.replay_address = ""
        self._seed = [run_seed, starts]
        self._joined = itertools.count(1)
        self._heard: dict[str, tuple[pb.Member, float]] = {}
        self._lock = threading.Lock()

    def admit(self, member: pb.Member) -> list[int]:
        """Gives the member its id, and returns its seed."""
        number = next(self._joined)
        member.id = f"{member.role}-{self._seed[1]}-{number}"
        self.hear(pb.Beat(member=member))
        return [*self._seed, number]

    def hear(self, beat: pb.Beat) -> None:
        with self._lock:
            self._heard[beat.member.id] = beat.member, time.monotonic()
            self.counts.update(beat.counts)
            self.gauges.update(beat.gauges)
        if beat.member.role == "replay":
            self.replay_address = beat.member.addresses["data"]

    def remove(self, member: pb.Member) -> None:
        with self._lock:
            self._heard.pop(member.id, None)

    @property
    def heartbeat_seconds(self) -> float:
        return max(MIN_HEARTBEAT_SECONDS, len(self._heard) / HEARTBEATS_PER_SECOND)

    def live(self) -> list[pb.Member]:
        """Also forgets the rest. A process on this machine is known to be dead without waiting for its silence."""
        here, since = socket.gethostname(), time.monotonic() - SILENCE_SECONDS - 3 * self.heartbeat_seconds
        with self._lock:
            self._heard = {
                name: (member, heard)
                for name, (member, heard) in self._heard.items()
                if heard > since and (member.host != here or process_lives(member.pid))
            }
            return [member for member, _ in self._heard.values()]
