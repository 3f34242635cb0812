"""Many actors, and slow games, on the real services."""

import json

from harness import rlctl, rlctl_json, sets
from toy_games import Counting, Sleepy, name

from rlctl.storage.run import CHECKPOINT, REPLAY_SNAPSHOT


def test_with_16_actors_games_are_played_to_their_end_and_every_step_reaches_the_table(tmp_path):
    small = sets(game__length=100, network__width=8, replay__samples_per_insert=0.5, evaluator__games=2)
    result = rlctl_json("train", name(Counting), "--actors", 16, "--steps", 40_000, "--out", "run", *small)
    counters = CHECKPOINT.peek(tmp_path / "run/checkpoint.safetensors")["policies"]["main"]
    assert counters["episodes"] >= 100  # Shared evenly among all the actors' games, the steps would finish none.
    arrays, _ = REPLAY_SNAPSHOT.read(tmp_path / "run/replay.safetensors")
    unfinished_games = 16 * 32
    assert (arrays["0/priority"] > 0).sum() >= result["steps"] - unfinished_games


def test_a_game_too_slow_for_a_whole_batch_to_tick_in_time_trains_and_is_scored():
    slow = sets(game__seconds=0.2, actor__hang_seconds=4)
    done = rlctl("train", name(Sleepy), "--actors", 4, "--steps", 120, "--json", *slow)
    assert done.returncode == 0, done.stderr
    assert "hung" not in done.stderr
    result = json.loads(done.stdout)
    assert result["updates"] > 0
    assert result["score"] == 3
