"""Whether training helped: the best agent is compared with the network that the run began with."""

from rlctl.core.outcome import margins
from rlctl.evaluation.intervals import small_sample_ci95
from rlctl.evaluation.results import Results
from rlctl.wire.generated import control_pb2 as pb

from .scoring import Scoring
from .sequential_test import enough_games
from .significance import SIGNIFICANCE, significantly_above

MIN_COMPARED_GAMES = 8


class Baseline:
    def __init__(self, scoring: Scoring) -> None:
        self.results: Results | None = None  # The games of the network that the run began with.
        self._scoring = scoring
        self._session = scoring.session
        self._games = scoring.session.plan.config.evaluator.games

    def screen(self) -> Results:
        """Play the baseline's first few games, which are all that most runs need.

        If they are played during the warm-up, they do not delay noticing that a target score has been reached.
        """
        if not self.results:
            self._play(max(enough_games(self._games), min(self._games, self._session.concurrent_games)))
        assert self.results
        return self.results

    def compare(self, best: pb.Snapshot, final: Results) -> pb.Baseline | None:
        """Test the best agent's `final` games against the baseline's. None if they are too few to tell anything."""
        min_games = min(MIN_COMPARED_GAMES, self._games)
        if len(final) < min_games:
            return None
        start = self.screen()
        if len(start) < len(final) and not significantly_above(final.scores, start.scores):
            start = self._play(len(final) - len(start))
        games = min(len(start), len(final))
        baseline = pb.Baseline(score=start.mean, ci95=small_sample_ci95(start.scores), games=len(start))
        improved = games >= min_games and significantly_above(final.scores, start.scores)
        # Among rivals, the anchor may be too weak or too strong to tell two agents apart.
        if games >= min_games and not improved and self._session.plan.spec.has_rivals:
            head_to_head = self._head_to_head(best, len(final))
            baseline.head_to_head.CopyFrom(head_to_head)
            improved = head_to_head.games >= min_games and head_to_head.margin > SIGNIFICANCE * head_to_head.ci95
        # The field stays unset if there is no significant gain, but too few games to rule one out.
        if improved:
            baseline.improved = True
        elif games >= self._games or (games >= enough_games(self._games) and final.mean <= start.mean):
            baseline.improved = False
        return baseline

    def _play(self, games: int) -> Results:
        """Add to the baseline's games, and return them all."""
        more = self._scoring.sampler(self._session.fetch("start"))(games)
        assert more
        self.results = self.results + more if self.results else more
        return self.results

    def _head_to_head(self, best: pb.Snapshot, games: int) -> pb.HeadToHead:
        results = self._scoring.sampler(best, opponent=self._session.fetch("start"))(games)
        assert results
        leads = margins(results.all_scores)[:, 0]
        return pb.HeadToHead(margin=float(leads.mean()), ci95=small_sample_ci95(leads), games=len(leads))
