"""Many actors, and slow games, on the real services."""

from harness import rlctl_json, sets
from toy_games import Counting, name

from rlctl.storage.run import CHECKPOINT, REPLAY_SNAPSHOT


def test_with_16_actors_games_are_played_to_their_end_and_every_step_reaches_the_table(tmp_path):
    small = sets(game__length=100, network__width=8, replay__samples_per_insert=0.5, evaluator__games=2)
    result = rlctl_json("train", name(Counting), "--actors", 16, "--steps", 40_000, "--out", "run", *small)
    counters = CHECKPOINT.peek(tmp_path / "run/checkpoint.safetensors")["policies"]["main"]
    assert counters["episodes"] >= 100  # Shared evenly among all the actors' games, the steps would finish none.
    arrays, _ = REPLAY_SNAPSHOT.read(tmp_path / "run/replay.safetensors")
    unfinished_games = 16 * 32
    assert (arrays["0/priority"] > 0).sum() >= result["steps"] - unfinished_games
