"""Scoring a snapshot in the time that is allowed, and telling the learner."""

import time

from rlctl.evaluation import matches
from rlctl.evaluation.intervals import small_sample_ci95
from rlctl.evaluation.results import Results
from rlctl.wire.generated import control_pb2 as pb

from .rounds import Rounds
from .sequential_test import Sampler, SequentialTest, enough_games
from .session import Session

MIN_EXTRA_SECONDS = 0.4
MAX_EXTRA_SECONDS = 2.0


class Scoring:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.rounds = Rounds(session)

    def sampler(self, snapshot: pb.Snapshot, opponent: pb.Snapshot | None = None, min_games: int = 1) -> Sampler:
        """A source of the snapshot's games. If the game has rivals, they are by default the anchor.

        All calls share one time budget, which starts with the first. That call gives at least `min_games`.
        """
        session = self.session
        players = [session.snapshot_player(snapshot)]
        if session.plan.spec.has_rivals:
            players.append(session.snapshot_player(opponent) if opponent else session.anchor_player())
        deadline = None

        def play_round(count: int, on_tick: matches.OnTick) -> Results:
            return matches.play(session.make_game, players, count, session.fresh_seed(), on_tick)

        def sample(games: int) -> Results | None:
            nonlocal deadline
            if deadline:
                return self.rounds.play(play_round, games, deadline, min_games=0)
            deadline = time.monotonic() + self.rounds.time_budget
            return self.rounds.play(play_round, games, deadline, min_games)

        return sample

    def sequential_test(self, snapshot: pb.Snapshot) -> SequentialTest:
        settings = self.session.plan.config.evaluator
        # Games that are played side by side cost no more time than fewer would.
        screening_games = max(settings.screening_games, self.session.concurrent_games)
        settings = settings.model_copy(update={"screening_games": screening_games})

        def confirm(games: int) -> Results | None:
            return self.sampler(snapshot, min_games=enough_games(games))(games)

        return SequentialTest(self.sampler(snapshot), settings, self._extra_seconds(), confirm)

    def _extra_seconds(self) -> float:
        """How long a sequential test may add games to an inconclusive result. It grows with the run's training time."""
        state = self.session.state
        if state.target_reached:
            return 0
        return min(max(state.seconds / 30, MIN_EXTRA_SECONDS), MAX_EXTRA_SECONDS)

    def report(
        self,
        verdict: "pb.Evaluation.Verdict",
        snapshot: pb.Snapshot,
        results: Results,
        baseline: pb.Baseline | None = None,
    ) -> None:
        session = self.session
        session.metrics["evaluator_reports_total"] += 1
        evaluation = pb.Evaluation(
            verdict=verdict,
            snapshot=snapshot,
            score=results.mean,
            ci95=small_sample_ci95(results.scores),  # A slow game gives few scores.
            games=len(results),
            metrics=results.metrics() if session.plan.spec.has_rivals else {},
            baseline=baseline,
        )
        session.member.learner.report(evaluation)
