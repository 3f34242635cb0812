import itertools
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import analog_server
import grpc
import numpy as np
import pytest
from harness import refusal, service
from simulated_cluster import trained

from rlctl import games
from rlctl.agents.random_player import RandomPlayer
from rlctl.core.errors import RlctlError
from rlctl.envs.check.checker import Checker
from rlctl.evaluation import matches
from rlctl.launch.training import create_run
from rlctl.runs.folder import read_plan
from rlctl.runs.resolve import resolve
from rlctl.wire import game_client
from rlctl.wire.generated import game_pb2 as pb
from rlctl.wire.generated.game_pb2_grpc import GameServicer, add_GameServicer_to_server

EXAMPLE = Path(__file__).parents[2] / "examples/game_server.py"


class Nim(GameServicer):
    """Two seats take 1 to 3 from a heap, and the one that empties it wins."""

    def __init__(self):
        self.description = {}
        self.spoil = lambda reply: None
        self.heap = lambda seed: 9 + seed % 8
        self.steps = 0
        self.drop_at = ()
        self.options = None
        self.boards = lambda: ({}, {})

    def Describe(self, options, context):
        self.options = dict(options.values)
        return pb.Description(
            **{"version": 1, "seats": 2, "action_sizes": [3], "observation_shape": [1], **self.description}
        )

    def Play(self, requests, context):
        heaps, movers = self.boards()
        for request in requests:
            reply = pb.Reply()
            instances = [*request.reset.instances, *request.step.instances]
            self.steps += request.HasField("step")
            if request.HasField("step") and self.steps in self.drop_at:
                context.abort(grpc.StatusCode.UNAVAILABLE, "going \x1b[2Jdown")
            for row, i in enumerate(instances):
                if request.HasField("reset"):
                    heaps[i] = self.heap(request.reset.seeds[row])
                    movers[i] = 0
                else:
                    heaps[i] -= 1 + request.step.actions[2 * row + movers[i]]
                    movers[i] = 1 - movers[i]
                assert heaps[i] >= 0
                reply.observations += np.float32([heaps[i]] * 2).tobytes()
                reply.masks += bytes(take < heaps[i] for take in range(3)) * 2
                reply.acting.extend(seat == movers[i] for seat in range(2))
                reply.rewards.extend(0 if heaps[i] else -1 if seat == movers[i] else 1 for seat in range(2))
                reply.endings.append(int(not heaps[i]))
            self.spoil(reply)
            yield reply


@pytest.fixture
def nim():
    server = grpc.server(ThreadPoolExecutor(16))
    game = Nim()
    add_GameServicer_to_server(game, server)
    game.game_config = {"name": f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"}
    server.start()
    yield game
    server.stop(None).wait()


def play(game_config, count=20):
    return matches.play(partial(games.make, game_config), [RandomPlayer] * 2, count, seed=1)


def test_turns_rewards_and_options_cross_the_wire(nim):
    results = play(nim.game_config | {"word": "plain", "sizes": [1, True], "show_seat": True})
    assert set(results.outcomes) == {-1, 1} and (results.all_scores.sum(axis=1) == 0).all()
    assert (results.outcomes == np.where((results.ticks + results.numbers) % 2, 1, -1)).all()  # The last mover wins.
    assert nim.options == {"word": "plain", "sizes": "[1, true]"}
    cut = play(nim.game_config | {"max_episode_steps": 2})
    assert (cut.ticks == 2).all() and cut.stats["truncated"].all()


def test_a_served_game_cannot_be_searched_and_gets_openings_if_it_is_deterministic(nim):
    nim.heap = lambda seed: 40
    assert resolve(nim.game_config["name"].upper(), {}).config.algo["name"] == "ppo"
    assert resolve(nim.game_config["name"], {"game.perfect_information": True}).config.algo["name"] == "ddqn"
    with pytest.raises(RlctlError, match="its state is on its server"):
        resolve(nim.game_config["name"], {"algo.name": "search"})
    with closing(games.make(nim.game_config, 1)) as game:
        assert game.opening(np.random.default_rng(0))


def test_an_illegal_action_is_never_sent(nim):
    nim.heap = lambda seed: 1
    with closing(games.make(nim.game_config, 1)) as game:
        game.reset(np.arange(1), np.ones(1, np.uint64))
        game.step(np.full((1, 2, 1), 2))
        assert game.terminated[0] and game.score[0].tolist() == [1, -1]


def test_a_lost_stream_changes_no_game_unless_the_server_ignores_seeds(nim):
    nim.game_config["opening_moves"] = 0
    undisturbed = play(nim.game_config)
    nim.steps = 0
    nim.drop_at = (3, 10)
    again = play(nim.game_config)
    assert nim.steps > 10 and (again.fingerprints == undisturbed.fingerprints).all()
    assert (again.all_scores == undisturbed.all_scores).all()
    nim.steps = 0
    nim.drop_at = range(1, 99)
    with pytest.raises(ConnectionError, match=r"failed: going \[2Jdown"):
        play(nim.game_config)
    heaps = itertools.count(9)
    nim.steps = 0
    nim.drop_at = (3,)
    nim.heap = lambda seed: next(heaps)
    with pytest.raises(ConnectionError, match="do not repeat from their seeds"):
        play(nim.game_config)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"version": 0}, "speaks version 0"),
        ({"seats": 17}, "has 17 seats"),
        ({"action_sizes": []}, "action_sizes"),
        ({"action_sizes": [2**32 - 1]}, "action_sizes"),
        ({"observation_shape": [2**31] * 3}, "observation_shape"),
        ({"observation_shape": [0]}, "observation_shape"),
        ({"low": float("nan")}, "from nan"),
        ({"low": -1, "observation_is_bytes": True}, "from -1"),
        ({"tick_seconds": -1}, "its tick_seconds"),
        ({"idle_action": [3]}, "idle_action"),
        ({"version": 3}, "speaks version 3"),
        ({"axes": [{}]}, "its version must be 2"),
        ({"version": 2, "axes": [{}] * 257}, "257 axes; the limit is 256"),
        ({"version": 2, "axes": [{}, {"low": np.nan}]}, r"axes\[1\] goes from nan"),
        ({"version": 2, "axes": [{"low": 2, "high": 1}]}, "goes from 2 to 1"),
        ({"version": 2, "axes": [{"low": np.inf}]}, "goes from inf to inf"),
        ({"version": 2, "axes": [{"low": 1, "rest": 0}]}, "rests at 0"),
        ({"version": 2, "axes": [{"rest": np.inf}]}, "rests at inf"),
        ({"version": 2, "axes": [{}], "action_sizes": [], "idle_action": [0]}, "has its own `rest`"),
    ],
)
def test_a_bad_description_is_refused_with_its_cause(nim, description, message):
    nim.description = description
    with pytest.raises(RlctlError, match=message):
        games.make(nim.game_config, 1)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("observations", b"", "0 bytes of observations for 1 instances, not 8"),
        ("observations", np.float32([1, np.nan]).tobytes(), "NaN or infinity in its observation"),
        ("rewards", [np.inf, 0], "NaN or infinity in its reward"),
        ("rewards", [0], "1 rewards"),
        ("masks", bytes(6), "no legal action"),
        ("masks", bytes(7), "7 bytes of masks"),
        ("acting", [False, False], "no acting seat"),
        ("endings", [7], "an ending"),
        ("endings", [1], "before its first step"),
    ],
)
def test_a_bad_reply_is_refused_with_its_cause(nim, field, value, message):
    nim.spoil = lambda reply: (reply.ClearField(field), reply.MergeFrom(pb.Reply(**{field: value})))
    with pytest.raises(RlctlError, match=message):
        play(nim.game_config | {"opening_moves": 0}, 1)


def test_check_holds_a_server_to_its_bounds(nim):
    nim.description = {"low": 0, "high": 12}
    problems = Checker(games.source(nim.game_config), 0.1).run()["problems"]
    assert [problem["kind"] for problem in problems] == ["outside_space"]


@contextmanager
def example(address):
    Path("rlctl.py").write_text("raise ImportError")
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(EXAMPLE)!r}, run_name='__main__')", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            name = server.stdout.readline().strip()
            Path("rlctl.py").unlink()
            yield name
        finally:
            server.kill()


def test_a_server_that_was_never_there_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(game_client, "FIRST_CONTACT_SECONDS", 0.2)
    monkeypatch.setattr(game_client, "known_servers", set())  # An earlier test's server may have had this port.
    with socket.socket() as deaf, pytest.raises(RlctlError, match=r"no game's server has answered .* for 0\.2 s"):
        deaf.bind(("127.0.0.1", 0))
        games.make({"name": f"grpc://127.0.0.1:{deaf.getsockname()[1]}"}, 1)


def test_the_example_server_trains_and_the_run_survives_its_restart(training):
    with example("127.0.0.1:0") as name:
        assert "the only option is game.columns" in refusal("check", name, "--set", "game.rows=3")
        run = training(name, "--set", "game.columns=4")
        before = run.training(beyond=1)
    with example(name.removeprefix("grpc://")) as again:
        assert again == name
        steps = run.status()["steps"]
        after = run.status_when(lambda status: status["steps"] > steps + 5000 and status["best_score"] is not None)
        assert service(after, "actor")["pid"] == service(before, "actor")["pid"]
        run.process.terminate()
        assert json.loads(run.finish()[0])["score"] is not None


def test_the_example_server_is_learned():
    with example("127.0.0.1:0") as name:
        assert trained(name, steps=20_000, game__columns=4).score() > 0.5


def test_a_server_whose_streams_share_their_games_is_refused_before_training(nim, monkeypatch):
    for constant in ("envs.check.checker.LEAKS_SECONDS", "runs.preflight.TIMEOUT_SECONDS"):
        monkeypatch.setattr(f"rlctl.{constant}", 120)
    monkeypatch.setattr("rlctl.envs.probes.seats.STEPS", 100)
    assert read_plan(create_run(nim.game_config["name"], {}, "sound", None)).spec.masked
    shared = ({}, {})
    nim.boards = lambda: shared
    with pytest.raises(RlctlError, match="playing one instance changes another"):
        create_run(nim.game_config["name"], {}, "shared", None)


@contextmanager
def analog(address):
    with subprocess.Popen([sys.executable, analog_server.__file__, address], stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.kill()


@pytest.mark.parametrize("gears", [False, True])
def test_analog_values_cross_the_wire_and_are_played_back_after_a_restart(gears):
    actions = np.array([[[0, -0.5, 2, 1e6], [1, 0.1, 3, -7]], [[1, -1, 4, 0.25], [2, 0, 5, 8]]])
    arrived = actions.astype(np.float32)
    arrived[0, 0, 0] = 2  # Option 0 is illegal, so the idle one is sent.
    arrived[..., 0] *= gears
    actions = actions if gears else actions[..., 1:]
    with analog("127.0.0.1:0") as name:
        game_config = {"name": name, **({"gears": 1} if gears else {})}
        assert Checker(games.source(game_config), 0.1).run()["problems"] == []
        assert (play(game_config).ticks == analog_server.STEPS).all()
        game = games.make(game_config, 2)
        assert game.spec.idle_action.tolist() == [2] * gears + [0, 2.5, 0]
        game.reset(np.arange(2), np.ones(2, np.uint64))
        game.step(actions)
        assert (game.observation == arrived).all()
    with analog(name.removeprefix("grpc://")), closing(game):
        game.step(actions)
        assert (game.observation == 2 * arrived).all()
        with pytest.raises(ValueError, match="is NaN"):
            game.step(actions + ([0] * gears + [0, np.nan, 0]))
