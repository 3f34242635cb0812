"""Matches and tournaments of teams, free-for-alls, roles and allies."""

import pytest
from harness import refusal, rlctl, rlctl_json
from odd_games import name
from team_games import Bids, Chase, Jackpot, Pot, good_hunter, good_prey, high, low, middle

from rlctl.core.errors import RlctlError
from rlctl.evaluation.lineup import Lineup
from rlctl.evaluation.tournament import tournament

HIGH, MIDDLE, LOW = map(name, (high, middle, low))


def evaluated(game, player, vs=None, partner=None, role=None, **options):
    players = [(each, None) for each in (player, vs) if each]
    settings = {f"game.{key}": value for key, value in options.items()}
    return Lineup(players, name(game), settings, 0, partner=partner and (partner, None), role=role).evaluate(16)


def round_robin(game, players, out=None, **options):
    settings = {f"game.{key}": value for key, value in options.items()}
    return tournament(players, name(game), 12, None, 0, settings, out, note=lambda line: None)


def test_with_takes_the_players_team_and_vs_every_other_seat():
    alone = evaluated(Bids, HIGH, vs=MIDDLE)
    assert (alone["wins"], alone["mean_score"], alone["by_seat"]) == (16, 2, [2] * 4)
    beside = rlctl_json("eval", HIGH, "--with", LOW, "--vs", MIDDLE, "--game", name(Bids), "--games", 8)
    assert (beside["draws"], beside["mean_score"], beside["by_seat"]) == (8, 1, [2] * 4)


def test_a_player_has_each_of_sixteen_seats_in_turn():
    result = evaluated(Bids, LOW, vs=MIDDLE, seats=16)
    assert (result["losses"], result["mean_rank"], result["by_seat"]) == (16, 16, [0] * 16)


def test_each_role_is_scored_apart_and_a_player_can_be_kept_to_one():
    result = evaluated(Chase, name(good_hunter), vs="random")
    assert result["by_seat"] == [2, 2, 0]
    assert {role: own["mean_score"] for role, own in result["by_role"].items()} == {"hunter": 2, "prey": 0}
    assert evaluated(Chase, name(good_prey), vs="random", role="prey")["by_seat"] == [None, None, 2]
    with pytest.raises(RlctlError, match="prey has teammates of other roles, so name their player with --with"):
        evaluated(Chase, "random", role="prey", teams="one")
    with pytest.raises(RlctlError, match=r"pray is not a role of .*did you mean prey"):
        evaluated(Chase, "random", vs="random", role="pray")


def test_a_cooperative_game_is_scored_and_has_no_opponent():
    assert evaluated(Bids, HIGH, partner=LOW, shared=True)["mean_score"] == 0.5
    assert "name a teammate with --with" in refusal(
        "eval", HIGH, "--vs", LOW, "--game", name(Bids), "--set", "game.shared=true"
    )
    with pytest.raises(RlctlError, match="has no teammates, so --with has no seat"):
        evaluated(Bids, HIGH, vs=LOW, partner=LOW, seats=3)


def test_a_free_for_all_is_rated_by_ranks_and_resumes(tmp_path):
    result = round_robin(Bids, [MIDDLE, LOW, HIGH], tmp_path / "kept", seats=5)
    assert (result["rated_by"], list(result["ratings"]), result["games"]) == ("ranks", [HIGH, MIDDLE, LOW], 36)
    assert round_robin(Bids, [MIDDLE, LOW, HIGH], tmp_path / "kept", seats=5) == result


def test_only_stakes_that_vary_are_rated_by_returns_and_ties_among_losers_do_not_count():
    assert round_robin(Pot, [HIGH, MIDDLE, LOW], seats=4)["rated_by"] == "returns"
    result = round_robin(Jackpot, [HIGH, "random"], seats=4)
    assert result["rated_by"] == "ranks"
    among_randoms = tournament([LOW, "random"], name(Jackpot), 200, None, 0, {"game.seats": 3}, None, print)[
        "pairings"
    ][0]
    losses, draws = (
        among_randoms["losses"],
        among_randoms["draws"],
    )  # A loss is one result of two, and a draw counts whole.
    assert among_randoms["points"] == pytest.approx(100 * (draws / 2) / (draws + losses / 2))
    assert evaluated(Jackpot, "random", vs=HIGH, seats=4)["mean_rank"] == 2.5


def test_roles_are_rated_apart():
    result = round_robin(Chase, ["random", name(good_hunter), name(good_prey)])
    by_role = {role: list(ratings) for role, ratings in result["ratings_by_role"].items()}
    assert by_role["hunter"] == by_role["prey"][::-1] == [name(good_hunter), "random", name(good_prey)]


def test_a_cooperative_tournament_ranks_by_the_return_with_every_partner():
    result = round_robin(Bids, [LOW, HIGH], seats=2, shared=True)
    assert result["mean_returns"] == {HIGH: {HIGH: 2, LOW: 1}, LOW: {HIGH: 1, LOW: 0}}
    assert {player: rating["score"] for player, rating in result["ratings"].items()} == {HIGH: 1.5, LOW: 0.5}


def test_check_says_what_it_took_the_teams_and_roles_to_be():
    lines = rlctl("check", name(Chase), "--seconds", 0.1).stdout.splitlines()
    assert lines[1:3] == [
        "teams: hunter (hunter_0, hunter_1) against prey (prey_0)",
        "roles: hunter (hunter_0, hunter_1), prey (prey_0)",
    ]
