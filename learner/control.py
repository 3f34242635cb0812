"""The learner's gRPC service. `protos/control.proto` describes each call."""

import json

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

    def Describe(self, request: pb.Nothing, context: Context) -> pb.Run:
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
            score=state.score,
            best_score=state.best_score,
            services=[self._itself, *self._roster.live()],
        )

    def GetSnapshot(self, request: pb.SnapshotName, context: Context) -> pb.Snapshot:
        state = self._state
        snapshot = pb.Snapshot(
            final=state.finishing,  # Read before the weights, so that a final snapshot has the last ones.
            steps=state.steps,
            seconds=state.seconds,
            best_score=state.best_score,
            target_score=state.stop.until_score,
            target_reached=state.target_reached,
        )
        is_best = request.name == "best"
        snapshot.agent = state.run.agent("best").read_bytes() if is_best else state.policies[0].agent().to_bytes()
        return snapshot

    def Report(self, request: pb.Evaluation, context: Context) -> pb.Nothing:
        try:
            self._state.take(request)
        except RlctlError as error:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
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
