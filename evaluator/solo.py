"""Evaluating a solo or a cooperative game: the newest weights are scored, and kept if they are the best so far."""

import time
from contextlib import suppress

from rlctl.wire.generated import control_pb2 as pb

from .baseline import Baseline
from .ranking import is_outdated
from .scoring import Scoring
from .sequential_test import UNBEATABLE, enough_games
from .session import Cancelled

FIRST_BEST_TEST_SECONDS = 4.0


class SoloEvaluator:
    """With a target score, most evaluations test for the target alone, which rejects a snapshot in fewer games.

    Tests for a new best then begin after `FIRST_BEST_TEST_SECONDS`, and get only `evaluator.share` of the time.
    """

    def __init__(self, scoring: Scoring, baseline: Baseline) -> None:
        session = scoring.session
        session.refresh()
        self._session = session
        self._scoring = scoring
        self._baseline = baseline
        self._settings = session.plan.config.evaluator
        self._evaluated_steps = 0
        self._compared_steps = session.state.settled_steps  # The steps of the last snapshot that had enough games.
        self._next_best_test_at = time.monotonic() + FIRST_BEST_TEST_SECONDS
        # An agent that the run was started from competes to be its best. An untrained network never does.
        self._start_competes = session.member.run.start_agent.exists() and not session.state.HasField("best_score")

    def evaluate(self) -> None:
        """Test the newest weights, if they have changed. Before the first update, play the baseline's games."""
        session = self._session
        started = time.monotonic()
        if not session.state.updates:
            self._baseline.screen()
            return
        if session.state.steps == self._evaluated_steps:
            return
        self._evaluated_steps = session.state.steps
        if session.target_score is not None and (started < self._next_best_test_at or not self._affords_full_test):
            self._test_latest(best=UNBEATABLE)
        else:
            self._test_for_new_best()
            self._next_best_test_at = started + (time.monotonic() - started) / self._settings.share

    def finish(self) -> None:
        """Test the last weights if there is time. If evaluation fell far behind, they become the agent untested."""
        session = self._session
        with suppress(Cancelled):
            if self._scoring.rounds.have_time_for(enough_games(self._settings.games)):
                self._test_for_new_best()
        if is_outdated(self._compared_steps, session.state.steps):
            session.member.learner.keep_leaders(pb.Leaders(outdated=session.plan.config.policies))

    def close(self) -> None:
        pass

    @property
    def _affords_full_test(self) -> bool:
        """Whether `evaluator.games` games take no more than the evaluator's share of the run so far."""
        return self._scoring.rounds.fits(self._settings.games, self._settings.share * self._session.state.seconds)

    def _test_for_new_best(self) -> None:
        state = self._session.state
        best = state.best_score if state.HasField("best_score") else None
        if self._start_competes:
            start = self._session.fetch("start")
            verdict, results = self._scoring.sequential_test(start).verdict(best, target=None)
            self._scoring.report(verdict, start, results)
            self._start_competes = False
            if verdict == pb.Evaluation.BEST:
                best = results.mean
        self._test_latest(best)

    def _test_latest(self, best: float | None) -> None:
        session = self._session
        snapshot = session.fetch("latest")
        if not (snapshot.steps and session.state.updates):
            return
        test = self._scoring.sequential_test(snapshot)
        confirm_early = session.game_waits or not self._affords_full_test
        verdict, results = test.verdict(best, session.target_score, confirm_early)
        self._scoring.report(verdict, snapshot, results)
        screened_out = best is not None and results.mean < best and len(results) >= self._settings.screening_games
        if best != UNBEATABLE and (screened_out or len(results) >= enough_games(self._settings.games)):
            self._compared_steps = snapshot.steps
