"""The evaluator: scores or rates snapshots as training goes, and the best of them once more at the end."""

import math
import time
from contextlib import ExitStack, closing, suppress

import torch

from rlctl.league.people import Scorebook
from rlctl.process import Interrupt
from rlctl.wire import control_pb2 as pb
from rlctl.wire.control_pb2_grpc import add_EvaluatorServicer_to_server
from rlctl.wire.membership import Membership
from rlctl.wire.registry import Target

from .desk import Desk
from .league import League
from .session import Overtaken, Session
from .solo import Solo

SHORTEST_REST = 0.05
RACING_SHARE = 0.4  # With a target score, every moment until it is noticed is lost.


def serve(target: Target, interrupt: Interrupt, metrics: str | None = None) -> None:
    torch.set_num_threads(1)
    member = Membership("evaluator", target, interrupt)
    with ExitStack() as stack:
        host = stack.enter_context(closing(member.host()))
        session, desk = Session(member), Desk(Scorebook(member.run.path))
        add_EvaluatorServicer_to_server(desk, host.grpc)
        service = pb.DESCRIPTOR.services_by_name["Evaluator"].full_name
        host.start(lambda: session.figures | desk.figures, metrics, service)
        stack.enter_context(closing(member.join(host.addresses)))
        stack.callback((evaluator := League(session) if member.plan.spec.seats > 1 else Solo(session)).close)
        while member.staying and not session.refresh().finishing:
            if session.standing.target_reached:
                time.sleep(0.01)  # The learner is saving.
                continue
            started, spent = time.monotonic(), time.process_time()
            with suppress(Overtaken):
                evaluator.work()
            if not session.refresh().target_reached:
                # Waiting for a core is not work. Counted as such, it would make a starved evaluator rest for minutes.
                _rest(session, worked=min(time.monotonic() - started, 2 * (time.process_time() - spent)))
        if member.staying:
            _finish(session, evaluator)


def _finish(session: Session, evaluator: League | Solo) -> None:
    """The last snapshots get half of the time that the learner waits, so that the final score has the rest."""
    session.deadline = time.monotonic() + session.standing.finishing_seconds / 2
    with suppress(Overtaken):
        if not session.standing.target_reached:
            evaluator.finish()
    session.deadline = math.inf
    with suppress(Overtaken):
        best = session.fetch("best")
        session.report(pb.Evaluation.FINAL, best, session.judge(best).final_score())


def _rest(session: Session, worked: float) -> None:
    """Leave the cores to training. Rests also grow with the run, which bounds its logs."""
    share = max(session.plan.config.evaluator.share, 0 if session.target is None else RACING_SHARE)
    rested = time.monotonic() + max(worked * (1 / share - 1), SHORTEST_REST, session.standing.seconds / 200)
    while session.member.training and time.monotonic() < rested:
        time.sleep(0.02)
