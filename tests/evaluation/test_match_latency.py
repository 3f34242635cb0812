"""A trained agent carries its latency into every command, and a script that meets it gets the same."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from tables import served
from typer.testing import CliRunner

from rlctl.agents.file import AgentFile
from rlctl.cli import app
from rlctl.clients.listing import series_line
from rlctl.runs.folder import create_folder
from rlctl.runs.players import configured_player
from rlctl.runs.resolve import resolve

# A seat's score falls with each tick before its first action lands. So equal latencies draw, and the lower one wins.
DRAW = """
import rlctl

class QuickDraw(rlctl.Game):
    def __init__(self, count):
        heads = (rlctl.Head(size=2),)
        spec = rlctl.GameSpec(name="draw", seats=2, heads=heads, observation_shape=(1,), tick_seconds=0.1)
        super().__init__(spec, count)
        self.mask[:, :, 0] = False

    def reset(self, instances, seeds):
        self.observation[instances] = self.score[instances] = self.terminated[instances] = 0

    def step(self, actions):
        self.score -= actions[:, :, 0] == 0
        self.observation += 1
        self.terminated[:] = self.observation[:, 0, 0] >= 6
"""
GAME = "draw.py:QuickDraw"


@pytest.fixture(autouse=True)
def runs():
    Path("draw.py").write_text(DRAW)
    for name, latency_ms in (("slow", 200), ("quick", None)):
        plan = resolve(GAME, {"latency_ms": latency_ms})
        arrays = {key: value.numpy() for key, value in plan.algorithm.network().state_dict().items()}
        run = create_folder(Path(name), plan)
        AgentFile(plan.agent_info("main", 1, 1), arrays).write(run.agent("best"))


def text_of(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def json_of(*arguments):
    return json.loads(text_of(*arguments, "--json"))


@pytest.mark.parametrize(
    ("arguments", "first_ms", "second_ms"),
    [
        (("slow", "--vs", "random"), 200, 200),
        (("random", "--vs", "slow"), 200, 200),
        (("random", "--vs", "slow/agents/best.safetensors", "--game", GAME), 200, 200),
        (("slow", "--vs", "quick"), 200, 0),
        (("quick", "--vs", "random"), 0, 0),
        (("slow", "--vs", "random", "--vs-latency-ms", 0), 200, 0),
        (("slow", "--vs", "random", "--latency-ms", 100), 100, 100),
        (("random", "--vs", "slow", "--vs-latency-ms", 300), 300, 300),
    ],
)
def test_eval_gives_each_side_its_latency_and_says_so(arguments, first_ms, second_ms):
    result = json_of("eval", *arguments, "--games", 4)
    assert (result["draws"], result["losses"]) == ((4, 0) if first_ms == second_ms else (0, 4))
    assert result["mean_score"] == -first_ms / 100
    assert (result["latency_ms"], result["vs_latency_ms"]) == (first_ms, second_ms)
    line = f"{first_ms} ms for {arguments[0]}, {second_ms} ms for {arguments[2]}"
    assert line in text_of("eval", *arguments, "--games", 4)


def test_watch_says_what_each_side_had():
    result = json_of("watch", "random", "--vs", "slow", "--gif", "draw.gif", "--max-ticks", 1)
    assert (result["latency_ms"], result["vs_latency_ms"]) == (200, 200)


def pairings_of(result):
    keys = ("draws", "first_latency_ms", "second_latency_ms")
    return {
        (pairing["first"], pairing["second"]): tuple(pairing.get(key) for key in keys) for pairing in result["pairings"]
    }


def test_in_a_tournament_a_script_has_the_latency_of_each_opponent():
    command = ("tournament", "slow", "random", "quick", "--games", 4)
    assert pairings_of(json_of(*command)) == {
        ("slow", "random"): (4, 200, 200),
        ("slow", "quick"): (0, 200, 0),
        ("random", "quick"): (4, 0, 0),
    }
    assert "200 ms for slow, 200 ms for random" in text_of(*command)


@pytest.fixture
def script():
    Path("bots.py").write_text("def fire(observation): return 1")
    return "bots.py:fire"


def test_scripts_meet_each_other_at_the_latency_that_a_tournament_s_agents_share(script):
    result = json_of("tournament", script, "random", "slow", "--games", 4)
    assert list(pairings_of(result).values()) == [(4, 200, 200)] * 3
    assert result["mean_returns"][script]["random"] == -2
    assert sorted(result["ratings"]) == [script, "random", "slow"]


def test_a_script_is_rated_apart_at_each_latency(script):
    """All players are equal but for their latency, so equal latencies must give equal ratings."""
    result = json_of("tournament", "slow", "quick", script, "random", "--games", 20, "--out", "cup")
    elo = {name: rating["elo"] for name, rating in result["ratings"].items()}
    assert [elo[name] for name in ("slow", script, "random")] == pytest.approx([0] * 3, abs=5)
    assert [elo[f"{name} at 0 ms"] for name in (script, "random")] == pytest.approx([elo["quick"]] * 2, abs=5)
    assert elo["quick"] > 400
    reordered = ("tournament", "quick", "slow", script, "random", "--games", 20, "--out", "cup")
    assert json_of(*reordered) == result
    assert "a script is rated apart at each latency" in text_of(*reordered)


def test_a_tournament_of_an_older_release_goes_on_with_the_latencies_that_it_began_with():
    command = ("tournament", "slow", "random", "--games", 4, "--out", "cup")
    json_of(*command)
    with closing(sqlite3.connect("cup/tournament.sqlite")) as db, db:
        db.execute("""UPDATE about SET data = json_remove(data, '$."matched latency"')""")
        db.execute("DELETE FROM games")
        db.execute("DROP TABLE places")
        db.execute("PRAGMA user_version = 2")
    assert pairings_of(json_of(*command)) == {("slow", "random"): (0, 200, 0)}


@pytest.mark.parametrize(("latency_ms", "delay"), [(None, 2), (100, 1)])
def test_an_agent_that_a_run_trains_against_keeps_its_latency_unless_the_run_sets_one(latency_ms, delay):
    plan = resolve(GAME, {"latency_ms": latency_ms, "league.anchor": "slow"})
    assert configured_player(plan, plan.config.league.anchor)(plan.spec, 2).delay == delay


@pytest.mark.parametrize("opponent", ["slow", "slow/agents/best.safetensors"])
def test_a_person_meets_an_agent_at_its_own_latency(tmp_path, opponent):
    with served(tmp_path / "state", "--game", GAME, "--vs", opponent, "--speed", 8) as gateway:
        client = gateway.start("")
        client.phase("READY")
        client.send(key={"name": "enter", "down": True})
        table = client.phase("OVER").table
    assert "-6 : -2" in client.words()
    assert table.opponent_latency_ms == 200
    assert "200 ms" in series_line(table)
