"""`rlctl check`: playing a game at random, to find what would silently spoil training."""

import itertools
import signal
import time
import traceback
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from types import FrameType
from typing import Any

import numpy as np

from rlctl import games
from rlctl.arrays import Indices, draw_seeds
from rlctl.errors import RlctlError
from rlctl.games.adapted import FALLBACK_STEP_LIMIT, NO_LEGAL_ACTION, Adapted, Fault
from rlctl.games.base import Game
from rlctl.games.bounds import outside
from rlctl.games.gym_vector import Vectors

INSPECTED, TIMED = 8, 64  # Instances in a batch.
TIMING_SHARE, SEEDS_SHARE = 0.25, 0.05  # Of the time that is given: for the speed, and for each game from a seed.
OVERTIME = 4  # While no game has ended, play goes on for this many times as long.
ENOUGH_GAMES, ENOUGH_TICKS = 2000, 1000
SEEDS, SEEDED_TICKS = 4, 300
HANG_SECONDS = 15


class _Hung(BaseException):
    """Not an Exception, which a game might swallow."""


class Trial:
    """A batch that plays legal actions at random. Each instance's follow from its seed."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.ticks = np.zeros(game.count, np.int64)
        self.seconds = 0.0  # Spent in the game's own code.
        self.decisions = 0
        self._rngs = [np.random.default_rng(0)] * game.count
        self._places = np.cumsum([0, *(head.size for head in game.spec.heads[:-1])])
        self._idle = [head.idle for head in game.spec.heads]

    @property
    def over(self) -> Any:
        return self.game.terminated | self.game.truncated

    def start(self, instances: Indices, seeds: Sequence[int], action_seeds: Sequence[int] = ()) -> None:
        for instance, seed in zip(instances.tolist(), action_seeds or seeds, strict=True):
            self._rngs[instance] = np.random.default_rng(seed)
        self.ticks[instances] = 0
        with self._timed():
            self.game.reset(instances, np.concatenate([draw_seeds(np.random.default_rng(s), 1) for s in seeds]))

    def tick(self) -> None:
        game, running = self.game, ~self.over
        odds = np.stack([1 + rng.random(game.mask.shape[1:]) for rng in self._rngs]) * game.mask
        actions = np.stack([head.argmax(axis=2) for head in np.split(odds, self._places[1:], axis=2)], axis=2)
        self.decisions += int(game.acting[running].any(axis=2).sum())
        self.ticks += running
        with self._timed():
            game.step(np.where(game.acting, actions, self._idle))

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """And then looks at what the game has given."""
        signal.alarm(0 if games.built_in(self.game.spec.name) else HANG_SECONDS)  # Ours may be compiling.
        started = time.perf_counter()
        try:
            yield
        finally:
            self.seconds += time.perf_counter() - started
            signal.alarm(0)
        game = self.game
        for part in ("observation", "reward", "score", "signals"):
            if not (finite := np.isfinite(values := getattr(game, part))).all():
                instance, _, *at = np.argwhere(~finite)[0].tolist()
                what = f"{part}{at or ''} is {values[~finite][0]}"
                raise Fault("nan", f"{what}, after {self.ticks[instance]:,} steps of a game")
        if (game.acting & ~np.logical_or.reduceat(game.mask, self._places, axis=2))[~self.over].any():
            raise Fault("empty_mask", f"{game.spec.name} {NO_LEGAL_ACTION}")

    def course(self, seeds: Sequence[int], most_ticks: int, seconds: float = np.inf) -> list[int]:
        """A checksum of each tick of instance 0's game, whose actions depend on nothing but their masks."""
        game, sums, deadline = self.game, list[int](), time.monotonic() + seconds
        self.start(np.arange(game.count), seeds, range(game.count))
        while True:
            shown = game.acting[0].any(axis=1)
            parts = (game.observation[0, shown], game.mask[0, shown], game.score[0], self.over[0])
            sums.append(zlib.crc32(b"".join(part.tobytes() for part in parts)))
            if self.over[0] or len(sums) >= most_ticks or (len(sums) > 1 and time.monotonic() > deadline):
                return sums
            self.tick()


class Checkup:
    def __init__(self, table: Mapping[str, Any], seconds: float) -> None:
        self._table, self._seconds = table, seconds
        self._problems: dict[str, str] = {}
        self._warnings: dict[str, str] = {}
        self._figures: dict[str, Any] = dict.fromkeys(("games", "mean_ticks", "mean_score", "steps_per_second"))

    def run(self) -> dict[str, Any]:
        """A game that cannot be made at all is refused, as by any command."""
        with closing(games.make(self._table, 1)) as game:
            spec = game.spec
        before = signal.signal(signal.SIGALRM, _hang)
        try:
            for part in (self._inspect, self._try_seeds, self._time):
                part()
        except _Hung as hang:
            self._problems["hangs"] = f"a step or a reset took over {HANG_SECONDS} s, at\n{hang}"
        except Fault as fault:
            if fault.kind != "misfit" or "outside_space" not in self._problems:
                self._problems[fault.kind] = str(fault)
        except (RlctlError, ConnectionError) as error:
            self._problems["fails"] = str(error)
        except Exception:
            self._problems["fails"] = traceback.format_exc().strip()
        finally:
            signal.signal(signal.SIGALRM, before)
        found = {"problems": self._problems, "warnings": self._warnings}
        about = {"seats": spec.seats, "action_sizes": [head.size for head in spec.heads]}
        about |= {"observation_size": spec.observation_size}
        listed = {name: [{"kind": k, "message": words} for k, words in each.items()] for name, each in found.items()}
        return {"game": spec.name, "ok": not self._problems, **listed, **about, **self._figures}

    @contextmanager
    def _trial(self, count: int) -> Iterator[Trial]:
        with closing(games.make(self._table, count)) as game:
            yield Trial(game)

    def _inspect(self) -> None:
        games.inspect(self._table)
        with self._trial(INSPECTED) as trial:
            game, seeds, started = trial.game, itertools.count(), time.monotonic()
            if isinstance(game, Adapted):
                game.watch(lambda observation, seat: self._look(game.own_space(seat), observation))
            limit = game.limit if isinstance(game, Adapted) else FALLBACK_STEP_LIMIT
            ticks, scores, endless, paid, varies = list[int](), list[float](), 0, False, False
            trial.start(np.arange(game.count), [next(seeds) for _ in range(game.count)])
            first = game.observation[0].copy()
            while len(ticks) < ENOUGH_GAMES and time.monotonic() < started + self._seconds * (1 if ticks else OVERTIME):
                trial.tick()
                paid, varies = paid or bool(game.reward.any()), varies or bool((game.observation != first).any())
                if len(ended := (trial.over | (trial.ticks >= limit)).nonzero()[0]):
                    cut = (trial.ticks[ended] >= limit) & ~game.terminated[ended]
                    endless += int(cut.sum()) * (limit == FALLBACK_STEP_LIMIT and not self._has_own_limit)
                    ticks += trial.ticks[ended].tolist()
                    scores += game.score[ended, 0].tolist()
                    trial.start(ended, [next(seeds) for _ in ended])
            self._judge_endings(len(ticks), endless, trial.ticks, limit)
        self._figures["games"] = len(ticks)
        if ticks:
            self._figures |= {"mean_ticks": float(np.mean(ticks)), "mean_score": float(np.mean(scores))}
        if not paid:
            self._warnings["no_reward"] = "random play got no reward, so training may never find one"
        if not varies:
            self._warnings["constant_observation"] = "the observation never changed"

    @property
    def _has_own_limit(self) -> bool:
        return bool(self._table.get("max_episode_steps"))

    def _look(self, space: Any, observation: Any) -> None:
        if "outside_space" not in self._problems and (wrong := outside(space, observation)):
            self._problems["outside_space"] = wrong

    def _judge_endings(self, ended: int, endless: int, ticks: Indices, limit: int) -> None:
        """`ticks` has the age of each game that is still going on."""
        advice = "end them in the game, or --set game.max_episode_steps=N"
        unlimited = limit == FALLBACK_STEP_LIMIT and not self._has_own_limit
        if endless == ended and unlimited and (longest := limit if ended else ticks.max()) >= ENOUGH_TICKS:
            self._problems["never_ends"] = f"no game ended in {longest:,} steps of random play: {advice}"
        elif not ended:
            self._warnings["no_ending_seen"] = f"no game ended in the {ticks.max():,} steps that there was time for"
        elif unlimited and (endless or ticks.min() >= ENOUGH_TICKS or ticks.max() > FALLBACK_STEP_LIMIT / 2):
            longest = limit if endless else ticks.max()
            self._warnings["may_never_end"] = f"some games had not ended after {longest:,} steps: {advice}"

    def _try_seeds(self) -> None:
        with self._trial(2) as trial, self._trial(2) as other:
            starts, seconds = [], SEEDS_SHARE * self._seconds
            for seed in range(SEEDS):
                starts.append(course := trial.course([seed, 100], SEEDED_TICKS, seconds))
                for again in (other, trial):
                    if (step := _parting(course, again.course([seed, 100], len(course)))) is not None:
                        self._problems["ignores_seed"] = (
                            f"with the same seed and actions, two games differ after {step} steps: it has chance that "
                            "does not come from the seed, or state that a reset does not clear"
                        )
                        return
            # A vector env has one seed for all its games.
            if not isinstance(trial.game, Vectors) and starts[-1] != trial.course([seed, 101], len(starts[-1])):
                self._warnings["shared_state"] = "a game's course depends on the game beside it: they share some state"
            if all(_parting(starts[0], course) is None for course in starts):
                self._warnings["same_for_all_seeds"] = (
                    f"{SEEDS} seeds gave the same game, which is right only if it has no chance"
                )

    def _time(self) -> None:
        slow = self._figures["games"] < INSPECTED
        with self._trial(INSPECTED if slow else TIMED) as trial:
            seeds, count = itertools.count(), trial.game.count
            trial.start(np.arange(count), [next(seeds) for _ in range(count)])
            trial.tick()
            trial.seconds, trial.decisions, deadline = 0, 0, time.monotonic() + TIMING_SHARE * self._seconds
            while not trial.decisions or time.monotonic() < deadline:
                if len(ended := trial.over.nonzero()[0]):
                    trial.start(ended, [next(seeds) for _ in ended])
                trial.tick()
                if not trial.decisions and trial.ticks.max() > ENOUGH_TICKS:
                    raise Fault("misfit", "no seat ever acts")
            self._figures["steps_per_second"] = trial.decisions / trial.seconds


def _parting(one: Sequence[int], other: Sequence[int]) -> int | None:
    return next((step for step, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)


def _hang(number: int, frame: FrameType | None) -> None:
    raise _Hung("".join(traceback.format_stack(frame, limit=3)).rstrip())
