"""The evaluator's gRPC service, where gateways hand in people's games."""

import grpc

from rlctl.errors import RlctlError
from rlctl.league.people import Scorebook
from rlctl.wire import control_pb2 as pb
from rlctl.wire.control_pb2_grpc import EvaluatorServicer


class Desk(EvaluatorServicer):
    def __init__(self, book: Scorebook) -> None:
        self.figures = {"evaluator_peoples_games_total": 0.0}
        self._book = book

    def RecordGames(self, request: pb.PeoplesGames, context: grpc.ServicerContext) -> pb.Nothing:
        try:
            self._book.record(request.games)
        except RlctlError as error:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
        self.figures["evaluator_peoples_games_total"] += len(request.games)
        return pb.Nothing()
