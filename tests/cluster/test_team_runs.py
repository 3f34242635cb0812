"""Whole runs of games with many seats, by the real command."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from harness import rlctl, rlctl_json, sets
from odd_games import name
from team_games import Bids, Chase, Salaried, high, low

from rlctl import games
from rlctl.core.errors import RlctlError
from rlctl.evaluation.lineup import Lineup
from rlctl.wire.generated import game_pb2 as pb
from rlctl.wire.generated.game_pb2_grpc import GameServicer, add_GameServicer_to_server

SMALL = sets(learner__batch_size=128, actor__games=16, network__memory=0, actors=1)


def test_a_cooperative_run_stops_at_its_teams_return_and_keeps_no_ratings():
    game = [name(Bids), *sets(game__shared="true", league__partners=f'["{name(low)}"]')]
    result = rlctl_json("train", *game, *SMALL, "--until-score", 2, "--out", "run")
    assert (result["score"], result["anchor"], result["warnings"]) == (2, None, [])
    assert not Path("run/league.sqlite").exists()


def test_supposed_rivals_that_are_always_paid_alike_get_a_warning():
    done = rlctl("train", name(Salaried), *SMALL, "--steps", 30_000, "--out", "run")
    assert done.stderr.count("--set game.teams=one") == 1


def test_a_run_of_two_roles_is_rated_by_role_in_its_report():
    done = rlctl("train", name(Chase), *SMALL, "--steps", 3000, "--out", "run")
    assert "roles: hunter (hunter_0, hunter_1), prey (prey_0)" in done.stderr
    assert rlctl("report", "run", "--out", "report.html").returncode == 0
    assert "Elo by role" in Path("report.html").read_text()


class ServedBids(GameServicer):
    """Four seats are each paid the number that they name."""

    def Describe(self, options, context):
        teams = options.values.get("sides", "a b a b").split()
        return pb.Description(version=1, seats=4, action_sizes=[3], observation_shape=[1], teams=teams)

    def Play(self, requests, context):
        next(requests)
        yield pb.Reply()
        for request in requests:
            count = len(request.reset.instances) + len(request.step.instances)
            endings = [pb.Reply.TERMINATED] * len(request.step.instances)
            yield pb.Reply(
                observations=np.zeros(4 * count, "<f4").tobytes(), rewards=request.step.actions, endings=endings
            )


def test_a_served_game_declares_its_teams():
    server = grpc.server(ThreadPoolExecutor(4))
    add_GameServicer_to_server(ServedBids(), server)
    address = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        lineup = Lineup([(name(high), None), (name(low), None)], address, {}, 0, partner=(name(low), None))
        assert lineup.spec.team_by_seat.tolist() == [0, 1, 0, 1]
        result = lineup.evaluate(4)
        assert (result["wins"], result["mean_score"]) == (4, 1)
        with pytest.raises(RlctlError, match="has 3 teams for 4 seats; give one for each"):
            games.inspect({"name": address, "sides": "a a b"})
    finally:
        server.stop(0)
