"""Every algorithm really learns, on the real services."""

import json

import pytest
from harness import rlctl_json, sets
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_games import Echo, Recall, name

import rlctl


@pytest.mark.parametrize(("algo", "scale"), [("dqn", 1e-3), ("ddqn", 1e4), ("acer", 1)])
def test_odd_spaces_and_scales_are_learned_and_the_agent_acts_in_the_games_own_terms(tmp_path, algo, scale):
    result = rlctl.train(name(Echo), algo=algo, set={"game.scale": scale}, until_score=0.99 * scale, minutes=2, seed=1)
    assert result.stopped_by == "score"
    assert result.score == pytest.approx(scale, rel=0.05)
    agent = rlctl.load(result.run)
    agent.reset()
    assert [agent.act({"cue": cue, "noise": [5000.0]}) for cue in (-1, 0, 1)] == [-1, 0, 1]


def test_acer_learns_a_memory_task_that_a_feed_forward_agent_cannot():
    recurrent = rlctl.train(name(Recall), algo="acer", until_score=0.99, minutes=2, seed=1)
    assert recurrent.score > 0.99
    forgetful = rlctl.train(name(Recall), algo="acer", set={"network.memory": 0}, steps=2 * recurrent.steps, seed=1)
    assert 0.3 < forgetful.score < 0.7


def test_snake_learns_is_stored_and_seeds_a_run_on_another_board(tmp_path):
    result = rlctl_json("train", "snake", "--until-score", 25, "--minutes", 2, "--out", "run", "--seed", 1)
    assert result["score"] > 22
    assert min(result["steps"], result["updates"], result["seconds"]) > 0
    stored = json.loads((tmp_path / "run/run.json").read_text())
    assert (stored["config"]["seed"], stored["config"]["game"]["size"]) == (1, 10)
    assert "torch" in stored["libraries"]
    events = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload()
    assert events.Scalars("score/main")[-1].value >= 25
    assert events.Scalars("loss/main")
    scored = rlctl_json("eval", result["agent"], "--seed", 5)
    assert scored == rlctl_json("eval", "run", "--seed", 5)
    assert scored["stats"]["length"] == pytest.approx(scored["mean_score"] + 2)
    assert scored["mean_score"] > 20
    assert rlctl_json("train", "snake", "--from", "run", "--steps", 1, *sets(game__size=12))["score"] > 15


def test_json_is_all_that_a_talkative_game_leaves_on_stdout():
    result = rlctl_json("train", name(Echo), "--steps", 3000)
    assert result["steps"] >= 3000
    assert rlctl_json("eval", result["run"])["games"] == 100
