"""A service's place in a run: it joins the learner, heartbeats from a thread, and leaves."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from rlctl import notes
from rlctl.errors import RlctlError
from rlctl.process import Interrupt
from rlctl.storage.run import RunFolder
from rlctl.wire import control_pb2 as pb
from rlctl.wire.addresses import Listening
from rlctl.wire.client import LearnerClient, Unreachable, plan_of, this_process
from rlctl.wire.host import Host
from rlctl.wire.registry import NotLive, Target, has_learner

PATIENCE_SECONDS = 60.0  # How long a learner may take to start, or to come back.
# A learner on another machine is only known by its port, which a firewall or a tunnel that is down closes too.
REMOTE_PATIENCE_FACTOR = 10


class Membership:
    def __init__(self, role: str, target: Target, interrupt: Interrupt) -> None:
        self.learner = LearnerClient(target)
        self.gauges: Callable[[], Mapping[str, float]] = dict  # Sent with each heartbeat.
        self.orders = pb.Orders()
        self._member = this_process(role)
        self._interrupt = interrupt
        self._counts: Counter[str] = Counter()
        self._counts_lock = threading.Lock()
        self._failure: RlctlError | None = None
        self._left = threading.Event()
        self._local_folder = target.folder  # The run's, if its learner is on this machine.
        run = self.call("Describe", self._member)
        self._local_folder = run.folder if has_learner(run.folder) else target.folder
        self._member.run_id = run.id
        self.plan = plan_of(run)
        self.run = RunFolder(Path(run.folder))
        self._listening = Listening(run.listen_host, run.listen_port)

    def host(self) -> Host:
        if not self.run.manifest.exists():
            raise RlctlError(
                f"the {self._member.role} needs the run's folder at {self.run.path}, as the learner has it"
            )
        return Host(self._member.role, self.run, self.learner.access.secret, self._listening)

    def join(self, addresses: Mapping[str, str] | None = None) -> Self:
        self._member.addresses.update(addresses or {})
        welcome = self.call("Join", self._member)
        self._member.id, self.seed, self.orders = welcome.id, list(welcome.seed), welcome.orders
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        return self

    def call(self, method: str, request: Any = None, timeout: float = 20) -> Any:
        """Call the learner. Wait out a network cut of any length, but only a while for a learner that is gone."""
        start = possibly_alive_at = time.monotonic()
        told = False
        while True:
            try:
                return self.learner.call(method, request, timeout)
            except NotLive as error:
                if self._interrupt.received:
                    raise SystemExit from None
                now = time.monotonic()
                if has_learner(self._local_folder) if self._local_folder else isinstance(error, Unreachable):
                    possibly_alive_at = now
                if now > possibly_alive_at + PATIENCE_SECONDS * (1 if self._local_folder else REMOTE_PATIENCE_FACTOR):
                    raise
                if now > start + PATIENCE_SECONDS and not told:
                    told = True
                    notes.note(f"{error}; waiting for it")
                time.sleep(min(0.02 + (now - start) / 10, 1))

    @property
    def staying(self) -> bool:
        """False once this process has been told to stop. Raises if the learner is lost."""
        if self._failure:
            raise self._failure
        return not self._interrupt.received

    @property
    def training(self) -> bool:
        return self.staying and not self.orders.finishing

    def count(self, **amounts: float) -> None:
        with self._counts_lock:
            self._counts.update(amounts)

    def _beat(self) -> None:
        while not self._left.wait(self.orders.heartbeat_seconds if self.orders.replay_address else 0.02):
            with self._counts_lock:
                counts, self._counts = self._counts, Counter()
            try:
                beat = pb.Beat(member=self._member, counts=counts, gauges=self.gauges())
                self.orders = self.call("Heartbeat", beat, timeout=5)
            except RlctlError as error:
                self._failure = error
                return

    def close(self) -> None:
        self._left.set()
        self._heart.join(timeout=1)
        with suppress(RlctlError):
            self.learner.call("Leave", self._member, timeout=2)
