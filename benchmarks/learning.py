"""Wall time to a strong agent, beside Stable-Baselines3."""

import argparse
from pathlib import Path
from statistics import median

from benchmarks.command import json_of, train_and_check

ROOT = Path(__file__).parents[1]
PEER = (ROOT / ".venv-peers/bin/python", ROOT / "benchmarks/sb3_peer.py")

# The score to reach, the target for our time, and which of our times is set against the peer's training time.
RACES = {
    "MountainCar-v0": (-110, "9 seeds of 10; 20x the peer", "wall"),
    "CartPole-v1": (475, "9 seeds of 10; 2x the peer", "seconds"),
    "Acrobot-v1": (-100, "within 60 s", None),
    "FrozenLake-v1": (0.7, "within 60 s", None),
}


def listed(values: list[float]) -> str:
    return f"median {median(values):.3g} ({' '.join(f'{value:.3g}' for value in sorted(values))})"


def race(game: str, seeds: range, peer_seeds: range, peer_seconds: float) -> None:
    score, target, compared = RACES[game]
    ours = [train_and_check(game, seed, "--until-score", score, "--minutes", 1) for seed in seeds]
    print(f"{game} to {score} (target: {target})")
    print(f"  reached on {sum(run['stopped_by'] == 'score' for run in ours)} of {len(ours)} seeds")
    for label, key in (("whole command, s", "wall"), ("training, s", "seconds"), ("score on other games", "checked")):
        print(f"  {label}: {listed([run[key] for run in ours])}", flush=True)
    if compared and peer_seeds:
        theirs = [json_of(*PEER, game, score, seed, peer_seconds) for seed in peer_seeds]
        seconds = [run["seconds"] for run in theirs]
        print(f"  the peer reached it on {sum(run['reached'] for run in theirs)} of {len(theirs)} seeds")
        print(f"  the peer's training, s: {listed(seconds)}")
        bound = "" if all(run["reached"] for run in theirs) else "at least "
        print(f"  ratio: {bound}{median(seconds) / median(run[compared] for run in ours):.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=["snake", *RACES])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--peer-seconds", type=float, default=400, help="when the peer is stopped")
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for game in arguments.games:
        if game == "snake":
            apples = [train_and_check(game, seed, "--minutes", 1)["checked"] for seed in seeds[:3]]
            print(f"snake after one minute, apples: {listed(apples)} (target 55)", flush=True)
        else:
            race(game, seeds, range(seeds.start, seeds.start + arguments.peer_seeds), arguments.peer_seconds)


if __name__ == "__main__":
    main()
