"""The replay server's side of the data plane: unrolls in, batches out, and credits with new weights to actors."""

import itertools
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rlctl.arrays import Array
from rlctl.config.plan import Plan
from rlctl.wire import data_pb2 as pb
from rlctl.wire.columns import Malformed, errors_packing
from rlctl.wire.sockets import EMPTY

from .inspector import Inspector
from .limiter import Limiter
from .table import Streams, Table

PREFETCH = 2  # Batches on their way to the learner, or waiting there.
PROMISE_SECONDS = 2.0  # A credit that is not used by then stops holding back other actors.
FORGET_SECONDS = 600.0
STALENESS_UNROLLS = 20  # About how many the figure is averaged over.

Send = Callable[[bytes, pb.Envelope, Array], None]


@dataclass
class Feeder:
    """One actor, as one policy's table knows it."""

    streams: Streams
    sequence: int = 0
    weights_updates: int | None = None
    heard: float = 0


@dataclass
class Policy:
    table: Table
    limiter: Limiter
    weights: tuple[pb.Weights, Array] | None = None
    feeders: dict[bytes, Feeder] = field(default_factory=dict)
    asking: dict[bytes, None] = field(default_factory=dict)  # First come, first served.
    promised: dict[bytes, float] = field(default_factory=dict)  # Credits given, and when they lapse.
    new_steps: int = 0
    new_episodes: int = 0
    warm: bool = False

    @property
    def ready(self) -> bool:
        return self.limiter.may_sample and self.table.can_sample


class Exchange:
    def __init__(self, plan: Plan, tables: list[Table], send: Send) -> None:
        self.counts = Counter[str](inserted_total=0, sampled_total=0, refused_messages_total=0)
        self.staleness = 0.0  # How many updates old an unroll's weights are when it arrives.
        self._inspector = Inspector(plan)
        self._plan = plan
        self._send = send
        self._batch = plan.layout.batch(plan.windows_per_message)
        self._batch_rows = plan.windows_per_message * plan.layout.trained_rows
        replay, sizes = plan.config.replay, (plan.config.actor.unroll_rows, self._batch_rows)
        self.policies = [
            Policy(table, Limiter(replay.samples_per_insert, max(replay.warmup - len(table), 0), *sizes))
            for table in tables
        ]
        self._epoch = secrets.randbits(63) + 1
        self._learner = b""
        self._sent = self._consumed = 0

    def receive(self, peer: bytes, envelope: pb.Envelope, payload: Array) -> None:
        if envelope.policy >= len(self.policies):
            raise Malformed("no such policy")
        policy = self.policies[envelope.policy]
        match envelope.WhichOneof("kind"):
            case "unroll":
                self._take_unroll(policy, peer, envelope.unroll, payload)
            case "weights":
                self._inspector.check_weights(payload)
                policy.weights = envelope.weights, payload
            case "demand":
                self._take_demand(policy, peer, envelope.demand, payload)
            case kind:
                raise Malformed(f"a replay server takes no {kind}")

    def _take_unroll(self, policy: Policy, peer: bytes, unroll: pb.Unroll, payload: Array) -> None:
        rows = self._inspector.rows_of(unroll, payload)
        if peer not in policy.feeders:
            policy.feeders[peer] = Feeder(Streams(self._plan.slots, self._plan.layout))
        feeder = policy.feeders[peer]
        feeder.heard = time.monotonic()
        if unroll.rows:
            if unroll.sequence != feeder.sequence + 1:
                feeder.streams.lengths[:] = 0
            policy.table.insert(rows, feeder.streams)
            feeder.sequence = unroll.sequence
            episodes = int(np.count_nonzero(rows["closing"]))
            policy.limiter.inserted(steps := unroll.rows - episodes)
            policy.new_steps += steps
            policy.new_episodes += episodes
            self.counts["inserted_total"] += steps
            if policy.weights:
                age = max(policy.weights[0].updates - unroll.weights_updates, 0)
                self.staleness += (age - self.staleness) / STALENESS_UNROLLS
        feeder.weights_updates = unroll.weights_updates if unroll.HasField("weights_updates") else None
        policy.promised.pop(peer, None)
        policy.asking[peer] = None

    def _take_demand(self, policy: Policy, peer: bytes, demand: pb.Demand, payload: Array) -> None:
        answer = errors_packing(demand.windows).view(payload)
        if peer != self._learner or not demand.epoch:
            self._learner, self._consumed = peer, self._sent
        if demand.epoch == self._epoch:
            self._consumed = min(max(self._consumed, demand.sequence), self._sent)
            if demand.windows:
                policy.table.reprioritize(answer["key"], answer["error"])

    def serve(self) -> None:
        """Send whatever the limiters now allow."""
        for index, policy in enumerate(self.policies):
            self._grant_credits(index, policy)
        while self._learner and self._sent - self._consumed < PREFETCH and (turn := self._next_to_send()):
            self._send_batch(*turn)
            self._grant_credits(*turn)

    def _next_to_send(self) -> tuple[int, Policy] | None:
        """The ready policy that is furthest behind. Else one in warm-up, which has only its counts to send."""
        ready = (pair for pair in enumerate(self.policies) if pair[1].ready)
        warming = (pair for pair in enumerate(self.policies) if pair[1].new_steps and not pair[1].warm)
        return max(ready, key=lambda pair: pair[1].limiter.debt, default=None) or next(warming, None)

    def _send_batch(self, index: int, policy: Policy) -> None:
        self._sent += 1
        batch = pb.Batch(
            epoch=self._epoch, sequence=self._sent, new_steps=policy.new_steps, new_episodes=policy.new_episodes
        )
        policy.new_steps = policy.new_episodes = 0
        payload = EMPTY
        if policy.ready:
            payload, columns = self._batch.allocate()
            policy.table.sample(columns)
            policy.limiter.sampled(self._batch_rows)
            policy.warm = True
            batch.windows = self._plan.windows_per_message
            self.counts["sampled_total"] += self._batch_rows
        self._send(self._learner, pb.Envelope(policy=index, batch=batch), payload)

    def _grant_credits(self, index: int, policy: Policy) -> None:
        if not policy.asking or not policy.weights:
            return
        now = time.monotonic()
        policy.promised = {peer: lapses for peer, lapses in policy.promised.items() if lapses > now}
        about, weights = policy.weights
        idle = self._sent == self._consumed
        due = policy.limiter.credits_due(len(policy.promised), policy.table.can_sample, idle, now)
        for peer in list(itertools.islice(policy.asking, due)):
            del policy.asking[peer]
            policy.promised[peer] = now + PROMISE_SECONDS
            current = policy.feeders[peer].weights_updates == about.updates
            self._send(peer, pb.Envelope(policy=index, credit=about), EMPTY if current else weights)

    def forget_silent_actors(self) -> None:
        """A waiting actor asks again every second or so. One that has stopped asking loses its place in the queue."""
        now = time.monotonic()
        for policy in self.policies:
            policy.feeders = {peer: f for peer, f in policy.feeders.items() if now - f.heard < FORGET_SECONDS}
            recent = {peer for peer, feeder in policy.feeders.items() if now - feeder.heard < 2 * PROMISE_SECONDS}
            policy.asking = {peer: None for peer in policy.asking if peer in recent}
