import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlctl.core.decisions import reward_sharing
from rlctl.core.outcome import DRAW, LOSS, WIN, margins, outcomes, rank_points, ranks, seat_outcomes, team_scores
from rlctl.core.spec import GameSpec, Head
from rlctl.core.teams import Group, rotated_seats

team_of_each_seat = st.lists(st.integers(0, 4), min_size=2, max_size=16)


def spec_with(labels):
    teams = [Group(name=str(team), seats=np.flatnonzero(np.equal(labels, team)).tolist()) for team in sorted({*labels})]
    return GameSpec(name="game", seats=len(labels), teams=teams, heads=[Head(size=2)], observation_shape=[1])


def test_a_win_is_first_place_alone():
    scores = np.array([[3, 1, 1], [2, 2, 0]])
    assert outcomes(scores).tolist() == [[WIN, LOSS, LOSS], [DRAW, DRAW, LOSS]]
    assert ranks(scores).tolist() == [[1, 2, 2], [1, 1, 3]]
    assert rank_points(scores).tolist() == [[1, 0.25, 0.25], [0.75, 0.75, 0]]
    assert margins(scores).tolist() == [[2, -1, -1], [1, 1, -2]]


def test_a_small_team_and_a_large_one_are_compared_by_their_means():
    assert seat_outcomes(spec_with([0, 0, 0, 1]), np.array([1.0, 1, 1, 2])).tolist() == [LOSS, LOSS, LOSS, WIN]


def test_rounding_does_not_break_a_tie_between_teams():
    assert set(seat_outcomes(spec_with([0, 0, 0, 1, 1, 1]), np.array([0.1, 0.2, 0.3, 0.3, 0.2, 0.1]))) == {DRAW}


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=16))
def test_teams_share_a_fixed_number_of_points_and_at_most_one_wins(scores):
    scores = np.array(scores, float)
    assert rank_points(scores).sum() == pytest.approx(len(scores) / 2)
    assert margins(scores).sum() == pytest.approx(0, abs=1e-9)
    assert ((outcomes(scores) == WIN) == (rank_points(scores) == 1)).all()


@given(team_of_each_seat, st.floats(0, 1))
def test_sharing_rewards_leaves_each_teams_return_as_it_is(labels, team_spirit):
    spec = spec_with(labels)
    rewards = np.random.default_rng(0).normal(size=spec.seats)
    shared = rewards @ reward_sharing(spec, team_spirit)
    assert team_scores(spec, shared) == pytest.approx(team_scores(spec, rewards), abs=1e-5)


@given(team_of_each_seat)
def test_a_player_goes_round_the_teams_evenly_and_has_every_seat(labels):
    spec = spec_with(labels)
    seats = rotated_seats(spec.teams, np.arange(16 * spec.team_count))
    assert set(seats) == set(range(spec.seats))
    assert set(np.bincount(spec.team_by_seat[seats])) == {16}
