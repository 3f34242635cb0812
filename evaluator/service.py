"""The evaluator: scores snapshots as training goes, and the best of them once more at the end."""

import functools
import itertools
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import torch

from rlctl import games, matches
from rlctl.games.base import GameSpec
from rlctl.players.base import Player
from rlctl.players.latency import with_latency
from rlctl.process import Interrupt, Watchdog
from rlctl.storage.agent import AgentFile
from rlctl.wire import control_pb2 as pb
from rlctl.wire.host import Host
from rlctl.wire.membership import Membership
from rlctl.wire.registry import Target

from .judge import Judge

MIN_DOUBT_SECONDS, MAX_DOUBT_SECONDS = 0.4, 2.0


def serve(target: Target, interrupt: Interrupt) -> None:
    torch.set_num_threads(1)
    member = Membership("evaluator", target, interrupt)
    with ExitStack() as stack:
        host = stack.enter_context(closing(Host("evaluator", member.run)))
        evaluator = Evaluator(member)
        host.start(lambda: evaluator.figures)
        stack.enter_context(closing(member.join(host.addresses)))
        share = member.plan.config.evaluator.share
        while member.staying and not (snapshot := member.call("GetSnapshot", pb.SnapshotName(name="latest"))).final:
            started = time.monotonic()
            evaluator.judge(snapshot)
            rested = time.monotonic() + max(
                (time.monotonic() - started) * (1 / share - 1), 0.05, snapshot.seconds / 200
            )
            while member.training and time.monotonic() < rested:
                time.sleep(0.02)
        if member.staying:
            evaluator.finish(snapshot)


class Overtaken(Exception):
    """Training has ended or the process must stop, so the games in hand no longer matter."""


class Evaluator:
    def __init__(self, member: Membership) -> None:
        self.figures = {"evaluator_games_total": 0.0, "evaluator_snapshots_total": 0.0}
        self._member = member
        self._config = member.plan.config
        self._rounds = itertools.count()
        self._judged_steps = 0

    def judge(self, snapshot: pb.Snapshot) -> None:
        if snapshot.steps == self._judged_steps and not snapshot.final:
            return
        self._judged_steps = snapshot.steps
        best, target = (getattr(snapshot, f) if snapshot.HasField(f) else None for f in ("best_score", "target_score"))
        self._report(snapshot, lambda judge: judge.verdict(best, target))

    def finish(self, last: pb.Snapshot) -> None:
        if not last.target_reached:
            self.judge(last)
        best = self._member.call("GetSnapshot", pb.SnapshotName(name="best"))
        self._report(best, lambda judge: (pb.Evaluation.FINAL, judge.final_score()))

    def _report(
        self, snapshot: pb.Snapshot, decide: Callable[[Judge], tuple["pb.Evaluation.Verdict", matches.Results]]
    ) -> None:
        agent, member = AgentFile.from_bytes(snapshot.agent), self._member

        def player(spec: GameSpec, slots: int) -> Player:
            return with_latency(agent.player(spec, slots), spec, self._config.latency_ms)

        def on_tick() -> None:
            watchdog.pet()
            if not (member.staying if snapshot.final else member.training):
                raise Overtaken

        def play(count: int) -> matches.Results:
            self.figures["evaluator_games_total"] += count
            make_game = functools.partial(games.make, self._config.game)
            return matches.play(make_game, [player], count, [*member.seed, next(self._rounds)], on_tick)

        seconds = min(max(snapshot.seconds / 30, MIN_DOUBT_SECONDS), MAX_DOUBT_SECONDS)
        try:
            with closing(Watchdog(self._config.actor.hang_seconds)) as watchdog:
                verdict, results = decide(Judge(play, self._config.evaluator.games, seconds))
        except Overtaken:
            return
        self.figures["evaluator_snapshots_total"] += 1
        evaluation = pb.Evaluation(
            verdict=verdict, score=results.mean, ci95=results.ci95, games=len(results), steps=snapshot.steps
        )
        if verdict in (pb.Evaluation.BEST, pb.Evaluation.TARGET_REACHED):
            evaluation.agent = snapshot.agent
        member.call("Report", evaluation)
