import functools
from pathlib import Path

import numpy as np
import own_games
import pytest
from gymnasium import spaces as gym_spaces
from gymnasium.vector import AutoresetMode
from own_games import Coins, Dials, Nim, Race, Spot, Switches, name, vector
from pipeline import Pipeline

import rlctl
from rlctl import games
from rlctl.agents.entrant import Entrant
from rlctl.agents.random_player import RandomPlayer
from rlctl.core import grid, spaces
from rlctl.core.actions import Actions
from rlctl.envs.adapter import gymnasium_spaces
from rlctl.envs.probes import random_play
from rlctl.evaluation import matches
from rlctl.runs.resolve import resolve

MODES = [mode.value for mode in AutoresetMode]


def play(game_config, players, count=20, seed=0, latency_ms=None):
    makers = [
        Entrant(player).maker(game_config["name"], latency_ms) if isinstance(player, str) else player
        for player in players
    ]
    return matches.play(functools.partial(games.make, game_config), makers, count, seed)


def trained(game, rounds, **settings):
    pipeline = Pipeline(game, actor__games=32, **settings)
    pipeline.play(4)
    for _ in range(rounds):
        pipeline.play()
        pipeline.policy.train(pipeline.next_batch())
    return pipeline.policy.agent(0)


@pytest.mark.parametrize(
    ("game", "options", "algorithm", "best"),
    [
        (Dials, {}, "acer", 2),
        (Dials, {"flat": True}, "acer", 2),
        (Switches, {}, "acer", 4),
        (Spot, {}, "ddqn", 1),
        (Spot, {"planes_first": True}, "ddqn", 1),
    ],
)
def test_each_space_is_learned_and_means_the_same_to_a_loaded_agent(game, options, algorithm, best):
    settings = {f"game__{key}": value for key, value in options.items()}
    agent = trained(name(game), 40, learner__learning_rate=2e-3, learner__batch_size=64, **settings)
    assert agent.info.algo["name"] == algorithm
    assert play(agent.info.game, [agent.player]).mean == best
    agent.write(Path("agent"))
    loaded = rlctl.load("agent")
    env = game(**options)
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        loaded.reset()
        assert env.step(loaded.act(observation, info.get("action_mask")))[1] == best


def test_a_mask_of_booleans_says_which_switches_may_be_on():
    actions = Actions(games.inspect({"name": name(Switches)})[1])
    out = np.zeros(8, bool)
    actions.read_mask(np.array([True, False, True, True]), 0, out)
    assert out.tolist() == [1, 1, 1, 0, 1, 1, 1, 1]
    actions.read_mask(np.array([1, 0, 2, 2]), 0, out)
    assert out.tolist() == [0, 1, 1, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("algorithm", ["ddqn", "acer", "ppo"])
def test_a_large_image_is_shrunk_layer_by_layer(algorithm):
    agent = trained(name(Spot), 1, game__side=84, algo=algorithm, learner__batch_size=2, learner__burst=1)
    board = grid.find(agent.info.spec)
    assert [layer.rows for layer in board.convolved(agent.info.network.convolutions)] == [41, 19, 8, 5]
    assert agent.info.spec.observation_dtype == "uint8"


@pytest.mark.parametrize("mode", MODES)
def test_a_vector_env_never_joins_two_episodes(mode):
    pipeline = Pipeline(name(vector), game__mode=mode, actor__games=5, actor__unroll=8)
    rows = pipeline.play(5)
    for stream in range(5):
        in_stream = rows["stream"] == stream
        observations = rows["observation"][in_stream]
        closing = rows["closing"][in_stream].astype(bool)
        length = 3 + stream % 3
        assert len(observations) > 20
        assert observations[:, 1].tolist() == [step % (length + 1) for step in range(len(observations))]
        assert (closing == (observations[:, 1] == length)).all()
        assert ((observations[1:, 0] != observations[:-1, 0]) == closing[:-1]).all()
    assert play(pipeline.plan.config.game, [RandomPlayer], 4).scores.tolist() == [3, 4, 5, 3]


@pytest.mark.parametrize("mode", MODES)
def test_a_vector_env_keeps_to_its_masks_and_to_a_step_limit(mode):
    assert Pipeline(name(vector), game__mode=mode, game__masked=True, actor__games=4).play(3)["reward"].max() == 1
    rows = Pipeline(name(vector), game__mode=mode, game__length=-1, game__max_episode_steps=4, actor__games=2).play(4)
    closing = rows["closing"].astype(bool)
    assert closing.sum() > 3
    assert (rows["observation"][closing, 1] == 4).all()
    assert (rows["discount"][closing] > 0).all()


def test_a_turns_reward_goes_to_the_seat_that_earned_it():
    pipeline = Pipeline(
        name(Nim), algo="ddqn", league__mirror_share=1, game__again=True, game__opening_moves=0, actor__games=8
    )
    rows = pipeline.play(10)
    for stream in range(16):
        stream_rows = {key: column[rows["stream"] == stream] for key, column in rows.items()}
        ends = stream_rows["closing"].nonzero()[0]
        assert len(ends)
        took_the_last = stream_rows["observation"][ends - 1].argmax(1) == stream_rows["action"][ends - 1, 0] + 1
        assert stream_rows["reward"][ends].tolist() == np.where(took_the_last, 1, -1).tolist()
        assert not stream_rows["discount"][ends].any()


def test_styles_weigh_the_usual_signals_and_those_in_the_info():
    game = random_play.start(games.make({"name": name(Nim), "stones": 4}, 1), 0)
    assert game.spec.signals == ("reward", "opponent_reward", "win", "tick", "taken")
    random_play.move(game, 0)
    assert game.signals[0].tolist() == [[0, 0, 0, 1, 1], [0, 0, 0, 1, 0]]
    random_play.move(game, 2)
    assert game.signals[0].tolist() == [[-1, 1, -1, 1, 0], [1, -1, 1, 1, 3]]
    rows = Pipeline(name(Nim), algo="ddqn", league__mirror_share=1, styles={"greedy": {"taken": 10}}).play(2)
    assert set(rows["reward"]) == {0, 10, 20, 30}


def test_deterministic_games_get_openings_and_random_ones_need_none():
    players = [name(own_games.perfect_nim)] * 2
    distinct = [
        play({"name": name(Nim), "stones": 30, **options}, players, 40).summary()["distinct_games"]
        for options in ({}, {"opening_moves": 0})
    ]
    assert distinct[0] > 4 > distinct[1]
    assert games.make({"name": name(Nim), "stones": 30, "dice": True}, 1).opening(np.random.default_rng(0)) == []


def test_seats_may_differ_in_their_spaces_and_drop_out_apart():
    agent = trained(name(Race), 12, learner__learning_rate=5e-3, league__mirror_share=1)
    assert play(agent.info.game, [agent.player, "random"], 2).scores.tolist() == [6, 4]
    agent.write(Path("agent"))
    loaded = rlctl.load("agent")
    assert loaded.act([0]) == 1
    loaded.reset()
    assert loaded.act([0, 0]) == 2


def test_an_agent_that_was_shown_its_seat_asks_for_it():
    Pipeline(name(Race), game__alike=True, game__show_seat=True).policy.agent(0).write(Path("agent"))
    loaded = rlctl.load("agent")
    with pytest.raises(rlctl.RlctlError, match="told its seat"):
        loaded.act([0])
    loaded.reset(seat=1)
    assert loaded.act([0]) in (0, 1)


@pytest.mark.parametrize(("idle", "score"), [(0, 2), (1, 4)])
def test_under_latency_a_seat_idles_until_its_first_action_lands(idle, score):
    game_config = {"name": name(Race), "alike": True, "idle_action": idle}
    results = play(game_config, [name(own_games.Alternating)] * 2, latency_ms=200)
    assert (set(results.scores), results.latency_ms) == ({score}, 200)


def test_a_batched_game_is_taken_as_it_is():
    agent = trained(name(Coins), 5)
    assert play(agent.info.game, [agent.player], 300).mean == 1


@pytest.mark.parametrize(
    ("game", "settings", "cause"),
    [
        (name(Nim), {"game.agents": 17}, "has 17 seats"),
        (name(Nim), {"game.tick_seconds": 0.1}, "played in turns"),
        (name(Race), {"game.idle_action": 9}, "not in the action space"),
        (name(Race), {"algo": "search"}, "take turns"),
        (name(Coins), {"game.careless": True}, "replaces its `observation`"),
        (name(vector), {}, "add --set game.mode"),
        (name(own_games.Alternating), {}, "should return a Gymnasium Env"),
        (name(Spot), {"game.side": 300}, "the limit is 131,072"),
        (name(Dials), {"network.convolutions": 1}, "needs planes"),
        (own_games.__file__, {}, "also name the function"),
        ("no_such.module:make", {}, "cannot be imported"),
    ],
)
def test_a_game_that_cannot_be_trained_is_refused_with_the_reason(game, settings, cause):
    with pytest.raises(rlctl.RlctlError, match=cause):
        resolve(game, settings)


def test_a_script_sees_observations_as_the_game_gave_them():
    inner = gym_spaces.Tuple([gym_spaces.Discrete(3, start=-1), gym_spaces.MultiDiscrete([[2, 3]], start=[[4, 0]])])
    space = gym_spaces.Dict(b=inner, a=gym_spaces.Box(-5, 5, (2, 2), np.int8), c=gym_spaces.MultiBinary(2), seed=0)
    description = gymnasium_spaces.describe(space)
    observation = space.sample()
    flat = np.zeros(description["size"], np.float32)
    spaces.encode(description, observation, flat)
    decoded = spaces.decode(description, flat)
    np.testing.assert_equal(decoded, observation)
    assert space.contains(decoded)


def test_a_scripts_illegal_move_is_named():
    with pytest.raises(rlctl.RlctlError, match="cheat gave the action 3, which is not legal"):
        play({"name": name(Nim), "stones": 2}, [name(own_games.cheat), "random"])


@pytest.mark.parametrize(
    "game", ["classic/tictactoe-v3", "classic/rps-v2", "FrozenLake-v1", *map(name, [Nim, Dials, Coins])]
)
def test_every_legal_action_can_be_clicked(game):
    instance = random_play.start(games.make({"name": game}, 1), 0)
    starts = Actions(instance.spec).offsets
    clickable = {
        starts[control.head] + control.option for control in instance.scene_for(0, 0).controls if control.target
    }
    assert clickable >= set(instance.mask[0, 0].nonzero()[0])
    assert len(instance.scene(0).nameplates) in (0, 2)
