"""The evaluator's gRPC service, where gateways submit people's games."""

import math

import grpc

from rlctl.core.errors import RlctlError
from rlctl.core.outcome import DRAW, LOSS, WIN
from rlctl.core.teams import MAX_SEATS
from rlctl.evaluation.people import PeopleDatabase
from rlctl.wire.generated import control_pb2 as pb
from rlctl.wire.generated.control_pb2_grpc import EvaluatorServicer

MAX_GAME_BYTES = 2**16


class EvaluatorService(EvaluatorServicer):
    def __init__(self, store: PeopleDatabase) -> None:
        self.metrics = {"evaluator_peoples_games_total": 0.0}
        self._store = store

    def RecordGames(self, request: pb.HumanGames, context: grpc.ServicerContext) -> pb.Empty:
        if not all(map(_is_valid, request.games)):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "that is no game's result")
        try:
            self._store.record(request.games)
        except RlctlError as error:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
        self.metrics["evaluator_peoples_games_total"] += len(request.games)
        return pb.Empty()


def _is_valid(game: pb.HumanGame) -> bool:
    return (
        all((game.id, game.game, game.person))
        and game.outcome in (WIN, DRAW, LOSS)
        and all(map(math.isfinite, (game.score, game.opponent_elo, game.time)))
        and game.other_people < MAX_SEATS
        and game.ByteSize() <= MAX_GAME_BYTES
    )
