"""The duel's speed on one core, and how sound it is, beside the targets. Every player is at 230 ms."""

import argparse
import time
from functools import partial

import numpy as np

from rlctl.agents.delayed import with_latency
from rlctl.agents.random_player import RandomPlayer
from rlctl.core.arena import Arena
from rlctl.core.arrays import Indices, draw_seeds
from rlctl.core.player import Player, PlayerMaker
from rlctl.core.spec import GameSpec
from rlctl.evaluation.matches import play
from rlctl.evaluation.results import Results
from rlctl.games import duel
from rlctl.games.duel.layout import OPTIONS, SKILL_HEAD, TICK_SECONDS

INSTANCES = 256
TICKS = 200
REPEATS = 20
PLAYERS: dict[str, PlayerMaker] = {**duel.SCRIPTS, "random": RandomPlayer}
PAIRINGS = (
    ("hard", "random", "99%"),
    ("hard", "spam", "90%"),
    ("hard", "flee", "90%"),
    ("hard", "normal", "80%"),
    ("hard", "easy", "-"),
    ("hard", "hard", "-"),
    ("normal", "easy", "-"),
    ("normal", "normal", "-"),
)


class RecordedDuel(duel.Duel):
    """Keeps its actions, so that real fights can be timed without their players."""

    def __init__(self) -> None:
        super().__init__(INSTANCES, duel.Options())
        self.actions: list[Indices] = []

    def apply_older_actions(self, slots: Indices, actions: Indices) -> None:
        """Drop the older actions, so that the recorded ones are all that the game was given."""

    def step(self, actions: Indices) -> None:
        self.actions.append(actions)
        super().step(actions)


def delayed(name: str, spec: GameSpec, slots: int) -> Player:
    return with_latency(PLAYERS[name](spec, slots), spec, None)


def match(first: str, second: str, games: int) -> Results:
    players = [partial(delayed, first), partial(delayed, second)]
    return play(lambda count: duel.make(count, duel.Options()), players, games, seed=0)


def speed() -> None:
    game = RecordedDuel()
    instances = np.arange(INSTANCES)
    arena = Arena(game, [delayed("normal", game.spec, 2 * INSTANCES)], np.random.default_rng(0))
    arena.start(instances)
    for _ in range(TICKS):
        arena.tick()
    started = time.process_time()
    for _ in range(REPEATS):
        game.reset(instances, draw_seeds(np.random.default_rng(0), INSTANCES))
        for actions in game.actions:
            duel.Duel.step(game, actions)
    rate = REPEATS * int(game.fighters["clock"][:, 0].sum()) / (time.process_time() - started)
    print(f"ticks/s: {rate:,.0f} (target 1,000,000)")


def skills_in_mask(latency_ms: float | None) -> float:
    """The mean number of legal skills over whole games, on the ticks with a choice."""
    game = duel.make(INSTANCES, duel.Options())
    player = with_latency(PLAYERS["normal"](game.spec, 2 * INSTANCES), game.spec, latency_ms)
    arena = Arena(game, [player], np.random.default_rng(0))
    arena.start(np.arange(INSTANCES))
    counts = []
    while arena.running.any():
        counts.append(game.mask[game.acting[..., SKILL_HEAD] & arena.running[:, None], 1:OPTIONS].sum(axis=1))
        arena.tick()
    return float(np.concatenate(counts).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000, help="games a pairing")
    parser.add_argument("--mirror-games", type=int, default=10_000)
    arguments = parser.parse_args()
    speed()
    print(f"usable skills: {skills_in_mask(0):.1f} (target about 8); {skills_in_mask(None):.1f} in a mask at 230 ms")
    scores = match("hard", "hard", arguments.mirror_games).scores
    first_seat = np.where(np.arange(len(scores)) % 2, -scores, scores)
    print(f"first seat's share of {len(scores):,} mirror matches: {(first_seat.mean() + 1) / 2:.1%} (target 48-52%)")
    for first, second, target in PAIRINGS:
        results = match(first, second, arguments.games)
        print(
            f"{first} beats {second}: {(results.scores > 0).mean():.1%} (target {target}); "
            f"{results.ticks.mean() * TICK_SECONDS:.0f} s, {results.stats['distance'].mean():.1f} m apart, "
            f"{results.stats['timed_out'].mean():.1%} timed out"
        )


if __name__ == "__main__":
    main()
