"""Games of teams, allies and more than two seats, with default settings. Run by the peers' interpreter.

In a race, rlctl's time is its whole command, and the peer's is its training alone.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpe2 import simple_spread_v4, simple_tag_v4  # type: ignore[import-not-found]

import rlctl
from benchmarks import command, episodes
from benchmarks.exploitability import nash_conv
from benchmarks.games import cues, tag
from benchmarks.learning import ROOT

GAMES = ROOT / "benchmarks/games"
SOCCER = ROOT / "examples/soccer.py"
SPREAD_PEER = (sys.executable, "-m", "benchmarks.spread_peer")
EVAL_SEED = 2027


@dataclass(frozen=True)
class Trial:
    """One part of the benchmark, on one seed."""

    name: str
    seed: int
    folder: Path
    flags: argparse.Namespace

    def say(self, text: str) -> None:
        source = self.flags.run or f"seed {self.seed}"
        print(f"{self.name}, {source}: {text}", flush=True)

    def train(self, game: str, label: str, *flags: object) -> tuple[Path, dict[str, Any]]:
        out = self.folder / f"{label}-{self.seed}"
        settings = [f"--set={setting}" for setting in self.flags.set]
        return out, command.rlctl("train", game, "--out", out, "--seed", self.seed, *flags, *settings)

    def run(self, game: str, minutes: float) -> Path:
        """The run to judge: that of --run, or else a new one."""
        if self.flags.run:
            return Path(self.flags.run)
        out, result = self.train(game, self.name, "--minutes", self.flags.minutes or minutes)
        self.say(effort(result))
        return out


def effort(result: dict[str, Any]) -> str:
    return f"{result['steps']:,} steps in {result['seconds']:.1f} s of training, and {result['wall']:.1f} s in all"


def shown(mean: float, ci95: float) -> str:
    return f"{mean:.2f} ± {ci95:.2f}"


def peer_return(trial: Trial) -> float:
    """The better of the peer's greedy and sampled returns."""
    budget = "--seconds", 60 * trial.flags.peer_minutes, "--episodes", trial.flags.games or 500
    peer = command.json_of(*SPREAD_PEER, "--seed", trial.seed, *budget)
    scores = f"{shown(*peer['greedy'])} greedy, and {shown(*peer['sampled'])} sampled"
    trial.say(f"Stable-Baselines3's PPO gets {scores}, after {peer['steps']:,} steps in {peer['seconds']:.0f} s")
    return float(max(peer["greedy"][0], peer["sampled"][0]))


def spread(trial: Trial) -> None:
    flags = trial.flags
    run = flags.run
    if not run:
        target = peer_return(trial) if flags.peer_return is None else flags.peer_return
        limits = f"--until-score={target}", "--minutes", flags.minutes or 10
        run, result = trial.train("mpe2.simple_spread_v4:parallel_env", trial.name, *limits)
        ratio = 60 * flags.peer_minutes / result["wall"]
        outcome = f"reached, {ratio:.1f}x sooner" if result["stopped_by"] == "score" else "missed"
        trial.say(f"{target:.2f} {outcome} (target 5x); {effort(result)}")
    env = simple_spread_v4.parallel_env()
    totals = episodes.returns(env, {name: rlctl.load(run) for name in env.possible_agents}, flags.games or 500)
    trial.say(f"the agent gets {shown(*episodes.mean_per_seat(totals))} in the loop that judges the peer")


def tag_player(kind: str, seat_name: str, run: Path) -> episodes.Player:
    if kind == "agent":
        return rlctl.load(run)
    if kind == "script":
        return episodes.Memoryless(tag.hunter if seat_name.startswith("adversary") else tag.prey)
    return episodes.Uniform(len(tag.PUSHES))


def simple_tag(trial: Trial) -> None:
    run = trial.run("mpe2.simple_tag_v4:parallel_env", 5)
    env = simple_tag_v4.parallel_env()
    *hunter_names, prey_name = env.possible_agents
    kinds = "agent", "script", "random"
    returns = {}  # By role, its players and their rivals: [episodes, the role's seats].
    for hunters, prey in itertools.product(kinds, kinds):
        players = {name: tag_player(hunters, name, run) for name in hunter_names}
        players[prey_name] = tag_player(prey, prey_name, run)
        totals = episodes.returns(env, players, trial.flags.games or 500)
        returns["hunters", hunters, prey] = totals[:, :-1]
        returns["prey", prey, hunters] = totals[:, -1:]
    for role, rivals in itertools.product(("hunters", "prey"), reversed(kinds)):
        means = ", ".join(f"{kind} {shown(*episodes.mean_per_seat(returns[role, kind, rivals]))}" for kind in kinds)
        lead = episodes.mean_per_seat(returns[role, "agent", rivals] - returns[role, "script", rivals])
        trial.say(f"{role} against {rivals}: {means}; agent less script, paired by start, {shown(*lead)}")


def soccer(trial: Trial) -> None:
    run = trial.run(f"{SOCCER}:Soccer", 10)
    script = f"{SOCCER}:script"
    match = "--vs", script, "--games", trial.flags.games or 400, "--seed", EVAL_SEED
    for team, target, teammate in (("two agents", "85%", ()), ("an agent and a script", "65%", ("--with", script))):
        result = command.rlctl("eval", run, *teammate, *match)
        others = ", ".join(f"{key} {result[key] / result['games']:.1%}" for key in ("draws", "losses"))
        trial.say(f"{team} against two scripts: wins {command.rate(result)} (target {target}), {others}")


def kuhn(trial: Trial) -> None:
    run = trial.run(f"{GAMES}/poker.py:kuhn3", 3)
    latest = nash_conv("kuhn3", run / "agents/latest.safetensors")
    trial.say(f"NashConv {nash_conv('kuhn3', run):.4f} (target under 0.1; of the latest agent: {latest:.4f})")


def decision_costs(trial: Trial, env: str, sides: int, seats: int) -> dict[str, float]:
    """Seconds by the clock for each decision. Those of `eval` leave out the time of a command with a single game."""
    options = f"--set=game.seats={seats}", f"--set=game.sides={sides}"
    label = f"{env}-{sides}-{seats}"
    run, trained = trial.train(f"{GAMES}/cues.py:{env}", label, "--steps", trial.flags.steps, *options)
    decisions_per_game = seats * cues.ROUNDS
    games = max(trial.flags.steps // decisions_per_game, 1)
    short, long = (command.rlctl("eval", run, "--vs", run, "--games", count) for count in (1, 1 + games))
    return {
        "training": trained["seconds"] / trained["steps"],
        "the whole train command": trained["wall"] / trained["steps"],
        "eval": (long["wall"] - short["wall"]) / (games * decisions_per_game),
    }


def seats(trial: Trial) -> None:
    for env in ("AtOnce", "InTurns"):
        two = decision_costs(trial, env, 0, 2)  # Two seats are both a free-for-all and two teams.
        for sides, form in ((0, "a free-for-all"), (2, "two teams")):
            for work, cost in decision_costs(trial, env, sides, 16).items():
                costs = f"{1e6 * cost:.1f} µs a decision with 16 seats, and {1e6 * two[work]:.1f} with 2"
                trial.say(f"{env}, {form}, {work}: {costs}: {cost / two[work]:.2f}x (target 1.5x at most)")


PARTS: dict[str, Callable[[Trial], None]] = {
    "spread": spread,
    "tag": simple_tag,
    "soccer": soccer,
    "kuhn": kuhn,
    "seats": seats,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--minutes", type=float, help="of training; by default, the time that has a target")
    parser.add_argument("--games", type=int, help="in each evaluation; by default 500, and 400 of soccer")
    parser.add_argument("--steps", type=int, default=2_000_000, help="seats: decisions in each timed command")
    parser.add_argument("--peer-minutes", type=float, default=10, help="spread: the peer's training time")
    parser.add_argument("--peer-return", type=float, help="spread: the peer's result, in place of training it")
    parser.add_argument("--run", type=Path, help="a run to judge, in place of training one")
    parser.add_argument("--set", action="append", default=[], help="a setting to try in place of its default")
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    flags = parser.parse_args()
    if unknown := set(flags.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if flags.run and (len(flags.parts) > 1 or flags.parts == ["seats"]):
        parser.error("--run needs one part: spread, tag, soccer or kuhn")
    seeds = range(flags.first_seed, flags.first_seed + (1 if flags.run else flags.seeds))
    with tempfile.TemporaryDirectory() as scratch:
        for name, seed in itertools.product(flags.parts, seeds):
            PARTS[name](Trial(name, seed, flags.keep or Path(scratch), flags))


if __name__ == "__main__":
    main()
