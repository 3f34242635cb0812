"""Games of many seats: how their teams and roles are found, and how agents that come and go are played."""

from functools import partial

import numpy as np
import pytest
from odd_games import name
from pipeline import Pipeline
from team_games import Bids, Chase, Knockout, Sacrifice, Shifts, full_stick

from rlctl import games
from rlctl.agents.entrant import Entrant
from rlctl.agents.random_player import RandomPlayer
from rlctl.core.errors import RlctlError
from rlctl.envs.probes.cooperation import _are_shared
from rlctl.evaluation import matches
from rlctl.runs.defaults import pace_options


def spec_of(game, **options):
    config = {"name": name(game), **options}
    return games.inspect(config | games.found_teams(config))[1]


def seats_of(groups):
    return {group.name: list(group.seats) for group in groups}


def played(game, player=RandomPlayer, count=2, **options):
    return matches.play(partial(games.make, {"name": name(game), **options}), [player, player], count, seed=0)


@pytest.mark.parametrize(
    ("names", "teams"),
    [
        (["red_0", "blue_0", "red_1", "blue_1"], {"red": [0, 2], "blue": [1, 3]}),
        (["red0", "red1", "blue0"], {"red": [0, 1], "blue": [2]}),
        (["red_archer_0", "red_archer_1", "red_knight_0", "blue_archer_0"], {"red": [0, 1, 2], "blue": [3]}),
        (["team_0_player_0", "team_0_player_1", "team_1_player_0"], {"team_0": [0, 1], "team_1": [2]}),
        (["player_0", "player_1", "player_2"], {}),
        (["north", "east", "south"], {}),
        ([0, 1, 2], {}),
    ],
)
def test_teams_are_read_from_names(names, teams):
    assert seats_of(spec_of(Bids, names=names).teams) == teams


@pytest.mark.parametrize("where", ["declared", "teams"])
@pytest.mark.parametrize(
    "teams",
    [
        [[0, 3], [1, 2]],
        [["red_0", "blue_1"], ["red_1", "blue_0"]],
        {"a": ["blue_1", "red_0"], "b": [1, 2]},
        {"red_0": "a", "red_1": "b", "blue_0": "b", "blue_1": "a"},
        [0, 1, 1, 0],
    ],
)
def test_declared_teams_override_names_and_rewards_in_each_usual_form(where, teams):
    assert list(seats_of(spec_of(Bids, shared=True, **{where: teams}).teams).values()) == [[0, 3], [1, 2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seats": 17}, "has 17 seats, and rlctl plays games of 1 to 16"),
        ({"teams": [[0, 1], [2]]}, "game.teams .* leaves out blue_1"),
        ({"declared": [[0, 1], [1, 2, 3]]}, "lists red_1 more than once"),
        ({"teams": [[0, 1], [2, 3, 4]]}, "has seat 4, but the seats are numbered from 0 to 3"),
        ({"teams": [[0, 1], ["blue_0", "bleu_1"]]}, "'bleu_1' is not one of its agents; did you mean blue_1"),
        ({"teams": [[0, 1, 2, 3], []]}, "has one with no seat"),
        ({"teams": ["red_0", "red_1"]}, "give a list for each team"),
        ({"teams": 2}, 'should be "one", "each", lists of seats'),
        ({"roles": {"keeper": [0]}}, "game.roles .* leaves out red_1, blue_0, blue_1"),
    ],
)
def test_too_many_seats_and_groups_that_do_not_cover_them_are_refused(options, message):
    with pytest.raises(RlctlError, match=message):
        spec_of(Bids, **options)


def test_equal_rewards_make_one_team_whatever_the_names():
    assert not spec_of(Bids, shared=True).has_rivals
    assert spec_of(Bids, shared=True, teams="each").team_count == 4


def test_a_shared_reward_may_have_small_costs_but_a_cost_for_time_is_no_evidence():
    rng = np.random.default_rng(0)
    collisions = np.zeros((300, 3))
    collisions[::10, :2] = -0.5
    assert _are_shared(rng.normal(-1, 0.4, (300, 1)) + collisions, distinct_returns=12)
    time_costs = np.full((300, 3), -0.01)
    assert not _are_shared(time_costs, distinct_returns=1)
    time_costs[::50, 1:] = -1
    assert not _are_shared(time_costs, distinct_returns=6)


def test_seats_share_a_role_unless_their_spaces_or_their_teams_sizes_differ():
    assert spec_of(Bids).roles == ()
    assert seats_of(spec_of(Chase).roles) == {"hunter": [0, 1], "prey": [2]}
    assert seats_of(spec_of(Bids, names=["cat_0", "mouse_0", "mouse_1"]).roles) == {"cat": [0], "mouse": [1, 2]}
    assert spec_of(Chase).observation_size == 1 + 2 + 3  # Each distinct space once, and then the seat.


def test_roles_with_other_kinds_of_action_each_get_their_own():
    script = Entrant(name(full_stick)).maker("chase")
    assert played(Chase, script, analog=True).seat_scores.tolist() == [[2, 2, 2]] * 2
    assert len(played(Chase, analog=True, count=20)) == 20  # The game checks each action against its seat's space.


def test_agents_that_come_late_or_act_seldom_act_just_when_they_are_asked():
    assert played(Shifts).seat_scores.tolist() == [[90, 87, 31]] * 2
    assert pace_options({"name": name(Shifts)}, 0) == {}  # Deciding on every third frame could miss all of `slow`'s.


def test_several_agents_may_be_put_out_by_one_move():
    assert played(Knockout).seat_scores.tolist() == [[0, 3, -1, -2]] * 2


@pytest.mark.parametrize("truncates", [False, True])
def test_a_seat_that_is_out_is_credited_with_its_teams_discounted_result(truncates):
    settings = {"learner__discount": 0.5, "league__partner_share": 0, "game__truncates": truncates}
    rows = Pipeline(name(Sacrifice), actor__games=16, **settings).play(unrolls=4)
    seat = rows["observation"][:, -4:].argmax(axis=1)
    age = rows["observation"][:, 0]
    died = rows["closing"] & (age == 1)
    assert set(seat[died]) == {0, 2}
    assert rows["reward"][died] == pytest.approx(-0.2 / 2 + 0.5**3 * 1 / 2)
    assert not rows["discount"][died].any()
    assert set(rows["discount"][rows["closing"] & ~died]) == {0.5 if truncates else 0}
