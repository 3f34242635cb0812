"""The evaluator: scores or rates snapshots as training goes, and the best of them once more at the end."""

import math
import time
from contextlib import ExitStack, closing, suppress

import torch

from rlctl.evaluation.people import PeopleDatabase
from rlctl.system.process import Interrupt
from rlctl.wire.generated import control_pb2 as pb
from rlctl.wire.generated.control_pb2_grpc import add_EvaluatorServicer_to_server
from rlctl.wire.membership import Membership
from rlctl.wire.registry import Target

from .baseline import Baseline
from .league import LeagueEvaluator
from .scoring import Scoring
from .servicer import EvaluatorService
from .session import Cancelled, Session
from .solo import SoloEvaluator

SHORTEST_REST_SECONDS = 0.05
LOOKS_PER_SNAPSHOT = 30  # Each look for a new snapshot interrupts the learner.
STAGE_SHARE = 0.45  # Each of the two last stages gets this share of the time for which the learner waits.
SHARE_WITH_TARGET = 0.4  # The least `evaluator.share` with a target score, since training goes on until it is noticed.

Evaluator = LeagueEvaluator | SoloEvaluator


def serve(target: Target, interrupt: Interrupt, metrics: str | None = None) -> None:
    torch.set_num_threads(1)
    member = Membership("evaluator", target, interrupt)
    with ExitStack() as stack:
        host = stack.enter_context(closing(member.host()))
        session = stack.enter_context(closing(Session(member)))
        servicer = EvaluatorService(PeopleDatabase(member.run.path))
        add_EvaluatorServicer_to_server(servicer, host.grpc)
        service = pb.DESCRIPTOR.services_by_name["Evaluator"].full_name
        host.start(lambda: session.metrics | servicer.metrics, metrics, service)
        stack.enter_context(closing(member.join(host.addresses)))
        scoring = Scoring(session)
        baseline = Baseline(scoring)
        evaluator = (LeagueEvaluator if session.plan.spec.has_rivals else SoloEvaluator)(scoring, baseline)
        stack.callback(evaluator.close)
        _evaluate_during_training(session, evaluator)
        if member.should_stay:
            _finish(scoring, baseline, evaluator)


def _evaluate_during_training(session: Session, evaluator: Evaluator) -> None:
    # In a solo game, resting for the start would delay the first real score. A league's first snapshot is far off.
    in_league = session.plan.spec.has_rivals
    snapshot_seconds = session.plan.config.league.snapshot_seconds
    if in_league and not session.refresh().finishing and session.target_score is None:
        _rest(session, session.cpu_seconds(), session.cpu_seconds(), snapshot_seconds / 2)
    while session.member.should_stay and not session.refresh().finishing:
        if session.state.target_reached:
            time.sleep(0.01)  # The learner is saving.
            continue
        started = time.monotonic()
        cpu_started = session.cpu_seconds()
        warming_up = not in_league and not session.state.updates
        # The first games may compile a game's kernels, and a whole rest for that would leave many snapshots unrated.
        longest = snapshot_seconds if in_league and not session.metrics["evaluator_games_total"] else math.inf
        with suppress(Cancelled):
            evaluator.evaluate()
        if not session.refresh().target_reached:
            cpu_seconds = 0 if warming_up else session.cpu_seconds() - cpu_started
            _rest(session, time.monotonic() - started, cpu_seconds, longest)


def _finish(scoring: Scoring, baseline: Baseline, evaluator: Evaluator) -> None:
    """After training, in two stages: evaluate the last snapshots, and then give the best agent its final score."""
    session = scoring.session
    stage_seconds = STAGE_SHARE * session.state.finishing_seconds
    if not session.state.target_reached:
        session.deadline = time.monotonic() + stage_seconds
        evaluator.finish()
    if scoring.rounds.shortest_seconds > stage_seconds:
        return  # No game would end in time.
    session.deadline = time.monotonic() + stage_seconds
    with suppress(Cancelled):
        best = session.fetch("best")
        final = scoring.sequential_test(best).final_score()
        comparison = None
        if session.state.updates:
            with suppress(Cancelled):
                comparison = baseline.compare(best, final)
        scoring.report(pb.Evaluation.FINAL, best, final, comparison)


def _rest(session: Session, seconds: float, cpu_seconds: float, longest: float = math.inf) -> None:
    """Leave the cores to training, so that work of that length is only `evaluator.share` of the time."""
    config = session.plan.config
    share = max(config.evaluator.share, 0 if session.target_score is None else SHARE_WITH_TARGET)
    rest_seconds = max(
        min(session.rest_seconds(seconds, cpu_seconds, share), longest),
        SHORTEST_REST_SECONDS,
        min(config.league.snapshot_seconds / LOOKS_PER_SNAPSHOT, 1) if session.plan.spec.has_rivals else 0,
        # Rests grow with the run, which bounds its logs. A target is then still noticed soon, and at little cost.
        session.state.seconds / (200 if session.target_score is None else 50),
    )
    wake_at = time.monotonic() + rest_seconds
    while session.member.training and time.monotonic() < wake_at:
        time.sleep(0.02)
