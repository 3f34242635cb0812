import numpy as np

from rlctl.config.schema import EvaluatorSettings
from rlctl.core.spec import GameSpec, Head
from rlctl.evaluation.results import Results
from rlctl.evaluator.sequential_test import SequentialTest
from rlctl.wire.generated.control_pb2 import Evaluation

SOLO = GameSpec(name="solo", heads=[Head(size=2)], observation_shape=[1])


def scripted_test(*means, spread=1.0):
    """A test whose samples score around each of `means` in turn, and then the last; and a list of their sizes."""
    asked = []

    def sample(count):
        scores = means[min(len(asked), len(means) - 1)] + spread * np.resize([1, -1], count)
        asked.append(count)
        by_seat = np.ones((count, 1), bool), scores[:, None], np.zeros((count, 1, 0))
        return Results(SOLO, np.arange(count), np.ones(count), np.zeros(count, int), *by_seat, *np.zeros((4, count)))

    return SequentialTest(sample, EvaluatorSettings(), extra_seconds=60), asked


def test_a_clearly_worse_snapshot_costs_only_the_screening_games():
    worse, asked = scripted_test(5)
    assert worse.verdict(best=10, target=None)[0] == Evaluation.NOT_BEST
    assert asked == [16]


def test_a_close_call_gets_more_games():
    close, asked = scripted_test(10.1)
    assert close.verdict(best=10, target=None)[0] == Evaluation.BEST
    assert sum(asked) == 400


def test_the_target_needs_100_games_and_then_fresh_ones():
    good, asked = scripted_test(12)
    assert good.verdict(best=None, target=10)[0] == Evaluation.TARGET_REACHED
    assert asked == [16, 84, 100]
    assert scripted_test(12, 12, 9)[0].verdict(best=None, target=10)[0] == Evaluation.BEST


def test_a_perfect_score_reaches_an_equal_target():
    assert scripted_test(500, spread=0)[0].verdict(best=500, target=500)[0] == Evaluation.TARGET_REACHED


def test_confirming_early_goes_from_the_screening_games_to_fresh_ones_and_those_decide():
    good, asked = scripted_test(12)
    assert good.verdict(best=None, target=10, confirm_early=True)[0] == Evaluation.TARGET_REACHED
    assert asked == [16, 100]
    assert scripted_test(12, 9)[0].verdict(best=None, target=10, confirm_early=True)[0] == Evaluation.BEST


def test_confirming_early_gives_up_on_a_near_miss_unless_a_best_is_at_stake():
    near, asked = scripted_test(9.9)
    assert near.verdict(best=np.inf, target=10, confirm_early=True)[0] == Evaluation.NOT_BEST
    assert asked == [16]
    assert scripted_test(9.9)[0].verdict(best=5, target=10, confirm_early=True)[0] == Evaluation.BEST
