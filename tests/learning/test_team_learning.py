"""Self-play learns small team games whose best play is known, and the agents play them outside rlctl."""

import json

import numpy as np
import onnxruntime
import pytest
from odd_games import name
from simulated_cluster import trained
from team_games import Bids, Chase, Doors, Sacrifice, Secret

from rlctl.agents.loading import Agent
from rlctl.agents.onnx_export import write
from rlctl.core.errors import RlctlError
from rlctl.evaluation import matches
from rlctl.runs.resolve import resolve

SETTINGS = {
    "algo__epochs": 2,
    "algo__magnet": 0,
    "algo__temperature": 0,
    "algo__mixed_precision": False,
    "learner__batch_size": 256,
    "learner__burst": 2,
    "learner__learning_rate": 0.005,
    "learner__average_updates": 10,
    "network__width": 32,
    "network__memory": 0,
    "actor__games": 32,
    "actor__unroll": 8,
}


def learned(game, steps, **settings):
    return trained(name(game), steps, **SETTINGS | settings)


def act(file, seat, observation):
    agent = Agent(file)
    agent.reset(seat=seat)
    return agent.act(np.float32(observation))


def test_allies_who_see_the_same_learn_to_divide_the_work():
    assert learned(Doors, 20_000, learner__optimizer="soap").score() == 3


@pytest.mark.parametrize(("team_spirit", "gives_itself_up"), [(1, True), (0, False)])
def test_a_seat_learns_from_what_its_team_earns_after_it_is_out(team_spirit, gives_itself_up):
    file = learned(Sacrifice, 20_000, league__team_spirit=team_spirit).policy.agent(0)
    assert [act(file, seat, [0]) == 2 for seat in ("red_0", "blue_0")] == [gives_itself_up] * 2


def test_one_file_holds_a_policy_for_each_role_and_exports_them_all(tmp_path):
    file = learned(Chase, 30_000, game__analog=True, algo__entropy=0.03).policy.agent(0)
    write(file, tmp_path / "chase.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "chase.onnx")
    seats = json.loads(session.get_modelmeta().custom_metadata_map["rlctl"])["seats"]
    assert [(seat["role"], seat["observation"], seat["action"]) for seat in seats[1:]] == [
        ("hunter", "observation.0", "action.0"),
        ("prey", "observation.1", "action.1"),
    ]
    types = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}
    blank = {port.name: np.zeros([1, *port.shape[1:]], types[port.type]) for port in session.get_inputs()}
    blank |= {"mask": ~blank["mask"], "pending": np.full_like(blank["pending"], np.nan)}
    for cue in range(3):
        for number, seat in enumerate(seats):
            observation = np.full_like(blank[seat["observation"]], cue)
            action = act(file, seat["name"], observation[0])
            assert action == cue if seat["role"] == "hunter" else action[0] > 0.5
            feed = blank | {seat["observation"]: observation, "seat": np.array([number])}
            assert session.run([seat["action"]], feed)[0][0] == pytest.approx(action, abs=1e-5)


def test_the_critic_learns_from_the_state_and_the_policy_cannot():
    run = learned(Secret, 10_000, network__critic_state=True)
    assert run.policy.trainer.metrics["loss"] < 0.25 * learned(Secret, 10_000).policy.trainer.metrics["loss"]
    scores = matches.play(run.plan.make_game, [run.policy.agent(0).player], 400, seed=1).scores
    assert (scores % 10).mean() == pytest.approx(0.5, abs=0.1)
    with pytest.raises(RlctlError, match=r"offers no state\(\) for a critic"):
        resolve(name(Bids), {"network.critic_state": True})
