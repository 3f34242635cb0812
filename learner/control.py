"""The learner's gRPC service. `protos/control.proto` describes each call."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

import rlctl
from rlctl.errors import RlctlError
from rlctl.wire import control_pb2 as pb
from rlctl.wire.control_pb2_grpc import LearnerServicer

from .state import RunState

Context = grpc.ServicerContext


class Control(LearnerServicer):
    def __init__(self, state: RunState, itself: pb.Member) -> None:
        self._state = state
        self._roster = state.roster
        self._itself = itself

    def Describe(self, request: pb.Member, context: Context) -> pb.Run:
        _check_version(request, context)
        return pb.Run(folder=str(self._state.run.path), plan_json=json.dumps(self._state.plan.as_data()))

    def Join(self, request: pb.Member, context: Context) -> pb.Welcome:
        _check_version(request, context)
        seed = self._roster.admit(request)
        return pb.Welcome(id=request.id, seed=seed, orders=self._orders())

    def Heartbeat(self, request: pb.Beat, context: Context) -> pb.Orders:
        _check_version(request.member, context)
        self._roster.hear(request)
        return self._orders()

    def Leave(self, request: pb.Member, context: Context) -> pb.Nothing:
        self._roster.remove(request)
        return pb.Nothing()

    def GetStatus(self, request: pb.Nothing, context: Context) -> pb.Status:
        state = self._state
        return pb.Status(
            folder=str(state.run.path),
            game=state.plan.spec.name,
            algo=state.plan.config.algo["name"],
            device=str(state.device),
            finishing=state.finishing,
            steps=state.steps,
            updates=state.updates,
            replay_size=int(self._roster.gauges["replay_size"]),
            seconds=state.seconds,
            score=state.keeper.score,
            best_score=state.keeper.best_score,
            ratings={policy: leader.elo for policy, leader in state.keeper.leaders.items()},
            missed_ticks=int(self._roster.counts["missed_ticks"]),
            services=[self._itself, *self._roster.live()],
        )

    def DrawOpponent(self, request: pb.OpponentRequest, context: Context) -> pb.Snapshot:
        if not self._state.pool or request.policy not in self._state.plan.config.policies:
            context.abort(grpc.StatusCode.NOT_FOUND, "this run has no pool for that policy")
        name, agent = self._state.pool.draw(request.policy, request.results)
        return pb.Snapshot(name=name, agent=agent)

    def GetStanding(self, request: pb.Nothing, context: Context) -> pb.Standing:
        state = self._state
        return pb.Standing(
            finishing=state.finishing,  # Read first, so that what follows is final if this is true.
            steps=state.steps,
            seconds=state.seconds,
            best_score=state.keeper.best_score,
            target_score=state.stop.until_score,
            target_reached=state.keeper.target_reached,
            finishing_seconds=state.finishing_seconds,
            pool=state.pool.entries if state.pool else [],
        )

    def GetSnapshot(self, request: pb.SnapshotName, context: Context) -> pb.Snapshot:
        state = self._state
        agent: bytes | None
        if request.name == "latest":
            named = (policy for policy in state.policies if request.policy in ("", policy.name))
            agent = next((policy.agent(state.seconds).to_bytes() for policy in named), None)
        elif request.name == "best":
            agent = state.run.agent("best").read_bytes()
        else:
            agent = state.pool.read(request.name) if state.pool else None
        return pb.Snapshot(name=request.name, agent=agent)

    def Report(self, request: pb.Evaluation, context: Context) -> pb.Nothing:
        with _refusing(context):
            self._state.keeper.take(request)
        return pb.Nothing()

    def KeepLeaders(self, request: pb.Leaders, context: Context) -> pb.Nothing:
        with _refusing(context):
            for rank, leader in enumerate(request.leaders):
                if agent := self.GetSnapshot(pb.SnapshotName(name=leader.name), context).agent:
                    self._state.keeper.keep_leader(leader, agent, highest=rank == 0)
        return pb.Nothing()

    def _orders(self) -> pb.Orders:
        return pb.Orders(
            finishing=self._state.finishing,
            replay_address=self._roster.replay_address,
            heartbeat_seconds=self._roster.heartbeat_seconds,
        )


def _check_version(member: pb.Member, context: Context) -> None:
    if member.version != rlctl.__version__:
        problem = f"it runs rlctl {rlctl.__version__}, and this {member.role} runs {member.version}"
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, problem)


@contextmanager
def _refusing(context: Context) -> Iterator[None]:
    try:
        yield
    except RlctlError as error:
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
