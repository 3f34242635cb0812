"""`rlctl check`: playing a game at random, to find what would silently spoil training."""

import itertools
import math
import signal
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.latency import DEFAULT_TICK_SECONDS
from rlctl.core.spec import GameSource, GameSpec
from rlctl.envs import factory, user_code
from rlctl.envs.adapter import wrappers
from rlctl.envs.adapter.base import FALLBACK_STEP_LIMIT, Adapter
from rlctl.envs.check import leaks
from rlctl.envs.check.observations import Distortion, space_violation
from rlctl.envs.check.random_batch import RandomBatch, alarm
from rlctl.envs.faults import Fault, same_env
from rlctl.envs.gymnasium.vector import VectorGame
from rlctl.envs.names import is_served
from rlctl.envs.probes import random_play

EPISODES_BATCH = 8  # Instances in the test of whole episodes.
SPEED_BATCH = 64  # Instances in the test of speed.
BATCH_SECONDS = 0.25  # A slow game's batches are made small enough to step in about this long.
SPEED_SHARE = 0.25  # The test of speed gets this share of `--seconds`.
SEED_SHARE = 0.05  # Each episode in the test of seeds gets this share of `--seconds`.
OVERTIME = 4  # While no episode has ended, play goes on for this many times `--seconds`.
ENOUGH_EPISODES = 2000
ENOUGH_TICKS = 1000  # An episode this long may be endless.
SEEDS = 4
SEEDED_TICKS = 300
NEIGHBOUR_SEED = 100
HANG_SECONDS = 15
SMOKE_TICKS = 150
SMOKE_SECONDS = 0.5
LEAKS_SECONDS = 2.0

# The problems that `train` stops for. It only mentions the others.
FATAL = ("old_api", "shared_state", "running_statistics", "nan", "empty_mask", "misfit")
# Each of these causes other problems, so it is reported alone.
ROOT_CAUSES = ("old_api", "running_statistics")

IGNORES_SEED = "it has randomness that does not come from the seed, or state that a reset does not clear"
SHARES_GENERATOR = "a game's course depends on the game beside it, as when they share a random generator"
DROP_THE_WRAPPER = "drop the wrapper, as rlctl scales observations and rewards itself"


class _Hung(BaseException):
    """A game has hung. It is not an Exception, which the game might swallow."""


@dataclass
class _Episodes:
    """What random play has shown. The lists have an entry for each finished episode."""

    lengths: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    cut_at_step_limit: int = 0
    any_reward: bool = False
    observation_varies: bool = False


class Checker:
    """Runs tests on a game, and collects their problems and warnings, each as a message under its kind."""

    def __init__(self, source: GameSource, seconds: float, built_in: bool = False) -> None:
        self._source = source
        self._seconds = seconds
        self._built_in = built_in
        self._problems: dict[str, str] = {}
        self._warnings: dict[str, str] = {}
        self._metrics: dict[str, Any] = dict.fromkeys(("games", "mean_ticks", "mean_score", "steps_per_second"))
        self._hang_seconds = 0  # 0 sets no alarm.
        self._slowest_step = 0.0  # The most seconds that one instance has taken over a step or a reset.
        self._distortion = ""  # How storing would spoil observations that are outside their space, if it would.
        self._masked = False
        self._reproducible = True  # Whether a seed has always given the same episode.

    def run(self) -> dict[str, Any]:
        """Run every test, and return what `rlctl check --json` prints. Raises if the game cannot be made at all."""
        with random_play.one_instance(self._source) as game:
            spec = game.spec
        self._hang_seconds = 0 if self._built_in else HANG_SECONDS  # A built-in game may be compiling.
        previous_handler = signal.signal(signal.SIGALRM, _raise_hung)
        try:
            self._run_tests(self._smoke_test, self._test_episodes, self._test_leaks, self._test_seeds, self._test_speed)
        except _Hung as stack:
            self._problems["hangs"] = f"a step or a reset took over {HANG_SECONDS} s, at\n{stack}"
        finally:
            signal.signal(signal.SIGALRM, previous_handler)
        if "outside_space" in self._problems:  # It says more exactly what does not fit.
            self._problems.pop("misfit", None)
        return self._report(spec)

    def _report(self, spec: GameSpec) -> dict[str, Any]:
        return {
            "game": spec.name,
            "ok": not self._problems,
            "problems": [{"kind": kind, "message": message} for kind, message in self._problems.items()],
            "warnings": [{"kind": kind, "message": message} for kind, message in self._warnings.items()],
            "seats": spec.seats,
            "teams": {team.name: list(team.seats) for team in spec.all_teams},
            "roles": {role.name: list(role.seats) for role in spec.roles},
            "grouping": spec.describe_teams(),
            "action_sizes": [head.size for head in spec.discrete_heads],
            "analog_axes": len(spec.axes),
            "observation_size": spec.observation_size,
            **self._metrics,
        }

    def run_preflight(self) -> dict[str, Any]:
        """Run the quickest tests, for `train`. Returns either a `refusal`, or `warnings` and `masked`."""
        self._run_tests(self._smoke_test, self._test_leaks)
        problems = self._problems
        if "misfit" in problems:
            problems["misfit"] = problems.get("outside_space", problems["misfit"])
        if refusal := next((problems[kind] for kind in FATAL if kind in problems), self._distortion):
            name = self._source.config["name"]
            return {"refusal": refusal if name in refusal else f"{name}: {refusal}"}
        if failure := problems.get("fails"):
            problems["fails"] = f"a first try ended with {failure.splitlines()[-1]}"
        if not self._reproducible:
            problems["ignores_seed"] = f"the same seed gave two different games: {IGNORES_SEED}"
        return {"warnings": [*problems.values(), *self._warnings.values()], "masked": self._masked}

    def _run_tests(self, *tests: Callable[[], None]) -> None:
        """Run the tests in order until one raises, and record that as a problem."""
        try:
            for test in tests:
                test()
        except Fault as fault:
            self._problems[fault.kind] = str(fault)
        except (RlctlError, ConnectionError) as error:
            self._problems["fails"] = str(error)
        except Exception:
            self._problems["fails"] = traceback.format_exc().strip()
        for kind in ROOT_CAUSES:
            if kind in self._problems:
                self._problems = {kind: self._problems[kind]}

    def _alarm_seconds(self, expected_seconds: float) -> int:
        return self._hang_seconds + math.ceil(expected_seconds) if self._hang_seconds else 0

    @contextmanager
    def _batch(self, count: int) -> Iterator[RandomBatch]:
        with closing(self._source.make(count)) as game:
            yield RandomBatch(game, self._alarm_seconds(count * self._slowest_step))

    def _affordable_count(self, wanted: int) -> int:
        if wanted * self._slowest_step < BATCH_SECONDS:
            return wanted
        return max(1, int(BATCH_SECONDS / self._slowest_step))

    @contextmanager
    def _checking_observations(self, batch: RandomBatch) -> Iterator[None]:
        """Within the block, compare each observation with its space, as the env gives it."""
        game = batch.game
        distortion = Distortion(game.spec.observation_dtype)

        def check(observation: Any, seat: int) -> None:
            batch.restart_alarm()  # One instance is done, and the next gets its own time.
            if violation := space_violation(spaces[seat], observation):
                self._problems.setdefault("outside_space", violation)
            distortion.add(spaces[seat], observation)

        if isinstance(game, Adapter):
            spaces = [game.env_observation_space(seat) for seat in range(game.spec.seats)]
            game.set_observation_hook(check)
        try:
            if isinstance(game, VectorGame):
                _check_sub_environment(game.envs[0], distortion)
            yield
        finally:
            if problem := distortion.problem():
                self._problems["outside_space"] = self._distortion = problem

    def _smoke_test(self) -> None:
        """Play one instance for a moment, which also shows how slow the game is, and whether it has masks."""
        with self._batch(1) as batch, self._checking_observations(batch):
            deadline = random_play.Deadline(SMOKE_SECONDS)
            _refuse_normalizer(batch.game)
            for tick in range(SMOKE_TICKS):
                seconds_before = batch.game_seconds
                if tick == 0 or batch.done[0]:
                    batch.start(random_play.FIRST_INSTANCE, [tick])
                else:
                    batch.tick()
                self._slowest_step = max(self._slowest_step, batch.game_seconds - seconds_before)
                self._masked |= _is_masked(batch.game)
                if tick > 0 and deadline.passed:
                    break

    def _test_episodes(self) -> None:
        """Play whole episodes: do they end, give rewards, and change their observations?"""
        with random_play.one_instance(self._source) as game:
            if user_code.is_callable_name(self._source.config["name"]):
                factory.check_fills_in_place(game)
        with self._batch(self._affordable_count(EPISODES_BATCH)) as batch, self._checking_observations(batch):
            episodes = self._play_episodes(batch)
            self._check_endings(episodes, batch)
        self._metrics["games"] = len(episodes.lengths)
        if episodes.lengths:
            self._metrics["mean_ticks"] = float(np.mean(episodes.lengths))
            self._metrics["mean_score"] = float(np.mean(episodes.scores))
        if not episodes.any_reward:
            self._warnings["no_reward"] = "random play got no reward, so training may never find one"
            if batch.game.spec.has_rivals and batch.game.leaves_teams_open:
                self._warnings["no_reward"] += "; if its seats are allies, say so with --set game.teams=one"
        if not episodes.observation_varies:
            self._warnings["constant_observation"] = "the observation never changed"

    def _play_episodes(self, batch: RandomBatch) -> _Episodes:
        game = batch.game
        episodes = _Episodes()
        seeds = itertools.count()
        started = time.monotonic()
        batch.start(np.arange(game.count), [next(seeds) for _ in range(game.count)])
        first_observation = game.observation[0].copy()
        while len(episodes.lengths) < ENOUGH_EPISODES:
            if time.monotonic() >= started + self._seconds * (1 if episodes.lengths else OVERTIME):
                break
            seconds_before = batch.game_seconds
            batch.tick()
            self._slowest_step = max(self._slowest_step, (batch.game_seconds - seconds_before) / game.count)
            episodes.any_reward = episodes.any_reward or bool(game.reward.any())
            if not episodes.observation_varies:
                episodes.observation_varies = bool((game.observation != first_observation).any())
            at_limit = batch.ticks >= (game.step_limit if isinstance(game, Adapter) else FALLBACK_STEP_LIMIT)
            ended = (batch.done | at_limit).nonzero()[0]
            if len(ended):
                episodes.cut_at_step_limit += int((at_limit & ~game.terminated).sum())
                episodes.lengths += batch.ticks[ended].tolist()
                episodes.scores += game.score[ended, 0].tolist()
                batch.start(ended, [next(seeds) for _ in ended])
        return episodes

    def _check_endings(self, episodes: _Episodes, batch: RandomBatch) -> None:
        advice = "end them in the game, or --set game.max_episode_steps=N"
        unlimited = not (isinstance(batch.game, Adapter) and batch.game.has_time_limit)
        finished = len(episodes.lengths)
        cut = episodes.cut_at_step_limit
        longest = FALLBACK_STEP_LIMIT if cut else batch.ticks.max()
        # At a high frame rate, an ordinary game lasts for thousands of steps.
        has_short_steps = 0 < (batch.game.spec.frame_seconds or 0) < DEFAULT_TICK_SECONDS
        looks_endless = unlimited and (cut > 0 or not has_short_steps)
        if looks_endless and cut == finished and longest >= ENOUGH_TICKS:
            self._problems["never_ends"] = f"no game ended in {longest:,} steps of random play: {advice}"
        elif not finished:
            self._warnings["no_ending_seen"] = f"no game ended in the {longest:,} steps that there was time for"
        elif looks_endless and (cut or batch.ticks.min() >= ENOUGH_TICKS or longest > FALLBACK_STEP_LIMIT / 2):
            self._warnings["may_never_end"] = f"some games had not ended after {longest:,} steps: {advice}"

    def _test_leaks(self) -> None:
        """Look for state that instances share or carry over. A game that is too slow for this passes."""
        if self._built_in:
            return
        seconds = max(LEAKS_SECONDS, self._seconds)
        with random_play.one_instance(self._source) as one, random_play.one_instance(self._source) as other:
            if wrappers.share_an_env([*_local_envs(one), *_local_envs(other)]):
                raise same_env(one.spec.name)
            if self._slowest_step * leaks.STEPS > seconds:
                return
            with alarm(self._alarm_seconds(2 * seconds)), suppress(leaks.OutOfTime):
                deadline = random_play.Deadline(seconds)
                _refuse_drift(one, other, deadline)
                self._check_interference(one, other, deadline)

    def _check_interference(self, one: Game, other: Game, deadline: random_play.Deadline) -> None:
        interferes = leaks.interferes(one, other, deadline)
        self._reproducible = interferes is not None
        if interferes is False:
            return
        if is_served(one.spec.name):  # A server's generators are out of reach, and might be all that is shared.
            has_no_generator_to_blame = interferes and random_play.is_deterministic(one.spec)
            shares_state = has_no_generator_to_blame or leaks.is_overwritten(one, other, deadline)
        else:
            shares_state = leaks.share_more_than_generators(one, other, deadline)
        if shares_state:
            raise Fault(
                "shared_state",
                "playing one instance changes another, and rlctl plays many at once: keep a game's state on its own "
                "instance, and not in a class attribute or a global",
            )
        if interferes:
            self._warnings["shared_state"] = SHARES_GENERATOR

    def _test_seeds(self) -> None:
        """A seed should give the same episode in any batch and beside any neighbour, and other seeds other episodes."""
        with self._batch(2) as batch, self._batch(2) as other_batch:
            trajectories = []
            deadline = random_play.Deadline(max(self._seconds, random_play.PROBE_SECONDS))
            for seed in range(SEEDS):
                trajectory = batch.trajectory([seed, NEIGHBOUR_SEED], SEEDED_TICKS, SEED_SHARE * self._seconds)
                trajectories.append(trajectory)
                for repeater in (other_batch, batch):
                    step = _first_difference(trajectory, repeater.trajectory([seed, NEIGHBOUR_SEED], len(trajectory)))
                    if step is not None:
                        self._problems["ignores_seed"] = (
                            f"with the same seed and actions, two games differ after {step} steps: {IGNORES_SEED}"
                        )
                        return
                if deadline.passed:
                    return
            seeded_singly = not isinstance(batch.game, VectorGame)  # A vector env has one seed for all its instances.
            if seeded_singly and trajectory != batch.trajectory([seed, NEIGHBOUR_SEED + 1], len(trajectory)):
                self._warnings["shared_state"] = SHARES_GENERATOR
            if all(_first_difference(trajectories[0], trajectory) is None for trajectory in trajectories):
                self._warnings["same_for_all_seeds"] = (
                    f"{SEEDS} seeds gave the same game, which is right only if it has no randomness"
                )

    def _test_speed(self) -> None:
        slow = self._metrics["games"] < EPISODES_BATCH
        with self._batch(self._affordable_count(EPISODES_BATCH if slow else SPEED_BATCH)) as batch:
            seeds = itertools.count()
            batch.start(np.arange(batch.game.count), [next(seeds) for _ in range(batch.game.count)])
            batch.tick()  # The first step may compile, so it is not counted.
            batch.game_seconds = 0
            batch.decisions = 0
            deadline = random_play.Deadline(SPEED_SHARE * self._seconds)
            while not batch.decisions or not deadline.passed:
                ended = batch.done.nonzero()[0]
                if len(ended):
                    batch.start(ended, [next(seeds) for _ in ended])
                batch.tick()
                if not batch.decisions and batch.ticks.max() > ENOUGH_TICKS:
                    raise Fault("misfit", "no seat ever acts")
            self._metrics["steps_per_second"] = batch.decisions / batch.game_seconds


def _local_envs(game: Game) -> list[Any]:
    """Empty for a served game, and for a user's own subclass of Game."""
    return game.envs if isinstance(game, Adapter) else []


def _refuse_normalizer(game: Game) -> None:
    envs = _local_envs(game)
    if envs and (wrapper := wrappers.running_normalizer(envs[0])):
        cause = f"{wrapper} scales by running statistics, which a new env and an exported agent lack"
        raise Fault("running_statistics", f"{cause}; {DROP_THE_WRAPPER}")


def _refuse_drift(one: Game, other: Game, deadline: random_play.Deadline) -> None:
    if leaks.observations_drift(one, other, deadline):
        cause = "its observations depend on the games that it has played before, as with running statistics"
        raise Fault("running_statistics", f"{cause}, which a new env and an exported agent lack; {DROP_THE_WRAPPER}")


def _check_sub_environment(vector: Any, distortion: Distortion) -> None:
    """A vector env casts its sub-environments' observations to their declared dtype, and so hides what they lose."""
    with suppress(Exception), wrappers.local_env(vector) as env:  # Playing the vector env will show any failure.
        if env is not vector:
            observation, _ = env.reset(seed=0)
            distortion.add(env.observation_space, observation)


def _is_masked(game: Game) -> bool:
    """Whether instance 0 gives a mask. A user's Game or a server always has one, so it must forbid something."""
    if isinstance(game, Adapter) and game.envs:
        return game.gave_mask
    return not game.mask[0, random_play.acting_seats(game)].all()


def _first_difference(one: Sequence[int], other: Sequence[int]) -> int | None:
    return next((step for step, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)


def _raise_hung(signal_number: int, frame: FrameType | None) -> None:
    raise _Hung("".join(traceback.format_stack(frame, limit=3)).rstrip())
