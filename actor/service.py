"""The actor: it steps batches of games with local inference, and sends one unroll for each credit that it gets."""

import time
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
import torch

from rlctl.runs.plan import Plan
from rlctl.system.process import Interrupt, Watchdog
from rlctl.wire.generated import control_pb2 as pb
from rlctl.wire.membership import Membership
from rlctl.wire.metrics import serve_metrics
from rlctl.wire.registry import Target
from rlctl.wire.sockets import Dealer

from .clock import WallClock
from .rollout import Rollout

ASK_AGAIN_SECONDS = 1.0  # A request for credit is repeated, since it is lost if the replay server restarts.
# An unroll that is not full is held for at least this long, since many small messages would keep replay busy.
SHORTEST_UNROLL_SECONDS = 0.1
CREDIT_WAIT_SECONDS = 0.2
ADDRESS_WAIT_SECONDS = 0.01


def serve(target: Target, interrupt: Interrupt, metrics: str | None = None, realtime: bool = False) -> None:
    torch.set_num_threads(1)
    with ExitStack() as stack:
        member = Membership("actor", target, interrupt)
        plan = Plan.from_json(member.plan_json)
        plan.check_code()
        stack.enter_context(closing(member.join()))
        watchdog = stack.enter_context(closing(Watchdog(plan.config.actor.hang_seconds)))
        clock = WallClock(plan.tick_seconds()) if realtime or plan.config.realtime else None
        rollouts = [stack.enter_context(closing(rollout)) for rollout in _make_rollouts(plan, member, watchdog)]
        actor = Actor(member, rollouts, stack.enter_context(closing(Dealer(member.learner.access))))
        if metrics:
            # This page is for health probes and the process's own metrics. The actor's counts ride on heartbeats.
            serve_metrics(dict, metrics)
        while member.training:
            actor.collect_credits()
            if actor.has_credit:
                if clock:
                    member.count(missed_ticks=clock.wait())
                actor.tick()
            watchdog.pet()


def _make_rollouts(plan: Plan, member: Membership, watchdog: Watchdog) -> list[Rollout]:
    """One rollout for each policy."""
    rng = np.random.default_rng(member.seed)
    speed = plan.measure_speed()
    draw = partial(_draw_opponent, member, watchdog)
    return [Rollout(plan, index, draw, rng, speed) for index in range(len(plan.config.policies))]


def _draw_opponent(member: Membership, watchdog: Watchdog, request: pb.OpponentRequest) -> pb.Snapshot:
    with watchdog.suspended():  # Waiting for the learner is not a hang.
        return member.learner.draw_opponent(request)


class Actor:
    """Each policy is either playing on a credit, or asking for one. Policies are known by their index."""

    def __init__(self, member: Membership, rollouts: list[Rollout], replay: Dealer) -> None:
        self._member = member
        self._rollouts = rollouts
        self._replay = replay
        self._asked_at = dict.fromkeys(range(len(rollouts)), -ASK_AGAIN_SECONDS)  # Only the policies with no credit.
        self._credited_at = [0.0] * len(rollouts)

    @property
    def has_credit(self) -> bool:
        return len(self._asked_at) < len(self._rollouts)

    def collect_credits(self) -> None:
        """Ask for the missing credits, and accept any that have come. Waits only if there is nothing to play."""
        if not self._asked_at:
            return
        self._replay.follow(self._member.instructions.replay_address)
        for policy, asked_at in self._asked_at.items():
            if self._replay.address and time.monotonic() > asked_at + ASK_AGAIN_SECONDS:
                self._replay.send(self._rollouts[policy].request())
                self._asked_at[policy] = time.monotonic()
        while message := self._replay.receive(self._wait_seconds()):
            envelope, weights = message
            self._rollouts[envelope.policy].accept_credit(envelope.credit, weights)
            self._asked_at.pop(envelope.policy, None)
            self._credited_at[envelope.policy] = time.monotonic()

    def _wait_seconds(self) -> float:
        if self.has_credit:
            return 0
        return CREDIT_WAIT_SECONDS if self._replay.address else ADDRESS_WAIT_SECONDS

    def tick(self) -> None:
        """Step the games of every policy that has credit, and send the unrolls that are done."""
        for policy, rollout in enumerate(self._rollouts):
            if policy not in self._asked_at:
                rollout.tick()
                overdue = time.monotonic() > self._credited_at[policy] + SHORTEST_UNROLL_SECONDS
                if rollout.full or (overdue and rollout.long_enough):
                    self._send_unroll(policy, rollout)

    def _send_unroll(self, policy: int, rollout: Rollout) -> None:
        self._replay.send(*rollout.take_unroll())
        self._asked_at[policy] = time.monotonic()  # An unroll also asks for the next credit.
        scores = rollout.finished_scores
        self._member.count(unrolls=1, rewarded_unrolls=rollout.rewarded, games=len(scores), score=sum(scores))
        self._member.count(uneven_unrolls=rollout.uneven, paid_games=sum(map(bool, scores)))
        scores.clear()
