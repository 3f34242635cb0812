"""Deciding, with as few games as will do, whether a snapshot is the best so far or has reached the target score.

1. A few *screening* games reject a snapshot that is clearly worse than both.
2. Any other snapshot plays on to `evaluator.games` games.
3. If its mean then meets the target, new games must *confirm* that, since the games that picked it out are biased.
4. While a mean is above its threshold but its 95% interval is not, more games are added, up to a limit.
"""

import math
import time
from collections.abc import Callable

from rlctl.config.schema import EvaluatorSettings
from rlctl.evaluation.results import Results
from rlctl.wire.generated.control_pb2 import Evaluation

UNBEATABLE = math.inf  # As the best score so far, it makes a test ask only whether the target score is reached.
MAX_GAMES_FACTOR = 10  # A noisy result gets at most this many times the configured number of games.
MIN_GAMES = 16  # However slow the game, no snapshot is promoted on fewer, unless the settings ask for fewer.
FINAL_PRECISION = 0.01  # The final score gets more games while its `ci95` is above this share of it.

# Plays up to the given number of games, on new seeds. The first call gives some; later ones give None once time is up.
Sampler = Callable[[int], Results | None]


def enough_games(wanted: int) -> int:
    """The fewest games that count as evidence, where there is no time for all that are `wanted`."""
    return min(wanted, MIN_GAMES)


class SequentialTest:
    def __init__(
        self, sample: Sampler, settings: EvaluatorSettings, extra_seconds: float, confirm: Sampler | None = None
    ) -> None:
        """Games are added to an inconclusive result for about `extra_seconds`.

        `confirm` plays the games that confirm a target score, and gives enough of them however long that takes.
        """
        self._sample = sample
        self._confirm = confirm or sample
        self._games = settings.games
        self._screening_games = min(settings.screening_games, settings.games)
        self._extra_seconds = extra_seconds

    def verdict(
        self, best: float | None, target: float | None, confirm_early: bool = False
    ) -> tuple["Evaluation.Verdict", Results]:
        """The verdict, and the games behind it. A `best` of infinity tests for the target alone.

        With `confirm_early`, screening games that meet the target skip step 2. If they miss it, and no best is at
        stake, the test ends: the next snapshot is a better use of the time.
        """

        def meets_target(results: Results) -> bool:
            return target is not None and results.mean >= target

        new_best = -math.inf if best is None else math.nextafter(best, math.inf)  # The lowest score that beats `best`.
        lowest_threshold = new_best if target is None else min(new_best, target)
        results = _first_sample(self._sample, self._screening_games)
        if results.mean + results.ci95 < lowest_threshold:
            return Evaluation.NOT_BEST, results
        if confirm_early and best == UNBEATABLE and not meets_target(results):
            return Evaluation.NOT_BEST, results
        if not (confirm_early and meets_target(results)):
            results = self._top_up(results)
        if target is not None and meets_target(results):
            confirmation = self._test_against(_first_sample(self._confirm, self._games), target)
            if self._confirms(confirmation, target):
                return Evaluation.TARGET_REACHED, confirmation
            results += confirmation
        else:
            results = self._test_against(results, new_best)
        promoted = results.mean >= new_best and len(results) >= enough_games(self._games)
        return Evaluation.BEST if promoted else Evaluation.NOT_BEST, results

    def final_score(self) -> Results:
        results = _first_sample(self._sample, self._games)
        return self._extend_while(results, lambda results: results.ci95 > FINAL_PRECISION * abs(results.mean))

    def _top_up(self, results: Results) -> Results:
        """Play on to the configured number of games, if there is time."""
        more = self._sample(self._games - len(results)) if len(results) < self._games else None
        return results + more if more else results

    def _confirms(self, results: Results, target: float) -> bool:
        """The whole interval must reach the target. At the limit of games, the mean is enough."""
        if len(results) >= MAX_GAMES_FACTOR * self._games:
            return results.mean >= target
        return results.mean - results.ci95 >= target

    def _test_against(self, results: Results, threshold: float) -> Results:
        """Play on while the mean reaches `threshold`, but the low end of its interval does not."""
        return self._extend_while(results, lambda results: results.mean - results.ci95 < threshold <= results.mean)

    def _extend_while(self, results: Results, inconclusive: Callable[[Results], bool]) -> Results:
        deadline = time.monotonic() + self._extra_seconds
        max_games = MAX_GAMES_FACTOR * self._games
        while inconclusive(results) and len(results) < max_games and time.monotonic() < deadline:
            more = self._sample(min(self._games, max_games - len(results)))
            if not more:
                break
            results += more
        return results


def _first_sample(sample: Sampler, games: int) -> Results:
    results = sample(games)
    assert results
    return results
