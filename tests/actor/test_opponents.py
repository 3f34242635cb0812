import numpy as np
import pytest
from odd_games import name
from pipeline import Pipeline
from team_games import Bids, low

from rlctl.actor.opponents import Opponents
from rlctl.core.errors import RlctlError
from rlctl.runs.resolve import resolve
from rlctl.wire.generated import control_pb2 as pb


def first_seats(games):
    return np.zeros(games, int)


def test_line_ups_have_strangers_as_teammates_and_always_the_policy_itself():
    league = {"league__partners": [name(low)], "league__partner_share": 0.5, "league__mirror_share": 0}
    names = [f"{team}_{number}" for team in ("red", "blue", "green") for number in range(3)]
    pipeline = Pipeline(name(Bids), game__names=names, actor__games=600, **league)
    players = [None]
    opponents = Opponents(pipeline.plan, "main", players, pipeline.draw_opponent, np.random.default_rng(0))
    own_seats = np.arange(600) % 3
    own_team, *rival_teams = opponents.assign(np.arange(600), own_seats).reshape(600, 3, 3).swapaxes(0, 1)
    assert not own_team[np.arange(600), own_seats].any()
    assert all((team == team[:, :1]).all() and (team > 1).all() for team in rival_teams)
    beside_script, beside_snapshot = (own_team == 1).any(axis=1), (own_team > 1).any(axis=1)
    assert [beside_script.mean(), beside_snapshot.mean()] == pytest.approx([0.25, 0.25], abs=0.06)


def test_few_snapshots_are_loaded_none_is_swapped_in_mid_game_and_results_are_reported():
    league = {"league__opponents": ["easy"], "league__opponent_share": 0.25, "league__mirror_share": 0}
    pipeline = Pipeline("duel", actor__games=16, league__exploiters=0, **league)
    agent = pipeline.policy.agent(0).to_bytes()
    reported = []
    players = [None]

    def draw(request):
        reported.extend(request.results)
        return pb.Snapshot(name="old", agent=agent)

    opponents = Opponents(pipeline.plan, "balanced", players, draw, np.random.default_rng(0))
    seated = [(index, players[index]) for index in opponents.assign(np.arange(16), first_seats(16))[:, 1]]
    against_script = 0
    for turn in range(800):
        assert all(players[index] is player for index, player in seated)
        ended = np.array([turn % 16])
        opponents.record_results(ended, first_seats(1), np.array([[1, 0]]))
        index = opponents.assign(ended, first_seats(1))[0, 1]
        seated[turn % 16] = index, players[index]
        against_script += index == 1
    assert len(players) == 2 + pipeline.plan.config.league.loaded
    assert 160 < against_script < 240
    assert len(reported) > 20
    assert all(record.points == record.games > 0 for record in reported)


def test_a_policy_that_wins_little_often_and_loses_much_seldom_is_reported_as_losing():
    pipeline = Pipeline("duel", actor__games=4, league__mirror_share=0)
    agent = pipeline.policy.agent(0).to_bytes()
    reported = []

    def draw(request):
        reported.extend(request.results)
        return pb.Snapshot(name="old", agent=agent)

    opponents = Opponents(pipeline.plan, "balanced", [None], draw, np.random.default_rng(0))
    for _ in range(10):
        opponents.assign(np.arange(4), first_seats(4))
        opponents.record_results(np.arange(4), first_seats(4), np.array([[-9.0, 0], [1, 0], [1, 0], [1, 0]]))
    share = sum(record.points for record in reported) / sum(record.games for record in reported)
    assert 0.25 < share < 0.4


def test_pure_self_play_loads_no_snapshot():
    plan = Pipeline("duel", league__exploiters=0, league__mirror_share=1).plan
    players = [None]
    opponents = Opponents(plan, "balanced", players, pytest.fail, np.random.default_rng(0))
    assert not opponents.assign(np.arange(8), first_seats(8)).any()
    assert players == [None]


def test_a_style_may_have_its_own_share_of_games_against_itself():
    shares = {"league__mirror_shares__defensive": 0, "league__mirror_shares__aggressive": 1}
    pipeline = Pipeline("duel", actor__games=400, league__exploiters=0, league__mirror_share=0.5, **shares)
    snapshot = pb.Snapshot(name="old", agent=pipeline.policy.agent(0).to_bytes(), keep_seconds=1e6)

    def against_itself(policy):
        opponents = Opponents(pipeline.plan, policy, [None], lambda request: snapshot, np.random.default_rng(0))
        return (opponents.assign(np.arange(400), first_seats(400))[:, 1] == 0).mean()

    assert (against_itself("defensive"), against_itself("aggressive")) == (0, 1)
    assert against_itself("balanced") == pytest.approx(0.5, abs=0.06)


def test_a_mirror_share_for_a_misspelt_style_is_refused():
    with pytest.raises(RlctlError, match=r"league\.mirror_shares names defensiv, .*did you mean defensive"):
        resolve("duel", {"league.mirror_shares.defensiv": 0.5})


def test_an_exploiter_meets_only_its_target_and_a_main_policy_meets_exploiters_once_there_are_any():
    settings = {"league__exploiters": 1, "league__exploiter_game_share": 0.5, "league__mirror_share": 1}
    pipeline = Pipeline("duel", actor__games=400, league__opponents=["easy"], league__opponent_share=0.2, **settings)
    snapshot = pb.Snapshot(name="old", agent=pipeline.policy.agent(0).to_bytes(), keep_seconds=1e6)

    def shares(policy, drawn):
        requests = []
        draw = lambda request: requests.append(request) or drawn  # noqa: E731
        opponents = Opponents(pipeline.plan, policy, [None], draw, np.random.default_rng(0))
        faced = np.bincount(opponents.assign(np.arange(400), first_seats(400))[:, 1]) / 400
        assert [request.exploiters for request in requests] == [policy != "exploiter-1"]
        return faced.tolist()

    assert shares("exploiter-1", snapshot) == [0, 1]
    assert shares("balanced", pb.Snapshot(keep_seconds=1e6)) == pytest.approx([0.8, 0.2], abs=0.06)
    assert shares("balanced", snapshot) == pytest.approx([0.4, 0.2, 0.4], abs=0.06)
